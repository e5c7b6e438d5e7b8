"""Counting a session's blocks, so that one which makes no progress is let go."""

import os
import time
from enum import StrEnum
from typing import NamedTuple

from gate_check.base import clock
from gate_check.coordination import sessions
from gate_check.coordination.sessions import BlockCounts
from gate_check.hooks.pending import Pending
from gate_check.hosts.protocol import Payload
from gate_check.storage import store

BLOCKS_WITHOUT_PROGRESS = 6
BLOCKS_IN_ONE_TURN = 30
_LOCK_TIMEOUT = 8
_MOST_COPIES = 4  # so that a host whose stops all look alike still meets the limits


class StopOutcome(StrEnum):
    """The journal names its events after these."""

    ALLOW = "allow"
    BLOCK = "block"
    NO_PROGRESS = "release"
    TURN_LIMIT = "turn-limit"
    ALREADY_RELEASED = "released"
    CANNOT_COUNT = "uncounted"
    PAUSED = "pause"
    NOTHING_CHANGED = "unchanged"


class CountedStop(NamedTuple):
    outcome: StopOutcome
    is_repeat: bool = False  # another copy of the hook has counted it
    is_last_block: bool = False  # unless the agent makes progress


def preview(pending: Pending, payload: Payload) -> CountedStop:
    """What `count_stop` would decide with no pause. It stores nothing."""
    if not pending.count or pending.turn.is_excused:
        return CountedStop(StopOutcome.ALLOW)
    blocks = sessions.load(pending.root).blocks
    counts = blocks.get(sessions.name(payload.session), BlockCounts())
    outcome = _advance(counts, payload, pending)
    return CountedStop(outcome, is_last_block=_is_at_a_limit(counts))


def _is_at_a_limit(counts: BlockCounts) -> bool:
    return counts.since_progress >= BLOCKS_WITHOUT_PROGRESS or counts.in_turn >= BLOCKS_IN_ONE_TURN


def count_stop(pending: Pending, payload: Payload, *, is_paused: bool) -> CountedStop:
    root = pending.root
    if not (pending.count or pending.owners or os.path.isdir(root / store.FOLDER)):
        return CountedStop(StopOutcome.ALLOW)
    session = sessions.name(payload.session)
    is_repeat = False
    with store.locked(root, _LOCK_TIMEOUT):
        record = sessions.load(root)
        record.fired[payload.host] = clock.now()
        record.owners = pending.owners | record.owners
        if pending.count and is_paused:
            outcome = StopOutcome.PAUSED
        elif pending.count and pending.turn.is_excused:
            outcome = StopOutcome.NOTHING_CHANGED
        elif pending.count:
            counts = record.blocks.setdefault(session, BlockCounts())
            is_repeat = _note_copy(counts, payload.stop_id)
            if not is_repeat:
                outcome = _advance(counts, payload, pending)
            elif counts.released:
                outcome = StopOutcome.ALREADY_RELEASED
            else:
                outcome = StopOutcome.BLOCK
        else:
            # A session that stops with nothing open no longer owns these ledgers.
            outcome = StopOutcome.ALLOW
            record.blocks.pop(session, None)
            leaving = (session, sessions.EVERYONE)
            for key in pending.owners:
                record.owners[key] = [owner for owner in record.owners[key] if owner not in leaving]
        is_saved = sessions.save(root, record)
    # With no count there is no limit, so only a turn's first stop is refused.
    if outcome is StopOutcome.BLOCK and not is_saved and payload.continuing is not False:
        return CountedStop(StopOutcome.CANNOT_COUNT)
    is_last = _is_at_a_limit(record.blocks.get(session, BlockCounts()))
    return CountedStop(outcome, is_repeat, is_last)


def _note_copy(counts: BlockCounts, stop_id: str) -> bool:
    """Returns whether this stop has been counted."""
    if stop_id and stop_id == counts.stop_id and counts.copies < _MOST_COPIES:
        counts.copies += 1
        return True
    counts.stop_id = stop_id
    counts.copies = 0
    return False


def _advance(counts: BlockCounts, payload: Payload, pending: Pending) -> StopOutcome:
    met = pending.status.met if pending.status else 0
    is_same_turn = payload.continuing or (payload.turn and payload.turn == counts.turn)
    if not is_same_turn:
        if counts.released and counts.ran_checks_since_stop:
            counts.released = False
            counts.most_met = -1
            counts.in_turn = 0
        # Some hosts say nothing of turns, and then a stop may well be in the same one.
        if payload.turn or payload.continuing is False:
            counts.in_turn = 0
    counts.turn = payload.turn
    counts.ran_checks_since_stop = False
    counts.last_seen = time.time()

    if counts.released:
        return StopOutcome.ALREADY_RELEASED
    if met > counts.most_met:
        counts.most_met = met
        counts.since_progress = 0
    if counts.since_progress >= BLOCKS_WITHOUT_PROGRESS:
        counts.released = True
        return StopOutcome.NO_PROGRESS
    if counts.in_turn >= BLOCKS_IN_ONE_TURN:
        counts.released = True
        return StopOutcome.TURN_LIMIT
    counts.since_progress += 1
    counts.in_turn += 1
    return StopOutcome.BLOCK
