"""A task that was put aside in a stash or on another branch, and written again with fewer gates."""

from gate_check.base.review_item import ReviewItem
from gate_check.base.text import join_limited
from gate_check.contract import branch_store, diff
from gate_check.contract.baseline import Baseline
from gate_check.contract.terms import KeyValues
from gate_check.ledger.model import Ledger
from gate_check.ledger.term_values import gate_terms


def gates_like(ledger: Ledger) -> dict[str, KeyValues]:
    """For a ledger with no baseline: the gates of the file's last task, if that is still open."""
    for folder in branch_store.folders_that_hold(ledger.root, ledger.key)[:1]:
        last = branch_store.load_from(ledger.root, folder, ledger.key)
        if last and not last.finished and not last.closed and last.shares_a_check_with(ledger):
            return last.terms.gates
    return {}


def review_items(baseline: Baseline, ledger: Ledger) -> list[ReviewItem]:
    present = [gate_terms(gate) for gate in ledger.gates]
    lacking = []
    lines: list[str] = []
    for gate_id, agreed in baseline.waiting.items():
        if not any(diff.ask_the_same(agreed, gate) for gate in present):
            lacking.append(gate_id)
            lines += diff.lines_between(agreed, {})
    if not lacking:
        return []
    detail = (
        "An unfinished task that shares a check with this one was left in a stash or on another "
        f"branch, and this ledger lacks its {join_limited(lacking)}."
    )
    return [ReviewItem("waiting-gates", ledger.key, None, detail, lines)]
