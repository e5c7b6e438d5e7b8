"""Child processes that can be ended together with all that they started."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

Stream = int | IO[bytes]


class ProcessTree:
    """A command in a session (on Windows, a job) of its own. A text command is a raw Windows command line."""

    def __init__(
        self,
        command: str | Sequence[str | bytes],
        cwd: Path,
        environment: Mapping[str, str],
        *,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.PIPE,
        inherit: int | None = None,
    ) -> None:
        if sys.platform == "win32":
            _die_with_children()
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            bufsize=0,
            pass_fds=() if inherit is None or sys.platform == "win32" else (inherit,),
            start_new_session=True,
            creationflags=_SUSPENDED_IN_NEW_GROUP if sys.platform == "win32" else 0,
        )
        if sys.platform == "win32":
            self._job = _Job(self.process)

    def end(self) -> None:
        if sys.platform == "win32":
            self._job.end()
        else:
            end_session(self.process.pid)
        self.process.kill()
        self.process.wait()


_SUSPENDED_IN_NEW_GROUP = 0x4 | 0x200

if sys.platform == "win32":
    import ctypes
    import weakref
    from ctypes.wintypes import HANDLE
    from functools import cache

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = HANDLE

    @cache
    def _die_with_children() -> None:
        """Join a job that ends all its members when this process does. Else a kill could strand a suspended child."""
        limits = (
            ctypes.c_uint32 * (36 if ctypes.sizeof(HANDLE) == 8 else 28)
        )()  # the extended limit information
        limits[4] = 0x2000  # kill on close
        job = HANDLE(_kernel.CreateJobObjectW(None, None))
        _kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        _kernel.AssignProcessToJobObject(job, HANDLE(-1))

    class _Job:
        """The process is born suspended, so that it cannot start a child before it is in the job."""

        def __init__(self, process: "subprocess.Popen[bytes]") -> None:
            self._handle = HANDLE(_kernel.CreateJobObjectW(None, None))
            weakref.finalize(self, _kernel.CloseHandle, self._handle)
            child = HANDLE(int(vars(process)["_handle"]))
            _kernel.AssignProcessToJobObject(self._handle, child)
            ctypes.WinDLL("ntdll").NtResumeProcess(child)

        def end(self) -> None:
            _kernel.TerminateJobObject(self._handle, 1)

else:

    def end_session(leader: int) -> None:
        """Kill a session's processes and their descendants, also those that moved to another group or session."""
        doomed: set[int] = set()
        fresh = {leader}
        while fresh:  # a stopped process starts no more, so this ends
            for pid in fresh:
                with suppress(OSError):
                    os.kill(pid, signal.SIGSTOP)
            doomed |= fresh
            fresh = {
                pid for pid, *relatives in _family_table() if not doomed.isdisjoint(relatives)
            } - doomed
        for pid in (-leader, *doomed):
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)

    def _family_table() -> list[list[int]]:
        """For each process: its id, then its parent, its group and, where known, its session."""
        if not os.path.exists("/proc/self/stat"):
            with suppress(OSError):
                listed = subprocess.run(
                    ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="], capture_output=True
                )
                return [list(map(int, line.split())) for line in listed.stdout.splitlines()]
            return []
        table = []
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
                table.append([int(name), *map(int, fields[1:4])])
        return table
