"""What the final report says, before it is put into Markdown or JSON."""

from dataclasses import dataclass, field

from gate_check.contract import agreed_tests
from gate_check.coordination import leases
from gate_check.evidence import attachments, line_format, run_history
from gate_check.evidence.run_history import ProofVerdict, RunHistory
from gate_check.evidence.state import GateStatus, State
from gate_check.inputs.index import InputIndex
from gate_check.render import json_fields
from gate_check.render.json_fields import Json
from gate_check.status.model import ProjectStatus
from gate_check.tree import coverage, progress
from gate_check.tree.coverage import UnobservedRequirement
from gate_check.tree.progress import Progress
from gate_check.tree.shape import Node


@dataclass
class GateReport:
    status: GateStatus
    printed: str | None = None
    attested_by: str | None = None
    note: str | None = None
    attachments: list[str] = field(default_factory=list)
    seen_to_fail: bool = False  # as far as local history knows
    proof: str | None = None
    last_failure: list[str] = field(default_factory=list)


@dataclass
class Report:
    status: ProjectStatus
    gates: list[GateReport]
    base: str | None  # what the disclosures are since, if they come from git
    nodes: dict[Node, Progress] = field(default_factory=dict)
    unobserved: list[UnobservedRequirement] = field(default_factory=list)


def gather(status: ProjectStatus, base: str | None = None) -> Report:
    project = status.project
    histories = {ledger: run_history.load(ledger) for ledger in project.ledgers}
    gates = [_gate_report(gate, histories[gate.ledger], status.files) for gate in status.gates]
    report = Report(status, gates, base)
    if len(project.ledgers) > 1 and not status.errors:
        report.nodes = progress.compute(status.tree, status.gates, leases.live(project.root))
    if not project.named:
        report.unobserved = coverage.unobserved(project)
    return report


def _gate_report(status: GateStatus, history: RunHistory, files: InputIndex) -> GateReport:
    gate = status.gate
    report = GateReport(status)
    passed = line_format.parse_pass(gate.evidence)
    attestation = line_format.parse_attestation(gate.evidence)
    if passed:
        report.printed = passed.printed
    elif attestation:
        report.attested_by = attestation.by
        report.note = attestation.note
        report.attachments = [attachments.location(item) for item in attestation.attachments]
    elif not gate.check and line_format.is_hand_written(gate.evidence):
        report.note = gate.evidence

    if history.proofs:
        report.proof = history.proofs.get(agreed_tests.proof_key(status.ledger, gate, files))
    last = history.last_run(gate)
    report.seen_to_fail = bool(last and last.failed_at) or report.proof is ProofVerdict.PROVEN
    if last and not status.state.is_met:
        report.last_failure = last.excerpt
    return report


def as_json(report: Report) -> Json:
    counts = report.status.counts
    return json_fields.of_status(report.status) | {
        "gates": [_gate_as_json(gate) for gate in report.gates],
        "counts": {state: counts[state] for state in State},
        "nodes": [json_fields.of_node(node) for node in report.nodes.values()],
        "unobserved": [json_fields.of_unobserved(row) for row in report.unobserved],
        "base": report.base,
    }


def _gate_as_json(gate: GateReport) -> Json:
    return json_fields.of_gate(gate.status) | {
        "evidence": gate.status.gate.evidence,
        "printed": gate.printed,
        "attested_by": gate.attested_by,
        "note": gate.note,
        "attachments": gate.attachments,
        "seen_to_fail": gate.seen_to_fail,
        "proof": gate.proof,
        "last_failure": gate.last_failure,
    }
