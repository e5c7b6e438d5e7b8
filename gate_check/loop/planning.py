"""What a planner's draft adds, and whether it is sound."""

from gate_check.evidence.state import GateStatus
from gate_check.ledger.term_values import gate_terms
from gate_check.lint import rules
from gate_check.loop import baselines
from gate_check.loop.loop_state import LoopState, gate_identity
from gate_check.status.model import ProjectStatus

# The lint rules that make a gate worthless. Other findings go to the critic as advice.
_FATAL_RULES = ("placeholder", "tautological-check", "matches-anything", "side-effect")


def begin_draft(status: ProjectStatus, state: LoopState) -> None:
    """Get ready for a planner. Before its first draft, note which gates are already there."""
    state.ask_for_draft()
    if state.gates_before_plan is None:
        state.gates_before_plan = [
            _identity(gate_status)
            for gate_status in status.gates
            if not gate_status.gate.placeholder
        ]
        baselines.refresh(status, state)


def new_gates(status: ProjectStatus, state: LoopState) -> set[str]:
    """The qualified ids of the gates that the plan has added, or given another check."""
    earlier = set(state.gates_before_plan or ())
    return {gate_status.id for gate_status in status.gates if _identity(gate_status) not in earlier}


def _identity(status: GateStatus) -> str:
    return gate_identity(status.ledger.key, status.gate.id, gate_terms(status.gate))


def faults_of_draft(status: ProjectStatus, state: LoopState) -> list[str]:
    """Why a planner's draft cannot go to the critic."""
    faults = [str(error) for error in status.errors]
    if not status.project.ledgers:
        faults.append("no ledger was written")
    new_ids = new_gates(status, state)
    for ledger in status.project.ledgers:
        for finding in rules.lint(ledger):
            if finding.rule in _FATAL_RULES and f"{ledger.name}:{finding.gate}" in new_ids:
                place = f"{finding.file} {finding.gate}"
                faults.append(f"{place}: {finding.message}. Better: {finding.better}")
    return faults
