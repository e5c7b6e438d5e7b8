"""Running one command and collecting what it prints."""

import codecs
import os
import select
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import PurePath
from tempfile import SpooledTemporaryFile
from typing import IO

from gate_check.base.errors import GateCheckError, cause
from gate_check.checks import script
from gate_check.checks.resolve import ResolvedCheck
from gate_check.system.processes import ProcessTree

LARGEST_OUTPUT = 32 << 20
_CHUNK = 1 << 20
_TICK = 0.05
_POSIX_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")


class Ending(Enum):
    EXITED = auto()
    TIMED_OUT = auto()
    OVERFLOWED = auto()
    CANCELLED = auto()
    NOT_STARTED = auto()


def _spool() -> IO[bytes]:
    return SpooledTemporaryFile(_CHUNK)


@dataclass(eq=False)
class Execution:
    timeout: int
    ending: Ending = Ending.EXITED
    code: int | None = None
    seconds: float = 0
    fault: str = ""
    stdout: IO[bytes] = field(default_factory=_spool)
    stderr: IO[bytes] = field(default_factory=_spool)

    def output(self, codec: str = "utf-8") -> bytes:
        """unlazy's combined output, as UTF-8: stdout, a line feed if both have text, stderr."""
        parts = []
        for stream in (self.stdout, self.stderr):
            stream.seek(0)
            if data := stream.read():
                parts.append(data if data.isascii() else _transcoded(data, codec))
        return b"\n".join(parts)

    def close(self) -> None:
        self.stdout.close()
        self.stderr.close()


def _transcoded(data: bytes, codec: str) -> bytes:
    """In pieces, since one emoji makes Python hold a whole text at four bytes a character."""
    pieces = (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))
    return b"".join(text.encode() for text in codecs.iterdecode(pieces, codec, "replace"))


def execute(
    oracle: ResolvedCheck, timeout: int, environment: dict[str, str], cancel: threading.Event
) -> Execution:
    execution = Execution(timeout)
    started = time.monotonic()
    try:
        tree = ProcessTree(_command(oracle), oracle.cwd, environment)
    except (OSError, ValueError) as error:
        execution.ending = Ending.NOT_STARTED
        execution.fault = cause(error) if isinstance(error, OSError) else str(error)
        return execution
    process = tree.process
    assert process.stdout and process.stderr
    with process.stdout, process.stderr:
        try:
            pipes = _Pipes(
                {
                    process.stdout.fileno(): execution.stdout,
                    process.stderr.fileno(): execution.stderr,
                }
            )
            with _exit_signal(process.pid) as wake:
                while process.poll() is None and execution.ending is Ending.EXITED:
                    pipes.pump(_TICK if pipes.open or wake else 0.002, wake)
                    if cancel.is_set():
                        execution.ending = Ending.CANCELLED
                    elif pipes.size > LARGEST_OUTPUT:
                        execution.ending = Ending.OVERFLOWED
                    elif time.monotonic() - started > timeout:
                        execution.ending = Ending.TIMED_OUT
            execution.seconds = time.monotonic() - started
            if execution.ending is Ending.EXITED:
                execution.code = process.returncode
            else:
                tree.end()
            pipes.drain()
            pipes.keep_open()
        except OSError as error:
            tree.end()
            raise GateCheckError(
                f"cannot keep a check's output ({cause(error)}); free space or set TMPDIR"
            ) from error
    if pipes.size > LARGEST_OUTPUT:
        execution.ending = Ending.OVERFLOWED
    return execution


def _command(oracle: ResolvedCheck) -> str | list[str | bytes]:
    """A fenced check stops at its first failing line. Otherwise only its last line would count."""
    name, check = PurePath(oracle.shell).name.lower().removesuffix(".exe"), oracle.check
    if sys.platform == "win32" and name == "cmd":
        joined = "&&".join(filter(str.strip, check.split("\n")))
        return f'"{oracle.shell}" /d /s /c "{joined}"'
    is_script = "\n" in check and name in _POSIX_SHELLS
    check = script.stopping_at_failure(check) if is_script else check
    return [
        oracle.shell,
        *["-e"] * is_script,
        "-c",
        check if sys.platform == "win32" else check.encode(),
    ]


@contextmanager
def _exit_signal(pid: int) -> Iterator[list[int]]:
    """Where the system has one, a descriptor that wakes a wait the moment the process ends."""
    with ExitStack() as stack:
        descriptors: list[int] = []
        if sys.platform == "linux":
            with suppress(OSError, AttributeError):
                descriptors.append(os.pidfd_open(pid))
                stack.callback(os.close, descriptors[0])
        yield descriptors


class _Pipes:
    def __init__(self, spools: dict[int, IO[bytes]]) -> None:
        self.open = spools
        self.size = 0

    def pump(self, timeout: float, wake: list[int]) -> bool:
        """Read what has arrived. False if nothing has."""
        ready = [pipe for pipe in _readable([*self.open, *wake], timeout) if pipe in self.open]
        for pipe in ready:
            if data := os.read(pipe, 1 << 16):
                self.open[pipe].write(data)
                self.size += len(data)
            else:
                del self.open[pipe]
        return bool(ready)

    def drain(self) -> None:
        """A background child may hold the pipes for good, so read only what the pipes could have buffered."""
        deadline = time.monotonic() + 0.1  # for a last writer such as `> >(tee log)`
        for _ in range(64):
            if not self.open or (not self.pump(0.01, []) and time.monotonic() > deadline):
                return

    def keep_open(self) -> None:
        """A server that a check has left running would die of its next log line if nobody were reading."""

        def discard(pipe: int) -> None:
            with suppress(OSError), open(pipe, "rb", buffering=0) as stream:
                while stream.read(1 << 16):
                    pass

        for pipe in self.open:
            threading.Thread(target=discard, args=(os.dup(pipe),), daemon=True).start()


def _readable(descriptors: list[int], timeout: float) -> list[int]:
    if sys.platform == "win32":
        ready = list(filter(_has_data_or_ended, descriptors))
        time.sleep(0 if ready else min(timeout, 0.01))
        return ready
    return select.select(descriptors, [], [], timeout)[0]


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _has_data_or_ended(pipe: int) -> bool:
        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe), 0)[-2])
        except OSError:
            return True
