"""One run: choose the gates that are due, get approval, run them, and measure again."""

from pathlib import Path

from gate_check.base.structs import Struct, field
from gate_check.checks import (
    abandoned_files,
    child_environment,
    left_running,
    other_checkouts,
    resolve,
    server_notes,
    servers,
)
from gate_check.checks.approvals import ApprovalStore
from gate_check.checks.changes import ChangedFiles
from gate_check.checks.execute import require_failing_shell
from gate_check.checks.jobs import jobs_for, obtain_approval
from gate_check.checks.judge import Judgement
from gate_check.checks.left_running import Tracker
from gate_check.checks.litter import LitterTracker
from gate_check.checks.options import RunListener, RunOptions
from gate_check.checks.pool import Job, Result
from gate_check.checks.reruns import Reruns
from gate_check.checks.round import Round, run_round
from gate_check.coordination import sessions
from gate_check.evidence import state
from gate_check.evidence.run_history import Outcome
from gate_check.evidence.state import JustRun
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.status import remember
from gate_check.status.measure import measure
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system.process_table import Process


class Run(Struct):
    """A run has one round, and more if some checks missed the files that others wrote."""

    before: ProjectStatus
    after: ProjectStatus
    unapproved: list[Job]
    approval_fault: str | None  # why approval could not be stored
    latest: dict[str, Result] = field(default_factory=dict)  # by gate id
    not_run: list[Job] = field(default_factory=list)  # for want of approval, or because of Ctrl-C
    discarded: list[str] = field(default_factory=list)  # the gates that were edited while they ran
    changed_files: ChangedFiles = field(default_factory=ChangedFiles)
    interrupted: bool = False
    left_running: dict[str, list[Process]] = field(default_factory=dict)  # by gate id
    server_notes: list[str] = field(default_factory=list)  # on what was ended or spared
    warnings: list[str] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        return list(self.latest.values())


def run_checks(
    before: ProjectStatus,
    options: RunOptions,
    listener: RunListener,
    approvals: ApprovalStore | None = None,
) -> Run:
    """`before` is a fresh status with no errors. Its filter chooses the gates."""
    child_environment.refuse_recursion({status.ledger for status in before.gates})
    selected = jobs_for(before.gates, options)
    passed = {status.gate for status in before.gates if status.state.is_met or status.is_vacuous}
    passed -= options.also_due
    due = [job for job in selected if options.reverify or job.gate not in passed]
    preflight_failures = _preflight(due, before.files, options)

    approvals = approvals or ApprovalStore(before.project.root)
    asked_for = selected if options.approve else due
    unapproved = obtain_approval(approvals, asked_for, listener, approve=options.approve)
    refused = set(unapproved)
    jobs = [job for job in due if job not in refused]

    run = Run(before, before, unapproved, approvals.write_fault, not_run=due)
    abandoned_files.remove(before.project)
    if jobs:
        require_failing_shell(jobs[0].resolved.shell, before.project.root)
        listener.starting(jobs)
        with left_running.tracking() as process_tracker:
            servers.end_outdated(process_tracker, jobs, before)
            _run_rounds(
                run, jobs, preflight_failures, options, listener, approvals, process_tracker
            )
            servers.void_unstarted(process_tracker, run.not_run)
            run.left_running = servers.left_by_gate(process_tracker, run.results)
        ledgers = before.project.ledgers
        run.server_notes = server_notes.after_run(process_tracker, ledgers, set(run.latest))
        run.warnings += other_checkouts.warnings([result.job for result in run.results])
    else:
        run.after = measure_after(run, before.files, options)
    remember.note_outcome(run.after)
    if options.take_ownership:
        sessions.note_run({job.ledger for job in due})
    return run


def _preflight(jobs: list[Job], files: InputIndex, options: RunOptions) -> dict[Job, Result]:
    """The jobs that fail without being started."""
    failures = {}
    for job in jobs:
        selection = files.select(job.ledger, job.ledger.inputs_of(job.gate))
        fault = resolve.directory_fault(job.ledger, job.gate, job.resolved)
        if fault and not options.fail_on_missing_cwd:
            raise fault
        if fault:
            reason = str(fault)
        elif selection.unmatched:
            reason = state.unmatched_reason(selection)
        else:
            continue
        failures[job] = Result(job, Judgement(Outcome.COULD_NOT_RUN, reason))
    return failures


def _run_rounds(
    run: Run,
    jobs: list[Job],
    preflight_failures: dict[Job, Result],
    options: RunOptions,
    listener: RunListener,
    approvals: ApprovalStore,
    process_tracker: Tracker,
) -> None:
    roots = {job.ledger.root for job in jobs}
    reruns = Reruns()
    trackers: dict[Path, LitterTracker] = {}
    while True:
        done = run_round(
            run.after,
            jobs,
            preflight_failures,
            options.jobs,
            listener,
            trackers=trackers,
            reruns=reruns,
            process_tracker=process_tracker,
        )
        _add_round(run, done)
        run.after = measure_after(run, done.files, options)
        if run.interrupted or run.after.errors or reruns.are_over:
            break
        jobs = _next_round(done.changed_files, run.after, options, approvals)
        if not jobs:
            break
        preflight_failures = _preflight(jobs, run.after.files, options)
        listener.rerunning(jobs, done.changed_files.litter)
        servers.end_for(process_tracker, jobs)
    for tracker in trackers.values():
        tracker.save()
    for root in roots:
        store.prune(root)


def _add_round(run: Run, done: Round) -> None:
    run.latest.update((result.job.id, result) for result in done.results)
    run.not_run = [job for job in run.not_run if job.id not in run.latest]
    run.discarded += done.discarded
    run.changed_files.litter |= done.changed_files.litter
    run.changed_files.edited |= done.changed_files.edited
    run.changed_files.invalidated += done.changed_files.invalidated
    run.interrupted = done.interrupted
    for result in done.results:
        if result.is_second_try:
            run.warnings.append(f"{result.job.id} was run twice, as it met a *.gate-check-tmp file")


def measure_after(run: Run, files: InputIndex, options: RunOptions) -> ProjectStatus:
    failed = [result for result in run.results if not result.passed]
    just_run = JustRun(
        failures={result.job.id: result.judgement.detail for result in failed},
        not_run={job.id for job in run.not_run},
        unapproved={job.id for job in run.unapproved},
    )
    return measure(
        discovery.reread(run.after.project),
        files,
        run.before.gate_filter,
        strict=run.before.strict,
        is_finishing=run.before.is_finishing,
        disclose=run.before.disclose,
        just_run=just_run,
        cwd=options.cwd,
        shell=options.shell,
    )


def _next_round(
    changed: ChangedFiles, status: ProjectStatus, options: RunOptions, approvals: ApprovalStore
) -> list[Job]:
    """The selected, approved gates that the litter touches, if any of them has missed it.

    Running only those that missed it would part a check from its set-up and its teardown.
    """
    if not changed.missed_by:
        return []
    selected = status.every_gate if options.rerun_unselected else status.gates
    littered = jobs_for([gate for gate in selected if gate.id in changed.littered], options)
    jobs = [job for job in littered if approvals.holds(job.ledger.path, job.resolved)]
    if changed.missed_by.isdisjoint(job.id for job in jobs):
        return []
    return jobs
