"""Notes in the journal. Only a person's steers the loop, so a worker's is another event."""

from pathlib import Path

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.storage import journal

PERSONS_NOTE = "note"
_WORKERS_NOTE = "worker-note"


def add(root: Path, text: str) -> None:
    role = caller.worker_role()
    if role:
        is_saved = journal.add(root, _WORKERS_NOTE, text=text, role=role)
    else:
        is_saved = journal.add(root, PERSONS_NOTE, text=text)
    if not is_saved:
        remedy = "make .gate-check/ writable, or delete it"
        raise GateCheckError(f"the note was not saved; {remedy}", root)
