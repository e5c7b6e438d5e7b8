"""Whether the present turn has changed a project's ledgers, or their gates' inputs."""

import time
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError
from gate_check.contract import turn_starts
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery, last_finished
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.storage.prompts import Conversation
from gate_check.system import interrupts
from gate_check.system.background import Background

_NO_LEDGER = "no ledger"
_SECONDS_TO_MARK = 3  # the user waits for it


class Turn(Enum):
    UNKNOWN = auto()  # as with no prompt hook
    FIRST_UNCHANGED = auto()  # a first prompt may well ask for the open gates to be met
    UNCHANGED = auto()
    # The same, after one that was cut short. Its edits may be the agent's or the user's.
    UNCHANGED_AFTER_EDITS = auto()
    CHANGED = auto()

    @property
    def is_excused(self) -> bool:
        return self in (Turn.UNCHANGED, Turn.UNCHANGED_AFTER_EDITS)

    @property
    def may_have_undone_work(self) -> bool:
        return self in (Turn.CHANGED, Turn.UNCHANGED_AFTER_EDITS)


def begin(roots: list[Path], session_id: str) -> dict[str, str]:
    """Returns the marks. A project that cannot be listed in time gets an empty mark."""
    deadline = time.monotonic() + _SECONDS_TO_MARK
    marks = dict.fromkeys(map(str, roots), "")
    with interrupts.calling(interrupts.raise_keyboard_interrupt):
        for root in roots:
            with suppress(TimeoutError, GateCheckError):
                work = Background(partial(_begin_in, root, session_id))
                marks[str(root)] = work.result(max(deadline - time.monotonic(), 0))
    return marks


def _begin_in(root: Path, session_id: str) -> str:
    mark = _mark(root)
    turn_starts.note(root, session_id)
    return mark


def so_far(root: Path, conversation: Conversation) -> Turn:
    if not conversation.turns:
        return Turn.UNKNOWN
    at_start = conversation.marks.get(str(root))
    if at_start is None:
        return Turn.CHANGED  # its first ledger was written in this turn, or the agent went there
    if not at_start:
        return Turn.UNKNOWN
    if _mark(root) != at_start:
        return Turn.CHANGED
    if at_start == _NO_LEDGER:
        return Turn.UNKNOWN  # nothing says which files a deleted ledger's gates had
    if conversation.turns == 1:
        return Turn.FIRST_UNCHANGED
    if conversation.follows_unseen_edits:
        return Turn.UNCHANGED_AFTER_EDITS
    return Turn.UNCHANGED


def _mark(root: Path) -> str:
    """Empty if some gate's files cannot be listed, as outside git."""
    ledgers = _ledgers(root)
    if not ledgers:
        return _NO_LEDGER
    files = InputIndex(ledgers)
    parts = [digests.of_bytes(ledger.source.data) + ledger.key for ledger in ledgers]
    for ledger in ledgers:
        for patterns in _inputs_of(ledger):
            selection = files.select(ledger, patterns)
            if not selection.bound:
                return ""
            parts.append(selection.digest)
    return digests.of_values(*parts)


def _ledgers(root: Path) -> list[Ledger]:
    project = discovery.with_standing(discovery.in_every_scope(root))
    ledgers = [*project.ledgers, *project.closed]
    for task in last_finished.tasks(root):
        ledgers += last_finished.load(root, task).ledgers
    return ledgers


def _inputs_of(ledger: Ledger) -> list[tuple[str, ...]]:
    """Work on a gate with `INPUTS: none` shows only in the project's files as a whole."""
    lists = {ledger.inputs_of(gate) for gate in ledger.gates}
    if not lists or NO_INPUTS in lists:
        lists = (lists - {NO_INPUTS}) | {()}
    if ledger.protect:
        lists.add(ledger.protect)
    return sorted(lists)
