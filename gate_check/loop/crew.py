"""Worker processes: starting them, and ending them with all that they started."""

import os
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from gate_check import environment, files, local, processes
from gate_check.errors import GateCheckError, cause
from gate_check.loop import backends, liveness
from gate_check.loop.backends import Answer, Backend
from gate_check.loop.memory import Worker
from gate_check.processes import ProcessTree

_ANSWER_BYTES = 4 << 20
LARGEST_TRANSCRIPT = 128 << 20


@dataclass
class Shift:
    """A worker that this process started."""

    root: Path
    worker: Worker
    backend: Backend
    tree: ProcessTree
    lock: int

    @property
    def has_ended(self) -> bool:
        return self.tree.process.poll() is not None

    @property
    def is_flooding(self) -> bool:
        return any(
            _size(liveness.transcript(self.root, self.worker, kind)) > LARGEST_TRANSCRIPT for kind in ("out", "err")
        )

    def finish(self) -> tuple[int, Answer]:
        """End whatever is left of it, so that nothing edits the files while they are judged."""
        self.tree.end()
        os.close(self.lock)
        code = self.tree.process.returncode
        out, err = (_tail(liveness.transcript(self.root, self.worker, kind)) for kind in ("out", "err"))
        return code, backends.read_answer(self.backend, code, out, err)


def start(
    root: Path,
    worker: Worker,
    backend: Backend,
    brief: str,
    base: dict[str, str],
    ledger: str,
    *,
    skip_permissions: bool,
) -> Shift:
    local.prune(root, liveness.TRANSCRIPTS, most_files=2000)
    paths = {kind: liveness.transcript(root, worker, kind, create=True) for kind in ("brief", "out", "err", "lock")}
    for kind, path in paths.items():
        files.replace(path, brief.encode() if kind == "brief" else b"", mode=0o600, durable=False)
    lock = liveness.hold(paths["lock"])
    assert lock is not None  # the file is new
    command = backends.command_line(backend, worker.role, root, skip_permissions=skip_permissions)
    variables = base | {environment.ROLE_VARIABLE: worker.role, "GATE_CHECK_LEDGER": ledger}
    try:
        with ExitStack() as stack:
            streams = [
                stack.enter_context(open(paths[kind], mode))
                for kind, mode in (("brief", "rb"), ("out", "ab"), ("err", "ab"))
            ]
            # The worker inherits the lock, so it is still seen to be alive if the loop is killed.
            tree = ProcessTree(
                command, root, variables, stdin=streams[0], stdout=streams[1], stderr=streams[2], inherit=lock
            )
    except OSError as error:
        os.close(lock)
        raise GateCheckError(f"cannot start the {worker.role} ({cause(error)}); run `gate-check doctor`") from error
    worker.pid = tree.process.pid
    return Shift(root, worker, backend, tree, lock)


def end_orphan(root: Path, worker: Worker) -> None:
    """The held lock shows that the recorded process is still that worker."""
    if sys.platform != "win32" and worker.pid > 1 and liveness.is_alive(root, worker):
        processes.end_session(worker.pid)


def _size(path: Path) -> int:
    with suppress(OSError):
        return os.lstat(path).st_size
    return 0


def _tail(path: Path) -> str:
    with suppress(OSError), open(os.open(path, os.O_RDONLY | files.OPEN_FLAGS), "rb") as file:
        file.seek(max(_size(path) - _ANSWER_BYTES, 0))
        return file.read(_ANSWER_BYTES).decode("utf-8", "replace").replace("\r\n", "\n")
    return ""
