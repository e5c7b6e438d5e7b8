"""What a ledger commits to, by meaning and not by form."""

from typing import Annotated

from gate_check.base import digests
from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import unlazy_calls
from gate_check.ledger.model import Ledger
from gate_check.ledger.term_values import gate_terms, header_terms

KeyValues = dict[str, str]


class Terms(Struct):
    """The keys of the header and of each gate, each `PROTECT:` file's entry, and the request."""

    header: Annotated[KeyValues, Stored("header")] = field(default_factory=dict)
    gates: Annotated[dict[str, KeyValues], Stored("gates")] = field(default_factory=dict)
    protected: Annotated[Listing, Stored("protected")] = field(default_factory=dict)
    # The text of each, by its id.
    requirements: Annotated[dict[str, str], Stored("requirements")] = field(default_factory=dict)


def of_ledger(ledger: Ledger, protected: Listing) -> Terms:
    gates = {gate.id: gate_terms(gate) for gate in ledger.gates}
    return Terms(header_terms(ledger), gates, protected, requirements_of(ledger))


def requirements_of(ledger: Ledger) -> dict[str, str]:
    return {requirement.id: requirement.text for requirement in ledger.requirements}


def identity(title: str, gate: KeyValues, header: KeyValues) -> str:
    """A digest that stays the same when a gate moves to another id or ledger and asks no less."""
    if "CHECK" in gate:
        gate = gate | {"CHECK": unlazy_calls.comparable(gate["CHECK"])}
    return digests.of_values(title, gate, header.get("INPUTS"), header.get("PROTECT"))
