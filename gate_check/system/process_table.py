"""The live processes of a POSIX system, from `/proc` or else from `ps`."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gate_check.system import programs

_ENDED_STATES = ("Z", "X")
_NO_TERMINAL = ("?", "??", "-")  # as each kind of `ps` shows it


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    session: int  # the group, where the system does not say
    started: str  # it tells this process from any other that has had its id
    name: str
    has_terminal: bool  # a controlling one


def read_all() -> dict[int, Process]:
    """Each live process, by id."""
    if _has_proc():
        processes = [_from_proc(pid) for pid in _pids_in_proc()]
        return {process.pid: process for process in processes if process}
    return {process.pid: process for process in _from_ps("-A")}


def read(pid: int) -> Process | None:
    """The live process that has this id."""
    if _has_proc():
        return _from_proc(pid)
    for process in _from_ps("-p", str(pid)):
        return process
    return None


def ancestors(most: int) -> list[Process]:
    """This process's parent, then that one's parent, and so on. None are known on Windows."""
    found: list[Process] = []
    if sys.platform == "win32":
        return found
    pid = os.getppid()
    while pid > 1 and len(found) < most:
        process = read(pid)
        if not process:
            break
        found.append(process)
        pid = process.parent
    return found


def is_alive(process: Process) -> bool:
    """False too if another process now has its id."""
    current = read(process.pid)
    return current is not None and current.started == process.started


def with_variable(name: str) -> list[tuple[Process, str]]:
    """Each process that was started with this variable, and the value. Only `/proc` tells."""
    if not _has_proc():
        return []
    matches = []
    for pid in _pids_in_proc():
        if _variable(pid, name) is None:
            continue
        # The variable is read again, since the id may have passed to another process.
        process = _from_proc(pid)
        value = _variable(pid, name)
        if process and value:
            matches.append((process, value))
    return matches


def _variable(pid: int, name: str) -> str | None:
    try:
        with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:
            variables = b"\0" + file.read()
    except OSError:
        return None  # it has just ended, or is another user's
    _, has_variable, rest = variables.partition(f"\0{name}=".encode())
    if not has_variable:
        return None
    return rest.partition(b"\0")[0].decode("ascii", "replace")


@cache
def _has_proc() -> bool:
    """False too in a sandbox whose `/proc` has the ids of the world outside."""
    try:
        return os.readlink("/proc/self") == str(os.getpid()) and os.path.exists("/proc/self/stat")
    except OSError:
        return False


def _pids_in_proc() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _from_proc(pid: int) -> Process | None:
    try:
        record = os.fsdecode(Path(f"/proc/{pid}/stat").read_bytes())
    except OSError:
        return None
    # The record is `pid (name) state parent group session terminal ...`; see proc(5).
    pid_and_name, _, rest = record.rpartition(")")
    fields = rest.split()
    if not fields:
        return None
    state, parent, group, session, terminal = fields[:5]
    has_other_threads = fields[17] != "1"
    if state in _ENDED_STATES and not has_other_threads:
        return None
    started = f"{_boot_id()}+{fields[19]}"
    name = pid_and_name.partition("(")[2]
    return Process(pid, int(parent), int(group), int(session), started, name, terminal != "0")


@cache
def _boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""


def _from_ps(*selection: str) -> list[Process]:
    ps = programs.find("ps")
    # On Linux `ps` reads `/proc`, which has been found missing or wrong.
    if not ps or sys.platform == "linux":
        return []
    command = [ps, *selection]
    for column in ("pid", "ppid", "pgid", "stat", "tty", "lstart", "comm"):
        command.extend(("-o", f"{column}="))
    try:
        done = subprocess.run(command, capture_output=True, env={"LC_ALL": "C", "TZ": "UTC"})
    except OSError:
        return []
    processes = []
    for line in os.fsdecode(done.stdout).split("\n"):
        # `lstart` is five words, as in `Mon Jan  5 09:00:00 2026`.
        fields = line.split(maxsplit=10)
        if len(fields) < 11 or fields[3].startswith(_ENDED_STATES):
            continue
        pid, parent, group = map(int, fields[:3])
        started = " ".join(fields[5:10])
        name = os.path.basename(fields[10])
        has_terminal = fields[4] not in _NO_TERMINAL
        processes.append(Process(pid, parent, group, group, started, name, has_terminal))
    return processes


def start_time(process: Process) -> float | None:
    """In seconds since 1970, or a little earlier."""
    _, is_from_proc, ticks_since_boot = process.started.rpartition("+")
    if is_from_proc and sys.platform == "linux":
        boot = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        # Files are dated by a coarse clock, which is up to a tick behind.
        return boot + (int(ticks_since_boot) - 1) / os.sysconf("SC_CLK_TCK")
    from datetime import UTC, datetime  # slow to import

    try:
        started = datetime.strptime(process.started, "%a %b %d %H:%M:%S %Y")
    except ValueError:
        return None
    return started.replace(tzinfo=UTC).timestamp()
