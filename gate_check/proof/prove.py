"""Showing that a gate can fail: it must pass with the work, and fail once the work is taken out."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, plural
from gate_check.checks import child_environment
from gate_check.checks.pool import CheckPool, Job, Result
from gate_check.contract import terms
from gate_check.contract.from_history import Contracts
from gate_check.evidence import run_history
from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex, differences
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger.model import Ledger
from gate_check.proof import worktree_copy
from gate_check.proof.worktree_copy import WorktreeCopy
from gate_check.system import git

PROVEN, VACUOUS, INCONCLUSIVE = "PROVEN", "VACUOUS", "INCONCLUSIVE"
Work = tuple[tuple[str, str | None], ...]  # each changed file, with its entry at the base
Progress = Callable[[str], None]


class Proof(NamedTuple):
    job: Job
    verdict: str
    detail: str
    excerpt: tuple[str, ...] = ()
    is_doubtful: bool = False  # it may have failed only because its own script was taken out

    @property
    def is_acceptable(self) -> bool:
        return self.verdict == PROVEN or (
            self.verdict == VACUOUS and self.job.gate.regression is not None
        )


@dataclass
class Findings:
    proofs: list[Proof] = field(default_factory=list)
    unwatched: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def prove(
    jobs: list[Job],
    files: InputIndex,
    contracts: Contracts,
    base: str | None,
    *,
    each_file: bool,
    progress: Progress,
) -> Findings:
    """The jobs must be approved. `base` defaults, for each ledger, to the commit where its contract began."""
    areas = {files.project_files(job.ledger.root) for job in jobs}
    if not all(area.in_git for area in areas) or len({area.top for area in areas}) > 1:
        raise GateCheckError(
            "prove needs its ledgers in one git worktree, to tell the work from what was there before"
        )
    top = areas.pop().top
    finder = _WorkFinder(top, files, contracts, git.commit_named(top, base) if base else None)
    works = {ledger: finder.work_of(ledger) for ledger in dict.fromkeys(job.ledger for job in jobs)}
    findings = Findings()
    progress("copying the project")
    with _laboratory(top, progress) as lab:
        proofs = {
            job: Proof(job, INCONCLUSIVE, why)
            for job in jobs
            if (why := lab.obstacle(job, works[job.ledger]))
        }
        for job, result in lab.trial(
            "with the work", [job for job in jobs if job not in proofs], ()
        ).items():
            if not result.passed:
                detail = f"it does not pass in the copy ({result.judgement.detail})"
                proofs[job] = Proof(job, INCONCLUSIVE, detail, result.judgement.excerpt)
        by_work: dict[Work, list[Job]] = defaultdict(list)
        for job in (job for job in jobs if job not in proofs):
            by_work[works[job.ledger]].append(job)
        for work, group in by_work.items():
            for job, result in lab.trial("without the work", group, work).items():
                proofs[job] = _conclusion(job, result, work, lab.leaks)
        if each_file:
            findings.unwatched = [
                files.project_files(jobs[0].ledger.root).from_root(name)
                for name in _unwatched(lab, by_work)
            ]
        findings.notes = list(lab.notes())
    findings.proofs = [proofs[job] for job in jobs]
    _remember(findings.proofs, files)
    return findings


class _WorkFinder:
    def __init__(
        self, top: Path, files: InputIndex, contracts: Contracts, base: str | None
    ) -> None:
        self._top, self._files, self._contracts = top, files, contracts
        self._chosen, self._head = base, git.head(top)
        self._bases: dict[str | None, InputIndex] = {}

    def work_of(self, ledger: Ledger) -> Work:
        """What differs from the base, less the tests."""
        contract = self._contracts.of(ledger)
        base = self._chosen or (contract.base if contract else self._head)
        if base not in self._bases:
            listing = (
                snapshot.committed(self._top, git.commit_named(self._top, base))
                if base
                else Snapshot({}, set())
            )
            self._bases[base] = InputIndex([], lambda _: listing)
        views = (self._bases[base], self._files)
        then, now = (view.select(ledger, ()).entries for view in views)
        tests = {
            name
            for view in views
            for name in view.select(ledger, ledger.protect or terms.TEST_GLOBS).entries
        }
        changed = (name for name in differences(then, now) if name not in tests)
        return tuple(
            (name, then.get(name))
            for name in changed
            if not then.get(name, "").startswith("160000")
        )


class _Laboratory:
    def __init__(self, copy: WorktreeCopy, environment: dict[str, str], progress: Progress) -> None:
        self._copy, self._progress = copy, progress
        self._environment = copy.redirect_all(environment)
        self.leaks = copy.leaks(os.environ.get("PATH", ""))

    def obstacle(self, job: Job, work: Work) -> str | None:
        if self._copy.mentions_original(
            job.resolved.check
        ) or not job.resolved.cwd.resolve().is_relative_to(self._copy.original):
            return "it was not run: its CHECK or CWD leads out of the copy, to your own files; use relative paths"
        if not work:
            return "nothing but tests has changed since the base; name the commit before the work with --base"
        return None

    def trial(self, name: str, jobs: list[Job], taken_out: Work) -> dict[Job, Result]:
        if not jobs:
            return {}
        self._progress(name)
        self._copy.reset()
        for file, entry in sorted(taken_out, key=lambda item: item[1] is not None):
            self._copy.put(
                file,
                entry,
                worktree_copy.original_content(self._copy.original, file, entry) if entry else b"",
            )
        originals = {}
        for job in jobs:
            cwd = self._copy.top / job.resolved.cwd.resolve().relative_to(self._copy.original)
            originals[replace(job, resolved=job.resolved._replace(cwd=cwd))] = job
        with CheckPool(self._environment, keep_outputs=False) as pool:
            return {
                originals[result.job]: result
                for result in pool.results(list(originals), 1)
                if result
            }

    def notes(self) -> Iterator[str]:
        if self._copy.redirected:
            yield f"an editable install ({join_limited(sorted(self._copy.redirected))}) was pointed at the copy"
        if self.leaks:
            remedy = "keep the virtualenv inside the project, or set PYTHONPATH in the CHECK"
            yield f"an editable install ({join_limited(self.leaks)}) makes the copy look at the original; {remedy}"


@contextmanager
def _laboratory(top: Path, progress: Progress) -> Iterator[_Laboratory]:
    folder = Path(tempfile.mkdtemp(prefix="gate-check-prove-")).resolve()
    try:
        with child_environment.prepared() as environment:
            yield _Laboratory(WorktreeCopy(top, folder), environment, progress)
    finally:
        worktree_copy.remove(str(folder))


def _conclusion(job: Job, without_work: Result, work: Work, leaks: list[str]) -> Proof:
    taken = f"without the work ({plural(len(work), 'file')})"
    if not without_work.passed:
        words = {Path(word).stem for word in re.findall(r"[\w./-]+", job.resolved.check)}
        named = [name for name, entry in work if not entry and Path(name).stem in words]
        caveat = (
            f"; its CHECK names the new {join_limited(named)}: if that is a test, PROTECT: it"
            if named
            else ""
        )
        return Proof(
            job,
            PROVEN,
            f"fails {taken}: {without_work.judgement.detail}{caveat}",
            is_doubtful=bool(named),
        )
    if job.gate.regression is not None:
        return Proof(job, VACUOUS, f"passes {taken} too, as its REGRESSION: line expects")
    if leaks and any(word in job.resolved.check for word in ("py", "make", "tox", "nox", ".sh")):
        return Proof(
            job,
            INCONCLUSIVE,
            f"passes {taken}, but may have imported the original through an editable install",
        )
    return Proof(
        job,
        VACUOUS,
        f"passes {taken} too; make it observe the work, or add `REGRESSION: <what it guards>`",
    )


def _unwatched(lab: _Laboratory, by_work: dict[Work, list[Job]]) -> Iterator[str]:
    changes = dict(change for work in by_work for change in work)
    jobs = [job for group in by_work.values() for job in group]
    for number, change in enumerate(changes.items(), 1):
        results = lab.trial(f"[{number}/{len(changes)}] without {change[0]}", jobs, (change,))
        if all(result.passed for result in results.values()):
            yield change[0]


def _remember(proofs: list[Proof], files: InputIndex) -> None:
    by_ledger: dict[Ledger, dict[str, str]] = defaultdict(dict)
    for proof in proofs:
        if proof.verdict != INCONCLUSIVE and not proof.is_doubtful:
            by_ledger[proof.job.ledger][
                terms.proof_key(proof.job.ledger, proof.job.gate, files)
            ] = proof.verdict
    for ledger, verdicts in by_ledger.items():
        with run_history.editing(ledger) as past:
            past.proofs |= verdicts
