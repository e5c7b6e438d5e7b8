"""`finish`: all that has to be measured before a task is called done. It repeats no measurement."""

from functools import cache, partial
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.checks.approvals import ApprovalStore
from gate_check.checks.jobs import jobs_for
from gate_check.checks.options import RunListener, RunOptions
from gate_check.checks.pool import Job
from gate_check.checks.run import Run, measure_after, run_checks
from gate_check.contract import agreed_tests, observations, replayed, work
from gate_check.contract.baseline import Baseline
from gate_check.contract.from_history import LocalContract
from gate_check.evidence import line_format, run_history
from gate_check.evidence.state import GateStatus
from gate_check.finishing import proofs, red_before
from gate_check.finishing.memory import StoredTrials
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import NO_INPUTS, Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.proof.replay import replay
from gate_check.proof.trials import StepListener, Trials
from gate_check.status import remember
from gate_check.status.measure import measure
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.tasks import retire


class Measured(NamedTuple):
    status: ProjectStatus
    run: Run | None  # None if the ledgers do not parse
    notes: list[str]


def measure_all(
    project: Project, options: RunOptions, listener: RunListener, progress: StepListener
) -> Measured:
    """With `options.reverify`, nothing that was measured before is believed."""
    status = measure(project, strict=True, is_finishing=True, cwd=options.cwd, shell=options.shell)
    return measure_from(status, options, listener, progress)


def measure_from(
    status: ProjectStatus,
    options: RunOptions,
    listener: RunListener,
    progress: StepListener,
    *,
    approvals: ApprovalStore | None = None,
    proves: bool = True,
    awaits_manual_gates: bool = True,
) -> Measured:
    """`status` is fresh. Its filter and its source of disclosures hold throughout."""
    project = status.project
    if status.errors:
        return Measured(status, None, [])
    _require_history(project)
    if options.reverify:
        _forget_trials(status)
    approvals = approvals or ApprovalStore(project.root)
    options = options._replace(also_due=_not_earned_here(status, options, approvals))
    run = run_checks(status, options, listener, approvals)
    if not project.base:  # in `ci`, a standing gate must pass even if it was red before
        red_before.mark_and_remeasure(run, options, progress, may_use_a_copy=True)
    awaited = [one for one in run.after.gates if one.gate.check or awaits_manual_gates]
    has_work_left = run.after.uncovered or any(map(_needs_work, awaited))
    if run.interrupted or run.after.errors or has_work_left:
        return Measured(run.after, run, [])

    notes = _replay_and_prove(run.after, options, progress, proves=proves)
    status = measure_after(run, InputIndex(run.after.project.ledgers), options)
    remember.note_outcome(status)
    return Measured(status, run, notes)


def end(status: ProjectStatus) -> retire.Retired:
    """Retire a task in which all is met."""
    the_work = work.of(status.project, status.files)
    if the_work:
        the_work.hand_on(with_tests=True)
    return retire.retire(status)


def _needs_work(status: GateStatus) -> bool:
    return status.state.is_unmet and not status.is_vacuous and not status.was_red_before


def _require_history(project: Project) -> None:
    """Elsewhere a fault of local history is a warning. Here a finding would be lost with it."""
    for root in {ledger.root for ledger in project.ledgers}:
        store.require_writable(root)


def _forget_trials(status: ProjectStatus) -> None:
    contract = LocalContract(status.project, status.files)
    for ledger in status.project.ledgers:
        with contract.editing(ledger) as baseline:
            baseline.measured.trials.clear()
            baseline.measured.replay = None
            for seen in baseline.measured.seen.values():
                seen.proof = None
        with run_history.editing(ledger) as history:
            for last in history.gates.values():
                last.is_vacuous = False


def _not_earned_here(
    status: ProjectStatus, options: RunOptions, approvals: ApprovalStore
) -> frozenset[Gate]:
    """Anyone can write a pass. One counts only if this task ran it here, as this call would."""
    contract = LocalContract(status.project, status.files)
    ledgers = status.project.ledgers
    histories = {ledger: run_history.load(ledger) for ledger in ledgers}
    baselines = {ledger: contract.baseline_of(ledger) for ledger in ledgers}
    the_work = work.of(status.project, status.files)
    have_changed = cache(partial(_have_tests_changed, the_work))
    gates = set()
    for job in jobs_for(status.gates, options):
        baseline = baselines[job.ledger]
        is_known = baseline and line_format.definition(job.gate) in baseline.measured.seen
        last = histories[job.ledger].last_run(job.gate)
        if not is_known or not last or not _was_run_as(job, last):
            gates.add(job.gate)
        elif job.ledger.inputs_of(job.gate) not in ((), NO_INPUTS) and have_changed(last.tests):
            gates.add(job.gate)  # its INPUTS: may leave the tests out
        elif not approvals.holds(job.ledger.path, job.resolved):
            gates.add(job.gate)  # it is about to be run in a copy
    return frozenset(gates)


def _have_tests_changed(the_work: work.Work | None, tests_digest: str) -> bool:
    if the_work is None:
        return False
    then = agreed_tests.kept(tests_digest, the_work)
    if then is None:
        return True
    return bool(agreed_tests.changed_since(then, agreed_tests.present(the_work), the_work))


def _was_run_as(job: Job, last: run_history.LastRun) -> bool:
    evidence = line_format.parse_pass(job.gate.evidence)
    if not evidence or not last.outcome.is_success:
        return False
    here = (evidence.inputs, str(job.resolved.cwd), job.resolved.shell)
    return (last.inputs, last.cwd, last.shell) == here


def _replay_and_prove(
    status: ProjectStatus, options: RunOptions, progress: StepListener, *, proves: bool
) -> list[str]:
    contract = LocalContract(status.project, status.files)
    jobs = jobs_for(status.gates, options)
    the_work = work.of(status.project, status.files)
    moment = observations.moment_of(the_work)
    baselines: dict[Ledger, Baseline] = {}
    for ledger in filter(status.gate_filter.includes_all_of, status.project.ledgers):
        with contract.editing(ledger) as baseline:
            observations.note_moment(baseline.measured, moment)
            baselines[ledger] = baseline
    to_prove = jobs if proves else []
    if the_work is None:
        proofs.prove_all(to_prove, None, contract, baselines)
        return []

    memory = StoredTrials(contract, baselines.values())
    with Trials(the_work, progress, memory, options.jobs) as trials:
        _replay(status.project, jobs, trials, contract, baselines)
        proofs.prove_all(to_prove, trials, contract, baselines)
        notes = trials.server_notes()
    if store.has_warnings():
        raise GateCheckError(
            "what `finish` found could not all be kept; mend that, and run it again"
        )
    return notes


def _replay(
    project: Project,
    jobs: list[Job],
    trials: Trials,
    contract: LocalContract,
    baselines: dict[Ledger, Baseline],
) -> None:
    if project.retired_folder and all(
        replayed.replay_that_holds(project, ledger, baseline.measured, trials.work.files)
        for ledger, baseline in baselines.items()
    ):
        return
    amended_lines = contract.amended_lines()
    for ledger, result in replay(jobs, trials, baselines).items():
        with contract.editing(ledger) as baseline:
            baseline.measured.replay = result
            replayed.use_reasons(ledger, baseline.measured, amended_lines)
