"""A worktree's files as git sees them. Git works on a private copy of the index, so `.git` is never written."""

import os
import posixpath
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError, cause
from gate_check.ledger import layout
from gate_check.system import fs, git, worktree
from gate_check.system.background import Background

LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
# Untracked files and folders with these names are never inputs.
CACHES = (
    *(
        "__pycache__",
        "node_modules",
        ".venv",
        ".tox",
        ".nox",
        "*.egg-info",
        ".gradle",
        ".eslintcache",
        ".nyc_output",
    ),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage", ".coverage.*"),
    *(".DS_Store", "Thumbs.db", ".*.sw[op]", ".#*", ".gate-check", f"*{fs.TEMPORARY_SUFFIX}"),
)

_FEW = 20  # changed files, few enough to ask for by name
Listing = dict[str, str]  # path from the top -> "mode blob-id"


class Snapshot(NamedTuple):
    entries: Listing
    untracked: set[str]


_begun_early: dict[Path, Background[Snapshot]] = {}


@contextmanager
def begun_early(top: Path | None) -> Iterator[None]:
    """Have git work while the rest of the program loads. The first call of `working` gets the answer."""
    if top:
        sys.setswitchinterval(
            0.0005
        )  # or each read from git's pipe would wait 5 ms for the interpreter
        _begun_early[top] = Background(lambda: _patiently(top))
    try:
        yield
    finally:
        while _begun_early:
            with suppress(GateCheckError):
                _begun_early.popitem()[1].result()


def working(top: Path) -> Snapshot:
    """Every tracked and every untracked, unignored file, with the blob id that `git add` would give it."""
    return _begun_early.pop(top).result() if top in _begun_early else _patiently(top)


def _patiently(top: Path) -> Snapshot:
    for _ in range(2):
        with suppress(GateCheckError):  # git fails on a file that is written while it is hashed
            return _working(top)
    return _working(top)


def _working(top: Path) -> Snapshot:
    excludes = [f"--exclude={name}" for name in CACHES]
    try:
        with _scratch_folder() as scratch:
            index = _PrivateIndex(top, scratch)
            others = Background(
                lambda: index.paths("ls-files", "-z", "--others", "--exclude-standard", *excludes)
            )
            changes = Background(index.changes)
            records = index.paths("ls-files", "-z", "--stage", "-v")
            entries = _entries(records, start=2)
            changed, found = changes.result(), others.result()
            if index.reveal_hidden_edits(records):
                changed = index.changes()
            untracked = [name for name in found if not name.endswith("/")]
            # A ledger has nearly always changed, and is no input, so its content is not worth more calls to git.
            changed |= dict.fromkeys(untracked, "1")
            for name in [
                name
                for name in changed
                if int(changed[name]) and posixpath.basename(name) == layout.ROOT_LEDGER
            ]:
                entries.setdefault(name, "100644 0")
                del changed[name]
            if changed:
                entries = index.updated(entries, changed)
    except OSError as error:
        raise GateCheckError(
            f"cannot copy git's index ({cause(error)}); set TMPDIR to a writable folder", top
        ) from error
    snapshot = Snapshot(entries, set(untracked))
    for name in with_mode(entries, _SUBMODULE_MODE):
        if _is_checked_out(top, name):
            _graft(snapshot, name, working(git.on_disk(top, name)))
    for name in (name[:-1] for name in found if name.endswith("/")):
        if not worktree.is_linked(git.on_disk(top, name)):
            nested = working(git.on_disk(top, name)).entries
            _graft(snapshot, name, Snapshot(nested, set(nested)))
    return snapshot


def staged(top: Path, index: Path | None = None) -> Snapshot:
    """What a commit would hold. A commit hook passes the index that git names."""
    entries = _entries(git.split_paths(git.run(top, "ls-files", "-z", "--stage", index=index)))
    only_announced = ("diff-files", "-z", "--name-only", "--diff-filter=A")  # by `git add -N`
    for name in git.split_paths(git.run(top, *only_announced, index=index)):
        entries.pop(name, None)
    return _with_submodules(top, entries)


def committed(top: Path, revision: str) -> Snapshot:
    return _with_submodules(top, tree_entries(top, revision))


def tree_entries(top: Path, revision: str, within: Sequence[str] = ()) -> Listing:
    listed = git.run(top, "--literal-pathspecs", "ls-tree", "-rz", revision, "--", *within)
    records = (record.partition("\t") for record in git.split_paths(listed))
    return {name: " ".join(about.split()[::2]) for about, _, name in records}


def _with_submodules(top: Path, entries: Listing) -> Snapshot:
    snapshot = Snapshot(entries, set())
    for name in with_mode(entries, _SUBMODULE_MODE):
        if _is_checked_out(top, name):
            with suppress(GateCheckError):  # without the commit, its id stands for its files
                _graft(snapshot, name, committed(git.on_disk(top, name), entries[name].split()[1]))
    return snapshot


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """tempfile and shutil are slow to import, so they are kept for when the plain way fails."""
    folder = Path(
        os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp",
        f"gate-check-{os.urandom(8).hex()}",
    ).absolute()
    try:
        folder.mkdir(mode=0o700)
    except OSError:
        from tempfile import mkdtemp

        folder = Path(mkdtemp(prefix="gate-check-"))
    try:
        yield folder
    finally:
        try:
            (folder / "index").unlink(missing_ok=True)
            folder.rmdir()
        except OSError:
            from shutil import rmtree

            rmtree(folder, ignore_errors=True)


class _PrivateIndex:
    def __init__(self, top: Path, scratch: Path) -> None:
        self.top, self.file, self.config = (
            top,
            scratch / "index",
            {"lfs.storage": str(scratch / "lfs")},
        )
        is_plain = (top / ".git").is_dir()
        real = top / (
            ".git/index" if is_plain else git.line(top, "rev-parse", "--git-path", "index")
        )
        with suppress(FileNotFoundError), open(real, "rb") as original:
            with open(self.file, "wb") as copy:
                copy.write(original.read())
            # Git looks twice at files as new as its index. That is how it sees an edit in the same second.
            written = os.fstat(original.fileno()).st_mtime_ns
            os.utime(self.file, ns=(written, written))

    def paths(self, *arguments: str, stdin: list[str] | None = None) -> list[str]:
        fed = git.join_paths(stdin or [])
        return git.split_paths(
            git.run(self.top, *arguments, stdin=fed, index=self.file, config=self.config)
        )

    def changes(self) -> dict[str, str]:
        """For each path that may differ from the index, its mode on disk: all zeros if it is gone."""
        records = self.paths(
            "diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty"
        )
        return {
            name: about.split()[1] for about, name in zip(records[0::2], records[1::2], strict=True)
        }

    def reveal_hidden_edits(self, records: list[str]) -> bool:
        flagged = [
            (record[0], record.partition("\t")[2]) for record in records if record[0] not in "HM"
        ]
        assumed = [name for tag, name in flagged if tag.islower()]
        skipped = [name for tag, name in flagged if tag in "Ss"]
        if (
            skipped
            and git.line(self.top, "config", "--bool", "core.sparseCheckout", allow=(1,)) == "true"
        ):
            skipped = [name for name in skipped if os.path.lexists(git.on_disk(self.top, name))]
        for flag, names in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
            if names:
                self.paths("update-index", flag, "-z", "--stdin", stdin=names)
        return bool(assumed or skipped)

    def updated(self, entries: Listing, changed: dict[str, str]) -> Listing:
        if deleted := [name for name, mode in changed.items() if not int(mode)]:
            self.paths("update-index", "--force-remove", "-z", "--stdin", stdin=deleted)
        if present := [name for name, mode in changed.items() if int(mode)]:
            self.paths(
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "--info-only",
                "-z",
                "--stdin",
                stdin=present,
            )
        if len(changed) > _FEW or not "".join(changed).isascii():
            return _entries(self.paths("ls-files", "-z", "--stage"))
        for name in changed:
            entries.pop(name, None)
        return entries | _entries(
            self.paths("--literal-pathspecs", "ls-files", "-z", "--stage", "--", *changed)
        )


def _entries(records: list[str], start: int = 0) -> Listing:
    """Records are `mode id stage<TAB>path`, and all ids of a repository are of one length."""
    tab = records[0].index("\t") if records else 0
    return {record[tab + 1 :]: record[start : tab - 2] for record in records}


def with_mode(entries: Listing, mode: str) -> list[str]:
    is_present = f"{mode} " in "|".join(
        entries.values()
    )  # far quicker than the search that it saves
    return [name for name, entry in entries.items() if entry.startswith(mode)] if is_present else []


def _is_checked_out(top: Path, name: str) -> bool:
    folder = git.on_disk(top, name)
    return not folder.is_symlink() and worktree.find_top(folder) == folder


def _graft(snapshot: Snapshot, folder: str, inner: Snapshot) -> None:
    """A repository inside another counts by its files, so that committing in it changes nothing."""
    snapshot.entries.pop(folder, None)
    snapshot.entries.update((f"{folder}/{name}", entry) for name, entry in inner.entries.items())
    snapshot.untracked.update(f"{folder}/{name}" for name in inner.untracked)
