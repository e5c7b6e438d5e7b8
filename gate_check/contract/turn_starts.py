"""How a project with standing gates stood when each session's turn began.

With no task open, the turn is the work that those gates are held against.
"""

import math
import os
import time
from collections.abc import Sequence
from pathlib import Path

from gate_check.contract import earlier_work
from gate_check.contract.start import NO_STANDING_LEDGER, Start, branch_tips
from gate_check.ledger import layout, parse
from gate_check.storage import store
from gate_check.system import git, worktree

_FOLDER = f"{layout.STANDING_RECORDS}/turns"
_MOST_SESSIONS = 50


def note(root: Path, session_id: str) -> None:
    """It keeps the uncommitted files too, so that they can be put back in a copy."""
    top = worktree.find_top(root)
    path = root / layout.STANDING_LEDGER
    if not top or not (os.path.lexists(path) or store.names(root, _FOLDER)):
        return
    head = git.head(top)
    start = Start(time.time(), branch_tips(top), head, first_base=head, is_base_known=True)
    start.standing = keep_standing_ledger(root)
    if start.standing != NO_STANDING_LEDGER:
        start.earlier_work = earlier_work.older_than(math.inf, parse.load(path), top, head)
    store.save(root, _name(session_id), start)
    store.prune(root, _FOLDER, most_files=_MOST_SESSIONS)


def keep_standing_ledger(root: Path) -> str:
    """Returns what `Start.standing` holds for the file as it is now."""
    data = parse.load(root / layout.STANDING_LEDGER).source.data
    if not data:
        return NO_STANDING_LEDGER
    return store.save_blob(root, data)


def latest(root: Path, session_ids: Sequence[str]) -> Start | None:
    starts = [store.load(root, _name(session_id), Start) for session_id in session_ids]
    return max(filter(None, starts), key=lambda start: start.time, default=None)


def _name(session_id: str) -> str:
    return f"{_FOLDER}/{store.key(session_id)}.json"
