"""Evidence that is kept in local history, for a ledger whose file must not change."""

from collections.abc import Mapping
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.ledger.model import Ledger
from gate_check.storage import store


class KeptEvidence(Struct):
    # What each gate's `EVIDENCE:` line would say, by its id. It is empty after a failure.
    gates: Annotated[dict[str, str], Stored("gates")] = field(default_factory=dict)


def applied(ledger: Ledger) -> Ledger:
    """A copy whose gates have the kept evidence. One that has none keeps what the file says."""
    kept = _load(ledger).gates
    gates = []
    for gate in ledger.gates:
        if gate.id in kept:
            gate = gate._replace(ticked=bool(kept[gate.id]), kept_evidence=kept[gate.id])
        gates.append(gate)
    return ledger._replace(gates=gates)


def save(ledger: Ledger, evidence_by_id: Mapping[str, str]) -> None:
    """The caller holds the store's lock."""
    kept = _load(ledger).gates | dict(evidence_by_id)
    record = KeptEvidence({gate.id: kept[gate.id] for gate in ledger.gates if gate.id in kept})
    store.save(ledger.root, _name(ledger), record)


def _load(ledger: Ledger) -> KeptEvidence:
    return store.load(ledger.root, _name(ledger), KeptEvidence) or KeptEvidence()


def _name(ledger: Ledger) -> str:
    return f"evidence/{store.key(ledger.key)}.json"
