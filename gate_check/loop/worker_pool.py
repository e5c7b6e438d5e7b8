"""The loop's workers: launching them, holding them to their budgets, and reaping them."""

import time
from contextlib import suppress

from gate_check.agents import roles
from gate_check.base import clock
from gate_check.coordination import leases
from gate_check.hosts.protocol import Answer
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.loop import (
    briefs,
    file_audit,
    planning,
    results,
    reviews,
    situation,
    worker_process,
)
from gate_check.loop.context import Context, HandoffError, LoopEvent
from gate_check.loop.decide import Step
from gate_check.loop.loop_state import Worker
from gate_check.loop.results import WorkerResult
from gate_check.loop.worker_process import WorkerProcess
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system import interrupts

_MOST_OUTAGES = 8


class WorkerPool:
    def __init__(self, context: Context, environment: dict[str, str]) -> None:
        self._context = context
        self._environment = environment
        # The running processes, oldest first, each with the listing of the files when it began.
        self._running: dict[WorkerProcess, bytes] = {}
        self._outages_in_a_row = 0

    @property
    def workers(self) -> list[Worker]:
        return [process.worker for process in self._running]

    def launch(self, step: Step, status: ProjectStatus) -> None:
        """Start the worker that a step calls for, unless someone has just leased its paths."""
        context = self._context
        state = context.state
        settings = context.settings
        root = context.project.root
        ledger = briefs.ledger_of(step, status.project)
        if step.role == "planner":
            planning.begin_draft(status, state)
        brief = briefs.brief(step, status, state, settings.budget)
        files = file_audit.watched_files(status)
        worker = _new_worker(step, ledger, status, files.saved_in(root))
        if not self._register(worker, ledger, status):
            return
        state.launches += 1
        state.add_attempts(worker, 1)
        context.save()

        if ledger:
            ledger_file = ledger.file
        else:
            ledger_file = briefs.plan_folder(status.project) + layout.ROOT_LEDGER
        with interrupts.deferred():
            process = WorkerProcess(root, worker, settings.backends[worker.role], brief)
            process.start(
                self._environment,
                ledger_file,
                skip_permissions=settings.skip_permissions,
                budget=settings.budget,
            )
            self._running[process] = files.listing
            context.save()

        reason = step.reason
        if ledger and worker.role in roles.BUILDERS:
            reason += f", attempt {state.counters_for(ledger.key).attempts}"
        context.report(
            f"started ({reason})", LoopEvent.LAUNCHED, role=step.role, ledger=step.ledger
        )

    def _register(self, worker: Worker, ledger: Ledger | None, status: ProjectStatus) -> bool:
        """Add a worker to the state and claim its lease. False if the claim is refused."""
        state = self._context.state
        lease = None
        owns: tuple[str, ...] = ()
        if ledger and ledger.owns and worker.role in roles.BUILDERS:
            lease = leases.wanted_by(ledger)
            worker.lease = [lease.scope, lease.leaf]
            owns = ledger.owns

        # Workers share one folder, so each will see the others' changes as its own.
        file_audit.allow(worker, owns)
        for other_worker in state.workers:
            file_audit.allow(other_worker, owns)
            other_ledger = situation.ledger_of(other_worker, status.project)
            if other_ledger:
                file_audit.allow(worker, other_ledger.owns)

        # Saved before the claim, so that a crash cannot leave a lease that nobody remembers.
        state.workers.append(worker)
        self._context.save()
        if lease:
            conflicts = leases.claim(status.project.root, lease)
            if conflicts:
                state.workers.remove(worker)
                return False
        return True

    def reap_next(self) -> bool:
        """Reap one worker that has ended or must be ended. False if there is none."""
        budget = self._context.settings.budget
        for process in self._running:
            if process.has_ended:
                self._stop(process, None)
                return True
            if time.time() - process.worker.started > budget:
                self._stop(process, f"its budget of {budget} s ran out")
                return True
            if process.has_printed_too_much:
                self._stop(process, f"it printed over {worker_process.LARGEST_TRANSCRIPT} bytes")
                return True
        return False

    def reap_orphans(self) -> None:
        """End and reap the workers that an earlier loop left behind."""
        for orphan in list(self._context.state.workers):
            worker_process.end_orphan(self._context.project.root, orphan)
            with suppress(HandoffError):
                self._reap(WorkerResult(orphan, Answer(""), "the loop that started it was killed"))

    def stop_oldest(self, exit_reason: str) -> None:
        self._stop(next(iter(self._running)), exit_reason)

    def stop_all(self) -> None:
        """End and reap every worker, at no cost in attempts.

        Their work is audited now, so that a person's later edits are not taken for theirs.
        """
        with interrupts.calling(lambda: None):
            stopped = []
            for process in list(self._running):
                _, answer = self._finish(process)
                no_answer = Answer("", answer.cost, outage="stopped")
                stopped.append(WorkerResult(process.worker, no_answer, "the loop was stopped"))
            for result in stopped:
                with suppress(HandoffError):
                    self._reap(result)
            self._context.save()

    def _stop(self, process: WorkerProcess, exit_reason: str | None) -> None:
        with interrupts.deferred():
            code, answer = self._finish(process)
            exit_reason = exit_reason or answer.failure
            if code and not exit_reason and not answer.has_recovered:
                exit_reason = f"exit {code}"
            self._reap(WorkerResult(process.worker, answer, exit_reason))
        if answer.outage:
            self._back_off(answer.outage)
        else:
            self._outages_in_a_row = 0

    def _back_off(self, outage: str) -> None:
        self._outages_in_a_row += 1
        if self._outages_in_a_row >= _MOST_OUTAGES:
            raise HandoffError(f"the backend stays down ({outage}); try again later")
        seconds = 2**self._outages_in_a_row
        text = f"the backend is down ({outage}); trying again in {seconds} s"
        self._context.report(text, LoopEvent.OUTAGE)
        time.sleep(seconds)

    def _finish(self, process: WorkerProcess) -> tuple[int, Answer]:
        code, answer = process.finish()
        listing = self._running.pop(process)
        # Saved again, in case the worker has deleted it.
        store.save_blob(self._context.project.root, listing)
        return code, answer

    def _reap(self, result: WorkerResult) -> None:
        """Take an ended worker out of the state, act on its result, and release its lease."""
        context = self._context
        worker = result.worker
        context.report(
            _how_it_ended(result), LoopEvent.RETURNED, role=worker.role, ledger=worker.ledger_key
        )
        status = context.measure()
        context.state.workers.remove(worker)
        try:
            results.process(result, status, context)
        finally:
            if len(worker.lease) == 2:
                scope, leaf = worker.lease
                leases.release(context.project.root, scope, leaf)
            context.save()


def _new_worker(
    step: Step, ledger: Ledger | None, status: ProjectStatus, listing_blob: str
) -> Worker:
    role = step.role or ""
    timestamp = clock.now().replace(":", "")
    worker = Worker(
        name=f"{timestamp}-{role}-{step.ledger or 'plan'}",
        role=role,
        ledger_key=ledger.key if ledger else None,
        started=time.time(),
        listing_blob=listing_blob,
        may_change=[],
    )
    if ledger and role in roles.READERS:
        worker.reviewed_gate = reviews.gate_to_review(ledger, status).id
    return worker


def _how_it_ended(result: WorkerResult) -> str:
    seconds = time.time() - result.worker.started
    if result.exit_reason:
        text = f"died ({result.exit_reason}) after {seconds:.0f} s"
    else:
        text = f"returned after {seconds:.0f} s"
    if result.answer.cost:
        text += f", ${result.answer.cost:.2f}"
    return text
