"""How the loop approves and runs the gates itself."""

from gate_check.checks.approvals import ApprovalStore
from gate_check.checks.jobs import jobs_for, obtain_approval
from gate_check.checks.options import RunListener
from gate_check.checks.pool import Job, Result
from gate_check.checks.run import Run, run_checks
from gate_check.evidence import line_format
from gate_check.evidence.run_history import Outcome
from gate_check.finishing import finish
from gate_check.ledger import discovery
from gate_check.ledger.model import Ledger
from gate_check.loop import file_audit, situation
from gate_check.loop.context import Context, HandoffError
from gate_check.status.measure import measure
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.tree.gate_filter import EVERYTHING, GateFilter


class GateRunner:
    def __init__(self, context: Context, approvals: ApprovalStore) -> None:
        self._context = context
        self._approvals = approvals

    def seek_approval(self, status: ProjectStatus) -> None:
        """Approve the present checks, or ask the user to. A worker's own are left out."""
        options = self._context.settings.run_options
        excluded = self._context.state.worker_added_checks
        status = situation.measure_for_loop(discovery.with_standing(status.project))
        jobs = jobs_for(status.gates, options)
        jobs = [job for job in jobs if line_format.definition(job.gate) not in excluded]
        obtain_approval(self._approvals, jobs, self._context.listener, approve=options.approve)

    def run_all(self, *, reverify: bool) -> ProjectStatus:
        """Run the gates of every ledger. Hand off if one of them is not approved."""
        run = self._run_checks(EVERYTHING, reverify=reverify)
        _require_approval(run)
        return run.after

    def judge_the_work(self) -> ProjectStatus:
        """Measure as `finish` does, with the standing gates. Reviews may still be to come."""
        context = self._context
        for warning in store.take_warnings():  # old ones would be taken for faults in measuring
            context.report(f"warning: {warning}")
        project = discovery.with_standing(discovery.reread(context.project))
        status = measure(project, strict=True, is_finishing=True)
        measured = finish.measure_from(
            status,
            context.settings.run_options._replace(approve=False),
            _NoPromptListener(context),
            context.listener.step,
            approvals=self._approvals,
            proves=bool(status.requirements),  # older plans do not mark their guards
            awaits_manual_gates=False,
        )
        if measured.run and measured.run.interrupted:
            raise KeyboardInterrupt
        if measured.run:
            _require_approval(measured.run)
        return measured.status

    def run_ledger(self, ledger: Ledger, *, reverify: bool, workers_are_running: bool) -> None:
        """Run one ledger's approved gates, and count what happens against its limits."""
        counters = self._context.state.counters_for(ledger.key)
        only_this_ledger = GateFilter(frozenset({(ledger.path, None)}))
        with file_audit.excusing_check_output(ledger, counters):
            run = self._run_checks(only_this_ledger, reverify=reverify)

        for result in run.results:
            if result.job.ledger.path != ledger.path:
                continue
            gate_id = result.job.gate.id
            if result.passed:
                counters.failures.pop(gate_id, None)
            elif counters.needs_rerun:  # only a failure after an attempt counts as a repeat
                lines = [result.judgement.detail, *result.judgement.excerpt]
                counters.note_failure(gate_id, "\n".join(lines))
        counters.needs_rerun = False

        if workers_are_running:
            return  # an input that changed during the run may be their doing
        if run.changed_files.edited:
            counters.runs_changing_inputs += 1
        else:
            counters.runs_changing_inputs = 0

    def _run_checks(self, gate_filter: GateFilter, *, reverify: bool) -> Run:
        """Run checks without approving any or asking anyone, since a gate may be a worker's."""
        context = self._context
        options = context.settings.run_options._replace(
            reverify=reverify, approve=False, rerun_unselected=True
        )
        project = discovery.reread(context.project).require_sound()
        before = situation.measure_for_loop(project, gate_filter)
        listener = _NoPromptListener(context)
        run = run_checks(before, options, listener, self._approvals)
        if run.interrupted:
            raise KeyboardInterrupt
        return run


def _require_approval(run: Run) -> None:
    if run.unapproved:
        waiting = situation.awaiting_approval(run.after.project)
        raise HandoffError(f"{run.unapproved[0].id} is {waiting}")


class _NoPromptListener(RunListener):
    """Passes on a run's progress and results, but not its request for approval."""

    def __init__(self, context: Context) -> None:
        self._listener = context.listener
        self._state = context.state

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        self._listener.progress(done, total, running)

    def result(self, result: Result) -> None:
        is_untouched = not any(counters.attempts for counters in self._state.counters.values())
        is_expected = is_untouched and result.job.gate.regression is None
        if is_expected and not result.passed and result.judgement.outcome is not Outcome.TIMEOUT:
            self._listener.first_failure(result)
        else:
            self._listener.result(result)
