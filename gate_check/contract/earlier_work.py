"""Uncommitted work that is part of a task's base: the last task's, and the user's own."""

import os
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.contract import kept_files
from gate_check.contract.kept_files import DELETED
from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import differences
from gate_check.inputs.snapshot import Listing
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import git

_RECORD = "earlier-work.json"
_FILE_CLOCK_LAG = 0.01  # a file's times come from a coarser clock than a prompt's


class EarlierWork(Struct):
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


def older_than(moment: float, ledger: Ledger, top: Path, base: str | None) -> Listing:
    """The edits that were made before this moment, which are kept so that they can be put back."""
    committed = InputIndex.of_commit(top, base).to_compare(ledger, ()).entries
    files = InputIndex([ledger])
    if not files.project_files(ledger.root).in_git:
        return {}
    now = files.to_compare(ledger, ()).entries
    older = {}
    for name in differences(committed, now):
        if _last_touched(git.on_disk(top, name)) < moment - _FILE_CLOCK_LAG:
            older[name] = now.get(name, DELETED)
    return kept_files.keep(ledger.root, top, older)


def _last_touched(path: Path) -> float:
    """A deletion touches the folder. No command sets the time of a change back."""
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    its_stat = os.lstat(nearest)
    return max(its_stat.st_mtime, its_stat.st_ctime)
