"""Which ledgers could be closed now, and the advice for those that come from an old unlazy."""

from collections.abc import Sequence
from typing import NamedTuple

from gate_check.base.text import plural
from gate_check.contract.finished import NEEDS_FINISH, why_unfinished
from gate_check.evidence import line_format
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.status.model import ProjectStatus
from gate_check.system import installation

_MOST_LEDGERS_IN_A_COMMAND = 40


def unfinished_among(
    ledgers: Sequence[Ledger], status: ProjectStatus, *, was_judged: bool = False
) -> dict[Ledger, str]:
    """Those that need a reason to be closed, each with the cause."""
    gates_of = status.gates_by_ledger()
    disclosures_of = status.disclosures_by_file()
    covering = {gate.ledger for one in status.requirements for gate in one.gates}
    causes = {}
    for ledger in ledgers:
        disclosures = disclosures_of[ledger.file]
        cause = why_unfinished(ledger, gates_of[ledger], disclosures, status.carried_over)
        if not cause and ledger in covering and ledger.is_open:
            cause = NEEDS_FINISH
        if cause == NEEDS_FINISH and was_judged and not status.uncovered:
            continue
        if cause:
            causes[ledger] = cause
    return causes


class UnlazyAdvice(NamedTuple):
    """What was finished under unlazy, and the two ways on."""

    summary: str
    ledgers: list[Ledger]  # those that the commands are for
    is_whole_project: bool  # so the commands need not name them
    needs_reason: bool

    def text(self, arguments: Sequence[str]) -> str:
        """`arguments` are the words that choose its ledgers."""
        status = installation.command("--status", *arguments)
        approve = installation.command("--approve", *arguments)
        run = f"read the checks with `{status}`, then `{approve}`"
        if any(ledger.errors for ledger in self.ledgers):
            fix = installation.command("lint", "--fix", *arguments)
            run = f"mend the errors, starting with `{fix}`; {run}"
        close = installation.command("close", *arguments)
        if self.needs_reason:
            close += ' -m "<why>"'
        return f"{self.summary}. If that task is over: `{close}`. Or else run them: {run}."


def unlazy_advice(status: ProjectStatus) -> UnlazyAdvice | None:
    """None if nothing is carried over."""
    carried_over = status.carried_over
    ledgers = [ledger for ledger in status.project.ledgers if carried_over.is_in(ledger)]
    if not ledgers:
        return None
    unfinished = unfinished_among(status.project.ledgers, status)
    finished = [ledger for ledger in ledgers if ledger not in unfinished]
    return UnlazyAdvice(
        summary=_summary(status),
        ledgers=(finished or ledgers)[:_MOST_LEDGERS_IN_A_COMMAND],
        is_whole_project=not unfinished and _holds_no_other_task(status),
        needs_reason=not finished,
    )


def _summary(status: ProjectStatus) -> str:
    counts = []
    ticks = sum(not gate.handoff for gate in status.carried_over.gates)
    if ticks:
        counts.append(plural(ticks, "gate"))
    if status.carried_over.unparsed:
        counts.append(f"{plural(len(status.carried_over.unparsed), 'ledger')} with errors")
    return f"ticked under an old unlazy, and never run here: {' and '.join(counts)}"


def _holds_no_other_task(status: ProjectStatus) -> bool:
    """Whether a `close` that names no file would find only what unlazy left."""
    project = status.project
    if project.named or status.unexplained:
        return False
    scopes = layout.scopes(project.root)
    if "--scope" in project.arguments:
        scopes = list(project.scopes)
    if len(scopes) > 1:
        return False
    paths = layout.ledgers_in(project.root)
    for scope in scopes:
        paths += layout.ledgers_in(project.root / layout.SCOPES_FOLDER / scope)
    own = {ledger.path for ledger in (*project.ledgers, *project.closed)}
    if not (set(paths) ^ own) <= {project.root / layout.STANDING_LEDGER}:
        return False
    for gate_status in status.every_gate:
        is_ours = line_format.names_its_inputs(gate_status.gate.evidence)
        is_ours = is_ours and not gate_status.ledger.is_standing
        if is_ours and not status.carried_over.is_in(gate_status.ledger):
            return False
    return True
