"""Running one command and collecting what it prints."""

import codecs
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path, PurePath
from tempfile import SpooledTemporaryFile
from typing import IO

from gate_check.base.errors import GateCheckError, cause
from gate_check.base.structs import Struct, field
from gate_check.checks import script
from gate_check.checks.resolve import ResolvedCheck
from gate_check.system import file_clock, git, shells
from gate_check.system.file_clock import Period
from gate_check.system.processes import ProcessTree

LARGEST_OUTPUT = 32 << 20
_CHUNK = 1 << 20
_READ_SIZE = 1 << 16
_POLL_SECONDS = 0.05
_PROBE_SECONDS = 30
_QUICK_POLL_SECONDS = 0.002
_POSIX_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")


class EndReason(Enum):
    EXITED = auto()
    TIMED_OUT = auto()
    OVERFLOWED = auto()
    CANCELLED = auto()
    NOT_STARTED = auto()
    DISTURBED = auto()  # by a save, on both of its tries


class Timing:
    """When one command ran. Gates that share a run have the same object."""

    def __init__(self) -> None:
        self.started = time.perf_counter()
        self.ended = self.started
        now = file_clock.earliest_now()
        self.period = Period(now, now)  # by the clock that dates files

    def stop(self) -> None:
        self.ended = time.perf_counter()
        self.period = Period(self.period.start, file_clock.latest_now())


def _spool() -> IO[bytes]:
    return SpooledTemporaryFile(_CHUNK)


class Execution(Struct):
    """One run of a command. Close it to free its output."""

    timeout: int
    end_reason: EndReason = EndReason.EXITED
    code: int | None = None
    seconds: float = 0
    timing: Timing | None = None
    fault: str = ""
    is_second_try: bool = False
    tree: ProcessTree | None = None
    stdout: IO[bytes] = field(default_factory=_spool)
    stderr: IO[bytes] = field(default_factory=_spool)

    def output(self, codec: str = "utf-8") -> bytes:
        """unlazy's combined output, as UTF-8: stdout, a line feed if both have text, stderr."""
        parts = []
        for stream in (self.stdout, self.stderr):
            stream.seek(0)
            data = stream.read()
            if data:
                parts.append(_as_utf8(data, codec))
        return b"\n".join(parts)

    def close(self) -> None:
        self.stdout.close()
        self.stderr.close()


def _as_utf8(data: bytes, codec: str) -> bytes:
    if data.isascii():
        return data
    # Decode in pieces, since one emoji makes Python hold a whole text at four bytes a character.
    pieces = (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))
    return b"".join(text.encode() for text in codecs.iterdecode(pieces, codec, "replace"))


def execute(
    resolved: ResolvedCheck, timeout: int, environment: dict[str, str], cancel: threading.Event
) -> Execution:
    """Run a check until it exits, runs out of time, prints too much or is cancelled."""
    execution = Execution(timeout)
    if cancel.is_set():
        execution.end_reason = EndReason.CANCELLED
        return execution
    started = time.monotonic()
    timing = Timing()
    try:
        tree = ProcessTree(_command(resolved), resolved.cwd, environment)
    except (OSError, ValueError) as error:
        execution.end_reason = EndReason.NOT_STARTED
        execution.fault = cause(error) if isinstance(error, OSError) else str(error)
        return execution

    execution.tree = tree
    process = tree.process
    assert process.stdout and process.stderr
    with process.stdout, process.stderr:
        pipes = _Pipes(
            {process.stdout.fileno(): execution.stdout, process.stderr.fileno(): execution.stderr}
        )
        try:
            execution.end_reason = _wait(process, pipes, started + timeout, cancel)
            execution.seconds = time.monotonic() - started
            if execution.end_reason is EndReason.EXITED:
                execution.code = process.returncode
            else:
                tree.end()
            pipes.drain()
            pipes.discard_later_output()
            timing.stop()
            execution.timing = timing
        except OSError as error:
            tree.end()
            message = f"cannot keep a check's output ({cause(error)}); free space or set TMPDIR"
            raise GateCheckError(message) from error
    if pipes.bytes_read > LARGEST_OUTPUT:
        execution.end_reason = EndReason.OVERFLOWED
    return execution


def require_failing_shell(shell: str, cwd: Path) -> None:
    """Raise if the shell calls a failing command a success. The system's own is not tried."""
    if shell == shells.default():
        return
    probe = ResolvedCheck("exit 1", None, cwd, shell)
    execution = execute(probe, _PROBE_SECONDS, git.plain_environment(), threading.Event())
    execution.close()
    if execution.code == 0:
        raise GateCheckError(
            f"the shell {shell} reports success for `exit 1`, so no check could fail; "
            "name a real shell with --shell or GATE_CHECK_SHELL, or name none"
        )


def _command(resolved: ResolvedCheck) -> str | list[str | bytes]:
    """The command that hands a check to its shell.

    A fenced check is made to stop at its first failing line, or only its last line would count.
    """
    shell_name = PurePath(resolved.shell).name.lower().removesuffix(".exe")
    check = resolved.check
    if sys.platform == "win32" and shell_name == "cmd":
        lines = [line for line in check.split("\n") if line.strip()]
        return shells.cmd_exe_line(resolved.shell, "&&".join(lines))

    command: list[str | bytes] = [resolved.shell]
    if "\n" in check and shell_name in _POSIX_SHELLS:
        command.append("-e")
        check = script.stopping_at_failure(check)
    if sys.platform == "win32":
        return [*command, "-c", check]
    return [*command, "-c", check.encode()]  # UTF-8, whatever the locale


def _wait(
    process: "subprocess.Popen[bytes]", pipes: "_Pipes", deadline: float, cancel: threading.Event
) -> EndReason:
    """Collect a process's output until it exits, or until there is a reason to end it."""
    with _exit_descriptor(process.pid) as exit_descriptor:
        while process.poll() is None:
            if pipes.spools or exit_descriptor is not None:
                pipes.read_available(_POLL_SECONDS, exit_descriptor)
            else:  # nothing would cut the wait short when the process exits
                pipes.read_available(_QUICK_POLL_SECONDS)
            if cancel.is_set():
                return EndReason.CANCELLED
            if pipes.bytes_read > LARGEST_OUTPUT:
                return EndReason.OVERFLOWED
            if time.monotonic() > deadline:
                return EndReason.TIMED_OUT
    return EndReason.EXITED


@contextmanager
def _exit_descriptor(pid: int) -> Iterator[int | None]:
    """A descriptor that becomes readable when the process ends, where the system has one."""
    descriptor: int | None = None
    if sys.platform == "linux":
        try:
            descriptor = os.pidfd_open(pid)
        except (OSError, AttributeError):
            pass  # the kernel is too old, or Python was built without it
    try:
        yield descriptor
    finally:
        if descriptor is not None:
            os.close(descriptor)


class _Pipes:
    """Copies what arrives on some pipes to their spools."""

    def __init__(self, spools: dict[int, IO[bytes]]) -> None:
        self.spools = spools  # by pipe, for the pipes that are still open
        self.bytes_read = 0

    def read_available(self, timeout: float, exit_descriptor: int | None = None) -> bool:
        """Wait for output and read it. Returns False if none came before the timeout or exit."""
        descriptors = list(self.spools)
        if exit_descriptor is not None:
            descriptors.append(exit_descriptor)
        ready = [pipe for pipe in _readable(descriptors, timeout) if pipe in self.spools]
        for pipe in ready:
            data = os.read(pipe, _READ_SIZE)
            if data:
                self.spools[pipe].write(data)
                self.bytes_read += len(data)
            else:
                del self.spools[pipe]
        return bool(ready)

    def drain(self) -> None:
        """Read what is left, within limits, since a background child may hold the pipes open."""
        deadline = time.monotonic() + 0.1  # for a last writer such as `> >(tee log)`
        for _ in range(64):  # more reads than the pipes' buffers could need
            if not self.spools:
                return
            has_read = self.read_available(0.01)
            if not has_read and time.monotonic() > deadline:
                return

    def discard_later_output(self) -> None:
        """Keep reading, so that a server left running by a check survives its next log line."""
        for pipe in self.spools:
            threading.Thread(target=_discard, args=(os.dup(pipe),), daemon=True).start()


def _discard(pipe: int) -> None:
    try:
        with open(pipe, "rb", buffering=0) as stream:
            while stream.read(_READ_SIZE):
                pass
    except OSError:
        pass


def _readable(descriptors: list[int], timeout: float) -> list[int]:
    if sys.platform == "win32":  # where `select` takes only sockets
        ready = [pipe for pipe in descriptors if _has_data_or_ended(pipe)]
        if not ready:
            time.sleep(min(timeout, 0.01))
        return ready
    ready, _, _ = select.select(descriptors, [], [], timeout)
    return ready


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _has_data_or_ended(pipe: int) -> bool:
        try:
            bytes_waiting = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe), 0)[-2]
        except OSError:
            return True
        return bool(bytes_waiting)
