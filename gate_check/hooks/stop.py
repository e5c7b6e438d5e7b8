"""What the Stop hook decides, and what the session-start hook restates.

The roots are where the agent is, and then where it began.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, one_line, shorten
from gate_check.coordination import notices, sessions
from gate_check.hooks import messages, turns
from gate_check.hooks.block_limits import StopOutcome, count_stop, preview
from gate_check.hooks.pending import Concern, Pending, survey, unmeasured
from gate_check.hosts.protocol import HOOK_TIMEOUT_SECONDS, Payload, StopDecision
from gate_check.status import remember
from gate_check.storage import journal, prompts, store
from gate_check.storage.prompts import Conversation
from gate_check.system import worktree
from gate_check.system.background import Background

_SECONDS_TO_MEASURE = HOOK_TIMEOUT_SECONDS - 10
_IN_THE_JOURNAL = (StopOutcome.BLOCK, StopOutcome.NO_PROGRESS, StopOutcome.TURN_LIMIT)
_ONLY_TOLD = (StopOutcome.PAUSED, StopOutcome.NOTHING_CHANGED)


def answer(payload: Payload, roots: list[Path], scope: str | None) -> StopDecision:
    if payload.awaiting_agents:
        return StopDecision()
    conversation = prompts.load(payload.session)
    if not payload.turn and conversation.turns:
        payload = payload._replace(turn=f"prompt {conversation.turns}")
    if payload.is_provisional:
        return _provisional_answer(payload, roots, scope, conversation)
    question = _take_question(payload, roots, conversation)
    _note_stopped(payload, conversation)
    sentences = _take_releases(payload, roots)
    if question:
        sentences.append(messages.question(question))
    reasons = []
    block_reason = None
    for pending in _surveys(payload, roots, scope, conversation):
        outcome, is_repeat, is_last = count_stop(pending, payload, is_paused=bool(question))
        if not is_repeat:
            _remember(pending, outcome)
        sentences += messages.for_the_user(pending, outcome)
        reasons += _take_untold_reasons(pending, payload)
        if outcome is StopOutcome.CANNOT_COUNT:
            sentences += store.take_warnings()  # they say why, and what to do
        if outcome is StopOutcome.BLOCK:
            block_reason = messages.for_the_agent(pending, payload, is_last=is_last)
            break
    if not sentences and not reasons:
        return StopDecision(block_reason)
    # A reason is told once, so it is never the part that is cut.
    told = [shorten(one_line(f"gate-check: {' '.join(sentences)}"), 2500).rstrip(), *reasons]
    return StopDecision(block_reason, " ".join(told))


def _provisional_answer(
    payload: Payload, roots: list[Path], scope: str | None, conversation: Conversation
) -> StopDecision:
    session = sessions.name(payload.session)
    if any(notices.is_paused(root, session, _last_prompted(conversation)) for root in roots):
        return StopDecision()
    for pending in _surveys(payload, roots, scope, conversation):
        outcome, _, is_last = preview(pending, payload)
        if outcome is StopOutcome.BLOCK:
            return StopDecision(messages.for_the_agent(pending, payload, is_last=is_last))
    return StopDecision()


def reminder(payload: Payload, roots: list[Path], scope: str | None) -> str:
    surveys = _surveys(payload, roots, scope, Conversation([], 0, {}))
    return "\n".join(messages.reminder(pending, payload) for pending in surveys if pending.count)


def _note_stopped(payload: Payload, conversation: Conversation) -> None:
    if conversation.turns and not conversation.has_stopped:
        with suppress(OSError, GateCheckError):
            prompts.save(payload.session, conversation._replace(has_stopped=True))


def _take_releases(payload: Payload, roots: list[Path]) -> list[str]:
    reasons = [notices.take_release(root, sessions.name(payload.session)) for root in roots]
    return [messages.release(reason) for reason in reasons if reason]


def _take_question(payload: Payload, roots: list[Path], conversation: Conversation) -> str | None:
    session = sessions.name(payload.session)
    since = _last_prompted(conversation)
    questions = [notices.take_pause(root, session, since, payload.stop_id) for root in roots]
    return next(filter(None, questions), None)


def _last_prompted(conversation: Conversation) -> float:
    return max((prompt.time for prompt in conversation.prompts), default=0)


def _surveys(
    payload: Payload, roots: list[Path], scope: str | None, conversation: Conversation
) -> Iterator[Pending]:
    """One root at a time, and all within one time limit. They only read."""
    seconds = _time_limit()
    deadline = time.monotonic() + seconds
    session = sessions.name(payload.session)

    def survey_of(root: Path) -> Pending:
        concern = Concern.USUAL
        if worktree.find_top(root) != worktree.find_top(roots[0]):
            concern = Concern.OWNED
        elif payload.source == "clear":
            concern = Concern.ANY  # the same user goes on under a new session's id
        return survey(root, payload.session, scope, concern, turns.so_far(root, conversation))

    for root in roots:
        work = Background(partial(survey_of, root))
        try:
            pending = work.result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            fault = f"checking took over {seconds:g} s; ignore or exclude very large files"
            pending = unmeasured(root, session, fault)
        except (MemoryError, SystemError):  # CPython may raise either when memory runs out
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
    if not pending.status or pending.has_ended:
        return
    told = list(pending.handoffs)
    blocked_on = []
    if outcome is StopOutcome.BLOCK:
        blocked_on = pending.to_settle
    elif outcome in _ONLY_TOLD:
        told += pending.to_settle
    with store.tolerated():
        remember.note_stop(pending.status, told, blocked_on)


def _take_untold_reasons(pending: Pending, payload: Payload) -> list[str]:
    """They are for the user of a session that answers for the ledger."""
    if not pending.status or pending.has_ended:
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
