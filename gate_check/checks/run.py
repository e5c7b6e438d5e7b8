"""One run: choose the gates that are due, get approval, run them, save, and measure again."""

import threading
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from gate_check.checks import child_environment, resolve
from gate_check.checks.approvals import ApprovalStore
from gate_check.checks.changes import ChangedFiles, RunChanges
from gate_check.checks.jobs import jobs_for, obtain_approval
from gate_check.checks.judge import Judgement
from gate_check.checks.options import RunListener, RunOptions
from gate_check.checks.pool import CheckPool, Job, Result
from gate_check.checks.record import Recorder
from gate_check.coordination import leases, sessions
from gate_check.evidence import state
from gate_check.evidence.run_history import Outcome
from gate_check.evidence.state import JustRun
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.status import remember
from gate_check.status.measure import measure
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system import interrupts

_LEAST_SAVE_INTERVAL = 0.25


class Run(NamedTuple):
    before: ProjectStatus
    after: ProjectStatus
    results: list[Result]
    unapproved: list[Job]
    not_run: list[Job]  # for want of approval, or because of Ctrl-C
    discarded: list[str]  # the gates that were edited while they ran
    changed_files: ChangedFiles
    approval_fault: str | None  # why approval could not be stored
    interrupted: bool


@dataclass(eq=False, repr=False)
class _Executed:
    files: InputIndex  # as the checks left them
    results: list[Result] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    changed_files: ChangedFiles = field(default_factory=ChangedFiles)
    interrupted: bool = False


def run_checks(
    before: ProjectStatus,
    options: RunOptions,
    listener: RunListener,
    approvals: ApprovalStore | None = None,
) -> Run:
    """`before` is a fresh status with no errors. Its filter chooses the gates."""
    child_environment.refuse_recursion({status.ledger for status in before.gates})
    selected = jobs_for(before.gates, options)
    met = {status.gate for status in before.gates if status.state.is_met}
    due = [job for job in selected if options.reverify or job.gate not in met]
    preflight_failures = _preflight(due, before.files, options)

    approvals = approvals or ApprovalStore(before.project.root)
    asked_for = selected if options.approve else due
    unapproved = obtain_approval(approvals, asked_for, listener, approve=options.approve)
    refused = set(unapproved)
    jobs = [job for job in due if job not in refused]

    executed = _Executed(before.files)
    if jobs:
        executed = _execute(before, jobs, preflight_failures, options.jobs, listener)
    finished = {result.job for result in executed.results}
    not_run = [job for job in due if job not in finished]

    failed = [result for result in executed.results if not result.passed]
    just_run = JustRun(
        failures={result.job.id: result.judgement.detail for result in failed},
        not_run={job.id for job in not_run},
        unapproved={job.id for job in unapproved},
    )
    after = measure(
        discovery.reread(before.project),
        executed.files,
        before.gate_filter,
        strict=before.strict,
        just_run=just_run,
    )
    remember.note_outcome(after)
    if options.take_ownership:
        sessions.note_run({job.ledger for job in due})
    return Run(
        before=before,
        after=after,
        results=executed.results,
        unapproved=unapproved,
        not_run=not_run,
        discarded=executed.discarded,
        changed_files=executed.changed_files,
        approval_fault=approvals.write_fault,
        interrupted=executed.interrupted,
    )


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


def _execute(
    before: ProjectStatus,
    jobs: list[Job],
    preflight_failures: dict[Job, Result],
    at_once: int,
    listener: RunListener,
) -> _Executed:
    project = before.project
    listener.starting(jobs)
    changes = RunChanges(before.files, jobs, before.every_gate)
    for ledger in project.ledgers:
        before.files.select(ledger, ledger.protect)  # listed now, like the inputs
    recorder = Recorder(project, before.files)
    own_ledgers = list({status.ledger for status in before.gates})
    was_alone = leases.nobody_else(project.root, own_ledgers)
    interrupted = threading.Event()

    with child_environment.prepared() as environment, CheckPool(environment) as pool:
        # Ctrl-C ends the checks, and lets what has finished be saved.
        def cancel() -> None:
            interrupted.set()
            pool.cancel.set()

        with interrupts.calling(cancel):
            results = _collect(pool, jobs, preflight_failures, at_once, recorder, listener)
            files = InputIndex(project.ledgers)
            is_alone = was_alone and leases.nobody_else(project.root, own_ledgers)
            changed_files = changes.rebind_evidence(files, results, is_alone=is_alone)

    for root in {job.ledger.root for job in jobs}:
        store.prune(root)
    return _Executed(files, results, recorder.discarded, changed_files, interrupted.is_set())


def _collect(
    pool: CheckPool,
    jobs: list[Job],
    preflight_failures: dict[Job, Result],
    at_once: int,
    recorder: Recorder,
    listener: RunListener,
) -> list[Result]:
    """Run the jobs. Results are saved in batches as they come, and told in the jobs' order."""
    finished = dict(preflight_failures)
    unsaved = list(preflight_failures.values())
    told = 0
    save_at = time.monotonic() + _LEAST_SAVE_INTERVAL
    try:
        for result in pool.results([job for job in jobs if job not in finished], at_once):
            if result:
                finished[result.job] = result
                unsaved.append(result)
            if unsaved and (result is None or time.monotonic() > save_at):
                batch = unsaved
                unsaved = []  # so that a batch which cannot be saved is not tried again below
                started = time.monotonic()
                recorder.save(batch)
                # Saving a large ledger is slow, so it gets no more than a tenth of the time.
                took = time.monotonic() - started
                save_at = time.monotonic() + max(_LEAST_SAVE_INTERVAL, 10 * took)
            while told < len(jobs) and jobs[told] in finished:
                listener.result(finished[jobs[told]])
                told += 1
            listener.progress(len(finished), len(jobs), list(pool.running))
    finally:
        recorder.save(unsaved)
    for job in jobs[told:]:
        if job in finished:
            listener.result(finished[job])
    return [finished[job] for job in jobs if job in finished]
