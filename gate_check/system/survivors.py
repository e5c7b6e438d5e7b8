"""Finding and ending the processes that outlive a command. On Windows there are none to find."""

import os
import signal
import sys
import time
from contextlib import suppress

from gate_check.system import process_table
from gate_check.system.process_table import Process

_SECONDS_TO_END = 3


def of_session(leader: int) -> list[Process]:
    """What is left of a session whose leader has just exited. It is quick if nothing is."""
    if sys.platform == "win32":
        return []
    try:
        os.killpg(leader, 0)
    except OSError:
        return []
    table = process_table.read_all()
    if leader in table:
        return []  # the id has passed to another process, so the session was empty
    return [process for process in table.values() if process.session == leader]


def end(processes: list[Process]) -> None:
    """End these processes and their descendants, and wait. They may first tidy up."""
    if sys.platform == "win32":
        return
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        if not processes:
            return
        processes = _with_descendants(processes, _other_processes())
        for process in processes:
            if process_table.is_alive(process):
                with suppress(OSError):
                    os.kill(process.pid, signal_number)
        deadline = time.monotonic() + _SECONDS_TO_END
        while processes and time.monotonic() < deadline:
            time.sleep(0.01)
            processes = [process for process in processes if process_table.is_alive(process)]


def tied_to_a_terminal(processes: list[Process]) -> set[int]:
    """The ids of those that have a terminal or a descendant with one, and of their descendants.

    A command starts without a terminal, so such a process is like tmux: a person may work in it.
    """
    if not processes:
        return set()
    table = _other_processes()
    pids: set[int] = set()
    for process in processes:
        if process.pid in pids:
            continue
        family = _with_descendants([process], table)
        if any(member.has_terminal for member in family):
            pids.update(member.pid for member in family)
    return pids


def _other_processes() -> dict[int, Process]:
    """Each live process by id, except this one and its ancestors."""
    table = process_table.read_all()
    pid = os.getpid()
    while pid in table:
        pid = table.pop(pid).parent
    return table


def _with_descendants(processes: list[Process], table: dict[int, Process]) -> list[Process]:
    """Those that are in the table, and their descendants."""
    family = {}
    for process in processes:
        if process.pid in table and table[process.pid].started == process.started:
            family[process.pid] = table[process.pid]
    while True:
        children = [process for process in table.values() if process.parent in family]
        if all(child.pid in family for child in children):
            return list(family.values())
        family.update((child.pid, child) for child in children)
