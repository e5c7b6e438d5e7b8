"""One run: choose the gates that are due, get consent, run them, and save what they earn."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gate_check.checks import approvals, child_environment, resolve
from gate_check.checks.changes import ChangedFiles, RunChanges
from gate_check.checks.judge import Judgement, Outcome
from gate_check.checks.pool import CheckPool, Job, Result
from gate_check.checks.record import Recorder
from gate_check.contract.from_history import Contracts
from gate_check.evidence import state
from gate_check.evidence.state import GateStatus
from gate_check.inputs.index import InputIndex
from gate_check.ledger.project import Project
from gate_check.storage import store
from gate_check.system import interrupts

DEFAULT_TIMEOUT = 120


class RunOptions(NamedTuple):
    reverify: bool = False
    approve: bool = False
    jobs: int = 1
    timeout: int = DEFAULT_TIMEOUT
    shell: str | None = None
    cwd: Path | None = None
    fail_on_missing_cwd: bool = (
        False  # a failed gate rather than an error, for work that is yet to create it
    )


class RunListener:
    """Hears what a run does, as it does it. This one is deaf and approves nothing."""

    def approved(self, jobs: list[Job]) -> None:
        pass

    def ask(self, jobs: list[Job]) -> bool:
        return False

    def starting(self, jobs: list[Job]) -> None:
        pass

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        pass

    def result(self, result: Result) -> None:
        pass


@dataclass
class Run:
    before: list[GateStatus]
    files: InputIndex  # as the run left them
    results: list[Result] = field(default_factory=list)
    unapproved: list[Job] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)  # edited while they ran
    not_run: list[Job] = field(
        default_factory=list
    )  # for want of approval, or of time before Ctrl-C
    aftermath: ChangedFiles = field(default_factory=ChangedFiles)
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False


def jobs_for(statuses: list[GateStatus], options: RunOptions) -> list[Job]:
    """Every gate among these that can be run."""
    shell = resolve.shell(options.shell)
    return [
        Job(
            ledger,
            gate,
            resolve.check(ledger, gate, shell, options.cwd),
            gate.timeout or options.timeout,
        )
        for ledger, gate, *_ in statuses
        if gate.check and not gate.handoff and not gate.placeholder
    ]


def obtain_consent(
    approval_store: approvals.ApprovalStore,
    selected: list[Job],
    due: list[Job],
    listener: RunListener,
    *,
    approve: bool,
) -> list[Job]:
    """Returns the due jobs that must not run."""
    lacking = [
        job
        for job in (selected if approve else due)
        if not approval_store.holds(job.ledger.path, job.resolved)
    ]
    if lacking and not (approve or listener.ask(lacking)):
        return lacking
    for job in lacking:
        approval_store.grant(job.ledger.path, job.gate.id, job.resolved)
    if lacking and approve:
        listener.approved(lacking)
    return []


def run(
    project: Project,
    files: InputIndex,
    contracts: Contracts,
    chosen: Callable[[GateStatus], bool],
    options: RunOptions,
    listener: RunListener,
    *,
    alone: Callable[[], bool] = lambda: True,
    approval_store: approvals.ApprovalStore | None = None,
) -> Run:
    """`alone` says whether nobody else is at work in the project."""
    before = state.assess(project.ledgers, files)
    statuses = list(filter(chosen, before))
    child_environment.refuse_recursion({status.ledger for status in statuses})
    selected = jobs_for(statuses, options)
    met = {status.gate for status in before if status.state.is_met}
    due = [job for job in selected if options.reverify or job.gate not in met]
    doomed = {job: result for job in due if (result := _fails_unrun(job, files, options))}
    approval_store = approval_store or approvals.ApprovalStore(project.root)
    this = Run(
        before,
        files,
        unapproved=obtain_consent(approval_store, selected, due, listener, approve=options.approve),
    )
    this.notes += filter(None, [approval_store.write_fault])
    refused = set(this.unapproved)
    if jobs := [job for job in due if job not in refused]:
        listener.starting(jobs)
        bound = {job.gate: job.ledger for job in jobs}
        bound |= {one.gate: one.ledger for one in before if one.gate in met and _can_expire(one)}
        watch = RunChanges(
            files, [(ledger, gate) for gate, ledger in bound.items()], {job.ledger for job in jobs}
        )
        for ledger in project.ledgers:
            files.select(ledger, ledger.protect)  # pinned now, like the inputs
        recorder = Recorder(files, contracts)
        was_alone = alone()
        with (
            child_environment.prepared() as environment,
            CheckPool(environment) as pool,
            _cancelling(pool, this),
        ):
            _execute(this, pool, jobs, doomed, recorder, options.jobs, listener)
            this.files = InputIndex(project.ledgers)
            this.aftermath = watch.settle(this.files, this.results, alone=was_alone and alone())
        this.discarded = recorder.discarded
        for root in {job.ledger.root for job in jobs}:
            store.prune(root)
    finished = {result.job for result in this.results}
    this.not_run = [job for job in due if job not in finished]
    return this


def _can_expire(status: GateStatus) -> bool:
    return "; inputs=" in status.gate.evidence


def _fails_unrun(job: Job, files: InputIndex, options: RunOptions) -> Result | None:
    selection = files.select(job.ledger, job.ledger.inputs_of(job.gate))
    fault = resolve.directory_fault(job.ledger, job.gate, job.resolved)
    if fault and not options.fail_on_missing_cwd:
        raise fault
    reason = (
        str(fault) if fault else state.unmatched_reason(selection) if selection.unmatched else None
    )
    return Result(job, Judgement(Outcome.COULD_NOT_RUN, reason)) if reason else None


@contextmanager
def _cancelling(pool: CheckPool, this: Run) -> Iterator[None]:
    """Ctrl-C ends the checks, and lets what has finished be saved."""

    def cancel() -> None:
        this.interrupted = True
        pool.cancel.set()

    with interrupts.calling(cancel):
        yield


def _execute(
    this: Run,
    pool: CheckPool,
    jobs: list[Job],
    doomed: dict[Job, Result],
    recorder: Recorder,
    workers: int,
    listener: RunListener,
) -> None:
    finished = dict(doomed)
    unsaved = list(doomed.values())
    save_at = time.monotonic() + 0.25
    try:
        for result in pool.results([job for job in jobs if job not in doomed], workers):
            if result:
                finished[result.job] = result
                unsaved.append(result)
            if unsaved and (result is None or time.monotonic() > save_at):
                started, batch, unsaved = time.monotonic(), unsaved, []
                recorder.save(batch)
                # Saving a large ledger is slow, so it gets a fixed share of the time.
                save_at = time.monotonic() + max(0.25, 10 * (time.monotonic() - started))
            while len(this.results) < len(jobs) and (
                upcoming := finished.get(jobs[len(this.results)])
            ):
                this.results.append(upcoming)
                listener.result(upcoming)
            listener.progress(len(finished), len(jobs), list(pool.running))
    finally:
        recorder.save(unsaved)
    for job in jobs[len(this.results) :]:
        if job in finished:
            this.results.append(finished[job])
            listener.result(finished[job])
