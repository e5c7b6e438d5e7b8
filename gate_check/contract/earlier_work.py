"""Work that was finished and not yet committed. It is part of the next task's base."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.contract import kept_files
from gate_check.contract.kept_files import DELETED
from gate_check.inputs import snapshot
from gate_check.inputs.snapshot import Listing
from gate_check.storage import store
from gate_check.system import git

_RECORD = "earlier-work.json"


@dataclass(eq=False, repr=False)
class EarlierWork:
    # The uncommitted files as the last task left them, and as HEAD then had them.
    finished: Annotated[Listing, Stored("finished")] = field(default_factory=dict)
    committed: Annotated[Listing, Stored("committed")] = field(default_factory=dict)


def note(root: Path, top: Path, files: Listing) -> None:
    """A task has ended with these files as they now are on disk."""
    at_head = snapshot.committed(top, git.head(top)).entries
    record = EarlierWork()
    uncommitted = {name: files[name] for name in files if files[name] != at_head.get(name, DELETED)}
    record.finished = kept_files.keep(root, top, uncommitted)
    record.committed = {name: at_head.get(name, DELETED) for name in record.finished}
    with store.locked(root):
        if record.finished:
            store.save(root, _RECORD, record)
        else:
            store.remove(root, _RECORD)


def left(root: Path, top: Path, head: str | None) -> Listing:
    """What of it has been neither committed nor undone since. This only reads."""
    record = store.load(root, _RECORD, EarlierWork)
    if record is None:
        return {}
    at_head = snapshot.committed(top, head).entries
    now = snapshot.working(top).entries
    files = {}
    for name, its_entry in record.finished.items():
        committed = at_head.get(name, DELETED)
        if committed == record.committed.get(name) and now.get(name, DELETED) != committed:
            files[name] = its_entry
    return files
