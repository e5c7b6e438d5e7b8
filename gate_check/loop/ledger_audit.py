"""What a worker must not do to a ledger: weaken it, tick a manual gate, or get a check approved."""

from typing import NamedTuple

from gate_check.base.text import join_limited
from gate_check.evidence import line_format, run_history
from gate_check.evidence.run_history import Outcome
from gate_check.ledger import edit
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.source import Splice
from gate_check.ledger.term_values import gate_terms
from gate_check.loop import baselines
from gate_check.loop.loop_state import LoopState, Worker, gate_identity
from gate_check.status.model import ProjectStatus


class Violation(NamedTuple):
    ledger_key: str
    reason: str


def audit(worker: Worker, status: ProjectStatus, state: LoopState) -> list[Violation]:
    """Record what a worker did to the ledgers, undo its ticks, and return the new violations."""
    is_planner = worker.role == "planner"
    is_planning = state.gates_before_plan is not None
    ledgers = {ledger.key: ledger for ledger in status.project.ledgers}
    violations = []

    for key, baseline in state.baselines.items():
        ledger = ledgers.get(key)
        if baseline.tampering:
            continue
        only = None
        if is_planner:
            if ledger and ledger.errors:
                continue  # a broken draft goes back to the planner
            only = _fixed_for_planner(key, ledger, state)
        baseline.tampering = baselines.find_tampering(
            key, baseline, ledger, status, only, with_protected_files=is_planning
        )
        if baseline.tampering:
            violations.append(Violation(key, baseline.tampering))

    for key, ledger in ledgers.items():
        if not is_planner:
            _note_added_checks(ledger, state)
        if ledger.errors:
            continue
        unticked = _untick_manual_gates(ledger, state)
        if unticked and not is_planner:
            reason = f"a worker ticked the manual gate {join_limited(unticked)}"
            state.counters_for(key).violation = reason
            violations.append(Violation(key, reason))

    # Otherwise the worker's edits would pass for a person's, and reset the limits.
    for key, baseline in state.baselines.items():
        baseline.text_digest = baselines.text_digest(ledgers.get(key))
    if is_planner and not status.project.errors:
        baselines.refresh(status, state)  # the critic must leave this draft alone
    return violations


def _fixed_for_planner(ledger_key: str, ledger: Ledger | None, state: LoopState) -> set[str]:
    """The gate ids and header keys that the planner may not change.

    It may rewrite its own draft, sharpen a manual gate that has no `BY:`, and fill in a header.
    """
    gates_before_plan = state.gates_before_plan or []
    present_ids = set()
    if ledger:
        present_ids = {gate.id for gate in ledger.gates}
    fixed: set[str] = set()
    for gate_id, keys in state.baselines[ledger_key].terms.gates.items():
        if gate_identity(ledger_key, gate_id, keys) not in gates_before_plan:
            continue
        if "CHECK" in keys:
            fixed.update((gate_id, "PROTECT", "INPUTS"))
        elif "BY" in keys or gate_id not in present_ids:
            fixed.add(gate_id)
    return fixed


def _note_added_checks(ledger: Ledger, state: LoopState) -> None:
    agreed_gates = {}
    if ledger.key in state.baselines:
        agreed_gates = state.baselines[ledger.key].terms.gates
    definitions = set(state.worker_added_checks)
    for gate in ledger.gates:
        if gate.check and agreed_gates.get(gate.id) != gate_terms(gate):
            definitions.add(line_format.definition(gate))
    state.worker_added_checks = sorted(definitions)


def _untick_manual_gates(ledger: Ledger, state: LoopState) -> list[str]:
    """Reopen the manual gates that a worker ticked, and return their ids."""
    known_evidence = {}
    if ledger.key in state.baselines:
        known_evidence = state.baselines[ledger.key].manual_evidence
    newly_ticked = [
        gate
        for gate in ledger.gates
        if gate.ticked and not gate.check and known_evidence.get(gate.id) != gate.evidence
    ]
    if not newly_ticked:
        return []
    history = run_history.load(ledger)
    gate_ids = [gate.id for gate in newly_ticked if not _was_attested(gate, history)]

    def untick(current: Ledger) -> list[Splice]:
        splices: list[Splice] = []
        for gate in current.gates:
            if gate.id in gate_ids:
                splices.extend(edit.set_evidence(current, gate, edit.PENDING, ticked=False))
        return splices

    if gate_ids:
        edit.update(ledger, untick)
    return gate_ids


def _was_attested(gate: Gate, history: run_history.RunHistory) -> bool:
    """Whether `attest` made this tick. It refuses workers, so a person or the loop called it."""
    attestation = line_format.parse_attestation(gate.evidence)
    last_run = history.last_run(gate)
    if not attestation or not last_run:
        return False
    return last_run.outcome is Outcome.ATTESTED and last_run.inputs == attestation.inputs
