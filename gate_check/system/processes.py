"""Child processes that can be ended together with all that they started."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from gate_check.system import process_table

Stream = int | IO[bytes]


class ProcessTree:
    """A command in a session of its own or, on Windows, in a job of its own.

    A command given as one string is a raw Windows command line. `inherit` is a descriptor to pass
    to the child, which Windows cannot do.
    """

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
        inherited: tuple[int, ...] = ()
        creation_flags = 0
        if sys.platform == "win32":
            _end_children_on_exit()
            creation_flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        elif inherit is not None:
            inherited = (inherit,)
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            bufsize=0,
            pass_fds=inherited,
            start_new_session=True,
            creationflags=creation_flags,
        )
        if sys.platform == "win32":
            self._job = _Job(self.process)

    def end(self) -> None:
        """Kill the process and all that it started, and wait for it."""
        if sys.platform == "win32":
            self._job.end()
        else:
            end_session(self.process.pid)
        self.process.kill()
        self.process.wait()


if sys.platform == "win32":
    import ctypes
    import weakref
    from ctypes.wintypes import DWORD, HANDLE, LARGE_INTEGER, ULARGE_INTEGER
    from functools import cache

    # https://learn.microsoft.com/windows/win32/procthread/process-creation-flags
    _CREATE_SUSPENDED = 0x4
    # https://learn.microsoft.com/windows/win32/api/jobapi2/nf-jobapi2-setinformationjobobject
    _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
    _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
    _CURRENT_PROCESS = HANDLE(-1)  # what GetCurrentProcess returns

    class _BasicLimits(ctypes.Structure):
        """JOBOBJECT_BASIC_LIMIT_INFORMATION, from winnt.h."""

        _fields_ = (
            ("PerProcessUserTimeLimit", LARGE_INTEGER),
            ("PerJobUserTimeLimit", LARGE_INTEGER),
            ("LimitFlags", DWORD),
            ("MinimumWorkingSetSize", ctypes.c_size_t),
            ("MaximumWorkingSetSize", ctypes.c_size_t),
            ("ActiveProcessLimit", DWORD),
            ("Affinity", ctypes.c_size_t),
            ("PriorityClass", DWORD),
            ("SchedulingClass", DWORD),
        )

    class _ExtendedLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, from winnt.h."""

        _fields_ = (
            ("BasicLimitInformation", _BasicLimits),
            ("IoInfo", ULARGE_INTEGER * 6),
            ("ProcessMemoryLimit", ctypes.c_size_t),
            ("JobMemoryLimit", ctypes.c_size_t),
            ("PeakProcessMemoryUsed", ctypes.c_size_t),
            ("PeakJobMemoryUsed", ctypes.c_size_t),
        )

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = HANDLE

    @cache
    def _end_children_on_exit() -> None:
        """Join a job that ends all its members when this process ends.

        Without it, killing this process could leave a child suspended for good.
        """
        limits = _ExtendedLimits()
        limits.BasicLimitInformation.LimitFlags = _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        job = HANDLE(_kernel.CreateJobObjectW(None, None))
        _kernel.SetInformationJobObject(
            job, _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        _kernel.AssignProcessToJobObject(job, _CURRENT_PROCESS)

    class _Job:
        """Puts a suspended process in a new job, then resumes it, so that no child escapes."""

        def __init__(self, process: "subprocess.Popen[bytes]") -> None:
            self._handle = HANDLE(_kernel.CreateJobObjectW(None, None))
            weakref.finalize(self, _kernel.CloseHandle, self._handle)
            child = HANDLE(int(vars(process)["_handle"]))
            _kernel.AssignProcessToJobObject(self._handle, child)
            ctypes.WinDLL("ntdll").NtResumeProcess(child)

        def end(self) -> None:
            exit_code = 1
            _kernel.TerminateJobObject(self._handle, exit_code)

else:

    def end_session(leader: int) -> None:
        """Kill a session's processes and their descendants, also those that have left it."""
        stopped: set[int] = set()
        to_stop = {leader}
        while to_stop:  # a stopped process starts no more, so this ends
            for pid in to_stop:
                with suppress(OSError):
                    os.kill(pid, signal.SIGSTOP)
            stopped |= to_stop
            to_stop = set()
            for pid, process in process_table.read_all().items():
                relatives = (process.parent, process.group, process.session)
                if pid not in stopped and not stopped.isdisjoint(relatives):
                    to_stop.add(pid)
        for pid in (-leader, *stopped):  # a negative id means the process group
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
