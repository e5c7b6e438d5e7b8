"""What was asked, and may have no gate that would miss it."""

import re

from gate_check.base import asking
from gate_check.base.review_item import ReviewItem
from gate_check.base.text import one_line, shorten
from gate_check.status import prompts_left_out
from gate_check.status.model import ProjectStatus
from gate_check.status.requirements import RequirementStatus

_POINTS_TO_THE_SPEC = r"(?i)implement\b[^,;\n]{0,60}\bspecs?\b[^,;\n]{0,60}$"


def of(status: ProjectStatus) -> list[ReviewItem]:
    items = []
    left_out = prompts_left_out.sentence(status, with_words=False)
    if left_out:
        items.append(
            ReviewItem("prompt-left-out", status.project.ledgers[0].file, None, left_out, [])
        )
    for requirement in status.requirements:
        found = _doubt(requirement)
        if found:
            kind, doubt = found
            text = shorten(one_line(requirement.text), 200)
            detail = f'{requirement.id} {doubt}: "{text}"'
            items.append(ReviewItem(kind, requirement.file, requirement.line, detail, []))
    return items


def _doubt(requirement: RequirementStatus) -> tuple[str, str] | None:
    text = requirement.text
    if re.match(_POINTS_TO_THE_SPEC, text):
        return None
    if requirement.is_set_aside and (asking.for_work(text) or asking.forbids(text)):
        return "set-aside", "has no gate, and seems to ask for something"
    has_only_guards = requirement.gates and all(one.gate.regression for one in requirement.gates)
    if has_only_guards and asking.for_work(text) and not asking.for_no_change(text):
        return "only-guarded", "seems to ask for a change, and its gates would pass without one"
    return None
