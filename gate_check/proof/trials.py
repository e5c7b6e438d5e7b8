"""Running checks in a copy of the project from which some of the work has been taken out."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gate_check.base.text import join_limited
from gate_check.checks import (
    child_environment,
    left_running,
    server_notes,
    servers,
)
from gate_check.checks.left_running import LeftProcess
from gate_check.checks.pool import CheckPool, Job, Result
from gate_check.ledger.model import Ledger
from gate_check.proof import checkout, worktree_copy
from gate_check.proof.worktree_copy import WorktreeCopy
from gate_check.system import git


class ChangedFile(NamedTuple):
    name: str
    base_entry: str | None  # None for a file that the base does not have
    base: str | None = None  # the commit


Work = tuple[ChangedFile, ...]
StepListener = Callable[[str], None]


class TrialRunner:
    def __init__(
        self, copy: WorktreeCopy, environment: dict[str, str], progress: StepListener
    ) -> None:
        self._copy = copy
        self._progress = progress
        self._environment = copy.redirect_environment(environment)
        self._checked_out: dict[ChangedFile, Path] = {}  # where the base's version is kept
        self._ended: list[LeftProcess] = []  # other than what the trials started
        self._spared: list[LeftProcess] = []

    @property
    def outside_installs(self) -> list[str]:
        return self._copy.unredirected_installs

    def leaves_the_copy(self, job: Job) -> bool:
        """Whether the job's command or directory leads to files that are not in the copy."""
        if worktree_copy.mentions(job.resolved.check, self._copy.original):
            return True
        return not job.resolved.cwd.resolve().is_relative_to(self._copy.original)

    def check_out_base(self, work: Work) -> None:
        """Get the base's version of each file, before `run` needs it. Raises CheckoutError."""
        changes = [change for change in work if change.base_entry]
        if not changes:
            return
        commit = changes[0].base
        assert commit
        folder = Path(tempfile.mkdtemp(dir=self._copy.folder))
        checkout.write_files(self._copy, commit, [change.name for change in changes], folder)
        for change in changes:
            self._checked_out[change] = git.on_disk(folder, change.name)

    def run(self, step: str, jobs: list[Job], taken_out: Work) -> dict[Job, Result]:
        """Run the jobs in a fresh copy, with the files in `taken_out` as they are at the base."""
        if not jobs:
            return {}
        self._progress(step)
        self._copy.reset()
        # New files go first, since one may be in the way of a file that comes back.
        for change in sorted(taken_out, key=lambda change: change.base_entry is not None):
            if change.base_entry is None:
                self._copy.delete(change.name)
            else:
                self._copy.restore(change.name, change.base_entry, self._checked_out[change])

        original_jobs = {self._moved_into_copy(job): job for job in jobs}
        results = {}
        with left_running.tracking() as tracker:
            # A server from the original, or from another trial, would answer for the wrong code.
            servers.end_for(tracker, jobs)
            self._ended += tracker.ended
            try:
                with CheckPool(self._environment, tracker, keep_outputs=False) as pool:
                    for result in pool.results(list(original_jobs), workers=1):
                        if result:
                            results[original_jobs[result.job]] = result
            finally:
                servers.end_for(tracker, jobs)
        self._spared += tracker.spared
        return results

    def _moved_into_copy(self, job: Job) -> Job:
        relative_cwd = job.resolved.cwd.resolve().relative_to(self._copy.original)
        return replace(job, resolved=job.resolved._replace(cwd=self._copy.top / relative_cwd))

    def notes(self, ledgers: list[Ledger]) -> list[str]:
        """What the user should know about servers and editable installs."""
        notes = server_notes.after_proof(self._ended, self._spared, ledgers)
        if self._copy.redirected_installs:
            installs = join_limited(sorted(self._copy.redirected_installs))
            notes.append(f"an editable install ({installs}) was pointed at the copy")
        if self.outside_installs:
            installs = join_limited(self.outside_installs)
            notes.append(
                f"an editable install ({installs}) makes the copy look at the original; "
                "keep the virtualenv inside the project, or set PYTHONPATH in the CHECK"
            )
        return notes


@contextmanager
def in_temporary_copy(top: Path, progress: StepListener) -> Iterator[TrialRunner]:
    with worktree_copy.temporary(top) as copy, child_environment.prepared() as environment:
        yield TrialRunner(copy, environment, progress)
