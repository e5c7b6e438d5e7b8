"""What becomes of evidence when files change while the checks run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gate_check.base import globs
from gate_check.checks.litter import LitterTracker
from gate_check.checks.pool import Job, Result
from gate_check.checks.resolve import recorded_cwd
from gate_check.evidence import line_format, run_history, state
from gate_check.evidence.line_format import Pass
from gate_check.evidence.state import GateStatus
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import Selection, differences
from gate_check.ledger import edit
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.source import Splice


@dataclass(eq=False, repr=False)
class ChangedFiles:
    """Paths are as INPUTS: would spell them."""

    litter: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    invalidated: list[str] = field(default_factory=list)  # the gates whose new passes are void


class _Difference(Enum):
    NONE = auto()
    ONLY_LITTER = auto()
    EDITED = auto()


class _Watched(NamedTuple):
    ledger: Ledger
    gate: Gate
    inputs: Selection  # before the run


class RunChanges:
    """Made before the first check starts, to list the files that the evidence depends on."""

    def __init__(self, files: InputIndex, jobs: list[Job], gates: Iterable[GateStatus]) -> None:
        self._before = files
        ledger_of = {job.gate: job.ledger for job in jobs}
        running = set(ledger_of.values())
        for status in gates:
            if status.state.is_met and line_format.names_its_inputs(status.gate.evidence):
                ledger_of[status.gate] = status.ledger
        self._watched = [
            _Watched(ledger, gate, files.select(ledger, ledger.inputs_of(gate)))
            for gate, ledger in ledger_of.items()
        ]
        self._trackers: dict[Path, LitterTracker] = {}
        for root in {ledger.root for ledger in set(ledger_of.values())}:
            running_here = [ledger for ledger in running if ledger.root == root]
            self._trackers[root] = LitterTracker(files.project_files(root), running_here)

    def rebind_evidence(
        self, after: InputIndex, results: list[Result], *, is_alone: bool
    ) -> ChangedFiles:
        """Carry evidence over litter, and void the new passes whose inputs changed otherwise."""
        changed_files = ChangedFiles()
        result_of = {result.job.gate: result for result in results}
        difference_of: dict[Selection, _Difference] = {}
        new_inputs: dict[Ledger, dict[Gate, Selection | None]] = defaultdict(dict)
        failed_jobs: dict[Ledger, list[Job]] = defaultdict(list)
        for ledger, gate, then in self._watched:
            now = after.select(ledger, ledger.inputs_of(gate))
            if then not in difference_of:
                difference_of[then] = self._compare(
                    ledger.root, then, now, after, changed_files, is_alone=is_alone
                )
            difference = difference_of[then]
            if difference is _Difference.NONE:
                continue
            result = result_of.get(gate)
            has_passed = result is not None and result.passed
            if result and not has_passed:
                failed_jobs[ledger].append(result.job)
            if difference is _Difference.ONLY_LITTER:
                if has_passed or not _names_a_new_file(ledger, gate, then, now):
                    new_inputs[ledger][gate] = now
            elif has_passed:
                new_inputs[ledger][gate] = None
                changed_files.invalidated.append(ledger.qualified(gate))

        for ledger, jobs in failed_jobs.items():
            _note_as_run_on(after, ledger, jobs)
        for ledger, inputs_of in new_inputs.items():
            self._rebind(ledger, inputs_of, after)
        for tracker in self._trackers.values():
            tracker.save()
        return changed_files

    def _compare(
        self,
        root: Path,
        then: Selection,
        now: Selection,
        after: InputIndex,
        changed_files: ChangedFiles,
        *,
        is_alone: bool,
    ) -> _Difference:
        """Also adds the files that differ to `changed_files`."""
        if then.digest == now.digest:
            return _Difference.NONE
        files = after.project_files(root)
        changed = differences(then.entries, now.entries)
        existed = {name for name in changed if name in then.entries}
        litter = self._trackers[root].litter_among(changed, existed, files, is_alone=is_alone)
        edited = set(changed) - litter
        changed_files.litter.update(map(files.from_root, litter))
        changed_files.edited.update(map(files.from_root, edited))
        if edited:
            return _Difference.EDITED
        return _Difference.ONLY_LITTER

    def _rebind(
        self, ledger: Ledger, inputs_of: dict[Gate, Selection | None], after: InputIndex
    ) -> None:
        """None voids a gate's pass. Only evidence that held before the run is touched."""
        digest_of: dict[Gate, str] = {}

        def plan(current: Ledger) -> list[Splice]:
            splices = []
            present = {gate.id: gate for gate in current.gates}
            for gate, inputs in inputs_of.items():
                if gate.id not in present:
                    continue
                on_disk = present[gate.id]
                text = _first_line_of_evidence(current, on_disk)
                evidence = line_format.parse_pass(text) or line_format.parse_attestation(text)
                if not evidence:
                    continue
                cwd = evidence.cwd if isinstance(evidence, Pass) else ""
                if evidence.inputs != state.inputs_digest(self._before, ledger, gate, cwd):
                    continue
                if inputs is None:
                    digest_of[gate] = line_format.CHANGED_DURING_RUN
                else:
                    digest_of[gate] = state.inputs_digest(after, ledger, gate, cwd)
                text = line_format.rebound(text, digest_of[gate])
                splices += edit.set_evidence(current, on_disk, text, ticked=on_disk.ticked)
            return splices

        edit.update(ledger, plan)
        with run_history.editing(ledger) as history:
            for gate, digest in digest_of.items():
                last = history.gates.get(gate.id)
                if not last:
                    continue
                last.inputs = digest
                selection = inputs_of[gate]
                if selection:
                    last.listing_blob = selection.saved_in(ledger.root)


def _names_a_new_file(ledger: Ledger, gate: Gate, then: Selection, now: Selection) -> bool:
    """A gate whose own INPUTS: take in a file that it has not seen must run again."""
    if not globs.inclusions(ledger.inputs_of(gate)):
        return False
    return now.entries.keys() != then.entries.keys()


def _first_line_of_evidence(ledger: Ledger, gate: Gate) -> str:
    evidence = gate.fields.get("EVIDENCE")
    if not evidence:
        return ""
    return ledger.source.lines[evidence.row][evidence.value_column :].strip()


def _note_as_run_on(after: InputIndex, ledger: Ledger, jobs: list[Job]) -> None:
    """What a failing check wrote is no reason to run it again."""
    with run_history.editing(ledger) as history:
        for job in jobs:
            last = history.last_run(job.gate)
            if last:
                cwd = recorded_cwd(ledger, job.resolved)
                last.inputs = state.inputs_digest(after, ledger, job.gate, cwd)
