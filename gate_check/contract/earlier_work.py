"""Work that was finished and not yet committed. It is part of the next task's base."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.contract import kept_files
from gate_check.inputs import snapshot
from gate_check.inputs.snapshot import Listing
from gate_check.storage import store
from gate_check.system import git, worktree

_RECORD = "earlier-work.json"


@dataclass(eq=False, repr=False)
class EarlierWork:
    # The files that the last finished task left changed, until the next one begins.
    finished: Annotated[Listing, Stored("finished")] = field(default_factory=dict)
    # Those that were still so when the present task began, and the commit at which it did.
    inherited: Annotated[Listing, Stored("inherited")] = field(default_factory=dict)
    base: Annotated[str | None, Stored("base")] = None


def inherited(root: Path, base: str | None) -> Listing:
    record = store.load(root, _RECORD, EarlierWork)
    if record is None or record.base != base:
        return {}
    return record.inherited


def note_finished(root: Path, files: Listing) -> None:
    with store.locked(root):
        record = store.load(root, _RECORD, EarlierWork) or EarlierWork()
        record.finished = record.inherited | files
        store.save(root, _RECORD, record)


def hand_on(root: Path) -> None:
    """A new task begins. A file that has been edited since the last one finished is its own."""
    top = worktree.find_top(root)
    record = store.load(root, _RECORD, EarlierWork)
    if not top or not record:
        return
    head = git.head(top)
    committed: Listing = {}
    if head:
        committed = snapshot.committed(top, head).entries
    now = snapshot.working(top).entries
    unchanged = {}
    for name, its_entry in (record.finished or record.inherited).items():
        is_committed = committed.get(name, kept_files.DELETED) == its_entry
        if now.get(name, kept_files.DELETED) == its_entry and not is_committed:
            unchanged[name] = its_entry
    kept = kept_files.keep(root, top, unchanged)
    with store.locked(root):
        if kept:
            store.save(root, _RECORD, EarlierWork({}, kept, head))
        else:
            store.remove(root, _RECORD)
