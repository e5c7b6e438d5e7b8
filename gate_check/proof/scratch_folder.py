"""The temporary folder of a copy. One that a killed process left is removed by the next."""

import os
import stat
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gate_check.system import fs, interrupts, locks
from gate_check.system.background import Background

_PREFIX = "gate-check-prove-"
# Locked while its folder is in use. It is empty until it has been locked.
_LOCK_FILE = "in-use"
_THREADS = 4
_FOLDERS_WORTH_THREADS = 64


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
        with interrupts.deferred(), suppress(OSError):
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
    waiting = deque(_many_folders_in(str(folder)))
    if waiting:
        for thread in [Background(lambda: _remove_from(waiting)) for _ in range(_THREADS)]:
            thread.result()
    for name in os.listdir(folder):
        if name != _LOCK_FILE:
            remove(str(folder / name))
    remove(str(folder))


def _many_folders_in(top: str) -> list[str]:
    """The folders at the first depth that has enough of them to share out, if there is one."""
    folders = [top]
    while 0 < len(folders) < _FOLDERS_WORTH_THREADS:
        deeper: list[str] = []
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as children:
                deeper += [child.path for child in children if child.is_dir()]
        folders = [folder for folder in deeper if is_real_folder(folder)]
    return folders


def _remove_from(waiting: deque[str]) -> None:
    """Removing is mostly waiting for the disk. What fails here is tried again from the top."""
    while waiting:
        with suppress(OSError, IndexError):  # another thread may have taken the last
            remove(waiting.popleft())


def is_real_folder(path: str) -> bool:
    try:
        file_stat = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(file_stat.st_mode) and not fs.is_link(file_stat)


def remove(path: str) -> None:
    """Delete a file or a whole folder, even a read-only one. Links are not followed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if is_real_folder(path):
            os.chmod(path, 0o700)
            for name in os.listdir(path):
                _remove_child(os.path.join(path, name))
            os.rmdir(path)
            return
        if sys.platform == "win32" and not fs.is_link(os.lstat(path)):
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def _remove_child(path: str) -> None:
    """Nearly all are plain files, which take one system call."""
    try:
        os.unlink(path)
    except OSError:
        remove(path)
