"""The file that new content is written to, before it takes the place of the old.

Its writer holds a lock on it, so a file with no lock was left by a process that was killed.
"""

import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SUFFIX = ".gate-check-tmp"
_RANDOM_BYTES = 8
_SECONDS_TO_WRITE = 60


@contextmanager
def created(folder: Path, data: bytes, mode: int, *, durable: bool) -> Iterator[Path]:
    """A new file that holds `data`. It is removed after the block, unless it has been renamed."""
    path, descriptor = _create_locked(folder, mode)
    try:
        # Windows cannot rename a file that is open. Elsewhere it stays open, to keep its lock.
        with open(descriptor, "wb", closefd=sys.platform == "win32") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(descriptor)
        yield path
    finally:
        with suppress(OSError):
            os.unlink(path)
        if sys.platform != "win32":
            os.close(descriptor)


def _create_locked(folder: Path, mode: int) -> tuple[Path, int]:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    while True:
        path = folder / f".{os.urandom(_RANDOM_BYTES).hex()}{SUFFIX}"
        descriptor = os.open(path, flags, mode)
        if sys.platform != "win32":
            import fcntl

            # Where the file system has no locks, nobody can lock the file to remove it either.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.path.lexists(path):
            return path, descriptor
        os.close(descriptor)  # another process removed it just before it was locked


def named_in(output: bytes) -> set[bytes]:
    """The names of temporary files that some output holds."""
    if SUFFIX.encode() not in output:
        return set()
    name = f"[0-9a-f]{{{2 * _RANDOM_BYTES}}}{re.escape(SUFFIX)}"
    return set(re.findall(name.encode(), output))


def remove_abandoned(folder: Path) -> None:
    """Remove the temporary files in a folder that no process is writing."""
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if name.endswith(SUFFIX) and name.startswith("."):
            with suppress(OSError):
                _remove_if_abandoned(folder / name)


def _remove_if_abandoned(path: Path) -> None:
    file_stat = os.lstat(path)
    if not stat.S_ISREG(file_stat.st_mode):
        return
    if sys.platform == "win32":
        if time.time() - file_stat.st_mtime > _SECONDS_TO_WRITE:
            os.unlink(path)
    else:
        import fcntl

        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)  # raises while it is written
            os.unlink(path)
        finally:
            os.close(descriptor)
