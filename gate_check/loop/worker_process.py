"""One worker's process: starting it, reading its answer, and ending it with all that it started."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError, cause
from gate_check.loop import backends, liveness
from gate_check.loop.backends import Answer, Backend
from gate_check.loop.loop_state import Worker
from gate_check.storage import store
from gate_check.system import fs, processes

LARGEST_TRANSCRIPT = 128 << 20
_ANSWER_BYTES = 4 << 20


class WorkerProcess:
    """It keeps its files open, so a worker that deletes `.gate-check/` is still heard and counted."""

    def __init__(self, root: Path, worker: Worker, backend: Backend, brief: str) -> None:
        self.root, self.worker, self.backend = root, worker, backend
        store.prune(root, liveness.TRANSCRIPTS, most_files=2000)
        self._paths = {
            kind: liveness.transcript(root, worker, kind, create=True)
            for kind in ("brief", "out", "err", "lock")
        }
        for kind, path in self._paths.items():
            fs.replace(path, brief.encode() if kind == "brief" else b"", mode=0o600, durable=False)
        self._open_files = ExitStack()

    def start(self, base: dict[str, str], ledger: str, *, skip_permissions: bool) -> None:
        role = self.worker.role
        command = backends.command_line(
            self.backend, role, self.root, skip_permissions=skip_permissions
        )
        variables = base | {caller.ROLE_VARIABLE: role, "GATE_CHECK_LEDGER": ledger}
        try:
            brief, self._out, self._err = (
                self._open("brief", "rb"),
                self._open("out", "a+b"),
                self._open("err", "a+b"),
            )
            # The worker inherits the lock, so it is still seen to be alive if the loop is killed.
            if (lock := liveness.hold(self._paths["lock"])) is not None:
                self._open_files.callback(os.close, lock)
            self._tree = processes.ProcessTree(
                command,
                self.root,
                variables,
                stdin=brief,
                stdout=self._out,
                stderr=self._err,
                inherit=lock,
            )
        except OSError as error:
            self._open_files.close()
            raise GateCheckError(
                f"cannot start the {role} ({cause(error)}); run `gate-check doctor`"
            ) from error
        self.worker.pid = self._tree.process.pid

    def _open(self, kind: str, mode: str) -> IO[bytes]:
        return self._open_files.enter_context(open(self._paths[kind], mode))

    @property
    def has_ended(self) -> bool:
        return self._tree.process.poll() is not None

    @property
    def is_flooding(self) -> bool:
        return any(
            os.fstat(stream.fileno()).st_size > LARGEST_TRANSCRIPT
            for stream in (self._out, self._err)
        )

    def finish(self) -> tuple[int, Answer]:
        """End whatever is left of it, so that nothing edits the files while they are judged."""
        with self._open_files:
            self._tree.end()
            code = self._tree.process.returncode
            return code, backends.read_answer(
                self.backend, code, _tail(self._out), _tail(self._err)
            )


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(os.fstat(stream.fileno()).st_size - _ANSWER_BYTES, 0))
    return stream.read(_ANSWER_BYTES).decode("utf-8", "replace").replace("\r\n", "\n")


def end_orphan(root: Path, worker: Worker) -> None:
    """The held lock shows that the recorded process is still that worker."""
    if sys.platform != "win32" and liveness.is_alive(root, worker):
        if worker.pid <= 1:  # its loop was killed in the instant between starting it and noting it
            raise GateCheckError(
                f"the last loop's {worker.role} is still running; end it or wait for it, then loop again"
            )
        processes.end_session(worker.pid)
