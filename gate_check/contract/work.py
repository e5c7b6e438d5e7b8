"""The work: the files that differ from the task's base, and which of them are tests."""

import os
import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.contract import earlier_work, kept_files, task_base, upstream
from gate_check.contract.kept_files import DELETED
from gate_check.contract.task_base import Base
from gate_check.evidence import check_folder
from gate_check.inputs import entry
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import differences
from gate_check.inputs.snapshot import Listing
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.runners import commands, doctests, file_roles
from gate_check.runners.file_roles import Role
from gate_check.system import git

_PRODUCT_FOLDERS = {"src", "lib", "app"}


def of(project: Project, files: InputIndex, base: str | None = None) -> "Work | None":
    """None unless git lists all the ledgers, in one worktree. `base` replaces the task's."""
    listed = {files.project_files(ledger.root) for ledger in project.ledgers}
    if len({each.top for each in listed}) != 1 or not all(each.in_git for each in listed):
        return None
    if base:
        return Work(project.ledgers, files, Base(base))
    return Work(project.ledgers, files, task_base.of(project))


class Work:
    """Names are from the top of the worktree."""

    def __init__(self, ledgers: Sequence[Ledger], files: InputIndex, base: Base) -> None:
        self.ledgers = ledgers
        self.base = base.commit
        self._first_base = base.first_commit
        self._earlier_work = base.earlier_work or {}
        self.files = files
        self.root = ledgers[0].root
        self.project_files = files.project_files(self.root)
        self.top = self.project_files.top

    @cached_property
    def _base_files(self) -> InputIndex:
        return InputIndex.of_commit(self.top, self.base)

    @property
    def _committed(self) -> Listing:
        return self._base_files.to_compare(self.ledgers[0], ()).entries

    @cached_property
    def inherited(self) -> Listing:
        """The files in which the base differs from its commit."""
        if not self.base or not self._first_base or self._first_base == self.base:
            return self._earlier_work
        try:
            inherited = self._left_behind(self._first_base, self.base)
            if not self._earlier_work:
                return inherited
            first = self._listing_at(self._first_base)
        except GateCheckError:
            return self._earlier_work  # git has pruned the first base
        now = self._committed | inherited
        for name, its_entry in self._earlier_work.items():
            if now.get(name, DELETED) == first.get(name, DELETED):
                inherited[name] = its_entry
        return inherited

    def _left_behind(self, first_base: str, base: str) -> Listing:
        """A merge moves the base to upstream's side, which lacks the branch's earlier commits."""
        if not upstream.is_ancestor(self.top, first_base, "HEAD"):
            return {}
        fork = git.line(self.top, "merge-base", first_base, base)
        if fork == first_base:
            return {}
        at_fork = self._listing_at(fork)
        first = self._listing_at(first_base)
        now = self._committed
        names = [name for name in differences(at_fork, first) if now.get(name) == at_fork.get(name)]
        return {name: first.get(name, DELETED) for name in names}

    def _listing_at(self, commit: str) -> Listing:
        return InputIndex.of_commit(self.top, commit).to_compare(self.ledgers[0], ()).entries

    def hand_on(self, *, with_tests: bool) -> None:
        """The task has ended, so what it leaves uncommitted is not the next one's work."""
        names = self.changed if with_tests else self.product_changes
        files = {name: self.after.get(name, DELETED) for name in names}
        unchanged = dict(self._earlier_work.items() & self.inherited.items())
        earlier_work.note(self.root, self.top, unchanged | files)

    @cached_property
    def before(self) -> Listing:
        entries = self._committed
        if not self.inherited:
            return entries
        entries = entries | self.inherited
        return {name: entries[name] for name in entries if entries[name] != DELETED}

    @cached_property
    def after(self) -> Listing:
        """With the `PROTECT:` files that git ignores."""
        entries = self.files.to_compare(self.ledgers[0], ()).entries
        for ledger in self.ledgers:
            protected = self.files.protected(ledger)
            if not protected.keys() <= entries.keys():
                entries = protected | entries
        return entries

    @cached_property
    def changed(self) -> list[str]:
        own = {git.name_of(ledger.path, self.top) for ledger in self.ledgers}
        names = []
        for name in differences(self.before, self.after):
            if name not in own and not entry.is_submodule(self.before.get(name, "")):
                names.append(name)
        return names

    @cached_property
    def product_changes(self) -> list[str]:
        """The changed files, less those that hold only tests or what runs them."""
        return [name for name in self.changed if self.role_of(name) in (None, Role.SHARED)]

    def role_of(self, name: str) -> Role | None:
        """What a file is to the tests, or None if it is the product's."""
        if self.is_a_test_only_by_protect(name):
            return Role.SUPPORT
        return self._usual_role(name)

    def is_a_test_only_by_protect(self, name: str) -> bool:
        return name in self._protected and self._usual_role(name) is None

    def _usual_role(self, name: str) -> Role | None:
        role = file_roles.role_of(name)
        if role is Role.CHECK_SCRIPT and not self._is_a_checks_own_script(name):
            return None
        if role is None and name.endswith(doctests.DOCUMENT_SUFFIXES) and self._is_a_doctest(name):
            return Role.TEST
        return role

    def _is_a_doctest(self, name: str) -> bool:
        """Whether a document holds examples, and a check or pytest's settings have them run."""
        patterns, named = self._documents_that_are_run
        file = posixpath.basename(name)
        if name not in named and not any(fnmatchcase(file, pattern) for pattern in patterns):
            return False
        content = self.content_now(name) or b""
        if b">>> " not in content:
            content = self.contents_at_base([name]).get(name, b"")
        return b">>> " in content

    @cached_property
    def _documents_that_are_run(self) -> tuple[list[str], set[str]]:
        """By pattern, and by name."""
        named: set[str] = set()
        for ledger in self.ledgers:
            for gate in ledger.gates:
                for word in doctests.files_named_in(gate.check or ""):
                    named.add(self.name_in(ledger, gate, word))
        return doctests.document_patterns(self.checks_and_pytest_settings), named

    @cached_property
    def checks_and_pytest_settings(self) -> str:
        texts = [gate.check or "" for ledger in self.ledgers for gate in ledger.gates]
        for file in doctests.SETTINGS_FILES:
            name = git.name_of(self.root / file, self.top)
            if name in self.after:
                texts.append((self.content_now(name) or b"").decode("utf-8", "replace"))
        return "\n".join(texts)

    @cached_property
    def _protected(self) -> set[str]:
        names: set[str] = set()
        for ledger in self.ledgers:
            names.update(self._base_files.protected(ledger))
            names.update(self.files.protected(ledger))
        return names

    def _is_a_checks_own_script(self, name: str) -> bool:
        """A check may also run the product, and that may be called `verify`."""
        folder = posixpath.dirname(name)
        is_in_a_package = folder not in ("", "checks") and f"{folder}/__init__.py" in self.after
        if is_in_a_package or not _PRODUCT_FOLDERS.isdisjoint(folder.split("/")):
            return False
        return name in self._run_by_checks

    @cached_property
    def _run_by_checks(self) -> set[str]:
        names = set()
        for ledger in self.ledgers:
            for gate in ledger.gates:
                names.update(self.run_by(ledger, gate))
        return names

    def run_by(self, ledger: Ledger, gate: Gate) -> set[str]:
        """The files that the gate's check executes."""
        scripts = commands.scripts_run_by(gate.check or "")
        return {self.name_in(ledger, gate, script) for script in scripts}

    def named_by(self, ledger: Ledger, gate: Gate) -> set[str]:
        """Every path that a word of the gate's check could mean, also as a Python module."""
        names = set()
        for word in commands.words(gate.check or ""):
            names.add(self.name_in(ledger, gate, word))
            if re.fullmatch(r"\w+(?:\.\w+)*", word):
                parts = word.split(".")
                for length in range(1, len(parts) + 1):
                    names.add(self.name_in(ledger, gate, "/".join(parts[:length]) + ".py"))
        return names

    def name_in(self, ledger: Ledger, gate: Gate, word: str) -> str:
        """The file that a word of a gate's check would name. The top is the empty name."""
        folder = Path(os.path.relpath(check_folder.of_gate(ledger, gate), self.top)).as_posix()
        path = word.partition("::")[0].replace("\\", "/")
        name = posixpath.normpath(posixpath.join(folder, path))
        if name == ".":
            return ""
        return name

    def entry_at_base(self, name: str) -> str | None:
        """As git has it. In `before`, a file that holds gates has a stand-in."""
        if name in self.inherited:
            return self.before.get(name)
        return self._base_files.project_files(self.root).git_entry(name)

    def contents_at_base(self, names: Sequence[str]) -> dict[str, bytes]:
        """Those of the files that the base has, as far as the repository has their content."""
        blob_of = {}
        for name in names:
            base_entry = self.entry_at_base(name)
            if base_entry:
                blob_of[name] = entry.blob_of(base_entry)
        contents = git.blobs_at_hand(self.top, sorted(set(blob_of.values())))
        at_base = {name: contents[blob] for name, blob in blob_of.items() if blob in contents}
        for name in blob_of.keys() & self.inherited.keys():
            content = kept_files.content_of(self.root, self.top, self.inherited[name])
            if content is not None:
                at_base[name] = content
        return at_base

    def content_now(self, name: str) -> bytes | None:
        return kept_files.on_disk(self.top, name)
