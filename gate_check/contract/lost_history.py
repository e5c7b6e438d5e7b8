"""A task that has run before, though neither local history nor git knows what was agreed then."""

from collections.abc import Callable
from pathlib import Path

from gate_check.base.review_item import ReviewItem
from gate_check.contract import branch_store
from gate_check.contract.baseline import Baseline
from gate_check.evidence import line_format
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project


def ledgers_in(
    project: Project, root: Path, baseline_of: Callable[[Ledger], Baseline | None]
) -> list[Ledger]:
    """A committed ledger has lost nothing, since git gives it a baseline."""
    if branch_store.has_any(root):
        return []
    ledgers = []
    for ledger in project.ledgers:
        if ledger.root == root and _shows_an_earlier_run(ledger) and baseline_of(ledger) is None:
            ledgers.append(ledger)
    return ledgers


def _shows_an_earlier_run(ledger: Ledger) -> bool:
    if ledger.only_guards or not ledger.is_open:
        return False
    return any(gate.check and line_format.names_its_inputs(gate.evidence) for gate in ledger.gates)


def review_item(ledger: Ledger) -> ReviewItem:
    detail = (
        "This task had already run when its record began: .gate-check/ was deleted, or the ledger "
        "was copied here. Any change to its gates or its request before that is not shown."
    )
    return ReviewItem("lost-history", ledger.key, None, detail, [])
