"""The request in the report: each requirement as it was put, how it stands, and whose it is."""

import re
from collections import Counter

from gate_check.base.text import plural
from gate_check.contract.authors import Author
from gate_check.ledger.request_keys import REQUIREMENT_ID
from gate_check.render.document import Code, Item, Label, Line, Quotation, Section, Tone, Words
from gate_check.render.report import Report, RequirementReport
from gate_check.status.requirements import RequirementState

_MOST_GATES = 8
_LABELS = {
    RequirementState.UNMET: Label("unmet", Tone.BAD),
    RequirementState.HANDOFF: Label("handed off", Tone.CAUTION),
    RequirementState.PROVEN: Label("proven", Tone.GOOD),
    RequirementState.PASSED: Label("passed", Tone.GOOD),
    RequirementState.ATTESTED: Label("attested", Tone.GOOD),
    RequirementState.SET_ASIDE: Label("set aside", Tone.CAUTION),
}
_WHOSE = {
    Author.USER: "in your words, as the prompt hook captured them",
    Author.PLAN: "from the plan that you approved, as the prompt hook captured it",
    Author.SPEC: "from the spec",
    Author.STATED: "as the agent stated it, and not captured from a prompt",
    Author.UNKNOWN: "as the ledger has it (not captured from a prompt here)",
}


def counts(report: Report) -> str:
    """As in `3 requirements: 2 proven, 1 set aside`."""
    by_state = Counter(requirement.state for requirement in report.requirements)
    counted = [f"{by_state[one]} {label.text}" for one, label in _LABELS.items() if by_state[one]]
    return f"{plural(len(report.requirements), 'requirement')}: {', '.join(counted)}"


def asked(report: Report) -> list[Section]:
    """A section for each author."""
    sections: dict[Author, Section] = {}
    for requirement in report.requirements:
        heading: Line = [f"What was asked, {_WHOSE[requirement.author]}"]
        section = sections.setdefault(requirement.author, Section(heading))
        section.items.append(_requirement(requirement))
    return list(sections.values())


def _requirement(requirement: RequirementReport) -> Item:
    status = requirement.status
    name = status.qualified_id if status.is_plan_row else status.id
    item = Item([_LABELS[requirement.state], " ", Code(name), ": ", Quotation(status.text)])
    for gate in status.gates[:_MOST_GATES]:
        item.details.append([Words(gate.gate.title), " (", Code(gate.id), ")"])
    if len(status.gates) > _MOST_GATES:
        item.details.append([f"and {len(status.gates) - _MOST_GATES} more gates"])
    if status.is_uncovered and status.is_plan_row:
        place = Code(f"{status.file}:{status.line}")
        item.details.append(["No gate covers it. Name one in its row, at ", place])
    elif status.is_uncovered:
        item.details.append(["No gate covers it"])
    elif status.is_set_aside:
        item.details.append(["Nothing was checked: the ledger says that it asks for nothing"])
    return item


def citations(report: Report, reason: str, subject: str, file: str) -> list[Line]:
    """The other requirements that a reason names. `file` is the ledger that gives it."""
    words = {word.rstrip(".-") for word in re.findall(rf"(?<![\w.-]){REQUIREMENT_ID}", reason)}
    lines: list[Line] = []
    for requirement in _of_the_same_task(report, file):
        status = requirement.status
        is_a_mere_number = status.id.isdecimal()
        if status.id in words - {subject} and not status.is_plan_row and not is_a_mere_number:
            whose = _WHOSE[requirement.author]
            lines.append([Code(status.id), f", {whose}: ", Quotation(status.text)])
    return lines


def _of_the_same_task(report: Report, file: str) -> list[RequirementReport]:
    """Each of a branch's tasks has its own R1. A ledger that is in none may mean any of them."""
    for task in report.status.project.tasks():
        files = {ledger.file for ledger in task.ledgers}
        if file in files:
            return [one for one in report.requirements if one.status.file in files]
    return report.requirements
