"""What `ci` adds to the report: what the branch did to the gates, and what was really run."""

from gate_check.base.text import plural
from gate_check.ci.plan import GateChange, Plan
from gate_check.evidence.state import GateStatus, State
from gate_check.render.document import Code, Command, Item, Label, Line, Section, Tone, Words
from gate_check.render.json_fields import Json
from gate_check.status.model import ProjectStatus
from gate_check.system import installation

_MOST_GATES = 15


def what_was_run(status: ProjectStatus, plan: Plan, ran: int) -> Line:
    line: Line = ["Against ", Code(plan.commits.name), " (", Code(plan.commits.ref[:12]), "). "]
    line.append(f"{plural(ran, 'check')} ran here; no committed pass was believed.")
    attested = status.counts[State.ATTESTED]
    if attested:
        line.append(f" Taken on someone's word, and not rerun: {plural(attested, 'gate')}.")
    return line


def changed_gates(plan: Plan) -> Section:
    """An item for each file and each set of changes, such as "added and retired"."""
    hows: dict[tuple[str, str, int], list[GateChange]] = {}
    for change in plan.changes:
        hows.setdefault((change.file, change.gate.id, change.gate.row), []).append(change)
    grouped: dict[tuple[str, str], list[GateChange]] = {}
    for changes in hows.values():
        how = " and ".join(change.how for change in changes)
        grouped.setdefault((changes[0].file, how), []).append(changes[0])

    section = Section(["What this branch did to the gates"])
    for (file, how), changes in grouped.items():
        tone = Tone.GOOD if how.startswith(("added", "retired")) else Tone.CAUTION
        item = Item([Label(how, tone), " in ", Code(file)])
        for _, _, gate in changes[:_MOST_GATES]:
            item.details.append([Words(gate.title), " (", Code(gate.id), ")"])
        if len(changes) > _MOST_GATES:
            item.details.append([f"and {len(changes) - _MOST_GATES} more"])
        section.items.append(item)
    return section


def remedy(status: GateStatus) -> list[Line]:
    """For an unmet gate, where the usual way on would not do in a pull request."""
    ledger = status.ledger
    if not status.gate.check:
        attest = installation.command("attest", status.gate.id, ledger.file)
        return [["On the branch, look at it and run ", Command(f'{attest} -m "<what you saw>"')]]
    if ledger.is_retired and not ledger.revision:
        close = installation.command("close", ledger.file) + ' -m "<why>"'
        return [
            ["If a later task has changed this on purpose, run ", Command(close), " and commit"]
        ]
    if not ledger.revision:
        return []
    line = Code(f"AMENDED: {status.gate.id} <why>")
    return [
        [
            "It is run as ",
            Code(ledger.revision),
            " has it. If the branch means to end that, add ",
            line,
            " to ",
            Code(ledger.file),
            ", and change the gate, delete it, or close the ledger with a reason",
        ]
    ]


def as_json(plan: Plan) -> Json:
    changes = [
        {"how": how, "file": file, "gate": gate.id, "title": gate.title}
        for how, file, gate in plan.changes
    ]
    return {"base_commit": plan.commits.ref, "gate_changes": changes}
