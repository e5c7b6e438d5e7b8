"""Files that changed while checks ran: a check's own litter, or an edit that spoils the passes."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gate_check.checks.pool import Result
from gate_check.checks.resolve import ResolvedCheck, recorded_cwd
from gate_check.evidence import line_format, run_history, state
from gate_check.inputs.index import InputIndex, ProjectFiles, Selection, differences
from gate_check.ledger import edit
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.source import Splice
from gate_check.system import git


@dataclass
class ChangedFiles:
    """Paths are as INPUTS: would spell them."""

    litter: set[str] = field(default_factory=set)
    edited: set[str] = field(default_factory=set)
    spoiled: list[str] = field(default_factory=list)


class RunChanges:
    """Made before the first check starts. It pins down the files that the given gates depend on."""

    def __init__(
        self, files: InputIndex, gates: list[tuple[Ledger, Gate]], running: set[Ledger]
    ) -> None:
        self._before = files
        self._gates = [
            (ledger, gate, files.select(ledger, ledger.inputs_of(gate))) for ledger, gate in gates
        ]
        self._running = running
        self._usual: dict[Path, dict[str, int]] = {}  # what earlier runs wrote, and its date now
        self._created: dict[Path, set[str]] = defaultdict(set)
        for root in {ledger.root for ledger in running}:
            records = [
                run_history.last_litter(root),
                *(run_history.load(one).litter for one in running if one.root == root),
            ]
            dates = {
                name: _written(files.project_files(root), name)
                for record in records
                for name in record.written
            }
            self._created[root] = {name for record in records for name in record.created}
            # A file that no run created, and that someone has saved since, is more likely theirs than a check's.
            untouched = {
                name
                for record in records
                for name, date in record.written.items()
                if dates[name] == date
            }
            self._usual[root] = {
                name: dates[name] for name in dates.keys() & (untouched | self._created[root])
            }

    def settle(self, after: InputIndex, results: list[Result], *, alone: bool) -> ChangedFiles:
        """Carry evidence over litter, and void the new passes whose inputs changed in any other way.

        When someone else is at work in the project (not `alone`), a new file may be theirs, so nothing is litter.
        """
        aftermath = ChangedFiles()
        passed = {result.job.gate for result in results if result.passed}
        failed = {result.job.gate: result.job.resolved for result in results if not result.passed}
        wrote: dict[Path, set[str]] = defaultdict(set)
        moves: dict[Ledger, dict[str, Selection | None]] = defaultdict(dict)
        outdated: dict[Ledger, list[Gate]] = defaultdict(list)
        verdicts: dict[Selection, bool | None] = {}
        for ledger, gate, then in self._gates:
            now = after.select(ledger, ledger.inputs_of(gate))
            if then not in verdicts:
                area = after.project_files(ledger.root)
                changed = (
                    [] if then.digest == now.digest else differences(then.entries, now.entries)
                )
                untracked = {name for name in changed if self._is_untracked(area, name)}
                wrote[ledger.root] |= untracked
                own = {
                    n
                    for n in untracked
                    if alone and (n not in then.entries or n in self._usual.get(ledger.root, ()))
                }
                self._created[ledger.root] |= own - then.entries.keys()
                verdicts[then] = len(own) == len(changed) if changed else None
                aftermath.litter.update(map(area.from_root, own))
                aftermath.edited.update(area.from_root(name) for name in changed if name not in own)
            names_its_inputs = any(not glob.startswith("!") for glob in ledger.inputs_of(gate))
            has_unseen_input = (
                names_its_inputs
                and gate not in passed
                and now.entries.keys() != then.entries.keys()
            )
            if verdicts[then] and not has_unseen_input:
                moves[ledger][gate.id] = now
            elif verdicts[then] is False and gate in passed:
                moves[ledger][gate.id] = None
                aftermath.spoiled.append(ledger.qualified(gate))
            if verdicts[then] is not None and gate in failed:
                outdated[ledger].append(gate)
        for ledger, gates in outdated.items():
            _note_as_run_on(after, ledger, gates, failed)
        for ledger, own_moves in moves.items():
            self._rebind(ledger, own_moves, after)
        self._remember(wrote, after)
        return aftermath

    def _is_untracked(self, area: ProjectFiles, name: str) -> bool:
        return area.is_untracked(name) and self._before.project_files(area.root).is_untracked(name)

    def _rebind(
        self, ledger: Ledger, moves: dict[str, Selection | None], after: InputIndex
    ) -> None:
        """Only evidence that holds for the files as the run found them is touched."""
        rebound: dict[str, str] = {}

        def plan(current: Ledger) -> list[Splice]:
            splices = []
            present = {gate.id: gate for gate in current.gates}
            for gate in (gate for gate in ledger.gates if gate.id in moves and gate.id in present):
                evidence = present[gate.id].fields.get("EVIDENCE")
                text = (
                    current.source.lines[evidence.row][evidence.value_column :].strip()
                    if evidence
                    else ""
                )
                record = line_format.parse_pass(text) or line_format.parse_attestation(text)
                cwd = record.cwd if isinstance(record, line_format.Pass) else ""
                if record and record.inputs == state.inputs_digest(self._before, ledger, gate, cwd):
                    moved = (
                        state.inputs_digest(after, ledger, gate, cwd)
                        if moves[gate.id]
                        else line_format.CHANGED_DURING_RUN
                    )
                    rebound[gate.id] = moved
                    now = present[gate.id]
                    splices += edit.set_evidence(
                        current, now, line_format.rebound(text, moved), ticked=now.ticked
                    )
            return splices

        edit.update(ledger, plan)
        with run_history.editing(ledger) as past:
            for gate_id in rebound.keys() & past.gates.keys():
                past.gates[gate_id].inputs = rebound[gate_id]
                if selection := moves[gate_id]:
                    past.gates[gate_id].listing_blob = selection.saved_in(ledger.root)

    def _remember(self, wrote: dict[Path, set[str]], after: InputIndex) -> None:
        for root, usual in self._usual.items():
            dates = {
                name: _written(after.project_files(root), name) for name in (*wrote[root], *usual)
            }
            written = {
                name: date
                for name, date in dates.items()
                if name in wrote[root] or date != usual[name]
            }
            if written or usual:
                litter = run_history.Litter(written, sorted(self._created[root] & written.keys()))
                run_history.save_litter(
                    root, [ledger for ledger in self._running if ledger.root == root], litter
                )


def _note_as_run_on(
    after: InputIndex, ledger: Ledger, gates: list[Gate], oracles: dict[Gate, ResolvedCheck]
) -> None:
    """What a failing check wrote is no reason to run it again."""
    with run_history.editing(ledger) as past:
        for gate in gates:
            if last := past.of(gate):
                last.inputs = state.inputs_digest(
                    after, ledger, gate, recorded_cwd(ledger, oracles[gate])
                )


def _written(area: ProjectFiles, name: str) -> int:
    with suppress(OSError, ValueError):
        return os.lstat(git.on_disk(area.top, name)).st_mtime_ns
    return 0
