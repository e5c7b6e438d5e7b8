"""The work: the files that differ from the task's base."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from gate_check.contract import agreed_tests
from gate_check.inputs import entry, snapshot
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import differences
from gate_check.inputs.snapshot import Listing, Snapshot
from gate_check.ledger.model import Ledger
from gate_check.system import git


class Work:
    """For ledgers of one project that git lists. Names are from the top of the worktree."""

    def __init__(self, ledgers: Sequence[Ledger], files: InputIndex, base: str | None) -> None:
        self.ledgers = ledgers
        self.base = base
        self.files = files
        self.project_files = files.project_files(ledgers[0].root)
        self.top = self.project_files.top

    @cached_property
    def _base_files(self) -> InputIndex:
        return _files_at(self.top, self.base)

    @cached_property
    def before(self) -> Listing:
        return self._base_files.to_compare(self.ledgers[0], ()).entries

    @cached_property
    def after(self) -> Listing:
        return self.files.to_compare(self.ledgers[0], ()).entries

    @cached_property
    def changed(self) -> list[str]:
        names = differences(self.before, self.after)
        return [name for name in names if not entry.is_submodule(self.before.get(name, ""))]

    @cached_property
    def product_changes(self) -> list[str]:
        """The changed files, less the tests."""
        tests: set[str] = set()
        for ledger in self.ledgers:
            for files in (self._base_files, self.files):
                tests.update(files.to_compare(ledger, agreed_tests.globs_of(ledger)).entries)
        return [name for name in self.changed if name not in tests]


def _files_at(top: Path, commit: str | None) -> InputIndex:
    """The files of a commit. Before the first commit there are none."""
    if commit:
        committed = snapshot.committed(top, git.commit_named(top, commit))
    else:
        committed = Snapshot({}, set())
    return InputIndex([], lambda _: committed)
