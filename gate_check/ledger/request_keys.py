"""Reading `REQUEST:`, `COVERS:` and `CONTEXT:`.

Older ledgers use these words as prose. So `REQUEST:` counts only above a fence of numbered lines,
and the other two are only collected here: they mean something if the task has requirements.
"""

import re

from gate_check.ledger import keys, limits, source, syntax
from gate_check.ledger.cursor import Cursor
from gate_check.ledger.model import Field, Ledger, RequestFence, Requirement
from gate_check.ledger.syntax import Label

# As in R1, FR-001 or 2.1. The digit tells it from a word.
REQUIREMENT_ID = r"(?=[A-Za-z._-]{0,20}\d)[A-Za-z0-9][A-Za-z0-9._-]{0,30}"
MARGIN = "    "  # of a requirement's later lines
_FIRST_LINE = rf" ?(?P<id>{REQUIREMENT_ID}):(?: |$)"
# An older ledger's example of an HTTP request may begin `v1:` or `200:`.
_FIRST_OF_ALL = rf"(?= ?(?:[A-Z]|\d+\.\d)){_FIRST_LINE}"
_ONLY_IDS = rf"(?:[\s,;*`–—]|and\b|(?:[\w./-]+:)?(?>{REQUIREMENT_ID}))++"


def take_request(cursor: Cursor, ledger: Ledger, row: int, label: Label) -> None:
    """Read the fence below `REQUEST:`, if there is one, and move past it."""
    opener = cursor.next_filled(row)
    if cursor.lines[row][label.value_column :].strip() or opener not in cursor.blocks.fences:
        return
    lines = cursor.take_fence(opener)
    filled = [line for line in lines if line.strip()]
    if filled and not re.match(_FIRST_OF_ALL, syntax.plain(filled[0])):
        if any(f"{keys.COVERS}:" in line for line in cursor.lines):
            cursor.warn(
                row,
                f"{keys.REQUEST}: is not read, since its first line has no number; "
                "begin each requirement with its own, as in `R1: ...`",
            )
        return
    ledger.looks_like_ledger = True
    ledger.request_fences.append(RequestFence(opener, cursor.next_row))
    ledger.requirements += _requirements(cursor, opener + 1, lines)
    if len(ledger.requirements) > limits.REQUIREMENTS:
        raise limits.exceeded(limits.REQUIREMENTS, "requirements", ledger.file, row + 1)


def _requirements(cursor: Cursor, first_row: int, lines: list[str]) -> list[Requirement]:
    begun: list[tuple[str, int, list[str]]] = []
    for row, line in enumerate(lines, first_row):
        match = re.match(_FIRST_LINE, syntax.plain(line))
        if match:
            begun.append((match["id"], row, [line[match.end() :]]))
        elif syntax.CONFLICT_MARKER.match(line):
            cursor.error(row, "merge conflict marker; keep the requirements of both sides")
            return []
        elif begun:
            begun[-1][2].append(line.removeprefix(MARGIN))
    requirements = []
    for requirement_id, row, its_lines in begun:
        text = source.readable("\n".join(its_lines).strip())
        requirements.append(Requirement(requirement_id, text, row))
    return requirements


def take_ids(cursor: Cursor, row: int, label: Label) -> Field:
    """Read `COVERS:` or `CONTEXT:`, whose ids may wrap or be bullets."""
    parts = [cursor.lines[row][label.value_column :].strip()]
    while cursor.is_wrapped(cursor.next_row) or cursor.is_sub_bullet(cursor.next_row, row):
        more = syntax.without_bullet(cursor.lines[cursor.next_row]).strip()
        if not re.fullmatch(_ONLY_IDS, more):
            break
        parts.append(more)
        cursor.next_row += 1
    value = source.readable(" ".join(parts).strip())
    return Field(label.word, value, row, cursor.next_row, label.column, label.value_column)
