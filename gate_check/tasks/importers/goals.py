"""LazyCodex's goals.json: goals in order, each with its success criteria."""

import json
import re
from dataclasses import dataclass, field
from typing import Annotated

from gate_check.base import records
from gate_check.base.errors import GateCheckError
from gate_check.base.records import Stored
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import Plan, one_command

_UNTOUCHED = re.compile(
    r"(?i)revise_criterion|^\W*(?:todo|tbd|n/a|stub|placeholder|replace me)?\W*$"
)


# The field names are the file's own.
@dataclass
class _Criterion:
    scenario: Annotated[str | None, Stored("scenario")] = None
    expectedEvidence: Annotated[str | None, Stored("expectedEvidence")] = None


@dataclass
class _Goal:
    title: Annotated[str, Stored("title")]
    objective: Annotated[str | None, Stored("objective")] = None
    successCriteria: Annotated[list[_Criterion], Stored("successCriteria")] = field(
        default_factory=list
    )
    steeringStatus: Annotated[str | None, Stored("steeringStatus")] = None
    supersededBy: Annotated[list[str] | None, Stored("supersededBy")] = None


@dataclass
class _Goals:
    goals: Annotated[list[_Goal], Stored("goals")]
    codexObjective: Annotated[str | None, Stored("codexObjective")] = None


def recognises(plan: Plan) -> bool:
    return plan.file.lower().endswith(".json") or "".join(plan.lines[:5]).lstrip().startswith("{")


def read(plan: Plan) -> Draft:
    try:
        parsed = json.loads("\n".join(plan.raw))
        for goal in (
            parsed.get("goals", [])
            if isinstance(parsed, dict) and isinstance(parsed.get("goals"), list)
            else ()
        ):
            if isinstance(goal, dict) and isinstance(goal.get("supersededBy"), str):
                goal["supersededBy"] = [goal["supersededBy"]]
        document = records.decode(_Goals, parsed)
    except (ValueError, RecursionError) as error:
        message = (
            f"is not a goals.json ({error}); it needs a `goals` list, and a `title` in each goal"
        )
        raise GateCheckError(message, plan.file, getattr(error, "lineno", None)) from error
    root = Draft("the goals", notes=(document.codexObjective or "").split("\n"))
    for number, goal in enumerate(document.goals, 1):
        if goal.steeringStatus == "superseded" or goal.supersededBy:
            continue
        if not goal.title.strip():
            raise GateCheckError(f"goal {number} has a blank title; give it one", plan.file)
        leaf = Draft(goal.title, needs=root.children[-1:], notes=(goal.objective or "").split("\n"))
        for criterion in goal.successCriteria:
            scenario, evidence = (
                (criterion.scenario or "").strip(),
                (criterion.expectedEvidence or "").strip(),
            )
            if _UNTOUCHED.search(scenario) or "revise_criterion" in evidence:
                leaf.notes += [f"Left out, as a placeholder: {scenario}"] if scenario else []
            else:
                command = one_command(evidence) or one_command(scenario)
                leaf.gates.append(DraftGate(scenario, {"CHECK": command} if command else {}))
                leaf.notes += [f"Evidence for G{len(leaf.gates)}: {evidence}"] if evidence else []
        root.children.append(leaf)
    return root
