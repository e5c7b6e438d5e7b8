"""Counting a session's blocks, so that one which makes no progress is let go."""

import os
import time
from enum import StrEnum

from gate_check.base import clock
from gate_check.coordination import sessions
from gate_check.coordination.sessions import BlockCounts
from gate_check.hooks.pending import Pending
from gate_check.hosts.protocol import Payload
from gate_check.storage import store

BLOCKS_WITHOUT_PROGRESS = 6
BLOCKS_IN_ONE_TURN = 30
_LOCK_TIMEOUT = 8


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


def count_stop(pending: Pending, payload: Payload, *, is_paused: bool) -> StopOutcome:
    root = pending.root
    if not (pending.count or pending.owners or os.path.isdir(root / store.FOLDER)):
        return StopOutcome.ALLOW
    session = sessions.name(payload.session)
    with store.locked(root, _LOCK_TIMEOUT):
        record = sessions.load(root)
        record.fired[payload.host] = clock.now()
        record.owners = pending.owners | record.owners
        if pending.count and is_paused:
            outcome = StopOutcome.PAUSED
        elif pending.count and pending.turn.is_excused:
            outcome = StopOutcome.NOTHING_CHANGED
        elif pending.count:
            met = pending.status.met if pending.status else 0
            outcome = _advance(record.blocks.setdefault(session, BlockCounts()), payload, met)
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
        return StopOutcome.CANNOT_COUNT
    return outcome


def _advance(counts: BlockCounts, payload: Payload, met: int) -> StopOutcome:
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
