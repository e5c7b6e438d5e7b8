"""Whether a standing gate that fails had failed no less before the work."""

from collections import Counter
from typing import Annotated

from gate_check.agents import caller
from gate_check.base import digests
from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.checks.options import RunOptions
from gate_check.checks.pool import Job, Result
from gate_check.checks.run import Run, measure_after
from gate_check.contract import agreed_tests, reflog, task_base, turn_starts, work
from gate_check.contract.agreed_tests import AT_BASE
from gate_check.contract.from_history import LocalContract
from gate_check.contract.local_baselines import LocalBaselines
from gate_check.contract.measurements import Count, command_key
from gate_check.contract.work import Work
from gate_check.evidence import line_format, run_history
from gate_check.evidence.run_history import Outcome
from gate_check.inputs.selection import Selection
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import discovery, layout
from gate_check.ledger.model import NO_INPUTS
from gate_check.ledger.project import Project
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.trials import StepListener, TrialMemory, Trials
from gate_check.proof.versions import Version
from gate_check.proof.worktree_copy import CopyError
from gate_check.review import ignored_source
from gate_check.runners import faults, summaries
from gate_check.storage import store
from gate_check.system import git

_RECORD = f"{layout.STANDING_RECORDS}/results.json"
_MOST_RESULTS = 20  # for each gate
_MOST_OWED = 100


class StandingRun(Struct):
    """One run of a check, on some version of the files."""

    outcome: Annotated[Outcome, Stored("outcome")]
    faults: Annotated[list[str], Stored("faults")] = field(default_factory=list)  # their digests
    tests_run: Annotated[int | None, Stored("tests_run")] = None

    def is_no_worse_than(self, earlier: "StandingRun") -> bool:
        if self.outcome is not earlier.outcome or not self.outcome.is_real_failure:
            return False
        return Counter(self.faults) <= Counter(earlier.faults)


class Results(Struct):
    # By the gate's definition, and then by a digest of the files. The latest is last.
    gates: Annotated[dict[str, dict[str, StandingRun]], Stored("gates")] = field(
        default_factory=dict
    )
    # By a session and a gate that it has turned red, what the gate was like before that.
    owed: Annotated[dict[str, StandingRun], Stored("owed")] = field(default_factory=dict)


def mark_and_remeasure(
    run: Run, options: RunOptions, progress: StepListener, *, may_use_a_copy: bool
) -> None:
    """Mark the standing gates that were red before, and take the run's status again."""
    results = [one for one in run.results if one.job.ledger.is_standing and one.was_run]
    if not results or run.interrupted or run.after.errors or options.cwd or options.shell:
        return
    project = _with_its_task(run.after.project)
    turn = turn_starts.latest(project.root, project.sessions)
    origin = task_base.origin_of_work(project, project.root, LocalBaselines())
    the_work = work.of(project, run.before.files)
    if the_work is None:
        return
    now = {result.job: _seen_in(result) for result in results}
    known = _remember(now, the_work, run)
    before = _known_before(known, the_work)
    _count_from(before, the_work, LocalContract(project, run.after.files))
    if turn and origin and turn.time < origin.start.time and turn.head != origin.start.first_base:
        # The agent committed, and only then began its task.
        standing = [ledger for ledger in project.ledgers if ledger.is_standing]
        the_work = work.of(project._replace(ledgers=standing), run.before.files) or the_work
        before = _known_before(known, the_work)
    before |= _owed(project, now)

    failed = {job: seen for job, seen in now.items() if seen.outcome.is_real_failure}
    if failed and _may_hide_the_work(project, the_work, known):
        failed = {}
    if may_use_a_copy:
        untried = {job: seen for job, seen in failed.items() if job not in before}
        began = min(
            (start.time for start in (turn, origin and origin.start) if start), default=None
        )
        before |= _try_without_the_work(untried, the_work, began, progress)
    if origin:
        _note_owed(project, now, before)
    for job, seen in failed.items():
        if job in before and seen.is_no_worse_than(before[job]):
            with run_history.editing(job.ledger) as history:
                if job.gate.id in history.gates:
                    history.gates[job.gate.id].was_red_before = True
    run.after = measure_after(run, run.after.files, options)


def _known_before(
    known: dict[Job, dict[str, StandingRun]], the_work: Work
) -> dict[Job, StandingRun]:
    files = _digest(the_work.before)
    return {job: by_files[files] for job, by_files in known.items() if files in by_files}


def _session_gate_key(project: Project, job: Job) -> str:
    return store.key(line_format.definition(job.gate), *project.sessions)


def _owed(project: Project, now: dict[Job, StandingRun]) -> dict[Job, StandingRun]:
    """A new turn or task does not make a session's own failure an old one."""
    owed = (store.load(project.root, _RECORD, Results) or Results()).owed
    keys = {job: _session_gate_key(project, job) for job in now}
    return {job: owed[key] for job, key in keys.items() if key in owed}


def _note_owed(
    project: Project, now: dict[Job, StandingRun], before: dict[Job, StandingRun]
) -> None:
    if not project.sessions:
        return
    with store.locked(project.root):
        results = store.load(project.root, _RECORD, Results) or Results()
        for job, seen in now.items():
            results.owed.pop(_session_gate_key(project, job), None)
            if job in before and seen.outcome is not Outcome.PASSED:
                if not seen.is_no_worse_than(before[job]):
                    results.owed[_session_gate_key(project, job)] = before[job]
        results.owed = dict(list(results.owed.items())[-_MOST_OWED:])
        store.save(project.root, _RECORD, results)


def _with_its_task(project: Project) -> Project:
    """Naming the standing ledger alone does not make an open task's work part of the base."""
    if project.task_ledgers:
        return project
    return discovery.with_standing(discovery.in_every_scope(project.root))


def _seen_in(result: Result) -> StandingRun:
    output = store.load_blob(result.job.ledger.root, result.output_sha256) or b""
    return _seen(result.job, result.judgement.outcome, output)


def _seen(job: Job, outcome: Outcome, output: bytes) -> StandingRun:
    test_run = summaries.read(output, job.resolved.check)
    seen = StandingRun(outcome)
    if test_run and test_run.is_exact:
        seen.tests_run = test_run.ran
    if outcome is not Outcome.PASSED:
        seen.faults = [digests.of_text(fault)[:12] for fault in faults.read(output, test_run)]
    return seen


def _digest(files: Listing) -> str:
    return Selection(files).digest


def _remember(
    now: dict[Job, StandingRun], the_work: Work, run: Run
) -> dict[Job, dict[str, StandingRun]]:
    """These files may be what a later turn begins with. Returns all that is known of the gates."""
    versions = [_digest(the_work.after)]
    if run.changed_files.litter and not run.changed_files.edited:
        versions.append(run.after.files.to_compare(the_work.ledgers[0], ()).digest)
    return _save({job: dict.fromkeys(versions, seen) for job, seen in now.items()})


def _save(news: dict[Job, dict[str, StandingRun]]) -> dict[Job, dict[str, StandingRun]]:
    known = {}
    for job, seen_by_files in news.items():
        root = job.ledger.root
        definitions = {line_format.definition(gate) for gate in job.ledger.gates}
        with store.locked(root):
            results = store.load(root, _RECORD, Results) or Results()
            results.gates = {key: one for key, one in results.gates.items() if key in definitions}
            own = results.gates.setdefault(line_format.definition(job.gate), {})
            for files, seen in seen_by_files.items():
                own.pop(files, None)
                own[files] = seen
            for files in list(own)[:-_MOST_RESULTS]:
                del own[files]
            store.save(root, _RECORD, results)
        known[job] = own
    return known


def _count_from(before: dict[Job, StandingRun], the_work: Work, contract: LocalContract) -> None:
    """A test that was deleted before the work's first run is missed too."""
    for job, seen in before.items():
        count = contract.measured(job.ledger).count_of(job.gate)
        if not count or not seen.tests_run or seen.tests_run <= count.most:
            continue
        tests = agreed_tests.keep(AT_BASE, the_work)
        with contract.editing(job.ledger) as baseline:
            earlier = Count(the_work.base, seen.tests_run, tests, count.at_pass)
            baseline.measured.counts[command_key(job.gate)] = earlier


def _may_hide_the_work(
    project: Project, the_work: Work, known: dict[Job, dict[str, StandingRun]]
) -> bool:
    """With no record of where the work began, the last commit may be the agent's own."""
    if task_base.origin_of_work(project, the_work.root, LocalBaselines()):
        return False
    outcomes = {seen.outcome for by_files in known.values() for seen in by_files.values()}
    if Outcome.PASSED not in outcomes and not caller.kept_prompts():
        return False
    head = git.head(the_work.top)
    return any(one.made_a_commit and one.new == head for one in reflog.everything(the_work.top))


def _try_without_the_work(
    failed: dict[Job, StandingRun], the_work: Work, began: float | None, progress: StepListener
) -> dict[Job, StandingRun]:
    """It leaves out the gates of which a copy can say nothing."""
    before = {}
    with Trials(the_work, progress, TrialMemory(), keep_outputs=True) as trials:

        def run(step: str, jobs: list[Job], version: Version) -> dict[Job, StandingRun]:
            seen = {}
            for job, trial in trials.run(step, jobs, version).items():
                output = store.load_blob(job.ledger.root, trial.output_blob) or b""
                seen[job] = _seen(job, trial.outcome, output)
            return seen

        jobs = [job for job in failed if _can_run_in_a_copy(job, trials)]
        try:
            built = []
            if jobs and began:
                built = ignored_source.written_since(the_work, began)  # it may hold the work
            if built:  # without those files it may fail for any cause, so its faults must be known
                jobs = [job for job in jobs if failed[job].faults]
            at_base = Version(AT_BASE, (*the_work.product_changes, *built))
            before = run("as it was before this work", jobs, at_base)
            # More may fail in a copy, for being a copy, and hide what the work has broken.
            in_doubt = [job for job in jobs if _hides_more(before[job], failed[job])]
            for job, control in run("with the work", in_doubt, trials.present).items():
                if not control.is_no_worse_than(failed[job]):
                    del before[job]
        except (CheckoutError, CopyError):
            return {}
        before = {job: before[job] for job in before if not trials.may_import_the_original(job)}
    _save({job: {_digest(the_work.before): seen} for job, seen in before.items()})
    return before


def _can_run_in_a_copy(job: Job, trials: Trials) -> bool:
    return job.ledger.inputs_of(job.gate) != NO_INPUTS and not trials.leaves_the_copy(job)


def _hides_more(before: StandingRun, now: StandingRun) -> bool:
    return now.is_no_worse_than(before) and not before.is_no_worse_than(now)
