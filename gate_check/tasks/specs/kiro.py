"""Kiro's `requirements.md` and `bugfix.md`. Criterion M of requirement N is cited as N.M.

Headings get translated, so a requirement is known by its number and its numbered list.
"""

import re

from gate_check.ledger import syntax
from gate_check.tasks.importers.plan import HEADING, Plan
from gate_check.tasks.request import Piece
from gate_check.tasks.specs import parts
from gate_check.tasks.specs.parts import Heading

# As in `Requirement 2: Login`, `要件2`, `R2`, `NFR-2` or `2.1 Login`.
_NUMBERED_HEADING = (
    r"\**(?:(?P<prefix>[A-Z]{2,5}-)|(?P<word>(?:[^\W\d]{1,16}[ -]?){1,2}?))?"
    r"(?P<number>\d{1,3}(?:\.\d{1,3}){0,2})(?!\.?\d)"
)
_A_SPECKIT_STORY = r"(?i)user story|.*\(priority: P\d\)"
_CRITERION = r"\s*(?P<number>\d{1,3})[.)．] *(?=\D)"
_CRITERION_WITH_ID = r"\s*(?:[-*+] +)?\**(?P<id>\d{1,3}\.\d{1,3})\.?\** +"


def read(plan: Plan) -> list[Piece]:
    numbered = []
    for heading in parts.headings(plan):
        match = re.match(_NUMBERED_HEADING, heading.text)
        if match and heading.level > 1 and not re.match(_A_SPECKIT_STORY, heading.text):
            numbered.append((heading, match))
    pieces = []
    for index, (heading, match) in enumerate(numbered, 1):
        is_a_group = index < len(numbered) and numbered[index][0].row < heading.stop
        own = heading._replace(stop=numbered[index][0].row) if is_a_group else heading
        own_id = (match["prefix"] or "") + match["number"]
        criteria = _criteria(plan, own, own_id) or _with_ids(plan, own.row + 1, own.stop)
        pieces += criteria
        # A bare number may only count the sections of the document.
        if not criteria and not is_a_group and (match["prefix"] or match["word"]):
            body = parts.text_of(plan, own.row + 1, own.stop)
            text = f"{plan.as_written(own.row, own.text)}\n{body}"
            pieces.append(Piece("" if own_id.isdecimal() else own_id, text))
    return pieces or _with_ids(plan, 0, len(plan.lines))


def _criteria(plan: Plan, heading: Heading, own_id: str) -> list[Piece]:
    """A list under a later heading holds notes, unless its numbers go on."""
    pieces = []
    margin = None
    position = 0
    is_under_a_later_heading = False
    for row in parts.shown_rows(plan, heading.row + 1, heading.stop):
        line = plan.lines[row]
        match = re.match(_CRITERION, line)
        if position and HEADING.match(line):
            is_under_a_later_heading = True
        if not match or (margin is not None and syntax.indent(line) > margin):
            continue
        if is_under_a_later_heading and int(match["number"]) <= position:
            break
        margin = syntax.indent(line)
        position = max(int(match["number"]), position + 1)  # Markdown counts a list of `1.` lines
        pieces.append(Piece(f"{own_id}.{position}", parts.item_text(plan, row, match.end())))
    return pieces


def _with_ids(plan: Plan, start: int, stop: int) -> list[Piece]:
    pieces = []
    for row in parts.shown_rows(plan, start, stop):
        match = re.match(_CRITERION_WITH_ID, plan.lines[row])
        if match:
            pieces.append(Piece(match["id"], parts.item_text(plan, row, match.end())))
    return pieces
