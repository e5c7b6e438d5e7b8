"""What becomes of evidence when files change while the checks run."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from gate_check.base import globs
from gate_check.base.structs import Struct, field
from gate_check.checks.litter import LitterTracker
from gate_check.checks.pool import Job, Result
from gate_check.checks.reruns import Reruns
from gate_check.checks.writers import Writers
from gate_check.contract import observations
from gate_check.contract.from_history import LocalContract
from gate_check.evidence import check_folder, line_format, run_history, state
from gate_check.evidence.line_format import Pass
from gate_check.inputs.index import InputIndex
from gate_check.inputs.project_files import ProjectFiles
from gate_check.inputs.selection import Selection, differences
from gate_check.ledger import edit
from gate_check.ledger.edit import NewEvidence
from gate_check.ledger.model import Gate, Ledger
from gate_check.status.model import ProjectStatus


class ChangedFiles(Struct):
    """Paths are as INPUTS: would spell them, and gates have their qualified ids."""

    litter: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    invalidated: list[str] = field(default_factory=list)  # the gates whose new passes are void
    littered: set[str] = field(default_factory=set)  # the passed gates with litter in their inputs
    missed_by: set[str] = field(default_factory=set)  # those of them that have not seen it


class _Difference(NamedTuple):
    """How one selection of inputs differs after the checks."""

    is_edited: bool  # in more than litter
    writers: Writers  # of the litter


class _Watched(NamedTuple):
    ledger: Ledger
    gate: Gate
    inputs: Selection  # before the run


class RunChanges:
    """Made before the first check starts, to list the files that the evidence depends on."""

    def __init__(
        self,
        before: ProjectStatus,
        jobs: list[Job],
        trackers: dict[Path, LitterTracker],
    ) -> None:
        """A tracker is added to `trackers` for each project that has none yet."""
        files = before.files
        self._before = files
        self._contract = LocalContract(before.project, files)
        self._trackers = trackers
        ledger_of = {job.gate: job.ledger for job in jobs}
        running = set(ledger_of.values())
        for status in before.every_gate:
            if status.gate in ledger_of or not status.state.is_met:
                continue
            if line_format.names_its_inputs(status.gate.evidence):
                ledger_of[status.gate] = status.ledger
        self._watched = [
            _Watched(ledger, gate, files.select(ledger, ledger.inputs_of(gate)))
            for gate, ledger in ledger_of.items()
        ]
        for root in {ledger.root for ledger in set(ledger_of.values())} - trackers.keys():
            running_here = [ledger for ledger in running if ledger.root == root]
            trackers[root] = LitterTracker(files.project_files(root), running_here)

    def rebind_evidence(
        self, after: InputIndex, results: list[Result], reruns: Reruns, *, is_alone: bool
    ) -> ChangedFiles:
        """Bind to the new files each pass whose check has seen them, and void the other new passes.

        Litter is also forgiven once reruns are over, and to attestations, which no run renews.
        """
        changed_files = ChangedFiles()
        difference_of: dict[Selection, _Difference | None] = {}
        for ledger, gate, then in self._watched:
            if then not in difference_of:
                now = after.select(ledger, ledger.inputs_of(gate))
                files = after.project_files(ledger.root)
                difference_of[then] = self._compare(
                    files, then, now, results, changed_files, is_alone=is_alone
                )
        reruns.note(changed_files.litter)

        result_of = {result.job.gate: result for result in results}
        new_inputs: dict[Ledger, dict[Gate, Selection | None]] = defaultdict(dict)
        failed_jobs: dict[Ledger, list[Job]] = defaultdict(list)
        for ledger, gate, then in self._watched:
            difference = difference_of[then]
            if difference is None:
                continue

            now = after.select(ledger, ledger.inputs_of(gate))
            gate_id = ledger.qualified(gate)
            result = result_of.get(gate)
            if result and not result.passed:
                failed_jobs[ledger].append(result.job)
            elif difference.is_edited:
                if result:
                    new_inputs[ledger][gate] = None
                    changed_files.invalidated.append(gate_id)
            elif not gate.check:
                if not _names_a_new_file(ledger, gate, then, now):
                    new_inputs[ledger][gate] = now
            elif result and (reruns.are_over or difference.writers.were_seen_by(result)):
                changed_files.littered.add(gate_id)
                new_inputs[ledger][gate] = now
            else:
                changed_files.littered.add(gate_id)
                changed_files.missed_by.add(gate_id)
                if result:
                    new_inputs[ledger][gate] = None

        for ledger, jobs in failed_jobs.items():
            _note_as_run_on(after, ledger, jobs, self._contract)
        for ledger, inputs_of in new_inputs.items():
            self._rebind(ledger, inputs_of, after)
        return changed_files

    def _compare(
        self,
        files: ProjectFiles,
        then: Selection,
        now: Selection,
        results: list[Result],
        changed_files: ChangedFiles,
        *,
        is_alone: bool,
    ) -> _Difference | None:
        """Also adds the files that differ to `changed_files`."""
        if then.digest == now.digest:
            return None
        changed = differences(then.entries, now.entries)
        existed = {name for name in changed if name in then.entries}
        litter = self._trackers[files.root].litter_among(changed, existed, files, is_alone=is_alone)
        edited = set(changed) - litter
        writers = Writers(files.top, litter, results)
        changed_files.litter.update(map(files.from_root, litter))
        changed_files.edited.update(map(files.from_root, edited))
        return _Difference(bool(edited), writers)

    def _rebind(
        self, ledger: Ledger, inputs_of: dict[Gate, Selection | None], after: InputIndex
    ) -> None:
        """None voids a gate's pass. Only evidence that held before the run is touched."""
        digest_of: dict[Gate, str] = {}

        def plan(current: Ledger) -> list[NewEvidence]:
            news = []
            present = {gate.id: gate for gate in current.gates}
            for gate, inputs in inputs_of.items():
                if gate.id not in present:
                    continue
                on_disk = present[gate.id]
                text = edit.first_line_of_evidence(current, on_disk)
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
                news.append(NewEvidence(on_disk, text, on_disk.ticked))
            return news

        edit.update_evidence(ledger, plan)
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
    """Whether the gate's own INPUTS: take in a file that was not there when it was attested."""
    if not globs.inclusions(ledger.inputs_of(gate)):
        return False
    return now.entries.keys() != then.entries.keys()


def _note_as_run_on(
    after: InputIndex, ledger: Ledger, jobs: list[Job], contract: LocalContract
) -> None:
    """What a failing check wrote is no reason to run it again, and is no work."""
    inputs_of = {}
    for job in jobs:
        cwd = check_folder.as_recorded(job.resolved.cwd, ledger)
        inputs_of[job.gate] = state.inputs_digest(after, ledger, job.gate, cwd)
    with run_history.editing(ledger) as history:
        for gate, inputs in inputs_of.items():
            last = history.last_run(gate)
            if last:
                last.inputs = inputs
    with contract.editing(ledger) as baseline:
        for gate, inputs in inputs_of.items():
            observations.note_litter(baseline.measured, gate, inputs)
