"""LazyCodex's goals.json: goals in order, each with its success criteria."""

import re
from typing import Annotated

from gate_check.base import json_input, records
from gate_check.base.errors import GateCheckError
from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import Plan, command_in

_PLACEHOLDER = re.compile(
    r"(?i)revise_criterion|^\W*(?:todo|tbd|n/a|stub|placeholder|replace me)?\W*$"
)


class _Criterion(Struct):
    scenario: Annotated[str | None, Stored("scenario")] = None
    expected_evidence: Annotated[str | None, Stored("expectedEvidence")] = None


class _Goal(Struct):
    title: Annotated[str, Stored("title")]
    objective: Annotated[str | None, Stored("objective")] = None
    criteria: Annotated[list[_Criterion], Stored("successCriteria")] = field(default_factory=list)
    steering_status: Annotated[str | None, Stored("steeringStatus")] = None
    superseded_by: Annotated[list[str] | None, Stored("supersededBy")] = None


class _Goals(Struct):
    goals: Annotated[list[_Goal], Stored("goals")]
    objective: Annotated[str | None, Stored("codexObjective")] = None


def recognises(plan: Plan) -> bool:
    return plan.file.lower().endswith(".json") or "".join(plan.lines[:5]).lstrip().startswith("{")


def read(plan: Plan) -> Draft:
    document = _decode(plan)
    root = Draft("the goals", notes=_lines_of(document.objective))
    for number, goal in enumerate(document.goals, 1):
        if goal.steering_status == "superseded" or goal.superseded_by:
            continue
        if not goal.title.strip():
            raise GateCheckError(f"goal {number} has a blank title; give it one", plan.file)
        leaf = Draft(goal.title, needs=root.children[-1:], notes=_lines_of(goal.objective))
        for criterion in goal.criteria:
            _add_criterion(plan, leaf, criterion)
        root.children.append(leaf)
    return root


def _decode(plan: Plan) -> _Goals:
    try:
        parsed = json_input.parse("\n".join(plan.raw))
        _make_successors_lists(parsed)
        return records.decode(_Goals, parsed)
    except ValueError as error:
        message = (
            f"is not a goals.json ({error}); it needs a `goals` list, and a `title` in each goal"
        )
        raise GateCheckError(message, plan.file, json_input.line_of(error)) from error


def _make_successors_lists(parsed: object) -> None:
    """Turn each `supersededBy` that is a single id into a list of it."""
    goals = json_input.dig(parsed, "goals")
    if not isinstance(goals, list):
        return
    for goal in goals:
        successor = json_input.dig(goal, "supersededBy")
        if isinstance(successor, str):
            goal["supersededBy"] = [successor]


def _lines_of(text: str | None) -> list[str]:
    return re.split(r"\r?\n", text or "")


def _add_criterion(plan: Plan, leaf: Draft, criterion: _Criterion) -> None:
    scenario = (criterion.scenario or "").strip()
    evidence = (criterion.expected_evidence or "").strip()
    if _PLACEHOLDER.search(scenario) or "revise_criterion" in evidence:
        if scenario:
            leaf.notes.append(f"Left out, as a placeholder: {scenario}")
        return
    gate = DraftGate(scenario)
    command = command_in(evidence) or command_in(scenario)
    if command:
        gate.keys["CHECK"] = plan.exact(None, command.replace("\r\n", "\n"))
    leaf.gates.append(gate)
    if evidence:
        leaf.notes += _lines_of(f"Evidence for G{len(leaf.gates)}: {evidence}")
