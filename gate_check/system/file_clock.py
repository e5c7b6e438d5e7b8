"""Telling whether a file was changed during some period."""

import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

_SECOND = 1_000_000_000
_CLOCK_REALTIME_COARSE = 5  # Python has no name for it


class Period(NamedTuple):
    """In nanoseconds, both ends included."""

    start: int
    end: int

    def overlaps(self, other: "Period") -> bool:
        return self.start <= other.end and other.start <= self.end


if sys.platform == "linux":
    _LAG = 0

    def earliest_now() -> int:
        """Linux dates files by a clock that moves in ticks, and this reads the same one."""
        return time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)

else:
    _LAG = _SECOND // 50  # how far the clock that dates files may be behind this one

    def earliest_now() -> int:
        return time.time_ns()


def latest_now() -> int:
    """A new kernel may give a file the exact time. On a busy machine that is many ticks later."""
    return time.time_ns()


def last_change(path: Path) -> Period | None:
    """When a file may last have been changed, or None if that is not known."""
    if sys.platform == "win32":
        return None  # a copy keeps its modification time there, and no other time shows a change
    try:
        changed = os.lstat(path).st_ctime_ns
    except OSError:
        return None
    if changed % _SECOND == 0:  # this file system keeps no fractions, and FAT only even seconds
        return Period(changed, changed + 2 * _SECOND)
    return Period(changed, changed + _LAG)


def may_have_been_moved(folder: Path) -> bool:
    """Whether the last change to a folder was something other than a change of its entries."""
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    return status.st_ctime_ns != status.st_mtime_ns
