"""Reads that cannot hang or follow a link, and writes that cannot tear."""

import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause

TEMPORARY_SUFFIX = ".gate-check-tmp"
OPEN_FLAGS = (
    getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
)


def read(path: Path, limit: int, *, allow_hard_links: bool = False) -> bytes:
    """The bytes of one regular file of at most `limit` bytes."""
    try:
        _refuse_unusual(path, os.lstat(path), limit, allow_hard_links)
        with open(_patiently_open(path), "rb") as file:
            status = os.fstat(file.fileno())
            _refuse_unusual(path, status, limit, allow_hard_links)
            return file.read(status.st_size)
    except OSError as error:
        raise GateCheckError(
            f"cannot be read ({cause(error)}); check its name and permissions", path
        ) from error


def read_through_links(path: Path, limit: int) -> bytes:
    """For a file that the user names or owns, which may well be a link."""
    return read(Path(os.path.realpath(path)), limit, allow_hard_links=True)


def _refuse_unusual(path: Path, status: os.stat_result, limit: int, allow_hard_links: bool) -> None:
    if stat.S_ISLNK(status.st_mode) or (
        stat.S_ISREG(status.st_mode) and status.st_nlink > 1 and not allow_hard_links
    ):
        raise GateCheckError(
            "is a link, and must be a real directory or a regular single-link file; replace it with a copy",
            path,
        )
    if not stat.S_ISREG(status.st_mode):
        kind = "a directory" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise GateCheckError(
            f"is {kind}, not a regular file; name a file, or move this out of the way", path
        )
    if status.st_size > limit:
        raise GateCheckError(f"exceeds {limit} bytes; split it or shorten it", path)


def replace(
    path: Path,
    data: bytes,
    *,
    expected: bytes | None = None,
    mode: int | None = None,
    durable: bool = True,
) -> bool:
    """Swap in new content, keeping the file's mode and owner unless `mode` is given.

    With `expected`, nothing is written and the answer is False if the file no longer holds those bytes.
    """
    temporary = path.with_name(f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")
    try:
        old = _existing(path)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | OPEN_FLAGS
        with open(
            os.open(temporary, flags, 0o666 if mode is None and old is None else 0o600), "wb"
        ) as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if old and sys.platform != "win32":
            with suppress(OSError):
                os.chown(temporary, old.st_uid, old.st_gid)
        if mode is not None:
            os.chmod(temporary, mode)
        elif old:
            os.chmod(temporary, stat.S_IMODE(old.st_mode))
        return _swap(temporary, path, expected)
    except OSError as error:
        remedy = "it is unchanged. Make it and its folder writable, or free some space"
        raise GateCheckError(f"cannot update the file ({cause(error)}); {remedy}", path) from error
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _existing(path: Path) -> os.stat_result | None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise GateCheckError(
            "is a link or not a regular file, so it is left alone; move it out of the way", path
        )
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError("it is read-only")
    return status


def _swap(temporary: Path, path: Path, expected: bytes | None) -> bool:
    deadline = time.monotonic() + 2
    while True:
        if expected is not None and read(path, sys.maxsize) != expected:
            return False
        try:
            os.replace(temporary, path)
            return True
        except PermissionError as error:
            _wait_for_windows(deadline, error)


def _patiently_open(path: Path) -> int:
    deadline = time.monotonic() + 2
    while True:
        try:
            return os.open(path, os.O_RDONLY | OPEN_FLAGS)
        except PermissionError as error:
            _wait_for_windows(deadline, error)


def _wait_for_windows(deadline: float, error: PermissionError) -> None:
    """Windows refuses to replace a file that is open, and to open one that is being replaced."""
    if sys.platform != "win32" or time.monotonic() > deadline:
        raise error
    time.sleep(0.01)


def append_line(path: Path, line: bytes, mode: int = 0o666) -> None:
    """Add whole lines in one write, starting afresh after a torn one."""
    try:
        if os.path.lexists(path):
            _refuse_unusual(path, os.lstat(path), sys.maxsize, allow_hard_links=False)
        with open(
            os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | OPEN_FLAGS, mode),
            "r+b",
            buffering=0,
        ) as file:
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                line = line if file.read(1) == b"\n" else b"\n" + line
            if file.write(line + b"\n") != len(line) + 1:
                raise OSError("the disk is full")
    except OSError as error:
        raise GateCheckError(
            f"cannot append ({cause(error)}); make it writable, or free some space", path
        ) from error


def real_folder(root: Path, *names: str, create: bool = False) -> Path:
    """A folder under `root` that is reached through no link, so that nothing planted can lead out of the project."""
    folder = root
    for name in names:
        folder = folder / name
        try:
            if create:
                with suppress(FileExistsError):
                    folder.mkdir()
            status = os.lstat(folder)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise GateCheckError(
                f"cannot be used ({cause(error)}); make its folder writable", folder
            ) from error
        is_junction = getattr(status, "st_reparse_tag", 0) == 0xA0000003
        if not stat.S_ISDIR(status.st_mode) or is_junction:
            raise GateCheckError(
                "must be a real directory, not a link or a file; move it out of the way", folder
            )
    return folder


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise GateCheckError(
            f"cannot be listed ({cause(error)}); check its permissions", folder
        ) from error


def label(path: Path, start: Path) -> str:
    """How to name a path to someone who is in `start`."""
    return path.relative_to(start).as_posix() if path.is_relative_to(start) else str(path)
