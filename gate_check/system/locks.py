"""Locks that the operating system releases, so that no crash can leave one stuck."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError, cause
from gate_check.system import fs


def try_lock(descriptor: int) -> bool:
    """Take an exclusive lock that lasts until the descriptor is closed. False if someone else holds it."""
    if sys.platform == "win32":
        import msvcrt

        with suppress(OSError):  # which error means "held" differs between C runtimes
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
    else:
        import fcntl

        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


@contextmanager
def locked(folder: Path, timeout: float = 30) -> Iterator[None]:
    """Serialise short read-modify-write steps on the files of one folder. Not re-entrant."""
    deadline = time.monotonic() + timeout
    try:
        while (descriptor := _acquire(folder)) is None:
            if time.monotonic() > deadline:
                raise GateCheckError(
                    f"another process has held its lock for {timeout:g} s; end it or retry", folder
                )
            time.sleep(0.005)
    except OSError as error:
        raise GateCheckError(
            f"cannot be locked ({cause(error)}); check that it is writable", folder
        ) from error
    try:
        yield
    finally:
        os.close(descriptor)


def _acquire(folder: Path) -> int | None:
    with suppress(OSError):
        return _locked_or_closed(os.open(folder, os.O_RDONLY))
    # Windows and some network file systems cannot lock a folder, so a file stands in for it.
    from tempfile import gettempdir

    name = f"gate-check-{digests.of_text(os.path.normcase(os.path.realpath(folder)))[:24]}.lock"
    return _locked_or_closed(
        os.open(Path(gettempdir(), name), os.O_RDWR | os.O_CREAT | fs.OPEN_FLAGS, 0o600)
    )


def _locked_or_closed(descriptor: int) -> int | None:
    held = False
    try:
        held = try_lock(descriptor)
    finally:
        if not held:
            os.close(descriptor)
    return descriptor if held else None
