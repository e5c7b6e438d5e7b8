"""Reads that cannot hang or follow a link, and writes that cannot tear."""

import os
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.system import temporary_files

TEMPORARY_SUFFIX = temporary_files.SUFFIX
OPEN_FLAGS = (
    getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
)
_IO_REPARSE_TAG_MOUNT_POINT = 0xA0000003  # `stat` has it only on Windows
_RETRY_SECONDS = 2


def read(path: Path, limit: int, *, allow_hard_links: bool = False) -> bytes:
    """The bytes of one regular file of at most `limit` bytes."""
    try:
        _require_regular_file(path, os.lstat(path), limit, allow_hard_links)
        with open(_open_for_reading(path), "rb") as file:
            # The path may have been replaced since it was looked at.
            file_stat = os.fstat(file.fileno())
            _require_regular_file(path, file_stat, limit, allow_hard_links)
            return file.read(file_stat.st_size)
    except OSError as error:
        message = f"cannot be read ({cause(error)}); check its name and permissions"
        raise GateCheckError(message, path) from error


def read_through_links(path: Path, limit: int) -> bytes:
    """Read a file that the user names or owns, and that may therefore be a link."""
    return read(Path(os.path.realpath(path)), limit, allow_hard_links=True)


def _require_regular_file(
    path: Path, file_stat: os.stat_result, limit: int, allow_hard_links: bool
) -> None:
    is_regular = stat.S_ISREG(file_stat.st_mode)
    is_hard_link = is_regular and file_stat.st_nlink > 1
    if stat.S_ISLNK(file_stat.st_mode) or (is_hard_link and not allow_hard_links):
        message = (
            "is a link, and must be a real directory or a regular single-link file; "
            "replace it with a copy"
        )
        raise GateCheckError(message, path)
    if not is_regular:
        kind = "a directory" if stat.S_ISDIR(file_stat.st_mode) else "a pipe or a device"
        message = f"is {kind}, not a regular file; name a file, or move this out of the way"
        raise GateCheckError(message, path)
    if file_stat.st_size > limit:
        raise GateCheckError(f"exceeds {limit} bytes; split it or shorten it", path)


def replace(
    path: Path,
    data: bytes,
    *,
    expected: bytes | None = None,
    mode: int | None = None,
    durable: bool = True,
) -> bool:
    """Swap in new content, keeping the file's owner, and its mode unless `mode` is given.

    With `expected`, write nothing and return False if the file no longer holds those bytes.
    """
    if durable:  # it is one of the user's files, and a listing costs little beside the wait
        temporary_files.remove_abandoned(path.parent)
    try:
        old_stat = _stat_if_replaceable(path)
        if mode is None and old_stat is None:
            creation_mode = 0o666  # less the umask
        else:
            creation_mode = 0o600  # private until it is given its real mode
        with temporary_files.created(path.parent, data, creation_mode, durable=durable) as new_file:
            if old_stat and sys.platform != "win32":
                with suppress(OSError):
                    os.chown(new_file, old_stat.st_uid, old_stat.st_gid)
            if mode is not None:
                os.chmod(new_file, mode)
            elif old_stat:
                os.chmod(new_file, stat.S_IMODE(old_stat.st_mode))
            return _swap(new_file, path, expected)
    except OSError as error:
        remedy = "it is unchanged. Make it and its folder writable, or free some space"
        raise GateCheckError(f"cannot update the file ({cause(error)}); {remedy}", path) from error


def _stat_if_replaceable(path: Path) -> os.stat_result | None:
    """None if there is no such file. Raises for anything but a regular, writable one."""
    try:
        file_stat = os.lstat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(file_stat.st_mode):
        message = "is a link or not a regular file, so it is left alone; move it out of the way"
        raise GateCheckError(message, path)
    # The mode is checked too, since root has access to every file.
    if not file_stat.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError("it is read-only")
    return file_stat


def _swap(temporary: Path, path: Path, expected: bytes | None) -> bool:
    deadline = time.monotonic() + _RETRY_SECONDS
    while True:
        if expected is not None and read(path, sys.maxsize) != expected:
            return False
        try:
            os.replace(temporary, path)
            return True
        except PermissionError as error:
            _pause_or_raise(deadline, error)


def _open_for_reading(path: Path) -> int:
    deadline = time.monotonic() + _RETRY_SECONDS
    while True:
        try:
            return os.open(path, os.O_RDONLY | OPEN_FLAGS)
        except PermissionError as error:
            _pause_or_raise(deadline, error)


def _pause_or_raise(deadline: float, error: PermissionError) -> None:
    """Pause before another try, if one could succeed.

    Windows refuses to replace a file that is open, and to open one that is being replaced.
    """
    if sys.platform != "win32" or time.monotonic() > deadline:
        raise error
    time.sleep(0.01)


def append_line(path: Path, line: bytes, mode: int = 0o666) -> None:
    """Add whole lines in one write. If the file's last line is torn, start a new one."""
    data = line + b"\n"
    try:
        if os.path.lexists(path):
            _require_regular_file(path, os.lstat(path), sys.maxsize, allow_hard_links=False)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | OPEN_FLAGS
        with open(os.open(path, flags, mode), "r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            if size:
                file.seek(size - 1)
                if file.read(1) != b"\n":
                    data = b"\n" + data
            if file.write(data) != len(data):
                raise OSError("the disk is full")
    except OSError as error:
        message = f"cannot append ({cause(error)}); make it writable, or free some space"
        raise GateCheckError(message, path) from error


def real_folder(root: Path, *names: str, create: bool = False) -> Path:
    """A folder under `root`. Raises for a link on the way, which could lead out of the project."""
    folder = root
    for name in names:
        folder = folder / name
        try:
            if create:
                with suppress(FileExistsError):
                    folder.mkdir()
            folder_stat = os.lstat(folder)
        except FileNotFoundError:
            continue
        except OSError as error:
            message = f"cannot be used ({cause(error)}); make its folder writable"
            raise GateCheckError(message, folder) from error
        if not stat.S_ISDIR(folder_stat.st_mode) or is_link(folder_stat):
            message = "must be a real directory, not a link or a file; move it out of the way"
            raise GateCheckError(message, folder)
    return folder


def is_link(file_stat: os.stat_result) -> bool:
    """For the result of `lstat`. A Windows junction is one, though its mode is a folder's."""
    is_junction = getattr(file_stat, "st_reparse_tag", 0) == _IO_REPARSE_TAG_MOUNT_POINT
    return is_junction or stat.S_ISLNK(file_stat.st_mode)


def names_in(folder: Path) -> list[str]:
    """The sorted names in a folder, and none if there is no such folder."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        message = f"cannot be listed ({cause(error)}); check its permissions"
        raise GateCheckError(message, folder) from error


def label(path: Path, start: Path) -> str:
    """How to name a path to someone who is in `start`."""
    if path.is_relative_to(start):
        return path.relative_to(start).as_posix()
    return str(path)
