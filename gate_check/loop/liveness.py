"""Whether a loop or a worker is alive.

Each holds a lock, which is released when it dies. A process id would not do, since ids are reused.
"""

import os
import time
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.loop import transcripts
from gate_check.loop.loop_state import Worker
from gate_check.system import fs, locks


def hold_lock(file: Path) -> int | None:
    """Lock a file until the returned descriptor is closed. None if someone else holds it."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | fs.OPEN_FLAGS, 0o600)
    # `is_alive` takes the lock for a moment, so one refusal proves nothing.
    for _ in range(20):
        if locks.try_lock(descriptor):
            return descriptor
        time.sleep(0.02)
    os.close(descriptor)
    return None


def is_alive(root: Path, worker: Worker) -> bool:
    try:
        file = transcripts.path(root, worker, transcripts.Part.LOCK)
        with open(os.open(file, os.O_RDONLY | fs.OPEN_FLAGS)) as lock:
            return not locks.try_lock(lock.fileno())
    except (OSError, GateCheckError):
        return False
