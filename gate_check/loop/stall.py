"""Whether the work in a project has stopped moving, going by when its files were last written."""

import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

from gate_check.ledger import layout
from gate_check.loop import file_audit, transcripts
from gate_check.loop.loop_state import LoopState
from gate_check.status.model import ProjectStatus
from gate_check.storage import journal
from gate_check.system import git

_MOST_CLOCK_SKEW = 60


def has_stalled(status: ProjectStatus, state: LoopState, seconds: int) -> bool:
    """Whether work has begun here, and nothing has been written for this long."""
    root = status.project.root
    has_begun = os.path.lexists(journal.current_file(root)) or os.path.lexists(
        root / layout.SCOPES_FOLDER
    )
    if not has_begun:
        return False
    return all(_age(path) > seconds for path in _files_that_work_writes(status, state))


def _files_that_work_writes(status: ProjectStatus, state: LoopState) -> Iterator[Path]:
    """The project's own files come last, since listing them is slow and seldom needed."""
    root = status.project.root
    yield journal.current_file(root)
    for worker in state.workers:
        yield transcripts.path(root, worker, transcripts.Part.STDOUT)
        yield transcripts.path(root, worker, transcripts.Part.STDERR)
    yield root / layout.SCOPES_FOLDER / layout.LEASES_FOLDER
    for scope in ("", *status.project.scopes):
        yield root / layout.SCOPES_FOLDER / scope / layout.STATUS_LOG
    for ledger in status.project.ledgers:
        yield ledger.path
    top = status.files.project_files(root).top
    for name in file_audit.watched_files(status).entries:
        yield git.on_disk(top, name)


def _age(path: Path) -> float:
    """Seconds since a file was written. Infinite if it is missing, or dated in the future."""
    try:
        age = time.time() - os.lstat(path).st_mtime
    except OSError:
        return math.inf
    if age <= -_MOST_CLOCK_SKEW:
        return math.inf
    return age
