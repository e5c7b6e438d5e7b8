"""Showing that a gate can fail: it must pass with the work, and fail without it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, plural
from gate_check.checks import child_environment
from gate_check.checks.execute import require_failing_shell
from gate_check.checks.jobs import jobs_for
from gate_check.checks.options import RunOptions
from gate_check.checks.pool import Job, Result
from gate_check.contract import agreed_tests
from gate_check.contract.from_history import LocalContract
from gate_check.evidence import run_history
from gate_check.evidence.run_history import ProofVerdict
from gate_check.inputs import snapshot
from gate_check.inputs.entry import is_submodule
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import differences
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger.model import Ledger
from gate_check.proof import trials
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.trials import ChangedFile, StepListener, TrialRunner, Work
from gate_check.status.model import ProjectStatus
from gate_check.system import git

_SIGNS_OF_PYTHON = ("py", "make", "tox", "nox", ".sh")


class Proof(NamedTuple):
    job: Job
    verdict: ProofVerdict
    detail: str
    excerpt: tuple[str, ...] = ()
    is_doubtful: bool = False  # it may have failed only because its own script was taken out

    @property
    def is_acceptable(self) -> bool:
        if self.verdict is ProofVerdict.VACUOUS:
            return self.job.gate.regression is not None
        return self.verdict is ProofVerdict.PROVEN


@dataclass
class ProofResults:
    proofs: list[Proof]
    unwatched: list[str]  # changed files that no gate misses
    notes: list[str]


def jobs_to_prove(status: ProjectStatus, options: RunOptions) -> list[Job]:
    child_environment.refuse_recursion({gate.ledger for gate in status.gates})
    jobs = jobs_for(status.gates, options)
    if not jobs:
        raise GateCheckError("there is no runnable gate to prove; give one a CHECK")
    return jobs


def prove(
    jobs: list[Job],
    status: ProjectStatus,
    base: str | None,
    *,
    each_file: bool,
    progress: StepListener,
) -> ProofResults:
    """Run each job with the work and without it, and record the verdicts.

    The jobs must be approved. `base` defaults, for each ledger, to the commit where its contract
    began.
    """
    files = status.files
    top = _common_worktree(jobs, files)
    work_by_ledger = _work_by_ledger(jobs, top, status, base)
    require_failing_shell(jobs[0].resolved.shell, top)
    unwatched = []
    progress("copying the project")
    with trials.in_temporary_copy(top, progress) as runner:
        proofs = _inconclusive_proofs(runner, jobs, work_by_ledger)

        jobs_by_work: dict[Work, list[Job]] = defaultdict(list)
        for job in jobs:
            if job not in proofs:
                jobs_by_work[work_by_ledger[job.ledger]].append(job)
        for work, group in list(jobs_by_work.items()):
            try:
                runner.check_out_base(work)
            except CheckoutError as error:
                detail = f"the base's files cannot be checked out: {error}"
                for job in jobs_by_work.pop(work):
                    proofs[job] = Proof(job, ProofVerdict.INCONCLUSIVE, detail)
                continue
            for job, result in runner.run("without the work", group, work).items():
                proofs[job] = _conclusion(job, result, work, runner.outside_installs)

        if each_file:
            project_files = files.project_files(jobs[0].ledger.root)
            unwatched = [project_files.from_root(name) for name in _unwatched(runner, jobs_by_work)]
        notes = runner.notes([job.ledger for job in jobs])

    ordered_proofs = [proofs[job] for job in jobs]
    _record_verdicts(ordered_proofs, files)
    return ProofResults(ordered_proofs, unwatched, notes)


def _common_worktree(jobs: list[Job], files: InputIndex) -> Path:
    projects = {files.project_files(job.ledger.root) for job in jobs}
    tops = {project.top for project in projects}
    if len(tops) > 1 or not all(project.in_git for project in projects):
        raise GateCheckError(
            "prove needs its ledgers in one git worktree, "
            "to tell the work from what was there before"
        )
    return tops.pop()


def _work_by_ledger(
    jobs: list[Job], top: Path, status: ProjectStatus, chosen_base: str | None
) -> dict[Ledger, Work]:
    if chosen_base:
        chosen_base = git.commit_named(top, chosen_base)
    head = git.head(top)
    contract = LocalContract(status.project, status.files)
    files_by_base: dict[str | None, InputIndex] = {}
    work_by_ledger = {}
    for ledger in dict.fromkeys(job.ledger for job in jobs):
        baseline = contract.baseline_of(ledger)
        base: str | None
        if chosen_base:
            base = chosen_base
        elif baseline:
            base = baseline.base
        else:
            base = head
        if base not in files_by_base:
            files_by_base[base] = _files_at(top, base)
        work = _work(ledger, files_by_base[base], status.files)
        work_by_ledger[ledger] = tuple(change._replace(base=base) for change in work)
    return work_by_ledger


def _files_at(top: Path, commit: str | None) -> InputIndex:
    """The files of a commit. Before the first commit there are none."""
    if commit:
        committed = snapshot.committed(top, git.commit_named(top, commit))
    else:
        committed = Snapshot({}, set())
    return InputIndex([], lambda _: committed)


def _work(ledger: Ledger, base_files: InputIndex, files: InputIndex) -> Work:
    """The files that differ from the base, less the tests."""
    before = base_files.to_compare(ledger, ()).entries
    after = files.to_compare(ledger, ()).entries
    test_globs = agreed_tests.globs_of(ledger)
    tests = set(base_files.to_compare(ledger, test_globs).entries)
    tests.update(files.to_compare(ledger, test_globs).entries)

    work = []
    for name in differences(before, after):
        base_entry = None
        if name in before:
            base_entry = base_files.project_files(ledger.root).git_entry(name) or before[name]
        if name in tests or (base_entry and is_submodule(base_entry)):
            continue
        work.append(ChangedFile(name, base_entry))
    return tuple(work)


def _inconclusive_proofs(
    runner: TrialRunner, jobs: list[Job], work_by_ledger: dict[Ledger, Work]
) -> dict[Job, Proof]:
    """Proofs for the jobs that cannot be tried in the copy, or that fail there with the work."""
    proofs = {}
    runnable = []
    for job in jobs:
        if runner.leaves_the_copy(job):
            detail = (
                "it was not run: its CHECK or CWD leads out of the copy, to your own files; "
                "use relative paths"
            )
            proofs[job] = Proof(job, ProofVerdict.INCONCLUSIVE, detail)
        elif not work_by_ledger[job.ledger]:
            detail = (
                "nothing but tests has changed since the base; "
                "name the commit before the work with --base"
            )
            proofs[job] = Proof(job, ProofVerdict.INCONCLUSIVE, detail)
        else:
            runnable.append(job)

    for job, result in runner.run("with the work", runnable, taken_out=()).items():
        if not result.passed:
            detail = f"it does not pass in the copy ({result.judgement.detail})"
            proofs[job] = Proof(job, ProofVerdict.INCONCLUSIVE, detail, result.judgement.excerpt)
    return proofs


def _conclusion(job: Job, without_work: Result, work: Work, outside_installs: list[str]) -> Proof:
    trial = f"without the work ({plural(len(work), 'file')})"
    check = job.resolved.check
    if not without_work.passed:
        detail = f"fails {trial}: {without_work.judgement.detail}"
        new_files = _new_files_named_in(check, work)
        if new_files:
            names = join_limited(new_files)
            detail += f"; its CHECK names the new {names}: if that is a test, PROTECT: it"
        return Proof(job, ProofVerdict.PROVEN, detail, is_doubtful=bool(new_files))

    if job.gate.regression is not None:
        detail = f"passes {trial} too, as its REGRESSION: line expects"
        return Proof(job, ProofVerdict.VACUOUS, detail)

    if outside_installs and any(sign in check for sign in _SIGNS_OF_PYTHON):
        detail = f"passes {trial}, but may have imported the original through an editable install"
        return Proof(job, ProofVerdict.INCONCLUSIVE, detail)

    detail = f"passes {trial} too; make it observe the work, or add `REGRESSION: <what it guards>`"
    return Proof(job, ProofVerdict.VACUOUS, detail)


def _new_files_named_in(check: str, work: Work) -> list[str]:
    stems = {Path(word).stem for word in re.findall(r"[\w./-]+", check)}
    new_files = [change.name for change in work if not change.base_entry]
    return [name for name in new_files if Path(name).stem in stems]


def _unwatched(runner: TrialRunner, jobs_by_work: dict[Work, list[Job]]) -> list[str]:
    """The changed files that can each be taken out without failing any of the jobs."""
    changes: dict[str, ChangedFile] = {}
    jobs = []
    for work, group in jobs_by_work.items():
        changes.update({change.name: change for change in work})
        jobs.extend(group)

    unwatched = []
    for number, change in enumerate(changes.values(), 1):
        step = f"[{number}/{len(changes)}] without {change.name}"
        results = runner.run(step, jobs, taken_out=(change,))
        if all(result.passed for result in results.values()):
            unwatched.append(change.name)
    return unwatched


def _record_verdicts(proofs: list[Proof], files: InputIndex) -> None:
    """Keep the firm verdicts in each ledger's run history."""
    verdicts_by_ledger: dict[Ledger, dict[str, ProofVerdict]] = defaultdict(dict)
    for proof in proofs:
        if proof.verdict is ProofVerdict.INCONCLUSIVE or proof.is_doubtful:
            continue
        ledger = proof.job.ledger
        key = agreed_tests.proof_key(ledger, proof.job.gate, files)
        verdicts_by_ledger[ledger][key] = proof.verdict
    for ledger, verdicts in verdicts_by_ledger.items():
        with run_history.editing(ledger) as history:
            history.proofs |= verdicts
