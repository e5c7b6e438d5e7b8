"""Taking into a baseline what upstream has changed, which is nobody's weakening here."""

from gate_check.contract import diff, terms
from gate_check.contract.baseline import Baseline
from gate_check.contract.ledger_in_git import LedgerInGit
from gate_check.contract.terms import Terms
from gate_check.inputs import snapshot
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing, Snapshot
from gate_check.ledger import covering
from gate_check.ledger.model import Ledger


def take_in(
    baseline: Baseline,
    steps: tuple[tuple[str, str], ...],
    file: LedgerInGit,
    ledger: Ledger | None,
    protected: Listing,
) -> None:
    """`ledger` and `protected` are the present. Only what stood as agreed follows upstream."""
    now = Terms()
    if ledger:
        now = terms.of_ledger(ledger, protected)
    for first, last in steps:
        before = file.at(first)
        after = file.at(last)
        if before and before.title == baseline.title and before is not after:
            if _was_ended(before, after, ledger) and _holds_the_agreed_gates(before, baseline):
                baseline.end()
                return
            if after and not after.errors:
                _release_files(baseline, before, after)
                _take_terms(baseline, terms.of_ledger(before, {}), terms.of_ledger(after, {}), now)
                baseline.amendments.take_in(before, after)
                _release_set_aside(baseline, before, after)
        _take_files(baseline.terms.protected, file, first, last, protected)


def _was_ended(before: Ledger, after: Ledger | None, ledger: Ledger | None) -> bool:
    """Whether upstream deleted, closed or retitled the ledger, and it is so here too."""
    if after is None:
        return ledger is None or ledger.title != before.title
    if after.closed:
        return ledger is None or bool(ledger.closed) or ledger.title != before.title
    return after.title != before.title and (ledger is None or ledger.title != before.title)


def _holds_the_agreed_gates(version: Ledger, baseline: Baseline) -> bool:
    """If not, it was weakened here first, and what upstream did next does not hide that."""
    gates = terms.of_ledger(version, {}).gates
    changed = [
        gate_id
        for gate_id, agreed in baseline.terms.gates.items()
        if not diff.ask_the_same(agreed, gates.get(gate_id))
    ]
    return all(gate_id in baseline.amendments.granted for gate_id in changed)


def _take_terms(baseline: Baseline, before: Terms, after: Terms, now: Terms) -> None:
    agreed = baseline.terms
    for gate_id, gate in list(agreed.gates.items()):
        if gate == now.gates.get(gate_id) or gate_id not in before.gates:
            continue
        if gate_id in after.gates:
            _take_values(gate, before.gates[gate_id], after.gates[gate_id], now.gates.get(gate_id))
        elif diff.ask_the_same(gate, before.gates[gate_id]):
            del agreed.gates[gate_id]
            baseline.members.pop(gate_id, None)
    _take_values(agreed.header, before.header, after.header, now.header)
    _take_values(agreed.requirements, before.requirements, after.requirements, now.requirements)


def _release_set_aside(baseline: Baseline, before: Ledger, after: Ledger) -> None:
    by_upstream = _set_aside_in(after) - _set_aside_in(before)
    baseline.covered = [name for name in baseline.covered if name not in by_upstream]


def _set_aside_in(ledger: Ledger) -> set[str]:
    return {one.requirement.id for one in covering.of([ledger]).requirements if one.is_set_aside}


def _release_files(baseline: Baseline, before: Ledger, after: Ledger) -> None:
    """Let go of the files that upstream took out of `PROTECT:`."""
    if before.protect == after.protect or not before.protect:
        return
    agreed = baseline.terms.protected
    files = InputIndex([], lambda _: Snapshot(dict(agreed), set()))
    for name in files.protected(before).keys() - files.protected(after).keys():
        agreed.pop(name, None)


def _take_files(
    agreed: Listing, file: LedgerInGit, first: str, last: str, protected: Listing
) -> None:
    if agreed.items() <= protected.items():
        return
    before = snapshot.tree_entries(file.top, first)
    after = snapshot.tree_entries(file.top, last)
    before = {name: before[name] for name in agreed if name in before}
    after = {name: after[name] for name in before if name in after}
    _take_values(agreed, before, after, protected)


def _take_values(
    agreed: dict[str, str],
    before: dict[str, str],
    after: dict[str, str],
    now: dict[str, str] | None,
) -> None:
    for name in before | after:
        value = agreed.get(name)
        if value != before.get(name) or (now is not None and value == now.get(name)):
            continue
        if name in after:
            agreed[name] = after[name]
        else:
            del agreed[name]
