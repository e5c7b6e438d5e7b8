"""OpenSpec's `spec.md`: a requirement is a named heading, with its scenarios. It has no id."""

import re

from gate_check.tasks.importers.plan import Plan
from gate_check.tasks.request import Piece
from gate_check.tasks.specs import parts
from gate_check.tasks.specs.parts import Heading

_REQUIREMENT = r"(?i)Requirement:\s*"
_DELTA = r"(?i)(ADDED|MODIFIED|REMOVED|RENAMED) Requirements"
_LISTED_NAME = r"\s*[-*+] +`?#* ?Requirement:"
_OLD_NAME = r"\s*(?:[-*+] +)?\**FROM\b"


def read(plan: Plan) -> list[Piece]:
    pieces = []
    delta = ""
    for heading in parts.headings(plan):
        requirement = re.match(_REQUIREMENT, heading.text)
        if requirement:
            name = plan.as_written(heading.row, heading.text)[requirement.end() :]
            if delta in ("MODIFIED", "REMOVED"):
                name = f"{delta}: {name}"
            body = parts.text_of(plan, heading.row + 1, heading.stop)
            pieces.append(Piece("", f"{name}\n{body}"))
        elif heading.level <= 2:
            section = re.match(_DELTA, heading.text)
            delta = section[1].upper() if section else ""
            if delta == "RENAMED":
                pieces += _listed(plan, heading, _OLD_NAME, delta)
            elif delta == "REMOVED":
                pieces += _listed(plan, heading, _LISTED_NAME, delta)
    return pieces


def _listed(plan: Plan, section: Heading, first_line: str, delta: str) -> list[Piece]:
    """Requirements that a section names in a list, and not in headings."""
    rows = parts.shown_rows(plan, section.row + 1, section.stop)
    starts = [row for row in rows if re.match(first_line, plan.lines[row])]
    stops = [*starts[1:], section.stop]
    return [
        Piece("", f"{delta}:\n{parts.text_of(plan, start, stop)}")
        for start, stop in zip(starts, stops, strict=False)
    ]
