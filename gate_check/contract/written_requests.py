"""The requirements that `init` or `request` wrote, until their ledger has a baseline.

Without this, a hard one could be deleted before the first run.
"""

import time
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.base.text import words_of
from gate_check.contract import following
from gate_check.contract.ledger_in_git import LedgerInGit
from gate_check.contract.local_baselines import read
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import worktree

# A ledger that is still not run by then may have been put aside, and its file used for another.
_HELD_SECONDS = 3 * 24 * 3600


class Written(Struct):
    ledger_key: Annotated[str, Stored("ledger")]
    time: Annotated[float, Stored("time")]
    requirements: Annotated[dict[str, str], Stored("requirements")]

    def is_in(self, version: Ledger | None) -> bool:
        """Whether any of it is."""
        if version is None:
            return False
        held = {requirement.words for requirement in version.requirements}
        return not held.isdisjoint(map(words_of, self.requirements.values()))


class WrittenRequests(Struct):
    written: Annotated[list[Written], Stored("written")] = field(default_factory=list)


def load(root: Path) -> dict[str, dict[str, str]]:
    """By the key of each ledger, the text of each requirement by its id."""
    by_key: dict[str, dict[str, str]] = {}
    for written in _recent(root):
        if not _waits(root, written):
            by_key.setdefault(written.ledger_key, {}).update(written.requirements)
    return by_key


def has_any(root: Path, key: str) -> bool:
    """Even if it waits elsewhere."""
    return any(written.ledger_key == key for written in _recent(root))


def note(root: Path, key: str, requirements: dict[str, str]) -> None:
    with store.locked(root):
        _save(root, [*_recent(root), Written(key, time.time(), requirements)])


def forget(root: Path, key: str) -> None:
    """The caller holds the store's lock."""
    recent = _recent(root)
    kept = [written for written in recent if written.ledger_key != key or _waits(root, written)]
    if len(kept) < len(recent):
        _save(root, kept)


def _waits(root: Path, written: Written) -> bool:
    """Whether its ledger is in a stash or on another branch, and not here."""
    top = worktree.find_top(root)
    if not top or written.is_in(read(root, written.ledger_key)):
        return False
    file = LedgerInGit(top, root, written.ledger_key)
    elsewhere = following.on_other_branches(file, written.time)
    elsewhere += following.in_stashes(top, written.time)
    return any(written.is_in(file.at(commit)) for commit in elsewhere)


def _recent(root: Path) -> list[Written]:
    record = store.load(root, layout.WRITTEN_RECORD, WrittenRequests) or WrittenRequests()
    oldest = time.time() - _HELD_SECONDS
    sound = [written for written in record.written if layout.is_key(written.ledger_key)]
    return [written for written in sound if written.time > oldest]


def _save(root: Path, kept: list[Written]) -> None:
    if kept:
        store.save(root, layout.WRITTEN_RECORD, WrittenRequests(kept))
    else:
        store.remove(root, layout.WRITTEN_RECORD)
