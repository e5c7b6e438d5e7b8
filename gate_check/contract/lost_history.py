"""A task that has run before, though neither local history nor git knows what was agreed then."""

from gate_check.base.review_item import ReviewItem
from gate_check.evidence import line_format
from gate_check.ledger.model import Ledger


def shows_an_earlier_run(ledger: Ledger) -> bool:
    if ledger.only_guards or not ledger.is_open:
        return False
    return any(gate.check and line_format.names_its_inputs(gate.evidence) for gate in ledger.gates)


def review_item(ledger: Ledger) -> ReviewItem:
    detail = (
        "This task had already run when its record began: .gate-check/ was deleted, or the ledger "
        "was copied here. Any change to its gates or its request before that is not shown."
    )
    return ReviewItem("lost-history", ledger.key, None, detail, [])
