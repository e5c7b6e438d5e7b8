"""What waits for the next stop, to be told to the user once: a question, or a task let go."""

import time
from pathlib import Path

from gate_check.agents import caller
from gate_check.coordination import sessions
from gate_check.coordination.sessions import EVERYONE, Pause
from gate_check.storage import store

LONGEST_QUESTION = 1000
_MOST_PAUSES = 32


def take_release(root: Path, session: str) -> str | None:
    """Why a task that this session answered for was let go."""
    if session not in sessions.load(root).releases:
        return None
    with store.locked(root):
        record = sessions.load(root)
        reason = record.releases.pop(session, None)
        sessions.save(root, record)
    return reason


def pause(root: Path, question: str) -> None:
    """Let the caller's next stop through. Outside a session, that is whoever stops next."""
    store.require_writable(root)
    with store.locked(root):
        record = sessions.load(root)
        for session in list(map(sessions.name, caller.session_ids())) or [EVERYONE]:
            record.pauses.pop(session, None)
            record.pauses[session] = Pause(question, time.time())
        record.pauses = dict(list(record.pauses.items())[-_MOST_PAUSES:])
        sessions.save(root, record)


def is_paused(root: Path, session: str, since: float) -> bool:
    """Whether `take_pause` would give a question."""
    pauses = sessions.load(root).pauses
    waiting = pauses.get(session) or pauses.get(EVERYONE)
    return waiting is not None and waiting.time >= since


def take_pause(root: Path, session: str, since: float, stop_id: str) -> str | None:
    """The question, for one stop. One from before `since` was for a turn that is over."""
    record = sessions.load(root)
    if {*record.pauses, *record.spent_pauses}.isdisjoint((session, EVERYONE)):
        return None
    with store.locked(root):
        record = sessions.load(root)
        taken = record.pauses.pop(session, None) or record.pauses.pop(EVERYONE, None)
        spent = record.spent_pauses.pop(session, None)
        if not taken and spent and spent.spent_on == stop_id:
            taken = spent  # by another copy of the hook
        if taken and stop_id:
            record.spent_pauses[session] = Pause(taken.question, taken.time, stop_id)
            record.spent_pauses = dict(list(record.spent_pauses.items())[-_MOST_PAUSES:])
        is_spent = sessions.save(root, record)
    if not taken or not is_spent or taken.time < since:
        return None
    return taken.question
