"""How each requirement of the task stands, given its gates."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import join_limited
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence import state
from gate_check.evidence.state import GateStatus, State
from gate_check.inputs.index import InputIndex
from gate_check.ledger import covering, discovery, layout
from gate_check.ledger.covering import Coverage, Covering, UnknownId
from gate_check.ledger.model import Ledger, Statement
from gate_check.ledger.project import Project


class RequirementState(StrEnum):
    """In the order in which they are counted."""

    UNMET = "unmet"
    HANDOFF = "handoff"
    PROVEN = "proven"  # only the report can tell this from `passed`
    PASSED = "passed"
    ATTESTED = "attested"
    SET_ASIDE = "set-aside"


class RequirementStatus(NamedTuple):
    id: str  # as it is written, such as `R1`
    text: str
    holder: str  # the name of its ledger
    file: str
    line: int
    gates: tuple[GateStatus, ...]
    is_set_aside: bool = False
    handoff: Statement | None = None
    is_plan_row: bool = False  # of the inventory in PLAN.md, and not of a ledger's request

    @property
    def qualified_id(self) -> str:
        return f"{self.holder}:{self.id}"

    @property
    def is_uncovered(self) -> bool:
        return not (self.gates or self.is_set_aside or self.handoff)

    @property
    def state(self) -> RequirementState:
        if self.is_uncovered:
            return RequirementState.UNMET
        if self.is_set_aside:
            return RequirementState.SET_ASIDE
        if self.handoff:
            return RequirementState.HANDOFF
        if any(gate.state.is_unmet for gate in self.gates):
            return RequirementState.UNMET
        if any(gate.state.is_handoff for gate in self.gates):
            return RequirementState.HANDOFF
        if any(gate.state is State.ATTESTED for gate in self.gates):
            return RequirementState.ATTESTED
        return RequirementState.PASSED


class Requirements(NamedTuple):
    statuses: list[RequirementStatus]
    faults: list[Problem]


def of_plans(project: Project, every_gate: Sequence[GateStatus]) -> list[RequirementStatus]:
    """The active rows of each inventory. A gate in a closed ledger counts as its text has it."""
    from gate_check.tree import coverage  # only `finish` has a use for it

    if project.base:
        has_its_top = any(ledger.origin.name == layout.ROOT_LEDGER for ledger in project.ledgers)
        if not has_its_top and not project.retired_folder:
            return []  # the branch is only a part of the task
    elif project.named:
        usual = layout.ledgers_with_scopes(project.root)
        if not any(ledger.path in usual for ledger in project.task_ledgers):
            return []
    status_of = {status.gate: status for status in every_gate}
    for ledger in project.closed:
        status_of |= {status.gate: status for status in state.assess_text(ledger)}
    statuses = []
    for row in coverage.active_rows(project):
        gates = tuple(status_of[gate] for gate in row.gates if gate in status_of)
        met_or_open = tuple(
            gate for gate in gates if gate.ledger.closed is None or gate.state.is_met
        )
        statuses.append(
            RequirementStatus(
                row.id, row.outcome, "PLAN", row.file, row.line, met_or_open, is_plan_row=True
            )
        )
    return statuses


def assess(
    project: Project, every_gate: Sequence[GateStatus], disclosures: Sequence[Disclosure]
) -> Requirements:
    """The requirements that the project's ledgers hold. Any ledger of the task may cover them."""
    if not any(ledger.requirements for ledger in project.ledgers):
        return Requirements([], [])
    others = _rest_of_the_task(project)
    found = covering.of([*project.ledgers, *others])
    status_of = {status.gate: status for status in every_gate}
    if others:
        status_of |= {status.gate: status for status in state.assess(others, InputIndex(others))}
    statuses = []
    for coverage in found.requirements:
        if coverage.ledger not in others:
            gates = tuple(status_of[gate] for _, gate in coverage.gates if gate in status_of)
            statuses.append(_status(coverage, gates))

    # The removal of a requirement is a disclosure, and need not be an error too.
    removed = {disclosure.change.subject.upper() for disclosure in disclosures}
    faults = [
        _fault(unknown, found)
        for unknown in found.unknown
        if unknown.ledger not in others and unknown.name.upper() not in removed
    ]
    return Requirements(statuses, faults)


def _rest_of_the_task(project: Project) -> list[Ledger]:
    """The open ledgers that naming files, or choosing one scope of several, has left out."""
    if project.retired_folder or project.base:
        return []
    try:
        scopes = layout.scopes(project.root)
        if not project.named and len(scopes) == len(project.scopes):
            return []
        whole = discovery.discover(project.root, scopes)
    except GateCheckError:
        return []  # what nobody asked about is no reason to fail
    paths = {ledger.path for ledger in project.ledgers}
    return [ledger for ledger in whole.ledgers if ledger.path not in paths and not ledger.errors]


def _status(coverage: Coverage, gates: tuple[GateStatus, ...]) -> RequirementStatus:
    requirement = coverage.requirement
    return RequirementStatus(
        requirement.id,
        requirement.text,
        coverage.ledger.name,
        coverage.ledger.file,
        requirement.line,
        gates,
        coverage.is_set_aside,
        coverage.handoff,
    )


def _fault(unknown: UnknownId, found: Covering) -> Problem:
    namesakes = [one.id for one in found.requirements if one.requirement.id == unknown.name]
    if namesakes:
        cause = f"could mean several requirements; write {' or '.join(namesakes[:3])}"
    else:
        ids = join_limited((one.requirement.id for one in found.requirements), 12)
        cause = f"is not a requirement; name some of {ids}"
    message = f"{unknown.field.key} {unknown.name} {cause}"
    return Problem(message, unknown.ledger.file, unknown.field.line)
