"""Work that was finished under an old unlazy, whose evidence shows nothing here.

Such a gate is never met, but its ledger may be closed with no reason. Anyone can write that
evidence, so it counts only if it was there before the present work, and the gate is untried here.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.contract.baseline import Baseline
from gate_check.contract.branch_store import BranchStore
from gate_check.evidence import line_format, run_history
from gate_check.evidence.run_history import RunHistory
from gate_check.inputs import entry, snapshot
from gate_check.ledger import edit, layout, numbering, parse, unlazy_calls
from gate_check.ledger.model import Gate, Ledger
from gate_check.system import git, worktree

_SECONDS_UNTIL_OLD = 24 * 60 * 60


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
                if gate.title not in lost_titles and not _was_tried(gate, baseline, history):
                    gates.add(gate)
        elif not baseline and not history.gates and ledger.source.lines == original.source.lines:
            if _is_finished_for_unlazy(ledger):
                unparsed.add(ledger)
    # gate-check's users abandon gates too, so that alone is no sign of unlazy.
    if not unparsed and all(gate.handoff for gate in gates):
        return NOTHING
    return CarriedOver(frozenset(gates), frozenset(unparsed))


def _titles_in_deleted_ledgers(ledgers: Sequence[Ledger], stored: BranchStore) -> set[str]:
    """The gates of the contract that may have been moved to another file."""
    titles: set[str] = set()
    for root in {ledger.root for ledger in ledgers}:
        for baseline in stored.load_others(root, [ledger.key for ledger in ledgers]):
            if not os.path.lexists(root / baseline.ledger_key):
                titles.update(member.title for member in baseline.members.values())
    return titles


def _was_tried(gate: Gate, baseline: Baseline | None, history: RunHistory) -> bool:
    """Whether it is in the contract, has run here, or has failed here under another id."""
    if history.last_run(gate) or (baseline and gate.id in baseline.members):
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


def is_from_old_unlazy(ledger: Ledger) -> bool:
    """Whether it has a tick whose evidence names no definition, and none from gate-check."""
    ledger = _numbered(ledger)
    return any(map(_has_old_tick, ledger.gates)) and not _was_written_by_gate_check(ledger)


def _may_be_finished_under_unlazy(ledger: Ledger) -> bool:
    """A quick test, which spares nearly every status a call of git."""
    if ledger.errors:
        return _is_finished_for_unlazy(ledger)
    return any(map(_has_old_tick, ledger.gates))


def _has_old_tick(gate: Gate) -> bool:
    if not gate.ticked or gate.evidence.startswith(("automatic-evidence=", "attested=")):
        return False
    return bool(gate.check) and _is_met_for_unlazy(gate)


def _is_met_for_unlazy(gate: Gate) -> bool:
    return gate.ticked and gate.evidence.lower() not in ("", edit.PENDING)


def _is_finished_for_unlazy(ledger: Ledger) -> bool:
    """For a ledger with errors, whose gates may be only partly read."""
    open_boxes = sum(line.startswith("- [ ] ") for line in ledger.source.lines)
    if open_boxes and not any(line.startswith("ABANDON:") for line in ledger.source.lines):
        return False
    ledger = _numbered(ledger)
    abandoned = _abandoned_for_unlazy(ledger)
    others = [gate for gate in ledger.gates if gate not in abandoned]
    if not others or open_boxes > sum(not gate.ticked for gate in abandoned):
        return False
    return all(map(_is_met_for_unlazy, others)) and not _was_written_by_gate_check(ledger)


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


def _originals(baselines: Mapping[Ledger, Baseline | None]) -> dict[Ledger, Ledger]:
    """Each ledger as it was before the present work, where that is known.

    An old file is its own original. For any other, it is the version in the commit at which its
    contract began, or else in HEAD.
    """
    originals = {}
    by_commit = defaultdict(list)
    for ledger, baseline in baselines.items():
        top = worktree.find_top(ledger.root)
        if _is_old(ledger):
            originals[ledger] = ledger
        elif top and not baseline:
            by_commit[top, "HEAD"].append(ledger)
        elif top and baseline and baseline.base and baseline.base.isalnum():
            by_commit[top, baseline.base].append(ledger)
    for (top, commit), ledgers in by_commit.items():
        try:
            originals |= _committed(top, commit, ledgers)
        except GateCheckError:
            continue  # there is no such commit
    return originals


def _is_old(ledger: Ledger) -> bool:
    try:
        age = time.time() - os.lstat(ledger.path).st_mtime
    except OSError:
        return False
    # The commit hook reads staged ledgers, of which the file's age says nothing.
    return age > _SECONDS_UNTIL_OLD and edit.reread(ledger) is ledger


def _committed(top: Path, commit: str, ledgers: list[Ledger]) -> dict[Ledger, Ledger]:
    places = set()
    for ledger in ledgers:
        if ledger.path.parent.name == layout.LEDGER_FOLDER and ledger.path.parent != top:
            places.add(git.name_of(ledger.path.parent, top))
        else:
            places.add(git.name_of(ledger.path, top))
    entries = snapshot.tree_entries(top, commit, sorted(places))
    blob_of = {}
    for ledger in ledgers:
        committed_entry = entries.get(git.name_of(ledger.path, top))
        if committed_entry and entry.is_regular_file(committed_entry):
            blob_of[ledger] = entry.blob_of(committed_entry)
    contents = git.blobs(top, list(blob_of.values()))
    versions = {}
    for ledger, blob in blob_of.items():
        if contents.get(blob) == ledger.source.data:
            versions[ledger] = ledger
        elif blob in contents:
            versions[ledger] = parse.parse(contents[blob], ledger.path, ledger.file)
    return versions
