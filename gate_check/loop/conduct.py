"""What a worker must not do: weaken a ledger, tick a manual gate, or edit what it does not own."""

from collections.abc import Iterator

from gate_check import globs
from gate_check.evidence import history, line, terms
from gate_check.evidence.inputs import Files, Selection, differences
from gate_check.ledger import edit, values
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.source import Splice
from gate_check.loop.memory import Baseline, Memory, Worker, wording
from gate_check.text import some


def everything(project: Project, files: Files) -> Selection:
    """The files that a worker's changes are measured against."""
    area = files.area(project.root)
    return area.select(() if area.in_git else ("**",), project.root / "GATES.md")


def changed_files(worker: Worker, project: Project, files: Files) -> list[str]:
    """From the project's root, and without the checks' known litter."""
    then = history.listing(project.root, worker.listing_blob)
    if then is None:
        return []
    area = files.area(project.root)
    litter = {
        name for ledger in project.ledgers for name in history.load(ledger).litter.written if area.is_untracked(name)
    }
    return [
        area.from_root(name) for name in differences(then, everything(project, files).entries) if name not in litter
    ]


def trespasses(worker: Worker, changed: list[str]) -> list[str]:
    patterns = values.file_globs(",".join(worker.may_change)) if worker.may_change else ["**"]
    names = sorted(changed)
    parts = [globs.split(one) for pattern in patterns for one in globs.expand_braces(pattern)]
    return sorted(set(names).difference(*(globs.matching(names, *part) for part in parts)))


def take_baselines(memory: Memory, project: Project, files: Files) -> None:
    """While no worker runs, whatever the ledgers say is a person's word, except where a worker's tampering stands."""
    present = {ledger.key: ledger for ledger in project.ledgers if not ledger.errors}
    kept = {key: base for key, base in memory.baselines.items() if memory.workers or base.tampering}
    for key, base in kept.items():
        base.tampering = base.tampering and _tampering(base, present.get(key), files)
    memory.baselines = {key: kept.get(key) or _baseline(ledger, files) for key, ledger in present.items()} | kept


def _baseline(ledger: Ledger, files: Files) -> Baseline:
    found = _terms(ledger, files)
    found.gates = {gate.id: found.gates[gate.id] for gate in ledger.gates if not gate.placeholder}
    manual = {gate.id: gate.evidence for gate in ledger.gates if gate.ticked and not gate.check}
    return Baseline(found, manual, wording(ledger))


def _terms(ledger: Ledger, files: Files) -> terms.Terms:
    return terms.of_ledger(ledger, dict(files.select(ledger, ledger.protect).entries) if ledger.protect else {})


def _tampering(base: Baseline, ledger: Ledger | None, files: Files, *, by_planner: bool = False) -> str | None:
    if ledger is None or ledger.errors:
        return "a worker deleted, closed or broke this ledger" if base.terms.gates else None
    changes = terms.changes(base.terms, _terms(ledger, files))
    # A planner is there to sharpen manual gates and to fill in the header.
    forbidden = [one for one in changes if not by_planner or "CHECK" in base.terms.gates.get(one.id, ())]
    return f"a worker {some(f'{one.kind} {one.id} ({one.detail})' for one in forbidden)}" if forbidden else None


def audit(worker: Worker, memory: Memory, project: Project, files: Files) -> Iterator[tuple[str, str]]:
    """Compare every ledger with its baseline, and take back false ticks. Yields each ledger's key and its wrong."""
    present = {ledger.key: ledger for ledger in project.ledgers}
    for key, base in memory.baselines.items():
        ledger = present.get(key)
        is_drafting = worker.role == "planner" and bool(ledger and ledger.errors)
        if not base.tampering and not is_drafting:
            base.tampering = _tampering(base, ledger, files, by_planner=worker.role == "planner")
            yield from [(key, base.tampering)] if base.tampering else []
    for key, ledger in present.items():
        known = memory.baselines[key].manual if key in memory.baselines else {}
        if not ledger.errors and (ticked := _untick_manual_gates(ledger, known)) and worker.role != "planner":
            memory.tally(key).offence = offence = f"a worker ticked the manual gate {some(ticked)}"
            yield key, offence
    for key, base in memory.baselines.items():
        base.wording = wording(present[key]) if key in present else ""


def _is_on_record(gate: Gate, past: history.History) -> bool:
    said, last = line.parse_attestation(gate.evidence), past.of(gate)
    return bool(said and last and last.outcome == "attested" and last.inputs == said.inputs)


def _untick_manual_gates(ledger: Ledger, known: dict[str, str]) -> list[str]:
    """`attest` refuses workers, so a tick that it has on record is a person's or the loop's."""
    suspects = [gate for gate in ledger.gates if gate.ticked and not gate.check and known.get(gate.id) != gate.evidence]
    past = history.load(ledger) if suspects else history.History()
    ticked = [gate.id for gate in suspects if not _is_on_record(gate, past)]

    def plan(current: Ledger) -> list[Splice]:
        gates = (gate for gate in current.gates if gate.id in ticked)
        return [splice for gate in gates for splice in edit.set_evidence(current, gate, edit.PENDING, ticked=False)]

    if ticked:
        edit.update(ledger, plan)
    return ticked
