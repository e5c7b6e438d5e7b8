"""Healing merge conflicts in which the two sides differ only in boxes and evidence."""

import re
from typing import NamedTuple

from gate_check.evidence import line_format
from gate_check.ledger import edit, syntax
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.source import Splice

_MARKER_LINE = r"([<|=>])\1{6}(?: |$)"
# The markers of one conflict, by their first characters. Only the diff3 style has the `|`.
_MARKER_SEQUENCE = r"<\|?=>"


class _Conflict(NamedTuple):
    """Each splice replaces the whole conflict with one side of it."""

    ours: Splice
    theirs: Splice


def heal(ledger: Ledger) -> list[Splice]:
    """Merge all of the conflicts, or none. A tick survives, since its digest will judge it."""
    if not ledger.errors:
        return []
    lines = ledger.source.lines
    conflicts = _find_conflicts(lines)
    if not conflicts:
        return []
    for conflict in conflicts:
        if _without_results(conflict.ours.lines) != _without_results(conflict.theirs.lines):
            return []
    ours = edit.preview(ledger, [conflict.ours for conflict in conflicts])
    theirs = edit.preview(ledger, [conflict.theirs for conflict in conflicts])
    if ours.errors or theirs.errors or len(ours.gates) != len(theirs.gates):
        return []

    splices = []
    for our_gate, their_gate in zip(ours.gates, theirs.gates, strict=True):
        evidence = _merged_evidence(our_gate, their_gate)
        if evidence is not None:
            splices += edit.set_evidence(ours, our_gate, evidence, ticked=True, whole=True)
    healed = edit.preview(ours, splices).source.lines
    return [_splice_between(lines, healed, conflicts)]


def _splice_between(lines: list[str], healed: list[str], conflicts: list[_Conflict]) -> Splice:
    """One splice from `lines` to `healed`. Rows that it leaves out keep their own line endings."""
    start = 0
    while start < conflicts[0].ours.start and healed[start] == lines[start]:
        start += 1
    tail = lines[conflicts[-1].ours.stop :]
    kept = 0
    if healed[len(healed) - len(tail) :] == tail:
        kept = len(tail)
    return Splice(start, len(lines) - kept, healed[start : len(healed) - kept])


def _merged_evidence(ours: Gate, theirs: Gate) -> str | None:
    """The evidence to tick the gate with, or None to keep our side as it is."""
    if not theirs.ticked or ours.evidence == theirs.evidence:
        return None
    if not ours.ticked or ours.evidence.lower() in ("", edit.PENDING):
        return theirs.evidence
    if ours.check or line_format.is_versioned(ours.evidence):
        return None
    return f"{ours.evidence}; {theirs.evidence}"


def _find_conflicts(lines: list[str]) -> list[_Conflict]:
    marker_rows = [row for row, line in enumerate(lines) if re.match(_MARKER_LINE, line)]
    markers = "".join(lines[row][0] for row in marker_rows)
    conflicts = []
    for match in re.finditer(_MARKER_SEQUENCE, markers):
        rows = marker_rows[match.start() : match.end()]
        start = rows[0]
        stop = rows[-1] + 1
        our_lines = lines[rows[0] + 1 : rows[1]]
        their_lines = lines[rows[-2] + 1 : rows[-1]]
        conflicts.append(
            _Conflict(Splice(start, stop, our_lines), Splice(start, stop, their_lines))
        )
    return conflicts


def _without_results(lines: list[str]) -> list[str]:
    """The lines with their boxes cut out, and without those of evidence."""
    kept = []
    for line in lines:
        plain_line = syntax.plain(line)
        key = syntax.find_key(plain_line)
        if key and key.name == "EVIDENCE":
            continue
        box = syntax.find_box(plain_line)
        if box:
            kept.append(line[: box.column] + line[box.stop :])
        else:
            kept.append(line)
    return kept
