"""Where the files of each worker are kept."""

import re
from enum import StrEnum
from pathlib import Path

from gate_check.loop.loop_state import Worker
from gate_check.storage import store

FOLDER = "transcripts"


class Part(StrEnum):
    """A worker has one file of each, with this suffix."""

    BRIEF = "brief"
    STDOUT = "out"
    STDERR = "err"
    LOCK = "lock"


def path(root: Path, worker: Worker, part: Part, *, create: bool = False) -> Path:
    safe_name = re.sub("[^A-Za-z0-9.-]", "_", worker.name)[:120]
    return store.path(root, f"{FOLDER}/{safe_name}.{part}", create=create)
