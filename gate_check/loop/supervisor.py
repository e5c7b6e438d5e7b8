"""The loop: decide, act, measure again, until the gates are met or a person is needed."""

import os
import time
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.checks import approvals, child_environment, runner, verify
from gate_check.checks.pool import Job, Result
from gate_check.evidence import line_format
from gate_check.ledger import discovery
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.loop import audit, briefs, liveness, loop_state, planning, situation
from gate_check.loop.context import Context, HandoffError, Settings, Watcher
from gate_check.loop.decide import decide
from gate_check.loop.loop_state import LoopState
from gate_check.loop.worker_pool import WorkerPool
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus
from gate_check.storage import store
from gate_check.system import installation
from gate_check.tree.gate_filter import EVERYTHING, GateFilter

_MOST_CLOSEOUTS = 3
_ALL_PASS_ALREADY = "Every new gate passed before any work was done, so none observes the task. Add gates that fail now."


class AlreadyRunningError(GateCheckError):
    pass


class Ending(NamedTuple):
    is_complete: bool
    reason: str
    status: ProjectStatus
    memory: LoopState


def supervise(
    project: Project, task: str | None, settings: Settings, watcher: Watcher, *, reset: bool
) -> Ending:
    approval_store = approvals.ApprovalStore(project.root)
    lock = liveness.hold(store.path(project.root, "loop/lock", create=True))
    if lock is None:
        raise AlreadyRunningError(
            f"another loop is at work here; follow it with `{installation.command('next')}`"
        )
    try:
        with child_environment.prepared() as environment:
            context = Context(project, settings, watcher, loop_state.load(project))
            return _Supervisor(context, WorkerPool(context, environment), approval_store).run(
                task, reset
            )
    finally:
        os.close(lock)


class _Supervisor:
    def __init__(
        self, context: Context, crew: WorkerPool, approval_store: approvals.ApprovalStore
    ) -> None:
        self._context, self._crew, self._store = context, crew, approval_store
        self._just_ran: str | None = None
        self._has_asked = self._has_said_held_up = False

    def run(self, task: str | None, reset: bool) -> Ending:
        context = self._context
        self._crew.take_back_orphans()
        planning.begin(context, task, reset=reset)
        context.tell("loop", "started")
        try:
            while not (finished := self._advance()):
                context.save()
            is_complete, reason = True, "every gate was run again and is met"
        except HandoffError as handoff:
            finished, is_complete, reason = None, False, str(handoff)
        finally:
            self._crew.dismiss()
        context.tell("loop", f"{'complete' if is_complete else 'handoff'}: {reason}")
        return Ending(is_complete, reason, finished or context.measure(), context.memory)

    def _advance(self) -> ProjectStatus | None:
        """One small step, after which everything is measured again. The last step returns the final status."""
        context, crew, limits = self._context, self._crew, self._context.settings.limits
        if crew.collect():
            return None
        status, memory = context.measure(), context.memory
        loop_state.apply_user_input(memory, status.project)
        if memory.plan_stage not in ("draft", "critique") and self._prepare(status):
            return None
        step = decide(
            situation.observe(status, memory, self._store, limits, crew.workers, self._just_ran)
        )
        if step.role:
            self._just_ran = None
            crew.launch(step, status)
        elif step.decision == "verify" and (ledger := briefs.ledger_of(step, status)):
            self._verify(ledger, reverify=False)
        elif step.decision == "closeout":
            return self._close_out()
        elif step.decision == "wait":
            self._wait(status)
        elif step.decision == "recover" and crew.workers:
            crew.end_the_oldest(f"nothing moved for {limits.stall} s")
        else:
            held = "someone else's lease or wave is in the way, and nothing has moved; release it, or abandon the wave"
            raise HandoffError(step.reason if step.decision == "handoff" else held)
        return None

    def _prepare(self, status: ProjectStatus) -> bool:
        """What comes before any decision. True if something was done, so that the status is out of date."""
        memory = self._context.memory
        if status.errors and not self._crew.workers:
            raise HandoffError(f"a ledger is broken: {status.errors[0]}")
        if status.errors:  # perhaps only halfway through an edit
            self._wait(status)
            return True
        if status.project.ledgers and (memory.plan_stage == "baseline" or not self._has_asked):
            self._take_on_the_gates(status)
            return True
        audit.take_baselines(memory, status.project, status.files)
        for ledger in status.project.ledgers:
            if memory.tally(ledger.key).owes_a_run and not memory.offence(ledger.key):
                self._verify(ledger, reverify=True)
                return True
        return False

    def _take_on_the_gates(self, status: ProjectStatus) -> None:
        """At the start, and when a plan has been accepted: the only times at which anything is approved."""
        memory, checks = self._context.memory, self._context.settings.checks
        self._has_asked = True
        jobs = [
            job
            for job in runner.jobs_for(status.gates, checks)
            if line_format.definition(job.gate) not in memory.unasked
        ]
        runner.obtain_consent(
            self._store, jobs, jobs, self._context.watcher, approve=checks.approve
        )
        if memory.plan_stage == "baseline":
            new = planning.new_gates(status, memory)
            _, after = self._run_checks(EVERYTHING, reverify=False, all_or_none=True)
            if new and all(one.state.is_met for one in after.gates if one.id in new):
                memory.plan_stage, memory.plan_feedback = "draft", _ALL_PASS_ALREADY
                self._context.tell("loop", "the plan was sent back: every new gate passes already")
                return
            memory.accept_plan()
        if memory.promise:
            planning.add_promise(status, memory.promise)

    def _run_checks(
        self, choice: GateFilter, *, reverify: bool, all_or_none: bool = False
    ) -> tuple[runner.Run, ProjectStatus]:
        """Nothing is approved here, and nobody is asked: by now a gate may be a worker's."""
        context = self._context
        options = context.settings.checks._replace(reverify=reverify, approve=False)
        before = verdict.measure(discovery.reread(context.project).require_sound(), choice=choice)
        run, status = verify.verify(before, choice, options, _Unasked(context.watcher), self._store)
        if run.interrupted:
            raise KeyboardInterrupt
        if run.unapproved and all_or_none:
            raise HandoffError(f"{run.unapproved[0].id} is {situation.AWAITING_APPROVAL}")
        return run, status

    def _verify(self, ledger: Ledger, *, reverify: bool) -> None:
        tally = self._context.memory.tally(ledger.key)
        with audit.trying_strays(ledger, tally):
            run, _ = self._run_checks(
                GateFilter(frozenset({(ledger.path, None)})), reverify=reverify
            )
        for result in run.results:
            if result.passed:
                tally.failures.pop(result.job.gate.id, None)
            elif tally.owes_a_run:
                tally.note_failure(
                    result.job.gate.id,
                    "\n".join((result.judgement.detail, *result.judgement.excerpt)),
                )
        if not self._crew.workers:
            tally.spoiled = tally.spoiled + 1 if run.aftermath.edited else 0
        tally.owes_a_run, self._just_ran = False, ledger.key

    def _close_out(self) -> ProjectStatus | None:
        _, status = self._run_checks(EVERYTHING, reverify=True, all_or_none=True)
        if status.verdict == "met":
            return status
        self._context.memory.failed_closeouts += 1
        if self._context.memory.failed_closeouts >= _MOST_CLOSEOUTS:
            raise HandoffError(
                "gates that pass alone keep failing at closeout; look for a flaky or self-spoiling check"
            )
        return None

    def _wait(self, status: ProjectStatus) -> None:
        """Until a worker ends, or it is time to look for a stall or a note."""
        context = self._context
        if not self._crew.workers and not self._has_said_held_up:
            context.tell(
                "loop", "waiting for someone else's lease or wave; `gate-check tree` shows it"
            )
        self._has_said_held_up = not self._crew.workers
        look_again = time.monotonic() + min(
            context.settings.limits.stall / 4, 30 if self._crew.workers else 2
        )
        while time.monotonic() < look_again and not self._crew.collect():
            context.watcher.waiting(status, context.memory)
            time.sleep(0.05)


class _Unasked(runner.RunListener):
    """Passes on a run's results, but not its request for approval."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        self._watcher.progress(done, total, running)

    def result(self, result: Result) -> None:
        self._watcher.result(result)
