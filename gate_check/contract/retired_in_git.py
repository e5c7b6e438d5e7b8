"""What git shows of a ledger that was moved into a finished task's folder."""

from gate_check.contract import diff
from gate_check.contract.baseline import Baseline
from gate_check.contract.diff import Change, ChangeKind
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence import state
from gate_check.ledger import covering
from gate_check.ledger.model import Ledger


def with_tests_unjudged(edits: list[Disclosure]) -> list[Disclosure]:
    """`finish` replays changed `PROTECT:` files, and git has no record of that.

    So such a change is shown, and needs no reason.
    """
    shown = []
    for edit in edits:
        if edit.change.files and edit.needs_explaining:
            shown.append(edit._replace(change=edit.change._replace(kind=ChangeKind.TESTS_CHANGED)))
        else:
            shown.append(edit)
    return shown


def left_unmet(baseline: Baseline, ledger: Ledger, task: list[Ledger]) -> list[Disclosure]:
    """Anyone can move a file, so its text has to show that all was met. `task` lies beside it."""
    if ledger.errors:
        unmet = list(baseline.terms.gates)
    else:
        unmet = [status.gate.id for status in state.assess_text(ledger) if not status.state.is_met]
    disclosures = []
    for coverage in covering.of(task).requirements:
        if coverage.ledger is ledger and (coverage.is_uncovered or coverage.handoff):
            asked = diff.quoted_words(coverage.requirement.text)
            detail = f"its ledger was retired with no gate for {asked}"
            change = Change(ChangeKind.REMOVED, coverage.requirement.id, detail)
            disclosures.append(Disclosure(change, ledger.name, ledger.file))
    for gate_id in unmet:
        if gate_id in baseline.terms.gates:
            agreed = diff.describe(baseline.terms.gates[gate_id])
            detail = f"its ledger was retired unfinished; {agreed}"
            change = Change(ChangeKind.REMOVED, gate_id, detail)
            disclosures.append(Disclosure(change, ledger.name, ledger.file))
    return disclosures
