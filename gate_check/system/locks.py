"""Locks that the operating system releases, so that no crash can leave one stuck."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError, cause
from gate_check.system import fs


def try_lock(descriptor: int) -> bool:
    """Take an exclusive lock until the descriptor is closed. False if someone else holds it."""
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # which error means "held" differs between C runtimes
            return False
    else:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@contextmanager
def locked(folder: Path, timeout: float = 30) -> Iterator[None]:
    """Serialise short read-modify-write steps on the files of one folder. Not re-entrant."""
    try:
        descriptor = _wait_for_lock(folder, timeout)
    except OSError as error:
        message = f"cannot be locked ({cause(error)}); check that it is writable"
        raise GateCheckError(message, folder) from error
    try:
        yield
    finally:
        os.close(descriptor)


def _wait_for_lock(folder: Path, timeout: float) -> int:
    deadline = time.monotonic() + timeout
    while True:
        descriptor = _try_lock_folder(folder)
        if descriptor is not None:
            return descriptor
        if time.monotonic() > deadline:
            message = f"another process has held its lock for {timeout:g} s; end it or retry"
            raise GateCheckError(message, folder)
        time.sleep(0.005)


def _try_lock_folder(folder: Path) -> int | None:
    """A descriptor that holds the folder's lock, or None if someone else holds it."""
    try:
        return _lock_or_close(os.open(folder, os.O_RDONLY))
    except OSError:
        pass
    # Windows and some network file systems cannot lock a folder, so a file stands in for it.
    from tempfile import gettempdir

    digest = digests.of_text(os.path.normcase(os.path.realpath(folder)))
    lock_file = Path(gettempdir(), f"gate-check-{digest[:24]}.lock")
    return _lock_or_close(os.open(lock_file, os.O_RDWR | os.O_CREAT | fs.OPEN_FLAGS, 0o600))


def _lock_or_close(descriptor: int) -> int | None:
    """Return the descriptor if it can be locked. Otherwise close it."""
    is_locked = False
    try:
        is_locked = try_lock(descriptor)
    finally:
        if not is_locked:
            os.close(descriptor)
    if not is_locked:
        return None
    return descriptor
