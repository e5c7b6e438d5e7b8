"""Telling local history how the ledgers stand. Nothing else in this package writes."""

from collections import defaultdict

from gate_check.contract.from_history import LocalContract
from gate_check.status.model import Blocker, Effect, ProjectStatus


def note_reported(status: ProjectStatus, blockers: list[Blocker]) -> None:
    """The gates among these join the contract."""
    gates = [blocker.gate_status for blocker in blockers if blocker.gate_status]
    LocalContract(status.project, status.files).note_reported(gates)


def note_outcome(status: ProjectStatus) -> None:
    """For after a command that may have finished a ledger."""
    note_reported(status, status.blockers_that_are(Effect.HANDOFF))
    contract = LocalContract(status.project, status.files)
    asked_about = {gate.ledger for gate in status.gates}
    gates_of = defaultdict(list)
    for gate in status.every_gate:
        if gate.ledger in asked_about:
            gates_of[gate.ledger].append(gate)
    for ledger, gates in gates_of.items():
        contract.note_outcome(ledger, gates)
