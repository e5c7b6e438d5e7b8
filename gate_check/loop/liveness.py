"""Whether a loop or a worker is alive, told by locks that die with their holders. A process id could be anyone's."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.loop.loop_state import Worker
from gate_check.storage import store
from gate_check.system import fs, locks

TRANSCRIPTS = "transcripts"


def transcript(root: Path, worker: Worker, kind: str, *, create: bool = False) -> Path:
    """`kind` is brief, out, err or lock."""
    return store.path(
        root,
        f"{TRANSCRIPTS}/{re.sub('[^A-Za-z0-9.-]', '_', worker.name)[:120]}.{kind}",
        create=create,
    )


def hold(file: Path) -> int | None:
    """Lock a file until the returned descriptor is closed. None if it is held for longer than a glance takes."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | fs.OPEN_FLAGS, 0o600)
    for _ in range(20):
        if locks.try_lock(descriptor):
            return descriptor
        time.sleep(0.02)
    os.close(descriptor)
    return None


def is_alive(root: Path, worker: Worker) -> bool:
    with (
        suppress(OSError, GateCheckError),
        open(os.open(transcript(root, worker, "lock"), os.O_RDONLY | fs.OPEN_FLAGS)) as lock,
    ):
        return not locks.try_lock(lock.fileno())
    return False
