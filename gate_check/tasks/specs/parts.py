"""The sections and list items of a spec."""

import textwrap
from typing import NamedTuple

from gate_check.ledger import syntax
from gate_check.tasks.importers.plan import HEADING, Plan


class Heading(NamedTuple):
    row: int
    level: int
    text: str
    stop: int  # the row of the next heading that is not below it


def headings(plan: Plan) -> list[Heading]:
    found: list[Heading] = []
    still_open: list[int] = []
    for row, line in enumerate(plan.lines):
        match = HEADING.match(line)
        if not match or row in plan.hidden:
            continue
        level = len(match["hashes"])
        while still_open and found[still_open[-1]].level >= level:
            index = still_open.pop()
            found[index] = found[index]._replace(stop=row)
        still_open.append(len(found))
        found.append(Heading(row, level, match["text"].strip(), len(plan.lines)))
    return found


def text_of(plan: Plan, start: int, stop: int) -> str:
    """As it is written, less its comments and empty lines."""
    rows = [row for row in range(start, stop) if row not in plan.in_comments]
    return textwrap.dedent("\n".join(plan.raw[row] for row in rows if plan.raw[row].strip()))


def item_text(plan: Plan, row: int, column: int) -> str:
    """From this column of a list item, with the lines that it wraps onto or has under it."""
    margin = syntax.indent(plan.lines[row])
    stop = row + 1
    for later in range(row + 1, len(plan.lines)):
        line = plan.lines[later]
        if not line.strip():
            continue
        is_wrapped = later == stop and line.lstrip()[0].isalpha() and not syntax.bullet_width(line)
        if syntax.indent(line) <= margin and not is_wrapped:
            break
        stop = later + 1
    return f"{plan.raw[row][column:]}\n{text_of(plan, row + 1, stop)}".strip()


def shown_rows(plan: Plan, start: int, stop: int) -> list[int]:
    return [row for row in range(start, stop) if row not in plan.hidden]
