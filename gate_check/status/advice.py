"""What is worth saying about a status, beyond what decides it."""

from gate_check.base import globs
from gate_check.base.text import join_limited, plural, shorten
from gate_check.contract.disclosure import Disclosure
from gate_check.ledger import unread
from gate_check.ledger.project import Project
from gate_check.status.model import ProjectStatus
from gate_check.system import installation


def notes(status: ProjectStatus) -> list[str]:
    project = status.project
    said = []
    if project.closed and not status.errors:
        said.append(f"{plural(len(project.closed), 'closed ledger')} skipped")
    if not project.named:
        said += _unread_files(project)
    said += _open_boxes_under_met_gates(status)
    for ledger in project.ledgers:
        if ledger.protect:
            unmatched = status.files.to_compare(ledger, ledger.protect).unmatched
            if unmatched:
                names = join_limited(unmatched)
                said.append(f"{ledger.file}: PROTECT: {names} matches no file yet")
    if _has_a_pass_that_cannot_expire(status):
        said.append(
            "outside git, or in an ignored folder, a pass expires only with the files that "
            "INPUTS: names"
        )
    return said


def _unread_files(project: Project) -> list[str]:
    said = []
    misplaced = join_limited(unread.misplaced(project))
    if misplaced:
        said.append(f"not read, since ledgers belong directly in gates/: {misplaced}")
    misnamed = join_limited(unread.misnamed(project))
    if misnamed:
        said.append(f"not read, since a ledger is named exactly GATES.md or gates/*.md: {misnamed}")
    return said


def _open_boxes_under_met_gates(status: ProjectStatus) -> list[str]:
    boxes = []
    for gate_status in status.gates:
        if gate_status.gate.open_notes and gate_status.state.is_met:
            for line, text in gate_status.gate.open_notes.items():
                boxes.append(f'{gate_status.ledger.file}:{line} "{shorten(text, 60)}"')
    if not boxes:
        return []
    return [
        f"open under a met gate, and not counted: {join_limited(boxes)}; "
        "tick a box that is done, or give it an id to make it a gate"
    ]


def _has_a_pass_that_cannot_expire(status: ProjectStatus) -> bool:
    for ledger, gate, _, _ in status.gates:
        if gate.check and not status.files.project_files(ledger.root).in_git:
            if not globs.inclusions(ledger.inputs_of(gate)):
                return True
    return False


def how_to_explain(project: Project, disclosure: Disclosure) -> str:
    if any(ledger.file == disclosure.file for ledger in project.ledgers):
        line = f"AMENDED: {disclosure.change.subject} <why>"
        return f"undo the change, or add `{line}` to {disclosure.file}"
    close = installation.command("close", str(project.root / disclosure.file))
    return f'restore the ledger, or run `{close} -m "<why>"`'
