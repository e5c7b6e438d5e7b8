"""What a planner's draft adds, and whether it is sound."""

import itertools

from gate_check.agents import caller
from gate_check.base.text import join_limited, words_of
from gate_check.contract import authors
from gate_check.contract.authors import Author
from gate_check.contract.from_history import LocalContract
from gate_check.evidence.state import GateStatus
from gate_check.ledger import edit, request_block
from gate_check.ledger.project import Project
from gate_check.ledger.term_values import gate_terms
from gate_check.lint import rules
from gate_check.loop import baselines
from gate_check.loop.loop_state import LoopState, gate_identity
from gate_check.status import advice
from gate_check.status.model import ProjectStatus
from gate_check.tasks import request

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
        state.request = _numbered(state.task, status.project)
        baselines.refresh(status, state)


def _numbered(task: str, project: Project) -> dict[str, str]:
    """A requirement that a ledger already holds keeps its id."""
    held = {one.words: one.id for ledger in project.ledgers for one in ledger.requirements}
    taken = {gate.id for ledger in project.ledgers for gate in ledger.gates} | {*held.values()}
    unused = (f"R{number}" for number in itertools.count(1) if f"R{number}" not in taken)
    numbered = {}
    for piece in request.of_text(task, Author.STATED).pieces:
        numbered[held.get(words_of(piece.text)) or next(unused)] = piece.text
    return numbered


def write_request(status: ProjectStatus, state: LoopState) -> bool:
    """Give a draft the task's own words, unless it ignores them. Returns whether it has them."""
    ledgers = status.project.ledgers
    has_covers = any(gate.covers for ledger in ledgers for gate in ledger.gates)
    if not state.request or not (has_covers or any(ledger.request_fences for ledger in ledgers)):
        return False
    holder = request.holder_in(status.project)
    if holder.errors:
        return False  # the draft goes back anyway
    edit.update(holder, lambda current: request_block.put_back(current, state.request))
    author = Author.USER if caller.is_a_person() else Author.STATED
    authors.note(holder.root, state.request.values(), author)
    return True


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
    for requirement in status.uncovered:
        remedy = advice.how_to_cover(requirement.id)
        faults.append(f"{requirement.qualified_id} has no gate: {remedy}")
    new_ids = new_gates(status, state)
    for ledger in status.project.ledgers:
        for finding in rules.lint(ledger):
            if finding.rule in _FATAL_RULES and f"{ledger.name}:{finding.gate}" in new_ids:
                place = f"{finding.file} {finding.gate}"
                faults.append(f"{place}: {finding.message}. Better: {finding.better}")
    return faults


def fault_of_first_run(status: ProjectStatus, state: LoopState) -> str | None:
    """Why a plan that has just been run, with no work done, does not observe the task."""
    new_ids = new_gates(status, state)
    checks = [one for one in status.gates if one.gate.check and one.gate.regression is None]
    if not new_ids or _has_work_been_done(checks, new_ids, state):
        return None  # it may have met the new gates too
    new_checks = [one for one in checks if one.id in new_ids]
    passing = [one for one in new_checks if one.state.is_met]
    if all(one.state.is_met for one in new_checks or checks):
        return (
            "No new check fails before the work, so none observes the task. "
            "Add checks that fail now."
        )
    if passing and status.requirements:
        return (
            f"{join_limited(one.id for one in passing)} passed before any work was done. Give "
            "each a check that fails now, or `REGRESSION:` if it guards what already works."
        )
    return None


def _has_work_been_done(checks: list[GateStatus], new_ids: set[str], state: LoopState) -> bool:
    """A gate that passed before a task was given says nothing about that task."""
    if state.task:
        return any(counters.tried for counters in state.counters.values())
    return any(one.state.is_met and one.id not in new_ids for one in checks)


def withdraw_draft(status: ProjectStatus, state: LoopState) -> None:
    """Running a draft must not turn the planner's next one into a weakening."""
    new_ids = new_gates(status, state)
    contract = LocalContract(status.project, status.files)
    for ledger in status.project.ledgers:
        drafted = [gate.id for gate in ledger.gates if ledger.qualified(gate) in new_ids]
        if drafted:
            contract.withdraw(ledger, drafted)
