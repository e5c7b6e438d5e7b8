"""Telling a check's litter, the untracked files that it writes, from someone's edit."""

import os
from collections.abc import Iterable
from pathlib import Path

from gate_check.evidence import run_history
from gate_check.evidence.run_history import Litter
from gate_check.inputs.project_files import ProjectFiles
from gate_check.ledger.model import Ledger
from gate_check.system import git


class LitterTracker:
    """For one project and one call. Made before the first check starts."""

    def __init__(self, before: ProjectFiles, running: Iterable[Ledger]) -> None:
        self._before = before
        self._running = list(running)
        self._written_now: set[str] = set()
        self._created: set[str] = set()  # by this call or an earlier one
        self._expected: dict[str, int] = {}  # what earlier calls wrote, with its time now
        earlier = [run_history.last_litter(before.root)]
        earlier += [run_history.load(ledger).litter for ledger in self._running]
        for litter in earlier:
            self._created.update(litter.created)
        names = {name for litter in earlier for name in litter.written}
        times = {name: _modified(before.top, name) for name in names}
        for litter in earlier:
            for name, time_then in litter.written.items():
                # A file that no run created, and that someone has saved since, is likely theirs.
                if name in self._created or times[name] == time_then:
                    self._expected[name] = times[name]

    def litter_among(
        self, changed: list[str], existed: set[str], after: ProjectFiles, *, is_alone: bool
    ) -> set[str]:
        """`existed` are those of the changed files that were there before these checks.

        When someone else is at work in the project, any file may be theirs, so none is litter.
        """
        untracked = {
            name for name in changed if after.is_untracked(name) and self._before.is_untracked(name)
        }
        self._written_now |= untracked
        if not is_alone:
            return set()
        self._created |= untracked - existed
        return untracked & (self._created | self._expected.keys())

    def save(self) -> None:
        """Let the next call know what this one wrote."""
        if not self._running or not (self._written_now or self._expected):
            return
        written = {}
        for name in (*self._written_now, *self._expected):
            time_now = _modified(self._before.top, name)
            if name in self._written_now or time_now != self._expected[name]:
                written[name] = time_now
        litter = Litter(written, sorted(self._created & written.keys()))
        run_history.save_litter(self._before.root, self._running, litter)


def _modified(top: Path, name: str) -> int:
    try:
        return os.lstat(git.on_disk(top, name)).st_mtime_ns
    except (OSError, ValueError):
        return 0
