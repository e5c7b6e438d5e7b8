"""What the final report says, before it is put into Markdown or JSON."""

from collections.abc import Iterator
from dataclasses import dataclass

from gate_check.contract import terms
from gate_check.coordination import leases
from gate_check.evidence import attachments, line_format, run_history
from gate_check.evidence.state import GateStatus
from gate_check.status.verdict import ProjectStatus
from gate_check.tree import coverage, progress
from gate_check.tree.coverage import UnobservedRequirement
from gate_check.tree.progress import Progress
from gate_check.tree.shape import Node


@dataclass
class GateFacts:
    status: GateStatus
    printed: str | None
    attested_by: str | None
    note: str | None
    attachments: list[str]
    seen_to_fail: bool  # as far as local history knows
    proof: str | None
    last_failure: list[str]


@dataclass
class Report:
    status: ProjectStatus
    gates: list[GateFacts]
    nodes: dict[Node, Progress]
    unobserved: list[UnobservedRequirement]
    base: str | None = None


def gather(status: ProjectStatus, base: str | None = None) -> Report:
    project = status.project
    is_tree = len(project.ledgers) > 1 and not status.errors and not status.tree.errors
    nodes = (
        progress.compute(status.tree, status.gates, leases.live(project.root)) if is_tree else {}
    )
    return Report(
        status,
        list(_gates(status)),
        nodes,
        [] if project.named else coverage.unobserved(project),
        base,
    )


def _gates(status: ProjectStatus) -> Iterator[GateFacts]:
    pasts = {ledger: run_history.load(ledger) for ledger in status.project.ledgers}
    for one in status.gates:
        gate, past = one.gate, pasts[one.ledger]
        last, proof = (
            past.of(gate),
            past.proofs.get(terms.proof_key(one.ledger, gate, status.files))
            if past.proofs
            else None,
        )
        passed, attested = (
            line_format.parse_pass(gate.evidence),
            line_format.parse_attestation(gate.evidence),
        )
        is_prose = (
            not gate.check
            and not line_format.is_pending(gate.evidence)
            and not line_format.is_automatic(gate.evidence)
        )
        yield GateFacts(
            one,
            printed=passed.printed if passed else None,
            attested_by=attested.by if attested else None,
            note=attested.note if attested else gate.evidence if is_prose else None,
            attachments=[attachments.location(item) for item in attested.attachments]
            if attested
            else [],
            seen_to_fail=bool(last and last.failed_at) or proof == "PROVEN",
            proof=proof,
            last_failure=last.excerpt if last and not one.state.is_met else [],
        )
