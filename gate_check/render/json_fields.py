"""The public JSON. Fields may be added, and never removed or renamed."""

from collections.abc import Iterable

from gate_check.base.errors import Problem
from gate_check.base.review_item import ReviewItem
from gate_check.base.text import mask, mask_tokens
from gate_check.contract.amendments import AmendedLine
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence.state import GateStatus
from gate_check.render import reasons
from gate_check.status import advice
from gate_check.status.model import ProjectStatus, ScopedWave
from gate_check.status.requirements import RequirementStatus
from gate_check.tree.coverage import UnobservedRequirement
from gate_check.tree.progress import Progress

Json = dict[str, object]


def of_status(status: ProjectStatus) -> Json:
    return {
        "verdict": status.verdict,
        "gates": [of_gate(gate) for gate in status.gates],
        "requirements": [of_requirement(requirement) for requirement in status.requirements],
        "disclosures": [_of_disclosure(status, disclosure) for disclosure in status.disclosures],
        "errors": of_problems(status.errors),
        "warnings": of_problems(status.project.warnings),
        "waves": [_of_wave(wave) for wave in status.waves],
        "notes": advice.notes(status),
    }


def of_gate(status: GateStatus) -> Json:
    return {
        "id": status.id,
        "title": status.gate.title,
        "file": status.ledger.file,
        "line": status.gate.line,
        "state": status.state,
        "reason": status.reason,
        "check": status.gate.check,
        "expect": status.gate.expect,
    }


def of_requirement(status: RequirementStatus) -> Json:
    return {
        "id": status.id,
        "text": mask_tokens(status.text),
        "state": status.state,
        "gates": [gate.id for gate in status.gates],
        "file": status.file,
        "line": status.line,
    }


def _of_disclosure(status: ProjectStatus, disclosure: Disclosure) -> Json:
    return {
        "kind": disclosure.change.kind,
        "gate": disclosure.id,
        "detail": disclosure.change.detail,
        "file": disclosure.file,
        "explained": disclosure.explanation is not None,
        "explanation": disclosure.explanation,
        "reasons": reasons.given_for(disclosure, status),
        "lines": [mask(line) for line in disclosure.lines],
    }


def of_review_item(item: ReviewItem) -> Json:
    return {
        "kind": item.kind,
        "file": item.file,
        "line": item.line,
        "detail": mask(item.detail),
        "lines": [mask(line) for line in item.lines],
    }


def of_amendment(amendment: AmendedLine) -> Json:
    return {
        "gate": amendment.id,
        "reason": amendment.statement.reason,
        "file": amendment.ledger.file,
        "line": amendment.statement.line,
    }


def _of_wave(scoped: ScopedWave) -> Json:
    return {"id": scoped.id, "scope": scoped.scope, "state": scoped.wave.state}


def of_node(progress: Progress) -> Json:
    node = progress.node
    return {
        "name": node.name,
        "parent": node.parent.name if node.parent else None,
        "needs": [need.name for need in node.needs],
        "state": progress.state,
        "file": node.ledger.file,
        "title": node.ledger.title,
        "owns": node.ledger.owns,
        "met": progress.met,
        "total": progress.total,
    }


def of_unobserved(requirement: UnobservedRequirement) -> Json:
    return {
        "id": requirement.id,
        "outcome": requirement.outcome,
        "file": requirement.file,
        "line": requirement.line,
        "why": requirement.why,
    }


def of_problems(problems: Iterable[Problem]) -> list[Json]:
    return [problem.as_json() for problem in problems]
