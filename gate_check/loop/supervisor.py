"""The loop: decide, act, measure again, until the gates are met or a person is needed."""

import os
import time
from typing import NamedTuple

from gate_check.agents import roles
from gate_check.base.errors import GateCheckError
from gate_check.checks import child_environment
from gate_check.checks.approvals import ApprovalStore
from gate_check.ledger import discovery
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.loop import (
    baselines,
    briefs,
    closeout,
    liveness,
    loop_state,
    next_step,
    planning,
    promise,
    task_start,
    user_input,
)
from gate_check.loop.context import Context, HandoffError, LoopListener
from gate_check.loop.decide import Decision, Step
from gate_check.loop.gate_runner import GateRunner
from gate_check.loop.loop_state import LoopState, PlanStage
from gate_check.loop.settings import Settings
from gate_check.loop.worker_pool import WorkerPool
from gate_check.status.measure import Needs, measure
from gate_check.status.model import ProjectStatus, Verdict
from gate_check.storage import store
from gate_check.system import installation

_MOST_CLOSEOUTS = 3


class AlreadyRunningError(GateCheckError):
    pass


class LoopResult(NamedTuple):
    is_complete: bool  # otherwise it is a handoff
    reason: str
    status: ProjectStatus
    state: LoopState
    archived: list[str]
    is_at_a_limit: bool = False

    @property
    def verdict(self) -> Verdict:
        """A loop that hands off is never met, even if its gates are."""
        if not self.is_complete and self.status.verdict in (Verdict.MET, Verdict.PARTIAL):
            return Verdict.HANDOFF
        return self.status.verdict


def supervise(
    project: Project, task: str | None, settings: Settings, listener: LoopListener, *, reset: bool
) -> LoopResult:
    """Run the loop to its end. With no `task`, it goes on with the stored one."""
    approvals = ApprovalStore(project.root)
    lock = liveness.hold_lock(store.path(project.root, "loop/lock", create=True))
    if lock is None:
        raise AlreadyRunningError(
            f"another loop is at work here; follow it with `{installation.command('next')}`"
        )
    try:
        with child_environment.prepared() as environment:
            context = Context(project, settings, listener, loop_state.load(project))
            pool = WorkerPool(context, environment)
            pool.reap_orphans()
            task_start.begin(context, task, reset=reset)
            return _Supervisor(context, pool, approvals).run()
    finally:
        os.close(lock)


class _Supervisor:
    def __init__(self, context: Context, pool: WorkerPool, approvals: ApprovalStore) -> None:
        self._context = context
        self._pool = pool
        self._approvals = approvals
        self._gates = GateRunner(context, approvals)
        self._just_ran: str | None = None  # a ledger's key, until the next launch
        self._has_sought_approval = False
        self._has_judged_the_work = False  # since the last writer
        self._is_waiting_for_others = False

    def run(self) -> LoopResult:
        context = self._context
        context.report("started")
        try:
            status = self._advance_until_met()
        except HandoffError as handoff:
            context.report(f"handoff: {handoff}")
            status = measure(discovery.reread(context.project), strict=True, needs=Needs.NOTHING)
            result = LoopResult(False, str(handoff), status, context.state, context.archived)
            return result._replace(is_at_a_limit=handoff.is_at_a_limit)
        reason = "every gate was run again and is met"
        context.state.is_complete = True
        context.save()
        context.report(f"complete: {reason}")
        return LoopResult(True, reason, status, context.state, context.archived)

    def _advance_until_met(self) -> ProjectStatus:
        try:
            while True:
                final_status = self._advance()
                if final_status:
                    return final_status
                self._context.save()
        finally:
            self._pool.stop_all()

    def _advance(self) -> ProjectStatus | None:
        """Measure, and take one small step. Only a closeout that succeeds returns a status."""
        if self._pool.reap_next():
            return None
        status = self._context.measure()
        state = self._context.state
        limits = self._context.settings.limits
        user_input.apply(status, state)
        user_input.record_pardons(status, state)
        is_being_planned = state.plan_stage.role is not None
        if not is_being_planned and self._prepare(status):
            return None

        workers = self._pool.workers
        step = next_step.choose(status, state, self._approvals, limits, workers, self._just_ran)
        ledger = briefs.ledger_of(step, status.project)
        if self._is_final_review(step, status) and not self._has_judged_the_work:
            # The reviewer is to be told what this finds.
            self._has_judged_the_work = not self._is_sent_back(self._gates.judge_the_work())
        elif step.role:
            self._just_ran = None
            if step.role in roles.WRITERS:
                self._has_judged_the_work = False
            self._pool.launch(step, status)
        elif step.decision is Decision.VERIFY and ledger:
            self._verify(ledger, reverify=False)
        elif step.decision is Decision.CLOSEOUT:
            return self._close_out()
        elif step.decision is Decision.WAIT:
            self._wait(status)
        elif step.decision is Decision.RECOVER and workers:
            self._pool.stop_oldest(f"nothing moved for {limits.stall} s")
        elif step.decision is Decision.HANDOFF:
            raise HandoffError(step.reason, is_at_a_limit=step.is_at_a_limit)
        else:
            raise HandoffError(
                "someone else's lease or wave is in the way, and nothing has moved; "
                f"`{status.project.command('tree')}` shows it. Release the lease with "
                f"`{status.project.command('--release')}`, or abandon the wave"
            )
        return None

    def _is_final_review(self, step: Step, status: ProjectStatus) -> bool:
        if step.decision is not Decision.VERIFY or not step.role:
            return False
        return all(one.state.is_met for one in status.gates if one.gate.check)

    def _prepare(self, status: ProjectStatus) -> bool:
        """Do what must come before a decision. True if that has put the status out of date."""
        state = self._context.state
        if status.errors:
            if not self._pool.workers:
                raise HandoffError(f"a ledger is broken: {status.errors[0]}")
            self._wait(status)  # a worker may be halfway through an edit
            return True
        has_new_gates = state.plan_stage is PlanStage.FIRST_RUN or not self._has_sought_approval
        if status.project.ledgers and has_new_gates:
            self._adopt_gates(status)
            return True
        baselines.refresh(status, state)
        for ledger in status.project.ledgers:
            if state.counters_for(ledger.key).needs_rerun and not state.violation(ledger.key):
                self._verify(ledger, reverify=True)
                return True
        return False

    def _adopt_gates(self, status: ProjectStatus) -> None:
        """Seek approval for the gates, see a new plan's gates fail, and add the promise.

        This happens at the start and after a plan. Nothing is approved at any other time.
        """
        state = self._context.state
        self._has_sought_approval = True
        self._gates.seek_approval(status)
        if state.plan_stage is PlanStage.FIRST_RUN:
            after_run = self._gates.run_all(reverify=False)
            fault = planning.fault_of_first_run(after_run, state)
            if fault:
                planning.withdraw_draft(after_run, state)
                state.send_plan_back(fault)
                self._context.report(f"the plan was sent back: {fault}")
                return
            state.accept_plan()
        if state.promise:
            promise.add_gate(status.project, state.promise)

    def _verify(self, ledger: Ledger, *, reverify: bool) -> None:
        workers_are_running = bool(self._pool.workers)
        self._gates.run_ledger(ledger, reverify=reverify, workers_are_running=workers_are_running)
        self._just_ran = ledger.key

    def _close_out(self) -> ProjectStatus | None:
        """Run every gate again, and judge the work. Return the status if all is met."""
        status = self._gates.run_all(reverify=True)
        if status.verdict is Verdict.MET:
            status = self._gates.judge_the_work()
        if self._is_sent_back(status):
            return None
        if status.verdict is Verdict.MET and closeout.needs_a_reviewer(status):
            promise.add_gate(discovery.reread(self._context.project), closeout.FINAL_GATE)
            self._context.report("something is worth a look, so a verifier's gate was added")
            return None
        if status.verdict is Verdict.MET:
            return status
        self._count_failed_closeout(status)
        return None

    def _is_sent_back(self, status: ProjectStatus) -> bool:
        if not closeout.send_back(status, self._context):
            return False
        self._count_failed_closeout(status)
        return True

    def _count_failed_closeout(self, status: ProjectStatus) -> None:
        state = self._context.state
        state.failed_closeouts += 1
        if state.failed_closeouts < _MOST_CLOSEOUTS:
            return
        for counters in state.counters.values():
            counters.faults_at_closeout = []  # a person may mend them, so they are looked for anew
        blocker = max(status.blockers, key=closeout.is_a_fault)
        reason = f"{_MOST_CLOSEOUTS} closeouts have failed: {closeout.describe(blocker, status)}"
        if not closeout.is_a_fault(blocker):
            reason += "; it passes alone, so look for a flaky or self-spoiling check"
        raise HandoffError(reason, is_at_a_limit=True)

    def _wait(self, status: ProjectStatus) -> None:
        """Wait until a worker ends, or it is time to look for a stall or a note."""
        context = self._context
        if self._pool.workers:
            self._is_waiting_for_others = False
            longest_wait = 30
        else:
            if not self._is_waiting_for_others:
                context.report(
                    "waiting for someone else's lease or wave; `gate-check tree` shows it"
                )
            self._is_waiting_for_others = True
            longest_wait = 2
        deadline = time.monotonic() + min(context.settings.limits.stall / 4, longest_wait)
        while time.monotonic() < deadline:
            if self._pool.reap_next():
                return
            context.listener.waiting(status, context.state)
            time.sleep(0.05)
