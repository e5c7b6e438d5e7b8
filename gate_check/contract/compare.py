"""The contract's one rule: what a ledger must disclose, given its baseline and the present."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from gate_check.base.text import join_limited
from gate_check.contract import diff, terms
from gate_check.contract.agreed_request import PresentRequest
from gate_check.contract.baseline import Baseline
from gate_check.contract.carried_over import NOTHING, CarriedOver
from gate_check.contract.diff import Change, ChangeKind
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.finished import is_finished
from gate_check.contract.harmless import Edits
from gate_check.contract.terms import Terms
from gate_check.evidence import state
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import layout
from gate_check.ledger.keys import INPUTS, PROTECT
from gate_check.ledger.model import Gate, Ledger, stem
from gate_check.ledger.term_values import gate_terms, header_terms


class Present:
    """The ledgers and files at one moment. `baseline_of` looks in the same source of baselines."""

    def __init__(
        self,
        ledgers: Sequence[Ledger],
        files: InputIndex,
        baseline_of: Callable[[Ledger], Baseline | None],
    ) -> None:
        self.files = files
        self.request = PresentRequest(ledgers)
        self._ledgers = ledgers
        self._baseline_of = baseline_of
        self._origins: dict[tuple[Gate, float], tuple[str, str]] = {}

    def has_moved(self, baseline: Baseline, root: Path, gate_id: str) -> bool:
        """Whether the very same gate has since turned up under another id or in another ledger."""
        member = baseline.members.get(gate_id)
        if not member:
            return False
        agreed = baseline.terms
        identity = terms.identity(member.title, agreed.gates[gate_id], agreed.header)
        for ledger, gate in self._gates_by_identity.get(identity, ()):
            if ledger.root != root or not self._keeps_tests(baseline, ledger):
                continue
            if baseline.ledger_key == layout.STANDING_LEDGER and not ledger.is_standing:
                continue  # there it would end with a task
            # A twin that was there all along is another promise, not this one in a new place.
            theirs = self._baseline_of(ledger)
            if theirs and gate.id in theirs.members:
                if theirs.members[gate.id].joined <= member.joined:
                    continue
            # Gates that joined together were two promises, and one twin cannot keep both.
            origin = (baseline.ledger_key, gate_id)
            if self._origins.setdefault((gate, member.joined), origin) == origin:
                return True
        return False

    def _keeps_tests(self, baseline: Baseline, ledger: Ledger) -> bool:
        if ledger.key == baseline.ledger_key:
            return True  # a change to them is disclosed by itself
        return baseline.terms.protected.items() <= self.files.protected(ledger).items()

    @cached_property
    def _gates_by_identity(self) -> dict[str, list[tuple[Ledger, Gate]]]:
        gates = defaultdict(list)
        for ledger in self._ledgers:
            header = header_terms(ledger)
            for gate in ledger.gates:
                gates[terms.identity(gate.title, gate_terms(gate), header)].append((ledger, gate))
        return gates


def disclose(
    baseline: Baseline,
    root: Path,
    ledger: Ledger | None,
    present: Present,
    carried_over: CarriedOver = NOTHING,
) -> list[Disclosure]:
    """`ledger` is what the baseline's file holds now, or None if that file is gone from `root`."""
    if baseline.is_ended_by(ledger):
        return []
    if ledger is None or ledger.closed or baseline.closed:
        lost = _lost_with_the_ledger(baseline, root, ledger, present, carried_over)
        if baseline.closed:
            return _given_up_earlier(baseline, ledger) + lost
        return lost
    disclosures = _given_up_earlier(baseline, ledger)
    disclosures += _edits(baseline, ledger, present, present.files.protected(ledger))
    for gate_id, member in baseline.members.items():
        if member.tests_changed:
            names = join_limited(member.tests_changed)
            detail = f"changed between its failure and its pass: {names}"
            change = Change(ChangeKind.TESTS_CHANGED, gate_id, detail)
            tests = tuple(member.tests_changed)
            disclosures.append(Disclosure(change, ledger.name, ledger.file, changed_tests=tests))
    return disclosures


def _given_up_earlier(baseline: Baseline, ledger: Ledger | None) -> list[Disclosure]:
    name, file = _name_and_file(baseline, ledger)
    disclosures = []
    for gate_id, detail, reason in baseline.given_up:
        change = Change(ChangeKind.REMOVED, gate_id, detail)
        disclosures.append(Disclosure(change, name, file, reason))
    return disclosures


def _name_and_file(baseline: Baseline, ledger: Ledger | None) -> tuple[str, str]:
    if ledger is None:
        return stem(Path(baseline.ledger_key)), baseline.ledger_key
    return ledger.name, ledger.file


def update(baseline: Baseline, ledger: Ledger, present: Present) -> list[Disclosure]:
    """Tie the ledger's AMENDED: lines to its edits. Returns the edits, explained or not.

    The baseline takes in a new title, any new protection, and the edits that need no reason.
    """
    protected = present.files.protected(ledger)
    edits = _edits(baseline, ledger, present, protected)
    baseline.amendments.spend(edits, ledger)
    now = terms.of_ledger(ledger, protected)
    disclosed = {edit.change.subject for edit in edits}
    judge = Edits(baseline, ledger, now)
    for change in list(diff.changes(baseline.terms, now)):
        if change.was_asked:
            continue
        if change.kind is ChangeKind.CHANGED and change.subject not in disclosed:
            _agree(baseline, change.subject, now, is_correction=judge.is_correction(change.subject))
            baseline.amendments.spend_lines(change.subject, ledger)
    baseline.join_request(ledger)
    baseline.covered = sorted({*baseline.covered, *present.request.with_gates(baseline)})
    baseline.title = ledger.title
    baseline.terms.protected = protected | baseline.terms.protected
    if ledger.protect and PROTECT not in disclosed:
        baseline.terms.header[PROTECT] = now.header[PROTECT]
    return edits


def accept_corrections(
    baseline: Baseline, ledger: Ledger, present: Present, gate_ids: list[str]
) -> None:
    """These gates' new checks have failed, and so ask for something. A given reason stays shown."""
    if not gate_ids:
        return
    now = terms.of_ledger(ledger, baseline.terms.protected)
    judge = Edits(baseline, ledger, now)
    for edit in _edits(baseline, ledger, present, baseline.terms.protected):
        subject = edit.change.subject
        if subject in gate_ids and not edit.explanation and judge.is_correction(subject):
            _agree(baseline, subject, now, is_correction=True)


def _agree(baseline: Baseline, subject: str, now: Terms, *, is_correction: bool) -> None:
    agreed = baseline.terms
    if subject in agreed.gates:
        if is_correction:
            member = baseline.members[subject]
            member.corrected_from = member.corrected_from or agreed.gates[subject]
        agreed.gates[subject] = now.gates[subject]
    elif INPUTS in now.header:
        agreed.header[INPUTS] = now.header[INPUTS]
    else:
        agreed.header.pop(INPUTS, None)


def _edits(
    baseline: Baseline, ledger: Ledger, present: Present, protected: Listing
) -> list[Disclosure]:
    now = terms.of_ledger(ledger, protected)
    judge = Edits(baseline, ledger, now)
    changes = present.request.set_aside(baseline)
    still_asked = present.request.places(baseline)
    for change in diff.changes(baseline.terms, now):
        if change.was_asked:
            if change.subject not in still_asked:
                changes.append(change)
        elif change.kind is ChangeKind.REMOVED:
            if not present.has_moved(baseline, ledger.root, change.subject):
                changes.append(change)
        elif not judge.is_harmless(change.subject):
            changes.append(change)
    if not changes:
        return []
    edits = []
    for change, reason in zip(changes, baseline.amendments.reasons(changes, ledger), strict=True):
        member = baseline.members.get(change.subject)
        if not reason and member and member.is_draft and judge.is_correction(change.subject):
            continue
        edit = Disclosure(
            change,
            ledger.name,
            ledger.file,
            reason,
            is_after_finish=baseline.finished,
            earlier_reasons=baseline.amendments.earlier_reasons(change.subject, reason, ledger),
            lines=diff.changed_lines(baseline.terms, now, change.subject),
            files=change.files,
        )
        edits.append(edit)
    return edits


def _lost_with_the_ledger(
    baseline: Baseline,
    root: Path,
    ledger: Ledger | None,
    present: Present,
    carried_over: CarriedOver,
) -> list[Disclosure]:
    """The gates of a ledger that was deleted or closed, less those that are to be found again."""
    reason = baseline.closed
    reopened = {}
    name, file = _name_and_file(baseline, ledger)
    if ledger is not None:
        if not ledger.closed:
            reopened = terms.of_ledger(ledger, {}).gates
        elif not reason:
            # It may have been finished elsewhere, and have come by a merge. Only its text can say.
            edits = _edits(baseline, ledger, present, baseline.terms.protected)
            if is_finished(ledger, state.assess_text(ledger), edits, carried_over):
                return edits
            reason = ledger.closed
    how = "closed unfinished" if reason else "deleted"
    disclosures = []
    for gate_id, agreed in baseline.terms.gates.items():
        is_back = diff.ask_the_same(agreed, reopened.get(gate_id))
        if is_back or present.has_moved(baseline, root, gate_id):
            continue
        detail = f"its ledger was {how}; {diff.describe(agreed)}"
        change = Change(ChangeKind.REMOVED, gate_id, detail)
        lines = diff.lines_between(agreed, {})
        disclosures.append(Disclosure(change, name, file, reason, lines=lines))
    lost_request = present.request.lost_with_the_ledger(baseline, how)
    if lost_request:
        disclosures.insert(0, Disclosure(lost_request, name, file, reason))
    return disclosures
