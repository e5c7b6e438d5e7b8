"""Plans in other forms, read as drafts of ledgers.

A tick in a plan is only a claim, so every gate comes in open.
"""

from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem
from gate_check.ledger import source
from gate_check.system import fs
from gate_check.tasks.drafts import Draft
from gate_check.tasks.importers import goals, laizy, lazycodex, outline
from gate_check.tasks.importers.plan import Plan


def read(path: Path) -> tuple[Draft, list[Problem]]:
    return parse(fs.read_through_links(path, source.LARGEST), str(path))


def parse(data: bytes, file: str) -> tuple[Draft, list[Problem]]:
    """The draft, and a warning for each line that looks like a task and was not taken."""
    plan = Plan(data, file)
    root = _draft_of(plan)
    if not root.children:
        message = (
            "has no tasks; write them as a nested list, `### [ ] M1 - Title` milestones, "
            "a `## Todos` section, or goals.json"
        )
        raise GateCheckError.of([*plan.warnings, Problem(message, file)])
    return root, plan.warnings


def _draft_of(plan: Plan) -> Draft:
    if goals.recognises(plan):
        return goals.read(plan)
    if laizy.recognises(plan):
        return laizy.read(plan)
    if lazycodex.recognises(plan):
        return lazycodex.read(plan)
    return outline.read(plan)
