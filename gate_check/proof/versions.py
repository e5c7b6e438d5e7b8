"""Putting one version of the project in the copy: other tests, or less of the work."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from gate_check.base import line_diff
from gate_check.contract import agreed_tests, kept_files
from gate_check.contract.agreed_tests import TestSet
from gate_check.contract.kept_files import DELETED
from gate_check.contract.work import Work
from gate_check.inputs import entry
from gate_check.proof import checkout
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.worktree_copy import WorktreeCopy
from gate_check.runners import shared_settings
from gate_check.runners.file_roles import Role
from gate_check.runners.shared_settings import CannotSplitError
from gate_check.system import git


class Version(NamedTuple):
    tests: TestSet
    without: tuple[str, ...] = ()  # the product's files that are as the base has them


class _File(NamedTuple):
    entry: str
    content: Path


def can_restore(tests: TestSet, name: str, work: Work) -> bool:
    """False if a file's content in these tests is lost, or cannot be told from the product's."""
    its_entry = agreed_tests.entry_in(tests, name, work)
    is_shared = work.role_of(name) is Role.SHARED
    if not is_shared and its_entry in (DELETED, work.before.get(name)):
        return True
    content = agreed_tests.content_in(tests, name, work)
    if content is None and its_entry != DELETED:
        return False
    if is_shared:
        try:
            shared_settings.with_runner_part(name, work.content_now(name), content)
        except CannotSplitError:
            return False
    return True


class VersionWriter:
    def __init__(self, copy: WorktreeCopy, work: Work, present_tests: TestSet) -> None:
        self._copy = copy
        self._work = work
        self._present_tests = present_tests
        self._at_base: dict[str, Path] = {}  # where each file has been checked out
        self._restored: dict[str, _File] = {}

    def write(self, version: Version) -> None:
        """Raises CheckoutError. Nothing that an earlier trial left stays in the copy."""
        work = self._work
        other_tests = agreed_tests.differing(version.tests, self._present_tests, work)
        names = sorted({*other_tests, *version.without})
        self._check_out([name for name in names if name in work.before])
        files = {name: self._file(name, version) for name in names}
        self._copy.reset()
        # Files go before others come back, since one may be in the way of another.
        for name, file in files.items():
            if file is None:
                self._copy.delete(name)
        for name, file in files.items():
            if file:
                self._copy.restore(name, file.entry, file.content)
        self._restored = {
            name: file for name, file in files.items() if file and name in other_tests
        }

    def rewritten(self) -> list[str]:
        """The tests that were put back, and that a check has since changed in more than layout."""
        names = []
        for name, file in self._restored.items():
            then = line_diff.as_text(file.content.read_bytes())
            now = line_diff.as_text(kept_files.on_disk(self._copy.top, name))
            if not then or not now or then == now or entry.is_link(file.entry):
                continue
            if not all(map(line_diff.is_only_layout, line_diff.hunks(then, now))):
                names.append(name)
        return names

    def _check_out(self, names: list[str]) -> None:
        names = [name for name in names if name not in self._at_base]
        inherited = [name for name in names if name in self._work.inherited]
        contents = self._work.contents_at_base(inherited)
        for name in inherited:
            if name not in contents:
                raise CheckoutError(f"local history no longer has that version of {name}")
            self._at_base[name] = self._new_file(entry.FILE_MODE, contents[name]).content
        names = [name for name in names if name not in contents]
        if not names:
            return
        assert self._work.base
        folder = Path(tempfile.mkdtemp(dir=self._copy.folder))
        checkout.write_files(self._copy, self._work.base, names, folder)
        for name in names:
            self._at_base[name] = git.on_disk(folder, name)

    def _file(self, name: str, version: Version) -> _File | None:
        work = self._work
        if work.role_of(name) is Role.SHARED:
            try:
                return self._shared_file(name, version)
            except CannotSplitError:
                return self._base_file(name)
        if name in version.without or name not in version.tests:
            return self._base_file(name)
        if version.tests[name] == DELETED:
            return None
        content = agreed_tests.content_in(version.tests, name, work)
        if content is None:
            raise CheckoutError(f"local history no longer has that version of {name}")
        return self._new_file(version.tests[name], content)

    def _base_file(self, name: str) -> _File | None:
        if name not in self._work.before:
            return None
        return _File(self._work.entry_at_base(name) or self._work.before[name], self._at_base[name])

    def _shared_file(self, name: str, version: Version) -> _File | None:
        product = self._work.content_now(name)
        if name in version.without:
            product = None
            if name in self._at_base:
                product = self._at_base[name].read_bytes()
        runner = self._work.content_now(name)
        if version.tests.get(name) != self._present_tests.get(name):
            runner = agreed_tests.content_in(version.tests, name, self._work)
        content = shared_settings.with_runner_part(name, product, runner)
        if content is None:
            return None
        return self._new_file(entry.FILE_MODE, content)

    def _new_file(self, its_entry: str, content: bytes) -> _File:
        path = Path(tempfile.mkdtemp(dir=self._copy.folder)) / "content"
        path.write_bytes(content)
        return _File(its_entry, path)
