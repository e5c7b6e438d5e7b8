"""A worktree's files as git sees them: on disk, staged, or in a commit."""

import os
import posixpath
import stat
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.inputs import entry
from gate_check.inputs.private_index import (
    PrivateIndex,
    left_out_by_sparse_checkout,
    parse_stage_records,
    private_index,
)
from gate_check.ledger import layout
from gate_check.system import fs, git, worktree
from gate_check.system.background import Background

# Untracked files and folders with these names are never inputs.
CACHES = (
    "__pycache__",
    "node_modules",
    ".venv",
    ".tox",
    ".nox",
    "*.egg-info",
    ".gradle",
    ".eslintcache",
    ".nyc_output",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".coverage",
    ".coverage.*",
    ".DS_Store",
    "Thumbs.db",
    ".*.sw[op]",
    ".#*",
    ".gate-check",
    f"*{fs.TEMPORARY_SUFFIX}",
)
_RETRIES = 2
_UNHASHED = entry.format_entry(entry.FILE_MODE, "0")

Listing = dict[str, str]  # the entry of each path from the top


class Snapshot:
    def __init__(self, entries: Listing, untracked: set[str], absent: Iterable[str] = ()) -> None:
        self.entries = entries
        self.untracked = untracked
        self.absent = set(absent)  # those of the entries that a sparse checkout leaves out


class EarlySnapshot:
    """`working`, begun in the background. If nobody asks for it, nobody waits for it."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._usual_interval = sys.getswitchinterval()
        # Or each read from git's pipe would wait 5 ms for the main thread to give way.
        sys.setswitchinterval(0.0005)
        self._work = Background(self._take)

    def _take(self) -> Snapshot:
        try:
            return working(self.top)
        finally:
            sys.setswitchinterval(self._usual_interval)

    def result(self) -> Snapshot:
        return self._work.result()


def working(top: Path, *, is_nested: bool = False) -> Snapshot:
    """Every tracked or unignored file, with the blob id that `git add` would give it.

    A nested repository is one that `git status` would not enter. Its own filters are not run.
    """
    for _ in range(_RETRIES):
        try:
            return _working(top, is_nested=is_nested)
        except GateCheckError:
            pass  # git fails on a file that is written while it is hashed
    return _working(top, is_nested=is_nested)


def _working(top: Path, *, is_nested: bool) -> Snapshot:
    try:
        with private_index(top, is_nested=is_nested) as index:
            snapshot, nested_repositories = _list_files(top, index)
    except OSError as error:
        remedy = "set TMPDIR to a writable folder"
        raise GateCheckError(f"cannot copy git's index ({cause(error)}); {remedy}", top) from error
    for name in _checked_out_submodules(top, snapshot.entries):
        _graft(snapshot, name, working(git.on_disk(top, name), is_nested=is_nested))
    for name in nested_repositories:
        folder = git.on_disk(top, name)
        # Agents keep other checkouts of the project inside it. Their work is not this one's.
        if not worktree.is_linked(folder):
            inner = working(folder, is_nested=True)
            _graft(snapshot, name, Snapshot(inner.entries, set(inner.entries), inner.absent))
    return snapshot


def _list_files(top: Path, index: PrivateIndex) -> tuple[Snapshot, list[str]]:
    """Also returns the untracked repositories inside, which git does not enter."""
    listing_others = Background(lambda: index.others(CACHES))
    listing_changes = Background(index.changes)
    records = index.tagged_records()
    entries = parse_stage_records(records, start=2)
    changes = listing_changes.result()
    others = listing_others.result()
    absent = left_out_by_sparse_checkout(top, records)
    if index.reveal_hidden_edits(records, absent):
        changes = index.changes()

    untracked = [
        name for name in others if not name.endswith("/") and not is_mount_point(top, name)
    ]
    deleted = [name for name, exists in changes.items() if not exists]
    to_hash = []
    for name in [*(name for name, exists in changes.items() if exists), *untracked]:
        if posixpath.basename(name) == layout.ROOT_LEDGER:
            # It has nearly always changed, and is no input, so it is not worth more calls to git.
            entries.setdefault(name, _UNHASHED)
        else:
            to_hash.append(name)
    if deleted or to_hash:
        entries = index.updated(entries, deleted, to_hash)
    nested_repositories = [name.removesuffix("/") for name in others if name.endswith("/")]
    return Snapshot(entries, set(untracked), absent), nested_repositories


def is_mount_point(top: Path, name: str) -> bool:
    """Whether an untracked file is only a sandbox's way of keeping that name from being created.

    Inside the sandbox it is a device, which git cannot hash. Outside it is empty and read-only.
    """
    try:
        file_stat = os.lstat(git.on_disk(top, name))
    except OSError:
        return False
    if stat.S_ISREG(file_stat.st_mode):
        return file_stat.st_size == 0 and not file_stat.st_mode & 0o222
    return not stat.S_ISLNK(file_stat.st_mode)


def staged(top: Path, index: Path | None = None) -> Snapshot:
    """What a commit would hold. A commit hook passes the index that git names."""
    records = git.split_paths(git.run(top, "ls-files", "-z", "--stage", "-v", index=index))
    entries = parse_stage_records(records, start=2)
    # `git add -N` only announces a file, and it is not committed.
    options = ("--name-only", "--diff-filter=A", "--ignore-submodules")
    announced = git.run(top, "diff-files", "-z", *options, index=index)
    for name in git.split_paths(announced):
        entries.pop(name, None)
    snapshot = _with_submodules(top, entries)
    snapshot.absent = left_out_by_sparse_checkout(top, records)
    return snapshot


def committed(top: Path, revision: str | None) -> Snapshot:
    """None stands for the time before the first commit."""
    if not revision:
        return Snapshot({}, set())
    return _with_submodules(top, tree_entries(top, revision))


def tree_entries(top: Path, revision: str, within: Sequence[str] = ()) -> Listing:
    if git.is_object_id(revision):
        listed = _list_commit(top, revision, tuple(within))
    else:
        listed = _list_tree(top, revision, within)
    entries = {}
    for record in git.split_paths(listed):
        about, _, name = record.partition("\t")
        mode, _, object_id = about.split()
        entries[name] = entry.format_entry(mode, object_id)
    return entries


def _list_tree(top: Path, revision: str, within: Sequence[str]) -> bytes:
    return git.run(top, "--literal-pathspecs", "ls-tree", "-rz", revision, "--", *within)


@lru_cache(maxsize=4)
def _list_commit(top: Path, commit_id: str, within: tuple[str, ...]) -> bytes:
    """A commit never changes, and each step of a command asks for the task's base again."""
    return _list_tree(top, commit_id, within)


def _with_submodules(top: Path, entries: Listing) -> Snapshot:
    snapshot = Snapshot(entries, set())
    for name in _checked_out_submodules(top, entries):
        try:
            inner = committed(git.on_disk(top, name), entry.blob_of(entries[name]))
        except GateCheckError:
            continue  # without the commit, its id stands for its files
        _graft(snapshot, name, inner)
    return snapshot


def _checked_out_submodules(top: Path, entries: Listing) -> list[str]:
    names = []
    for name in entry.names_with_mode(entries, entry.SUBMODULE_MODE):
        folder = git.on_disk(top, name)
        if not folder.is_symlink() and worktree.find_top(folder) == folder:
            names.append(name)
    return names


def _graft(snapshot: Snapshot, folder: str, inner: Snapshot) -> None:
    """A repository inside another counts by its files, so that committing in it changes nothing."""
    snapshot.entries.pop(folder, None)
    for name, its_entry in inner.entries.items():
        snapshot.entries[f"{folder}/{name}"] = its_entry
    snapshot.untracked.update(f"{folder}/{name}" for name in inner.untracked)
    snapshot.absent.update(f"{folder}/{name}" for name in inner.absent)
