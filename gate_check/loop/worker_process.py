"""One worker's process: starting it, reading its answer, and ending it with all that it started."""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError, cause
from gate_check.hosts import common
from gate_check.hosts.protocol import Answer
from gate_check.loop import backends, liveness, transcripts
from gate_check.loop.backends import Backend
from gate_check.loop.loop_state import Worker
from gate_check.loop.transcripts import Part
from gate_check.storage import store
from gate_check.system import fs, processes

LARGEST_TRANSCRIPT = 128 << 20
_ANSWER_BYTES = 4 << 20
# A worker that has answered gets this long to exit by itself, or to begin another turn.
_QUIET_SECONDS = 3


class WorkerProcess:
    """A worker's process and its transcript.

    The files stay open, so the answer can be read even if the worker deletes `.gate-check/`.
    """

    def __init__(self, root: Path, worker: Worker, backend: Backend, brief: str) -> None:
        self.worker = worker
        self._root = root
        self._backend = backend
        self._open_files = ExitStack()
        self._printed_bytes = 0
        self._next_look: float | None = None  # when to look for an answer in what it has printed
        self._is_lingering = False
        store.prune(root, transcripts.FOLDER, most_files=2000)
        self._paths = {part: transcripts.path(root, worker, part, create=True) for part in Part}
        for part, path in self._paths.items():
            content = brief.encode() if part is Part.BRIEF else b""
            fs.replace(path, content, mode=0o600, durable=False)

    def start(
        self, environment: dict[str, str], ledger_file: str, *, skip_permissions: bool, budget: int
    ) -> None:
        role = self.worker.role
        brief_file = self._paths[Part.BRIEF]
        launch = backends.launch(
            self._backend,
            role,
            self._root,
            brief_file,
            skip_permissions=skip_permissions,
            budget=budget,
        )
        self._has_answered = launch.has_answered
        variables = environment | launch.variables
        variables |= {caller.ROLE_VARIABLE: role, "GATE_CHECK_LEDGER": ledger_file}
        try:
            brief = self._open(Part.BRIEF, "rb")
            self._stdout = self._open(Part.STDOUT, "a+b")
            self._stderr = self._open(Part.STDERR, "a+b")
            # The worker inherits the lock, so it is still seen to be alive if the loop is killed.
            lock = liveness.hold_lock(self._paths[Part.LOCK])
            if lock is not None:
                self._open_files.callback(os.close, lock)
            self._tree = processes.ProcessTree(
                launch.command,
                self._root,
                variables,
                stdin=brief,
                stdout=self._stdout,
                stderr=self._stderr,
                inherit=lock,
            )
        except OSError as error:
            self._open_files.close()
            message = f"cannot start the {role} ({cause(error)}); run `gate-check doctor`"
            raise GateCheckError(message) from error
        self.worker.pid = self._tree.process.pid

    def _open(self, part: Part, mode: str) -> IO[bytes]:
        return self._open_files.enter_context(open(self._paths[part], mode))

    @property
    def has_ended(self) -> bool:
        """Whether it has exited, or has answered and is kept alive only by a background shell."""
        if self._tree.process.poll() is not None:
            return True
        if self._has_answered and self._has_just_gone_quiet():
            self._is_lingering = self._has_answered(common.json_events(_tail(self._stdout)))
        return self._is_lingering

    def _has_just_gone_quiet(self) -> bool:
        """True once for each pause in its output, so that a long transcript is seldom parsed."""
        size = _size(self._stdout)
        if size != self._printed_bytes:
            self._printed_bytes = size
            self._next_look = time.monotonic() + _QUIET_SECONDS
        if self._next_look is None or time.monotonic() < self._next_look:
            return False
        self._next_look = None
        return True

    @property
    def has_printed_too_much(self) -> bool:
        return max(_size(self._stdout), _size(self._stderr)) > LARGEST_TRANSCRIPT

    def finish(self) -> tuple[int, Answer]:
        """End whatever is left of the worker, and return its exit code and its answer."""
        with self._open_files:
            self._tree.end()  # so that nothing edits the files while they are judged
            code = 0 if self._is_lingering else self._tree.process.returncode
            stdout = _tail(self._stdout)
            stderr = _tail(self._stderr)
            return code, backends.read_answer(self._backend, code, stdout, stderr)


def _size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(_size(stream) - _ANSWER_BYTES, 0))
    return stream.read(_ANSWER_BYTES).decode("utf-8", "replace").replace("\r\n", "\n")


def end_orphan(root: Path, worker: Worker) -> None:
    """End a worker whose loop was killed, if its lock shows that the pid is still its own."""
    if sys.platform != "win32" and liveness.is_alive(root, worker):
        if worker.pid <= 1:  # its loop was killed between starting it and saving its pid
            raise GateCheckError(
                f"the last loop's {worker.role} is still running; "
                "end it or wait for it, then loop again"
            )
        processes.end_session(worker.pid)
