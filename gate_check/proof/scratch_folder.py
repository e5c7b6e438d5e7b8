"""The temporary folder of a copy. One that a killed process left is removed by the next."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gate_check.system import fs, locks

_PREFIX = "gate-check-prove-"
# Locked while its folder is in use. It is empty until it has been locked.
_LOCK_FILE = "in-use"


@contextmanager
def created() -> Iterator[Path]:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            _remove_if_abandoned(folder)

    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    try:
        with open(folder / _LOCK_FILE, "wb", buffering=0) as lock:
            # Where there are no locks the file stays empty, and no one else removes the folder.
            with suppress(OSError):
                if locks.try_lock(lock.fileno()):
                    lock.write(b"\n")
            yield folder
    finally:
        # What cannot be removed now, the next copy will try again.
        with suppress(OSError):
            _remove_lock_last(folder)


def _remove_if_abandoned(folder: Path) -> None:
    if not is_real_folder(str(folder)):
        return
    if sys.platform != "win32" and folder.stat().st_uid != os.getuid():
        return
    descriptor = os.open(folder / _LOCK_FILE, os.O_RDWR | fs.OPEN_FLAGS)
    try:
        is_abandoned = os.fstat(descriptor).st_size > 0 and locks.try_lock(descriptor)
    finally:
        os.close(descriptor)
    if is_abandoned:
        _remove_lock_last(folder)


def _remove_lock_last(folder: Path) -> None:
    """So that a removal that is cut short can be taken up again."""
    for name in os.listdir(folder):
        if name != _LOCK_FILE:
            remove(str(folder / name))
    remove(str(folder))


def is_real_folder(path: str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False


def remove(path: str) -> None:
    """Delete a file or a whole folder, even a read-only one. Links are not followed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if is_real_folder(path):
            os.chmod(path, 0o700)
            for name in os.listdir(path):
                _remove_child(os.path.join(path, name))
            os.rmdir(path)
            return
        if sys.platform == "win32" and not os.path.islink(path):
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def _remove_child(path: str) -> None:
    """Nearly all are plain files, which take one system call."""
    try:
        os.unlink(path)
    except OSError:
        remove(path)
