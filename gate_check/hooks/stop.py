"""What the Stop hook decides, and what the session-start hook restates.

The roots are where the agent is, and then where it began.
"""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, one_line, shorten
from gate_check.coordination import sessions
from gate_check.hooks import messages
from gate_check.hooks.block_limits import StopOutcome, count_stop
from gate_check.hooks.pending import Pending, survey, unmeasured
from gate_check.hosts.protocol import HOOK_TIMEOUT_SECONDS, Payload, StopDecision
from gate_check.status import remember
from gate_check.storage import journal, store
from gate_check.system import worktree
from gate_check.system.background import Background

_SECONDS_TO_MEASURE = HOOK_TIMEOUT_SECONDS - 10
_IN_THE_JOURNAL = (StopOutcome.BLOCK, StopOutcome.NO_PROGRESS, StopOutcome.TURN_LIMIT)


def answer(payload: Payload, roots: list[Path], scope: str | None) -> StopDecision:
    if payload.awaiting_agents:
        return StopDecision()
    sentences = []
    reasons = []
    block_reason = None
    for pending in _surveys(payload, roots, scope):
        outcome = count_stop(pending, payload)
        _remember(pending, outcome)
        sentences += messages.for_the_user(pending, outcome)
        reasons += _take_untold_reasons(pending, payload)
        if outcome is StopOutcome.CANNOT_COUNT:
            sentences += store.take_warnings()  # they say why, and what to do
        if outcome is StopOutcome.BLOCK:
            block_reason = messages.for_the_agent(pending, payload)
            break
    if not sentences and not reasons:
        return StopDecision(block_reason)
    # A reason is told once, so it is never the part that is cut.
    told = [shorten(one_line(f"gate-check: {' '.join(sentences)}"), 1500).rstrip(), *reasons]
    return StopDecision(block_reason, " ".join(told))


def reminder(payload: Payload, roots: list[Path], scope: str | None) -> str:
    surveys = _surveys(payload, roots, scope)
    reminders = [messages.for_the_agent(pending, payload) for pending in surveys if pending.count]
    return "\n".join(reminders)


def _surveys(payload: Payload, roots: list[Path], scope: str | None) -> Iterator[Pending]:
    """One root at a time, and all within one time limit. They only read."""
    seconds = _time_limit()
    deadline = time.monotonic() + seconds
    session = sessions.name(payload.session)
    for root in roots:
        # In another worktree, only the ledgers that this session owns count.
        is_elsewhere = worktree.find_top(root) != worktree.find_top(roots[0])
        work = Background(partial(survey, root, session, scope, only_if_owner=is_elsewhere))
        try:
            pending = work.result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            fault = f"checking took over {seconds:g} s; ignore or exclude very large files"
            pending = unmeasured(root, session, fault)
        except MemoryError:
            pending = unmeasured(root, session, "memory ran out; split any very large ledger")
        except GateCheckError as error:
            detail = shorten(one_line(str(error)), 300)
            pending = unmeasured(root, session, "git failed, or a file cannot be read", detail)
        yield pending


def _time_limit() -> float:
    try:
        return float(os.environ["GATE_CHECK_HOOK_DEADLINE"])
    except (KeyError, ValueError):
        return _SECONDS_TO_MEASURE


def _remember(pending: Pending, outcome: StopOutcome) -> None:
    if outcome in _IN_THE_JOURNAL:
        journal.add(pending.root, f"stop-{outcome}", text=join_limited(messages.labels(pending)))
    if not pending.status:
        return
    blocked_on = []
    if outcome is StopOutcome.BLOCK:
        blocked_on = pending.to_settle
    with store.tolerated():
        remember.note_stop(pending.status, pending.handoffs, blocked_on)


def _take_untold_reasons(pending: Pending, payload: Payload) -> list[str]:
    """They are for the user of a session that answers for the ledger."""
    if not pending.status:
        return []
    ours = (sessions.name(payload.session), sessions.EVERYONE)
    ledgers = []
    for ledger in pending.status.project.ledgers:
        owners = pending.owners.get(ledger.key)
        if not owners or any(owner in ours for owner in owners):
            ledgers.append(ledger)
    with store.tolerated():
        return messages.reasons(remember.take_untold_reasons(pending.status, ledgers))
    return []
