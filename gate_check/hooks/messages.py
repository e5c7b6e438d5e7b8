"""What the hooks say to an agent and to its user.

An agent is never told a ledger's own words, except those that the prompt hook heard the user say.
"""

from collections.abc import Sequence
from pathlib import Path

from gate_check.base.text import join_limited, one_line, plural, shorten
from gate_check.contract import authors
from gate_check.coordination.notices import LONGEST_QUESTION
from gate_check.hooks import next_steps
from gate_check.hooks.block_limits import BLOCKS_IN_ONE_TURN, BLOCKS_WITHOUT_PROGRESS, StopOutcome
from gate_check.hooks.payload import real_folder
from gate_check.hooks.pending import Pending
from gate_check.hooks.plain_names import redacted
from gate_check.hooks.turns import Turn
from gate_check.hosts.protocol import Payload
from gate_check.status import closing
from gate_check.status.model import Blocker, Effect, ProjectStatus
from gate_check.status.requirements import RequirementStatus
from gate_check.storage import store
from gate_check.system import installation

_WHY_LET_GO = {
    StopOutcome.NO_PROGRESS: (
        f"releasing after {BLOCKS_WITHOUT_PROGRESS} blocks without gate progress"
    ),
    StopOutcome.TURN_LIMIT: f"releasing after {BLOCKS_IN_ONE_TURN} blocks in one turn",
    StopOutcome.ALREADY_RELEASED: "not blocking: this session was released",
    StopOutcome.CANNOT_COUNT: f"not blocking again, since {store.FOLDER}/ cannot be written",
    StopOutcome.PAUSED: "not blocking this once",
    StopOutcome.NOTHING_CHANGED: "this turn changed nothing",
}
_LONGEST_TITLE = 80
_MOST_QUOTED = 5
_LONGEST_QUOTATION = 300
_LONGEST_REQUEST = 3000
_HONEST_EXIT = (
    "If a gate cannot be met, add `BLOCKED: <id> <reason>` (waiting on something) or "
    "`ABANDON: <id> <reason>` (given up) to its ledger, and tell the user. "
    "Do not weaken or delete it."
)
_STANDING_EXIT = (
    "These are the project's standing gates. Mend what your edits broke, and do not weaken a gate "
    "or a test. One that was red before will not hold you."
)


def labels(pending: Pending) -> list[str]:
    """A few words for each thing to settle. Lists are cut short, so the gates come last."""
    ordered = sorted(pending.to_settle, key=_urgency)
    return [_label(blocker) for blocker in ordered]


def _titled(blockers: list[Blocker]) -> list[str]:
    """For the user, to whom an id says nothing."""
    ordered = sorted(blockers, key=_urgency)
    return [_label(blocker) + _title(blocker) for blocker in ordered]


def _title(blocker: Blocker) -> str:
    if blocker.gate_status:
        title = blocker.gate_status.gate.title
    elif blocker.requirement:
        title = blocker.requirement.text
    else:
        return ""
    return f' "{shorten(one_line(title), _LONGEST_TITLE)}"'


def _urgency(blocker: Blocker) -> int:
    if blocker.effect is Effect.ERROR:
        return 0
    if blocker.disclosure:
        return 1
    if not blocker.gate_status:
        return 2
    return 3


def _label(blocker: Blocker) -> str:
    state = blocker.state
    if blocker.disclosure and not blocker.asks_for_finish:
        state += ", unexplained"
    return shorten(one_line(f"{redacted(blocker.id)} ({state})"), 120)


def for_the_agent(pending: Pending, payload: Payload, *, is_last: bool = False) -> str:
    commands = next_steps.Commands(pending.root, real_folder(payload.cwd or ".") or Path.cwd())
    status = pending.status
    if not status:
        show_status = installation.command("--status", *commands.root_option())
        sentences = [f"gate-check could not check the gates: {pending.fault}."]
        return " ".join([*sentences, f"Run `{show_status}`.", *commands.cautions, _HONEST_EXIT])
    speaker = "gate-check"
    if status.project.scope:
        speaker += f" [scope {redacted(status.project.scope)}]"
    listed = f"{plural(pending.count, 'item')} to settle: {join_limited(labels(pending))}"
    sentences = [f"{speaker}: not done.", f"{listed}."]
    unmet = [blocker.requirement for blocker in pending.to_settle if blocker.requirement]
    sentences += _quotations(pending.root, unmet[:_MOST_QUOTED])
    if pending.has_ended:
        sentences += next_steps.for_ended_task(status, commands)
    else:
        sentences += next_steps.for_blockers(status, pending.to_settle, commands)
    sentences += commands.cautions
    sentences.append(_STANDING_EXIT if pending.is_only_for_standing_gates else _HONEST_EXIT)
    is_turn_known = pending.turn not in (Turn.UNKNOWN, Turn.FIRST_UNCHANGED)
    if status.requirements or is_turn_known or pending.is_only_for_standing_gates:
        pause = installation.command("pause", *commands.root_option())
        sentences.append(f'To ask the user first, `{pause} -m "<question>"`.')
    if is_last:  # some hosts show the user nothing of a release
        sentences.append(
            "This is the last reminder. If you stop, tell the user what is still open."
        )
    return " ".join(sentences)


def _quotations(root: Path, requirements: Sequence[RequirementStatus]) -> list[str]:
    """Those of the requirements that are known to be the user's words."""
    if not requirements:
        return []
    known = authors.load(root)
    quotations = []
    for requirement in requirements:
        if known.of(requirement.text).is_captured:
            text = shorten(one_line(requirement.text), _LONGEST_QUOTATION)
            quotations.append(f'The user asked, in {redacted(requirement.id)}: "{text}"')
    return quotations


def reminder(pending: Pending, payload: Payload) -> str:
    """For an agent that may have lost the request along with the rest of its context."""
    lines = [for_the_agent(pending, payload)]
    if payload.source == "clear":
        lines.insert(
            0, "gate-check: a task is open here. Leave it unless the user goes on with it."
        )
    if not pending.status or not pending.status.requirements:
        return "\n".join(lines)
    requirements = [one for one in pending.status.requirements if not one.is_set_aside]
    length = 0
    for quotation in _quotations(pending.root, requirements):
        length += len(quotation)
        if length <= _LONGEST_REQUEST and quotation not in lines[0]:
            lines.append(quotation)
    files = dict.fromkeys(redacted(one.file) for one in pending.status.requirements)
    lines.append(f"The whole request is under REQUEST: in {join_limited(files)}. Read it again.")
    return "\n".join(lines)


def release(reason: str) -> str:
    return f'the finished task is no longer guarded: "{shorten(one_line(reason), 200)}".'


def question(text: str) -> str:
    return f'the agent has paused to ask: "{shorten(one_line(text), LONGEST_QUESTION)}"'


def for_the_user(pending: Pending, outcome: StopOutcome) -> list[str]:
    sentences = []
    if outcome in _WHY_LET_GO:
        listed = join_limited(_titled(pending.to_settle) or [pending.fault], 4)
        remaining = f"{plural(pending.count, 'item')} still open: {listed}."
        sentences.append(f"{_WHY_LET_GO[outcome]}; {remaining}")
    if pending.fault_detail:
        sentences.append(f"could not check the gates: {pending.fault_detail}.")
    if pending.status and any(map(pending.status.is_carried_over, pending.to_settle)):
        unlazy = closing.unlazy_advice(pending.status)
        assert unlazy
        sentences.append(f"{unlazy.summary}; they must be run or closed.")
    if pending.status and pending.turn.may_have_undone_work and outcome is not StopOutcome.BLOCK:
        sentences += _about_standing_gates(pending.status)
    if pending.changed_checks:
        sentences.append(
            f"this turn changed what the standing gates run: {join_limited(pending.changed_checks)}"
            f"; `{installation.command('finish')}` shows whether they now ask less."
        )
    if pending.notice:
        sentences.append(pending.notice)
    if pending.handoffs:
        number = plural(len(pending.handoffs), "item")
        listed = join_limited(blocker.id + _title(blocker) for blocker in pending.handoffs)
        sentences.append(f"HANDOFF REQUIRED: {number} blocked or abandoned: {listed}.")
    if pending.status and not all(one.only_informs for one in pending.status.disclosures):
        changes = []
        for disclosure in pending.status.disclosures:
            note = ""
            if disclosure.needs_explaining and not disclosure.awaits_replay:
                note = ", unexplained"
            changes.append(f"{disclosure.id} ({disclosure.change.kind}{note})")
        sentences += _closed_unfinished(pending.status)
        details = f"`{installation.command('--status')}` has the details."
        sentences.append(f"changes to the contract: {join_limited(changes)}; {details}")
    return sentences


def _about_standing_gates(status: ProjectStatus) -> list[str]:
    """What does not block the agent, and the user should know."""
    sentences = []
    red = [
        f'{one.id} "{shorten(one_line(one.gate.title), _LONGEST_TITLE)}"'
        for one in status.gates
        if one.was_red_before
    ]
    if red:
        sentences.append(f"still red, as before this work: {join_limited(red, 4)}.")
    for disclosure in status.disclosures:
        if disclosure.only_informs:
            detail = shorten(one_line(disclosure.change.detail), 300)
            sentences.append(f"{disclosure.change.kind}: {detail}.")
    return sentences


def _closed_unfinished(status: ProjectStatus) -> list[str]:
    still_open = {ledger.file for ledger in status.project.ledgers}
    why = {one.file: one.explanation for one in status.disclosures if one.file not in still_open}
    return [
        f'{file} was closed unfinished: "{shorten(one_line(reason), 200)}".'
        for file, reason in list(why.items())[:_MOST_QUOTED]
        if reason
    ]


def reasons(lines: list[str]) -> list[str]:
    """These are a ledger's own words, so they are for the user alone."""
    return [f"AMENDED: {shorten(one_line(line), 400).rstrip('.')}." for line in lines]
