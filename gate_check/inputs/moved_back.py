"""The files as a retired ledger knew them: those in its task's folder are where they once were.

Otherwise retiring would make a pass stale whenever its globs, such as `**/*.md`, take in a ledger.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gate_check.base import globs
from gate_check.inputs import disk
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import retired
from gate_check.system import git


class MovedBack:
    """With no task's folder, it changes nothing."""

    def __init__(self, top: Path, folder: Path | None) -> None:
        self._top = top
        self._folder_name = None
        if folder:
            self._folder_name = git.name_of(folder, top)

    def on_disk(self, name: str) -> str:
        """The name under which a file is to be read."""
        return self._names_on_disk.get(name, name)

    def walk(self, prefix: str) -> list[str]:
        """As `disk.walk`."""
        names = set(disk.walk(self._top, prefix)).difference(self._names_on_disk.values())
        return list(names.union(globs.under(sorted(self._names_on_disk), prefix)))

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        if not self._folder_name:
            return snapshot
        entries = dict(snapshot.entries)
        untracked = set(snapshot.untracked)
        for origin, name in self._by_origin(snapshot.entries).items():
            entries[origin] = entries.pop(name)
            if name in untracked:
                untracked.add(origin)
        return Snapshot(entries, untracked, snapshot.absent)

    @cached_property
    def _names_on_disk(self) -> dict[str, str]:
        if not self._folder_name:
            return {}
        return self._by_origin(disk.walk(self._top, self._folder_name))

    def _by_origin(self, names: Iterable[str]) -> dict[str, str]:
        """Only Markdown, so that no copy in the folder can stand in for a source file."""
        prefix = f"{self._folder_name}/"
        inside = [name for name in names if name.startswith(prefix) and name.endswith(".md")]
        return {retired.origin_of_name(name): name for name in inside}
