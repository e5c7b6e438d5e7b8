"""What the hooks say to an agent and to its user: ids and places, never a ledger's own words."""

from pathlib import Path

from gate_check.base.text import join_limited, one_line, plural, shorten
from gate_check.hooks.block_limits import BLOCKS_IN_ONE_TURN, BLOCKS_WITHOUT_PROGRESS, StopOutcome
from gate_check.hooks.pending import Pending
from gate_check.ledger import layout
from gate_check.ledger.project import Project
from gate_check.status import advice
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
    if not blocker.gate:
        return 2
    return 3


def _label(blocker: Blocker) -> str:
    if blocker.disclosure:
        return f"{blocker.id} ({blocker.state}, unexplained)"
    return f"{blocker.id} ({blocker.state})"


def for_the_agent(pending: Pending) -> str:
    if not pending.status:
        remedy = f"Run `{installation.command('--status')}`."
        return f"gate-check could not check the gates: {pending.fault}. {remedy} {_HONEST_EXIT}"
    project = pending.status.project
    speaker = "gate-check"
    if project.scope:
        speaker += f" [scope {project.scope}]"
    listed = f"{plural(pending.count, 'item')} to settle: {join_limited(labels(pending))}"
    steps = " ".join(_next_steps(project, pending.to_settle))
    return f"{speaker}: not done. {listed}. {steps} {_HONEST_EXIT}"


def _next_steps(project: Project, blockers: list[Blocker]) -> list[str]:
    root_option: tuple[str, ...] = ()
    if layout.find_root(Path.cwd()) != project.root:
        root_option = ("--root", str(project.root))
    gates = [blocker.gate for blocker in blockers if blocker.gate]
    changes = [blocker.disclosure for blocker in blockers if blocker.disclosure]
    has_others = len(gates) + len(changes) < len(blockers)
    manual = [status for status in gates if not status.gate.check]

    steps = []
    if has_others or any(status.gate.placeholder for status in gates):
        steps.append(f"See what is wrong with `{project.command('--status', *root_option)}`.")
    if changes:
        steps.append(f"For a change: {one_line(advice.how_to_explain(project, changes[0]))}.")
    if len(manual) < len(gates):
        steps.append(
            f"Finish the work, then run `{project.command(*root_option)}` "
            "(read a new check with --status, then add --approve)."
        )
    if manual:
        attest = project.command("attest", manual[0].id, *root_option)
        steps.append(f'For a manual gate, look, then `{attest} -m "<seen>"`.')
    return steps


def for_the_user(pending: Pending, outcome: StopOutcome) -> list[str]:
    sentences = []
    if outcome in _WHY_LET_GO:
        listed = join_limited(labels(pending) or [pending.fault], 4)
        remaining = f"{plural(pending.count, 'item')} still open: {listed}."
        sentences.append(f"{_WHY_LET_GO[outcome]}; {remaining}")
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
