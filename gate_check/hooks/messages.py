"""What the hooks say to an agent and to its user. An agent is never told a ledger's own words."""

from pathlib import Path

from gate_check.base.text import join_limited, one_line, plural, shorten
from gate_check.hooks import next_steps
from gate_check.hooks.block_limits import BLOCKS_IN_ONE_TURN, BLOCKS_WITHOUT_PROGRESS, StopOutcome
from gate_check.hooks.payload import real_folder
from gate_check.hooks.pending import Pending
from gate_check.hooks.plain_names import redacted
from gate_check.hosts.protocol import Payload
from gate_check.status import closing
from gate_check.status.model import Blocker, Effect
from gate_check.storage import store
from gate_check.system import installation

_WHY_LET_GO = {
    StopOutcome.NO_PROGRESS: (
        f"releasing after {BLOCKS_WITHOUT_PROGRESS} blocks without gate progress"
    ),
    StopOutcome.TURN_LIMIT: f"releasing after {BLOCKS_IN_ONE_TURN} blocks in one turn",
    StopOutcome.ALREADY_RELEASED: "not blocking: this session was released",
    StopOutcome.CANNOT_COUNT: f"not blocking again, since {store.FOLDER}/ cannot be written",
}
_HONEST_EXIT = (
    "If a gate cannot be met, add `BLOCKED: <id> <reason>` (waiting on something) or "
    "`ABANDON: <id> <reason>` (given up) to its ledger, and tell the user. "
    "Do not weaken or delete it."
)


def labels(pending: Pending) -> list[str]:
    """A few words for each thing to settle. Lists are cut short, so the gates come last."""
    ordered = sorted(pending.to_settle, key=_urgency)
    return [shorten(one_line(_label(blocker)), 120) for blocker in ordered]


def _urgency(blocker: Blocker) -> int:
    if blocker.effect is Effect.ERROR:
        return 0
    if blocker.disclosure:
        return 1
    if not blocker.gate_status:
        return 2
    return 3


def _label(blocker: Blocker) -> str:
    name = redacted(blocker.id)
    if blocker.disclosure and not blocker.asks_for_finish:
        return f"{name} ({blocker.state}, unexplained)"
    return f"{name} ({blocker.state})"


def for_the_agent(pending: Pending, payload: Payload) -> str:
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
    sentences += next_steps.for_blockers(status, pending.to_settle, commands)
    sentences += commands.cautions
    sentences.append(_HONEST_EXIT)
    return " ".join(sentences)


def for_the_user(pending: Pending, outcome: StopOutcome) -> list[str]:
    sentences = []
    if outcome in _WHY_LET_GO:
        listed = join_limited(labels(pending) or [pending.fault], 4)
        remaining = f"{plural(pending.count, 'item')} still open: {listed}."
        sentences.append(f"{_WHY_LET_GO[outcome]}; {remaining}")
    if pending.fault_detail:
        sentences.append(f"could not check the gates: {pending.fault_detail}.")
    if pending.status and any(map(pending.status.is_carried_over, pending.to_settle)):
        unlazy = closing.unlazy_advice(pending.status)
        assert unlazy
        sentences.append(f"{unlazy.summary}; they must be run or closed.")
    if pending.notice:
        sentences.append(pending.notice)
    if pending.handoffs:
        number = plural(len(pending.handoffs), "item")
        listed = join_limited(blocker.id for blocker in pending.handoffs)
        sentences.append(f"HANDOFF REQUIRED: {number} blocked or abandoned: {listed}.")
    if pending.status and pending.status.disclosures:
        changes = []
        for disclosure in pending.status.disclosures:
            note = ", unexplained" if disclosure.needs_explaining else ""
            changes.append(f"{disclosure.id} ({disclosure.change.kind}{note})")
        details = f"`{installation.command('--status')}` has the details."
        sentences.append(f"changes to the contract: {join_limited(changes)}; {details}")
    return sentences


def reasons(lines: list[str]) -> list[str]:
    """These are a ledger's own words, so they are for the user alone."""
    return [f"AMENDED: {shorten(one_line(line), 400).rstrip('.')}." for line in lines]
