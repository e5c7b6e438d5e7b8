"""The public JSON. Fields may be added, and never removed."""

from collections.abc import Iterable

from gate_check.base.errors import Problem
from gate_check.contract.terms import Disclosure
from gate_check.evidence.state import GateStatus
from gate_check.status.verdict import ProjectStatus
from gate_check.tree.progress import Progress

Json = dict[str, object]


def of_status(status: ProjectStatus) -> Json:
    return {
        "verdict": status.verdict,
        "gates": list(map(of_gate, status.gates)),
        "disclosures": list(map(of_disclosure, status.disclosures)),
        "errors": of_problems(status.errors),
        "warnings": of_problems(
            problem for ledger in status.project.ledgers for problem in ledger.warnings
        ),
        "waves": [
            {"id": f"dispatch:{wave.id}", "scope": scope, "state": wave.state}
            for scope, wave in status.waves
        ],
        "notes": list(status.notes()),
    }


def of_gate(status: GateStatus) -> Json:
    gate = status.gate
    place = {"id": status.id, "title": gate.title, "file": status.ledger.file, "line": gate.line}
    return {
        **place,
        "state": status.state,
        "reason": status.reason,
        "check": gate.check,
        "expect": gate.expect,
    }


def of_disclosure(disclosure: Disclosure) -> Json:
    what = {
        "kind": disclosure.kind,
        "gate": disclosure.gate,
        "detail": disclosure.detail,
        "file": disclosure.file,
    }
    return {
        **what,
        "explained": disclosure.explanation is not None,
        "explanation": disclosure.explanation,
    }


def of_node(progress: Progress) -> Json:
    node = progress.node
    links = {
        "name": node.name,
        "parent": node.parent and node.parent.name,
        "needs": [one.name for one in node.needs],
    }
    about = {"file": node.ledger.file, "title": node.ledger.title, "owns": node.ledger.owns}
    return {**links, "state": progress.state, **about, "met": progress.met, "total": progress.total}


def of_problems(problems: Iterable[Problem]) -> list[Json]:
    return [problem.as_json() for problem in problems]
