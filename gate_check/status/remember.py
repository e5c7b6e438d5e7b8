"""Telling local history how the ledgers stand. Nothing else in this package writes."""

from collections import defaultdict

from gate_check.contract.from_history import LocalContract
from gate_check.status.model import ProjectStatus


def note_outcome(status: ProjectStatus) -> None:
    """For after a command that may have finished a ledger."""
    contract = LocalContract(status.project, status.files)
    contract.note_reported(gate for gate in status.gates if gate.state.is_handoff)
    asked_about = {gate.ledger for gate in status.gates}
    gates_of = defaultdict(list)
    for gate in status.every_gate:
        if gate.ledger in asked_about:
            gates_of[gate.ledger].append(gate)
    for ledger, gates in gates_of.items():
        contract.note_outcome(ledger, gates)
