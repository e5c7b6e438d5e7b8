"""Checks that were corrected with no reason needed. The report still shows them."""

from gate_check.base.review_item import ReviewItem
from gate_check.contract import diff, terms
from gate_check.contract.baseline import Baseline
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.harmless import CHECK_KEYS, Edits
from gate_check.ledger.model import Ledger


def of_ledger(
    baseline: Baseline, ledger: Ledger, disclosures: list[Disclosure]
) -> list[ReviewItem]:
    now = terms.of_ledger(ledger, {})
    edits = Edits(baseline, ledger, now)
    disclosed = {disclosure.change.subject for disclosure in disclosures}
    items = []
    for gate in ledger.gates:
        member = baseline.members.get(gate.id)
        if member is None or gate.id not in baseline.terms.gates:
            continue
        corrected = baseline.terms.gates[gate.id]
        first = member.corrected_from or corrected
        if member.is_draft and gate.id not in disclosed and edits.is_correction(gate.id):
            corrected = now.gates[gate.id]  # no run has taken it in yet
        lines = diff.lines_between(first, corrected, CHECK_KEYS)
        if lines:
            detail = (
                f"The check of {ledger.qualified(gate)} was corrected "
                "before it had run, or before any work."
            )
            items.append(ReviewItem("corrected-check", ledger.key, gate.line, detail, [*lines]))
    return items
