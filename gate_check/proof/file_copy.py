"""Copying files, and telling later whether a copy has changed.

A project may hold tens of thousands of small ignored files, so each system call counts.
"""

import os
import shutil
import stat
import sys
from typing import NamedTuple

from gate_check.system import fs

Pair = tuple[str, str]  # a source and its target
_SMALL_FILE = 1 << 16


class Signature(NamedTuple):
    """It changes when the file does."""

    inode: int
    size: int
    changed_at: int


def copy_each(pairs: list[Pair]) -> list[Signature | None]:
    """The signature of each target, or None if its source is gone or the user may not read it."""
    signatures = []
    for source, target in pairs:
        try:
            signatures.append(_copy(source, target))
        except FileNotFoundError:
            signatures.append(None)
    return signatures


def _copy(source: str, target: str) -> Signature | None:
    """Copy its bytes, mode and times."""
    try:
        reader = os.open(source, os.O_RDONLY | fs.OPEN_FLAGS)
    except PermissionError:
        if os.access(source, os.R_OK):
            raise  # on Windows, another program has locked it
        return None
    try:
        source_stat = os.fstat(reader)
        if sys.platform != "win32" and source_stat.st_size < _SMALL_FILE:
            data = os.read(reader, _SMALL_FILE)
            if len(data) == source_stat.st_size:
                return _write(target, data, source_stat)
    finally:
        os.close(reader)
    shutil.copyfile(source, target)
    os.chmod(target, stat.S_IMODE(source_stat.st_mode))
    os.utime(target, ns=(source_stat.st_atime_ns, source_stat.st_mtime_ns))
    return signature(target)


if sys.platform != "win32":

    def _write(target: str, data: bytes, source_stat: os.stat_result) -> Signature:
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            while data:
                data = data[os.write(writer, data) :]
            os.fchmod(writer, stat.S_IMODE(source_stat.st_mode))
            os.utime(writer, ns=(source_stat.st_atime_ns, source_stat.st_mtime_ns))
            return _signature_of(os.fstat(writer))
        finally:
            os.close(writer)


def signature(path: str) -> Signature:
    return _signature_of(os.lstat(path))


def _signature_of(file_stat: os.stat_result) -> Signature:
    if sys.platform == "win32":
        changed_at = file_stat.st_mtime_ns  # st_ctime is the time of creation there
    else:
        changed_at = file_stat.st_ctime_ns
    return Signature(file_stat.st_ino, file_stat.st_size, changed_at)
