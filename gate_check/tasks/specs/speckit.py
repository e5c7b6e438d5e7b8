"""spec-kit's `spec.md`: each requirement and success criterion has a bold id."""

import re

from gate_check.tasks.importers.plan import Plan
from gate_check.tasks.request import Piece
from gate_check.tasks.specs import parts

# The 0 tells `DATA-001` from `SHA-256`.
ID = r"(?:(?:N?FR|SC)(?:-[A-Z]{1,8})?-\d{1,5}|[A-Z]{2,5}-0\d{1,4})(?:\.\d{1,3}|[a-z])?"
_BEGINNING = r"\s*(?:(?:[-*+]|\d{1,3}[.)]|#{2,6}|\|) +(?:\[.\] +)?)?"
_REQUIREMENT = (
    rf"{_BEGINNING}(?:\*\*(?P<bold>{ID})(?::?\*\*(?::| \|)?\s*|(?= ))"
    rf"|(?P<bare>{ID})(?::| \|)\s*)"
)
_TITLE_LABEL = "Feature Specification:"


def read(plan: Plan) -> list[Piece]:
    """An id's later lines refer to it, as in a table of which story needs what."""
    texts: dict[str, str] = {}
    sections = {heading.row: heading for heading in parts.headings(plan)}
    for row in parts.shown_rows(plan, 0, len(plan.lines)):
        match = re.match(_REQUIREMENT, plan.lines[row])
        if not match:
            continue
        if row in sections:
            body = parts.text_of(plan, row + 1, sections[row].stop)
            text = f"{plan.raw[row][match.end() :]}\n{body}".strip()
        else:
            text = parts.item_text(plan, row, match.end())
        if match[0].count("**") == 1:
            text = text.replace("**", "", 1)  # a name was in bold along with the id
        if text:
            texts.setdefault(match["bold"] or match["bare"], text)
    return [Piece(own_id, text) for own_id, text in texts.items()]


def title(plan: Plan) -> str | None:
    if not plan.title.startswith(_TITLE_LABEL):
        return None
    return plan.title.removeprefix(_TITLE_LABEL).strip()
