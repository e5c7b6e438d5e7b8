"""`.gate-check/`: history that can be lost, torn or planted without changing a verdict.

Nothing here raises for a fault of the folder. It collects a warning, and carries on as if there were no history.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from gate_check.base import digests, records
from gate_check.base.errors import GateCheckError, cause
from gate_check.system import fs, locks

FOLDER = ".gate-check"
VERSION = 1
_LARGEST_RECORD = 64 << 20
_LARGEST_BLOB = 128 << 20
_BLOB_BYTES, _BLOB_COUNT = 256 << 20, 20_000

T = TypeVar("T")
_warnings: dict[str, None] = {}


def take_warnings() -> list[str]:
    taken = list(_warnings)
    _warnings.clear()
    return taken


def warn(message: str) -> None:
    _warnings[message] = None


@contextmanager
def tolerated() -> Iterator[None]:
    try:
        yield
    except GateCheckError as error:
        warn(f"local history is incomplete: {error}")
    except OSError as error:
        warn(
            f"local history is incomplete: {error.filename or FOLDER}: {cause(error)}; make it writable or delete it"
        )


def path(root: Path, name: str, *, create: bool = False) -> Path:
    """Where `name`, such as `runs/1f.json`, is kept. `create` makes its folders. This one does raise."""
    *folders, last = name.split("/")
    folder = fs.real_folder(root, FOLDER, *folders, create=create)
    ignore = root / FOLDER / ".gitignore"
    if create and not (os.path.lexists(ignore) and os.lstat(ignore).st_size == 2):
        fs.replace(ignore, b"*\n", durable=False)
    return folder / last


def key(*parts: str) -> str:
    """A safe file name for any text."""
    return digests.of_values(*parts)[:24]


@contextmanager
def locked(root: Path, timeout: float = 30) -> Iterator[None]:
    """Hold this around a load and its save. Not re-entrant."""
    with ExitStack() as stack:
        with tolerated():
            stack.enter_context(locks.locked(path(root, "any", create=True).parent, timeout))
        yield


def load(root: Path, name: str, shape: type[T]) -> T | None:
    """A dataclass that `save` stored."""
    with tolerated():
        file = path(root, name)
        if not os.path.lexists(file):
            return None
        try:
            stored = json.loads(fs.read(file, _LARGEST_RECORD, allow_hard_links=True))
            if isinstance(stored, dict) and stored.get("version") == VERSION:
                return records.decode(shape, stored)
        except (ValueError, RecursionError):
            pass
        raise GateCheckError(
            "is damaged or from a newer gate-check, so it is ignored; it is safe to delete", file
        )
    return None


def save(root: Path, name: str, record: object) -> bool:
    with tolerated():
        data = records.to_json(record, version=VERSION).encode()
        return fs.replace(path(root, name, create=True), data, durable=False)
    return False


def remove(root: Path, name: str) -> None:
    with tolerated():
        path(root, name).unlink(missing_ok=True)


def names(root: Path, folder: str) -> list[str]:
    """The records in a folder, as `load` takes them."""
    with tolerated():
        listed = fs.names_in(path(root, f"{folder}/any").parent)
        return [f"{folder}/{name}" for name in listed if name.endswith(".json")]
    return []


def save_blob(root: Path, data: bytes) -> str:
    """Keep bytes under their hash, which is returned. They may hold secrets, so only the user can read them."""
    digest = digests.of_bytes(data)
    with suppress(OSError):
        known = os.lstat(os.path.join(root, FOLDER, "blobs", digest))
        if (
            known.st_size == len(data) and time.time() - known.st_mtime < 3600
        ):  # else its date is due for renewal
            return digest
    with tolerated():
        fs.replace(path(root, f"blobs/{digest}", create=True), data, mode=0o600, durable=False)
    return digest


def load_blob(root: Path, digest: str) -> bytes | None:
    if digest.isascii() and digest.isalnum():
        with suppress(GateCheckError):
            data = fs.read(path(root, f"blobs/{digest}"), _LARGEST_BLOB, allow_hard_links=True)
            return data if digests.of_bytes(data) == digest else None
    return None


def prune(
    root: Path, folder: str = "blobs", most_bytes: int = _BLOB_BYTES, most_files: int = _BLOB_COUNT
) -> None:
    """Delete a folder's least recently written files until it is within bounds."""
    with tolerated(), suppress(FileNotFoundError):
        with os.scandir(path(root, f"{folder}/any").parent) as entries:
            found = [
                (e.stat(follow_symlinks=False), e.path)
                for e in entries
                if e.is_file(follow_symlinks=False)
            ]
        total = 0
        for kept, (status, file) in enumerate(sorted(found, key=lambda item: -item[0].st_mtime_ns)):
            total += status.st_size
            if total > most_bytes or kept >= most_files:
                os.unlink(file)
