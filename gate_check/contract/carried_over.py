"""Work that was finished under an old unlazy, whose evidence shows nothing here.

Such a gate is never met, but its ledger may be closed with no reason. Anyone can write that
evidence, so it counts only if it was there before the present work, and has not been run here.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gate_check.contract import originals
from gate_check.contract.baseline import Baseline
from gate_check.contract.branch_store import BranchStore
from gate_check.contract.originals import Original
from gate_check.evidence import line_format, run_history
from gate_check.evidence.run_history import RunHistory
from gate_check.ledger import edit, numbering, syntax, unlazy_calls
from gate_check.ledger.model import Gate, Ledger

# What `close` writes when it is given no reason.
CLOSED_TEXT = "ticked under unlazy, and never run by gate-check"


class CarriedOver(NamedTuple):
    gates: frozenset[Gate] = frozenset()  # ticked or abandoned, in ledgers that parse
    unparsed: frozenset[Ledger] = frozenset()  # finished for unlazy, but with errors here

    def is_in(self, ledger: Ledger) -> bool:
        return ledger in self.unparsed or not self.gates.isdisjoint(ledger.gates)


NOTHING = CarriedOver()


def in_checkout(ledgers: Sequence[Ledger]) -> CarriedOver:
    """What is carried over, judged by git and by local history."""
    if not any(_may_be_finished_under_unlazy(ledger) for ledger in ledgers):
        return NOTHING
    stored = BranchStore()
    baselines = {ledger: stored.load(ledger.root, ledger.key) for ledger in ledgers}
    lost_titles = _titles_in_deleted_ledgers(ledgers, stored)

    gates: set[Gate] = set()
    unparsed = set()
    for ledger, original in _originals(baselines).items():
        baseline = baselines[ledger]
        history = run_history.load(ledger)
        if not ledger.errors:
            for gate in gates_as_in(original, ledger):
                if gate.title not in lost_titles and not _has_run(gate, history):
                    gates.add(gate)
        elif not baseline and not history.gates and ledger.source.lines == original.source.lines:
            if _is_finished_for_unlazy(ledger):
                unparsed.add(ledger)
    return CarriedOver(frozenset(gates), frozenset(unparsed))


def _originals(baselines: Mapping[Ledger, Baseline | None]) -> dict[Ledger, Ledger]:
    """The ledgers that unlazy left, each as it was before the present work."""
    versions = {}
    for ledger, baseline in baselines.items():
        if _may_be_finished_under_unlazy(ledger) and originals.is_old_file(ledger, baseline):
            versions[ledger] = Original(ledger, commit=None)
    others = {ledger: baselines[ledger] for ledger in baselines if ledger not in versions}
    return left_by_unlazy(versions | originals.in_git(others))


def left_by_unlazy(versions: Mapping[Ledger, Original]) -> dict[Ledger, Ledger]:
    """The originals that have old ticks, and those with abandoned gates that came with them."""
    ticked = {}
    for ledger, (original, _) in versions.items():
        if _may_be_finished_under_unlazy(original) or _is_from_old_unlazy(original):
            if not _was_written_by_gate_check(original):
                ticked[ledger] = original
    # gate-check's users abandon gates too, so that alone is no sign of unlazy.
    abandoned = {}
    for ledger, (original, commit) in versions.items():
        if commit and ledger not in ticked and _abandoned_for_unlazy(original):
            if originals.was_committed_with(ledger, ticked, commit):
                abandoned[ledger] = original
    return ticked | abandoned


def _titles_in_deleted_ledgers(ledgers: Sequence[Ledger], stored: BranchStore) -> set[str]:
    """The gates of the contract that may have been moved to another file."""
    titles: set[str] = set()
    for root in {ledger.root for ledger in ledgers}:
        for baseline in stored.load_others(root, [ledger.key for ledger in ledgers]):
            if not os.path.lexists(root / baseline.ledger_key):
                titles.update(member.title for member in baseline.members.values())
    return titles


def _has_run(gate: Gate, history: RunHistory) -> bool:
    """Whether it has run here, or has failed here under another id."""
    if history.last_run(gate):
        return True
    failed = [run.definition for run in history.gates.values() if not run.outcome.is_success]
    return line_format.definition(gate) in failed


def gates_as_in(original: Ledger, ledger: Ledger) -> set[Gate]:
    """The gates that are still ticked or abandoned as unlazy left them in `original`."""
    if _was_written_by_gate_check(original):
        return set()
    original = _numbered(original)
    abandoned = _abandoned_for_unlazy(original)
    originals = {_identity(gate): gate for gate in original.gates}
    gates = set()
    for gate in ledger.gates:
        before = originals.get(_identity(gate))
        if before is None:
            continue
        if gate.handoff:
            is_same = gate.handoff.key == "ABANDON" and before in abandoned
        elif not _has_old_tick(before):
            is_same = False
        elif gate.ticked:
            is_same = gate.evidence == before.evidence
        else:
            is_same = gate.check != before.check  # `lint --fix` rewrote it, and cleared the box
        if is_same:
            gates.add(gate)
    return gates


def _is_from_old_unlazy(ledger: Ledger) -> bool:
    return any(map(_has_old_tick, _numbered(ledger).gates))


def _may_be_finished_under_unlazy(ledger: Ledger) -> bool:
    """A quick test, which spares nearly every status a call of git."""
    if ledger.errors:
        return _is_finished_for_unlazy(ledger)
    return any(map(_has_old_tick, ledger.gates))


def _has_old_tick(gate: Gate) -> bool:
    if not gate.ticked or line_format.is_versioned(gate.evidence):
        return False
    return bool(gate.check) and _is_met_for_unlazy(gate)


def _is_met_for_unlazy(gate: Gate) -> bool:
    return gate.ticked and gate.evidence.lower() not in ("", edit.PENDING)


def _is_finished_for_unlazy(ledger: Ledger) -> bool:
    """For a ledger with errors, whose gates may be only partly read."""
    open_boxes = sum(map(_has_open_box, ledger.source.lines))
    if open_boxes and not any(line.startswith("ABANDON:") for line in ledger.source.lines):
        return False
    ledger = _numbered(ledger)
    abandoned = _abandoned_for_unlazy(ledger)
    others = [gate for gate in ledger.gates if gate not in abandoned]
    if not others or open_boxes > sum(not gate.ticked for gate in abandoned):
        return False
    return all(map(_is_met_for_unlazy, others)) and not _was_written_by_gate_check(ledger)


def _has_open_box(line: str) -> bool:
    box = syntax.find_box(syntax.plain(line))
    return box is not None and box.mark.strip().lower() != "x"


def _abandoned_for_unlazy(ledger: Ledger) -> set[Gate]:
    """unlazy 2.0 asked for no reason, and called a gate with no id after its line."""
    named = re.findall(r"(?m)^ABANDON: *([^\s:]+)", "\n".join(ledger.source.lines))
    ids = set(named)
    return {gate for gate in ledger.gates if gate.id in ids or f"line{gate.line}" in ids}


def _was_written_by_gate_check(ledger: Ledger) -> bool:
    return any(line_format.names_its_inputs(gate.evidence) for gate in ledger.gates)


def _numbered(ledger: Ledger) -> Ledger:
    return edit.preview(ledger, numbering.number_gates(ledger))


def _identity(gate: Gate) -> tuple[str | None, ...]:
    """What a gate asks for, in a form that `lint --fix` does not change."""
    return gate.title, unlazy_calls.modernised(gate.check or ""), gate.expect, gate.cwd
