"""What a worker must not do: weaken a ledger, tick a manual gate, or edit what it does not own."""

import os
from collections.abc import Container, Iterator
from contextlib import contextmanager

from gate_check.base import globs
from gate_check.base.text import join_limited
from gate_check.contract import terms
from gate_check.evidence import line_format, run_history
from gate_check.inputs.index import InputIndex, Selection, differences
from gate_check.ledger import edit
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.source import Splice
from gate_check.loop.loop_state import Baseline, LedgerCounters, LoopState, Worker, wording
from gate_check.system import git


def everything(project: Project, files: InputIndex) -> Selection:
    """The files that a worker's changes are measured against."""
    area = files.project_files(project.root)
    return area.select(() if area.in_git else ("**",), project.root / "GATES.md")


def changed_files(worker: Worker, project: Project, files: InputIndex) -> list[str]:
    """From the project's root, and without the checks' known litter."""
    then = run_history.listing(project.root, worker.listing_blob)
    if then is None:
        return []
    area = files.project_files(project.root)
    litter = {
        name for ledger in project.ledgers for name in run_history.load(ledger).litter.written
    }
    return [
        area.from_root(name)
        for name in differences(then, everything(project, files).entries)
        if name not in litter
    ]


def trespasses(worker: Worker, changed: list[str]) -> list[str]:
    # Version 1 stored these split at every comma, braces or not.
    allowed = globs.split_list(",".join(worker.may_change)) if worker.may_change else []
    return sorted(set(changed) - globs.select(changed, allowed))


@contextmanager
def trying_strays(ledger: Ledger, tally: LedgerCounters) -> Iterator[None]:
    """Around a run: a stray file that the checks write too is their output. Any other is a trespass."""

    def dates() -> dict[str, int]:
        paths = {name: git.on_disk(ledger.root, name) for name in tally.strays}
        return {
            name: path.lstat().st_mtime_ns if os.path.lexists(path) else 0
            for name, path in paths.items()
        }

    before = dates()
    yield
    if outside := [name for name, date in dates().items() if date == before[name]]:
        tally.offence = f"its worker changed files outside its OWNS: {join_limited(outside)} (undo that, or widen OWNS:)"
    tally.strays = []


def take_baselines(memory: LoopState, project: Project, files: InputIndex) -> None:
    """While no worker runs, whatever the ledgers say is a person's word, except where a worker's tampering stands."""
    present = {ledger.key: ledger for ledger in project.ledgers if not ledger.errors}
    kept = {key: base for key, base in memory.baselines.items() if memory.workers or base.tampering}
    for key, base in kept.items():
        base.tampering = base.tampering and _tampering(base, present.get(key), files)
    fresh = {key: _baseline(ledger, files) for key, ledger in present.items() if key not in kept}
    for key in fresh.keys() & memory.baselines.keys() if memory.unplanned is None else ():
        # A test that a builder has written is its own to mend.
        protected, known = fresh[key].terms.protected, memory.baselines[key].terms.protected
        fresh[key].terms.protected = {
            name: entry for name, entry in protected.items() if name in known
        }
    memory.baselines = fresh | kept


def _baseline(ledger: Ledger, files: InputIndex) -> Baseline:
    found = _terms(ledger, files)
    found.gates = {gate.id: found.gates[gate.id] for gate in ledger.gates if not gate.placeholder}
    manual = {gate.id: gate.evidence for gate in ledger.gates if gate.ticked and not gate.check}
    return Baseline(found, manual, wording(ledger))


def _terms(ledger: Ledger, files: InputIndex) -> terms.Terms:
    return terms.of_ledger(ledger, dict(files.protected(ledger)))


def _tampering(
    base: Baseline, ledger: Ledger | None, files: InputIndex, only: Container[str] | None = None
) -> str | None:
    """With `only`, changes to any other gate or header key are allowed."""
    if ledger is None or ledger.errors:
        is_guarded = any(only is None or gate_id in only for gate_id in base.terms.gates)
        return "a worker deleted, closed or broke this ledger (restore it)" if is_guarded else None
    forbidden = [
        one
        for one in terms.changes(base.terms, _terms(ledger, files))
        if only is None or one.id in only
    ]
    said = join_limited(f"{one.kind} {one.id} ({one.detail})" for one in forbidden)
    return f"a worker {said}; undo that, or accept it with an AMENDED: line" if forbidden else None


def _closed_to_the_planner(
    key: str, base: Baseline, ledger: Ledger | None, memory: LoopState
) -> set[str]:
    """It may rewrite its own draft, sharpen a plain manual gate and fill in a header, but weaken nothing."""
    theirs = {
        gate_id: keys
        for gate_id, keys in base.terms.gates.items()
        if f"{key}:{gate_id}:{keys.get('CHECK')}" in (memory.unplanned or ())
    }
    present = {gate.id for gate in ledger.gates} if ledger else set()
    closed = {
        gate_id
        for gate_id, keys in theirs.items()
        if keys.keys() & {"CHECK", "BY"} or gate_id not in present
    }
    return closed | (
        {"PROTECT", "INPUTS"} if any("CHECK" in keys for keys in theirs.values()) else set()
    )


def check_ledgers(
    worker: Worker, memory: LoopState, project: Project, files: InputIndex
) -> Iterator[tuple[str, str]]:
    """Compare every ledger with its baseline, and take back false ticks. Yields each ledger's key and its wrong."""
    present = {ledger.key: ledger for ledger in project.ledgers}
    for key, base in memory.baselines.items():
        ledger = present.get(key)
        is_drafting = worker.role == "planner" and bool(ledger and ledger.errors)
        if not base.tampering and not is_drafting:
            only = (
                _closed_to_the_planner(key, base, ledger, memory)
                if worker.role == "planner"
                else None
            )
            base.tampering = _tampering(base, ledger, files, only)
            yield from [(key, base.tampering)] if base.tampering else []
    for key, ledger in present.items():
        if worker.role != "planner":
            listed = memory.baselines[key].terms.gates if key in memory.baselines else {}
            added = (
                gate
                for gate in ledger.gates
                if gate.check and listed.get(gate.id) != terms.of_gate(gate)
            )
            memory.unasked = sorted({*memory.unasked, *map(line_format.definition, added)})
        known = memory.baselines[key].manual if key in memory.baselines else {}
        if (
            not ledger.errors
            and (ticked := _untick_manual_gates(ledger, known))
            and worker.role != "planner"
        ):
            memory.tally(key).offence = offence = (
                f"a worker ticked the manual gate {join_limited(ticked)}"
            )
            yield key, offence
    for key, base in memory.baselines.items():
        base.wording = wording(present[key]) if key in present else ""
    if (
        worker.role == "planner" and not project.errors
    ):  # its draft is now what the critic must leave alone
        take_baselines(memory, project, files)


def _is_on_record(gate: Gate, past: run_history.RunHistory) -> bool:
    said, last = line_format.parse_attestation(gate.evidence), past.of(gate)
    return bool(said and last and last.outcome == "attested" and last.inputs == said.inputs)


def _untick_manual_gates(ledger: Ledger, known: dict[str, str]) -> list[str]:
    """`attest` refuses workers, so a tick that it has on record is a person's or the loop's."""
    suspects = [
        gate
        for gate in ledger.gates
        if gate.ticked and not gate.check and known.get(gate.id) != gate.evidence
    ]
    past = run_history.load(ledger) if suspects else run_history.RunHistory()
    ticked = [gate.id for gate in suspects if not _is_on_record(gate, past)]

    def plan(current: Ledger) -> list[Splice]:
        gates = (gate for gate in current.gates if gate.id in ticked)
        return [
            splice
            for gate in gates
            for splice in edit.set_evidence(current, gate, edit.PENDING, ticked=False)
        ]

    if ticked:
        edit.update(ledger, plan)
    return ticked
