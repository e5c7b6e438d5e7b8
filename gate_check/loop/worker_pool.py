"""The loop's workers: launching them, holding them to their budgets, and taking them back."""

import time
from contextlib import suppress

from gate_check.agents import roles
from gate_check.base import clock
from gate_check.coordination import leases
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.loop import audit, briefs, planning, results, worker_process
from gate_check.loop.backends import Answer
from gate_check.loop.context import Context, HandoffError
from gate_check.loop.decide import Step
from gate_check.loop.loop_state import Worker
from gate_check.loop.worker_process import WorkerProcess
from gate_check.status.verdict import ProjectStatus
from gate_check.storage import store
from gate_check.system import interrupts

_MOST_OUTAGES = 8


class WorkerPool:
    def __init__(self, context: Context, environment: dict[str, str]) -> None:
        self._context, self._environment = context, environment
        self._listings: dict[WorkerProcess, bytes] = {}  # of the files when each began
        self._outages = 0

    @property
    def workers(self) -> list[Worker]:
        return [shift.worker for shift in self._listings]

    def take_back_orphans(self) -> None:
        for orphan in list(self._context.memory.workers):
            worker_process.end_orphan(self._context.project.root, orphan)
            with suppress(HandoffError):
                self._take_back(orphan, Answer(""), "the loop that started it was killed")

    def launch(self, step: Step, status: ProjectStatus) -> None:
        context, ledger = self._context, briefs.ledger_of(step, status)
        memory, settings, root = context.memory, context.settings, context.project.root
        if step.role == "planner":
            planning.before_a_draft(status, memory)
        brief, files = (
            briefs.brief(step, status, memory, settings.budget),
            audit.everything(status.project, status.files),
        )
        worker = self._enlist(step, status, ledger, files.saved_in(root))
        if not worker:
            return
        memory.launches += 1
        memory.count_attempt(worker, 1)
        context.save()
        with interrupts.deferred():
            shift = WorkerProcess(root, worker, settings.backends[worker.role], brief)
            file = ledger.file if ledger else briefs.plan_home(status) + layout.ROOT_LEDGER
            shift.start(self._environment, file, skip_permissions=settings.skip_permissions)
            self._listings[shift] = files.listing
            context.save()
        attempt = (
            f", attempt {memory.tally(ledger.key).attempts}"
            if ledger and worker.role in roles.BUILDERS
            else ""
        )
        context.tell(
            "launched", f"started ({step.reason}{attempt})", role=step.role, ledger=step.ledger
        )

    def _enlist(
        self, step: Step, status: ProjectStatus, ledger: Ledger | None, listing: str
    ) -> Worker | None:
        """None if someone else has just leased its paths."""
        memory, role = self._context.memory, step.role or ""
        name = f"{clock.now().replace(':', '')}-{role}-{step.ledger or 'plan'}"
        lease = (
            leases.wanted_by(ledger) if ledger and ledger.owns and role in roles.BUILDERS else None
        )
        worker = Worker(
            name,
            role,
            ledger.key if ledger else None,
            time.time(),
            listing,
            list(lease.globs) if lease else [],
        )
        worker.lease = [lease.scope, lease.leaf] if lease else []
        if ledger and role in roles.READERS:
            worker.gate = briefs.gate_to_review(ledger, status).id
        for other in memory.workers:
            worker.may_change += next(
                (
                    leases.claimed_globs(one)
                    for one in status.project.ledgers
                    if one.key == other.ledger
                ),
                (),
            )
            other.may_change += lease.globs if lease else ()
        memory.workers.append(worker)
        self._context.save()  # before the claim, so that a crash cannot leave a lease that nobody remembers
        if lease and leases.claim(status.project.root, lease):
            memory.workers.remove(worker)
            return None
        return worker

    def collect(self) -> bool:
        """Take back one worker that has ended or must be ended. False if there is none."""
        budget = self._context.settings.budget
        for shift in self._listings:
            if shift.has_ended:
                self._end(shift, None)
            elif time.time() - shift.worker.started > budget:
                self._end(shift, f"its budget of {budget} s ran out")
            elif shift.is_flooding:
                self._end(shift, f"it printed over {worker_process.LARGEST_TRANSCRIPT} bytes")
            else:
                continue
            return True
        return False

    def end_the_oldest(self, why: str) -> None:
        self._end(next(iter(self._listings)), why)

    def _end(self, shift: WorkerProcess, mishap: str | None) -> None:
        with interrupts.deferred():
            code, answer = self._finish(shift)
            self._take_back(shift.worker, answer, mishap or (f"exit {code}" if code else None))
        self._outages = self._outages + 1 if answer.outage else 0
        if self._outages >= _MOST_OUTAGES:
            raise HandoffError(f"the backend stays down ({answer.outage}); try again later")
        if answer.outage:
            self._context.tell(
                "outage",
                f"the backend is down ({answer.outage}); trying again in {2**self._outages} s",
            )
            time.sleep(2**self._outages)

    def _finish(self, shift: WorkerProcess) -> tuple[int, Answer]:
        ending = shift.finish()
        store.save_blob(
            shift.root, self._listings.pop(shift)
        )  # again, in case the worker has cleaned it away
        return ending

    def _take_back(self, worker: Worker, answer: Answer, mishap: str | None) -> None:
        context = self._context
        took = f"after {time.time() - worker.started:.0f} s" + (
            f", ${answer.cost:.2f}" if answer.cost else ""
        )
        how = f"died ({mishap})" if mishap else "returned"
        context.tell("returned", f"{how} {took}", role=worker.role, ledger=worker.ledger)
        status = context.measure()
        context.memory.workers.remove(worker)
        try:
            for text in results.settle(worker, answer, mishap, status, context.memory):
                context.tell("loop", text)
        finally:
            if len(worker.lease) == 2:
                leases.release(context.project.root, worker.lease[0], worker.lease[1])
            context.save()

    def dismiss(self) -> None:
        """Their work is audited now, so that a person's later edits are not taken for theirs. It costs no attempt."""
        with interrupts.calling(lambda: None):
            for worker, answer in [
                (shift.worker, self._finish(shift)[1]) for shift in list(self._listings)
            ]:
                with suppress(HandoffError):
                    self._take_back(
                        worker, Answer("", answer.cost, outage="stopped"), "the loop was stopped"
                    )
            self._context.save()
