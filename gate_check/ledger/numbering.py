"""Ids for the gates that have none, which unlazy 2.0 allowed."""

import re

from gate_check.ledger import syntax
from gate_check.ledger.model import Ledger
from gate_check.ledger.source import Splice


def number_gates(ledger: Ledger) -> list[Splice]:
    """Give an id to each box that needs one."""
    if not ledger.idless_lines:
        return []
    lines = ledger.source.lines
    # No id that appears anywhere is reused: a statement or a plan may still mean the old gate.
    taken = set(re.findall(r"G\d+", "\n".join(lines)))
    number = 0
    splices = []
    for line_number in ledger.idless_lines:
        row = line_number - 1
        line = lines[row]
        box = syntax.find_box(syntax.plain(line))
        if not box or not line[box.stop :].strip():
            continue
        number += 1
        while f"G{number}" in taken:
            number += 1
        title = line[box.stop :].lstrip()
        splices.append(Splice.of_row(row, f"{line[: box.stop]} G{number}: {title}"))
    return splices
