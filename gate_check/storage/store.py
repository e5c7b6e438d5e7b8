"""`.gate-check/`: history that can be lost or torn at the cost of a rerun.

Only `path` raises for a fault of the folder. Everything else collects a warning, and carries on as
if there were no history. It is such a fault if git tracks any of the folder, as then it may be a
stranger's.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from gate_check.base import digests, json_input, records
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.structs import Struct
from gate_check.system import fs, git, installation, locks, worktree

FOLDER = ".gate-check"
VERSION = 1
_LARGEST_RECORD = 64 << 20
_LARGEST_BLOB = 128 << 20
_MOST_BLOB_BYTES = 256 << 20
_MOST_BLOBS = 20_000
_BLOB_RENEWAL_SECONDS = 3600
_IGNORE_EVERYTHING = b"*\n"

T = TypeVar("T")
_warnings: dict[str, None] = {}  # an ordered set
_elsewhere: Path | None = None


def take_warnings() -> list[str]:
    """Return the warnings collected so far, and forget them."""
    taken = list(_warnings)
    _warnings.clear()
    return taken


def has_warnings() -> bool:
    return bool(_warnings)


def warn(message: str) -> None:
    _warnings[message] = None


@contextmanager
def tolerated() -> Iterator[None]:
    """Turn a fault in the block into a warning. Execution goes on after the block."""
    try:
        yield
    except GateCheckError as error:
        warn(f"local history is incomplete: {error}")
    except OSError as error:
        fault = f"{error.filename or FOLDER}: {cause(error)}"
        warn(f"local history is incomplete: {fault}; make it writable or delete it")


def path(root: Path, name: str, *, create: bool = False) -> Path:
    """Where `name`, such as `runs/1f.json`, is kept. `create` makes its folders."""
    *folders, file_name = name.split("/")
    return _folder(root, *folders, create=create) / file_name


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """In the block, every project's history begins empty, and is kept under `folder`."""
    global _elsewhere
    _elsewhere = folder
    try:
        yield
    finally:
        _elsewhere = None


def _home(root: Path) -> Path:
    """The folder that holds a project's `.gate-check/`."""
    if _elsewhere is None:
        return root
    home = _elsewhere / key(str(root))
    home.mkdir(exist_ok=True)
    return home


def _folder(root: Path, *folders: str, create: bool = False) -> Path:
    root = _home(root)
    refuse_if_tracked(root)
    folder = fs.real_folder(root, FOLDER, *folders, create=create)
    if create:
        gitignore = root / FOLDER / ".gitignore"
        if not os.path.lexists(gitignore) or os.lstat(gitignore).st_size != len(_IGNORE_EVERYTHING):
            fs.replace(gitignore, _IGNORE_EVERYTHING, durable=False)
    return folder


def require_writable(root: Path) -> None:
    """Raise unless records can be kept."""
    probe = path(root, "probe", create=True)
    fs.replace(probe, b"", durable=False)
    probe.unlink(missing_ok=True)


def refuse_if_tracked(root: Path) -> None:
    """Raise if the folder exists and git tracks any of it."""
    folder = os.path.join(root, FOLDER)
    if _elsewhere or not os.path.lexists(folder):
        return
    removal = _removal_from_git(root)
    if removal:
        message = f"is tracked by git, so none of it is trusted or written; run: {removal}"
        raise GateCheckError(message, folder)


@cache
def _removal_from_git(root: Path) -> str | None:
    """The command that deletes what git tracks of the folder, if it tracks any."""
    top = worktree.find_top(root)
    if not top:
        return None
    name = git.tracked_spelling(top, git.name_of(root / FOLDER, top))
    if not name:
        return None
    # Not `--cached`, which would leave a stranger's records on disk to be believed.
    removal = ["--literal-pathspecs", "rm", "-rfq", "--", name]
    return installation.shell_line(["git", "-C", str(top), *removal])


def key(*parts: str) -> str:
    """A safe file name for any text."""
    return digests.of_values(*parts)[:24]


@contextmanager
def locked(root: Path, timeout: float = 30) -> Iterator[None]:
    """Hold this around a load and its save. Not re-entrant."""
    with ExitStack() as stack:
        with tolerated():
            stack.enter_context(locks.locked(_folder(root, create=True), timeout))
        yield


def load(root: Path, name: str, shape: type[T]) -> T | None:
    """The record that `save` stored, or None if it is missing or damaged."""
    with tolerated():
        file = path(root, name)
        if not os.path.lexists(file):
            return None
        stored = json_input.parse_object(fs.read(file, _LARGEST_RECORD, allow_hard_links=True))
        if stored and stored.get("version") == VERSION:
            try:
                return records.decode(shape, stored)
            except ValueError:
                pass
        message = "is damaged or from a newer gate-check, so it is ignored; it is safe to delete"
        raise GateCheckError(message, file)
    return None


def save(root: Path, name: str, record: Struct) -> bool:
    """Store a record, and return whether it was written."""
    with tolerated():
        data = records.to_json(record, version=VERSION).encode()
        return fs.replace(path(root, name, create=True), data, durable=False)
    return False


def remove(root: Path, name: str) -> None:
    with tolerated():
        path(root, name).unlink(missing_ok=True)


def names(root: Path, folder: str) -> list[str]:
    """The names of the records in a folder, as `load` takes them."""
    with tolerated():
        listed = fs.names_in(_folder(root, *folder.split("/")))
        return [f"{folder}/{name}" for name in listed if name.endswith(".json")]
    return []


def has_folder(root: Path, folder: str) -> bool:
    return os.path.isdir(os.path.join(_home(root), FOLDER, folder))


def save_blob(root: Path, data: bytes) -> str:
    """Keep bytes under their digest, and return it.

    They may hold secrets, so only the user can read them.
    """
    digest = digests.of_bytes(data)
    if not _has_recent_blob(root, digest, len(data)):
        with tolerated():
            fs.replace(path(root, f"blobs/{digest}", create=True), data, mode=0o600, durable=False)
    return digest


def _has_recent_blob(root: Path, digest: str, size: int) -> bool:
    """An older blob is worth writing again, since `prune` deletes the oldest first."""
    try:
        blob_stat = os.lstat(os.path.join(_home(root), FOLDER, "blobs", digest))
    except OSError:
        return False
    return blob_stat.st_size == size and time.time() - blob_stat.st_mtime < _BLOB_RENEWAL_SECONDS


def load_blob(root: Path, digest: str) -> bytes | None:
    """The bytes that have this digest, or None if they are missing or damaged."""
    if not digest.isascii() or not digest.isalnum():
        return None
    try:
        data = fs.read(path(root, f"blobs/{digest}"), _LARGEST_BLOB, allow_hard_links=True)
    except GateCheckError:
        return None
    if digests.of_bytes(data) != digest:
        return None
    return data


def prune(
    root: Path,
    folder: str = "blobs",
    most_bytes: int = _MOST_BLOB_BYTES,
    most_files: int = _MOST_BLOBS,
) -> None:
    """Delete a folder's least recently written files until it is within bounds."""
    with tolerated():
        try:
            total_bytes = 0
            files = _newest_first(_folder(root, *folder.split("/")))
            for count, (file, file_stat) in enumerate(files, 1):
                total_bytes += file_stat.st_size
                if total_bytes > most_bytes or count > most_files:
                    os.unlink(file)
        except FileNotFoundError:
            pass  # there is no such folder, or another process is pruning it


def _newest_first(folder: Path) -> list[tuple[str, os.stat_result]]:
    stats = {}
    with os.scandir(folder) as children:
        for child in children:
            if child.is_file(follow_symlinks=False):
                stats[child.path] = child.stat(follow_symlinks=False)
    return sorted(stats.items(), key=lambda item: item[1].st_mtime_ns, reverse=True)
