"""`lint --fix`: changes of form. Each step is parsed again, and dropped unless the ledger means what it meant."""

import re
from collections.abc import Callable, Iterator
from itertools import count

from gate_check.ledger import edit, keys, parse, source, syntax, unlazy_calls
from gate_check.ledger.model import Field, Gate, Ledger
from gate_check.ledger.source import Splice


def fix(ledger: Ledger) -> list[str]:
    """Rewrite the ledger on disk, and say what was done."""
    steps: dict[str, Callable[[Ledger], list[Splice]]] = {
        "healed the merge conflicts": _heal_conflicts,
        "numbered the gates": _number_gates,
        "rewrote tolerated forms": _canonical_forms,
        "rewrote calls of unlazy's scripts": _modern_calls,
    }
    done = []
    for said, step in steps.items():
        if ledger.source.data and _after(ledger, step(ledger)).source.data != ledger.source.data:
            edit.update(ledger, step, even_if_broken=True)
            ledger = edit.reread(ledger)
            done.append(said)
    return done


def _after(ledger: Ledger, splices: list[Splice]) -> Ledger:
    return (
        parse.parse(ledger.source.spliced(splices), ledger.path, ledger.file) if splices else ledger
    )


def _meaning(ledger: Ledger) -> object:
    gates = [
        (gate.id, gate.title, gate.ticked, {k: f.value for k, f in gate.fields.items()})
        for gate in ledger.gates
    ]
    header = (ledger.title, ledger.header_lists, ledger.header_texts)
    return gates, header, [statement[:3] for statement in ledger.statements], len(ledger.errors)


def _heal_conflicts(ledger: Ledger) -> list[Splice]:
    """Only if the two sides differ in nothing but boxes and evidence. A tick survives: its digest will judge it."""
    hunks = list(_conflicts(ledger.source.lines)) if ledger.errors else []
    if not hunks or any(_skeleton(ours.lines) != _skeleton(theirs.lines) for ours, theirs in hunks):
        return []
    ours, theirs = (_after(ledger, [hunk[side] for hunk in hunks]) for side in (0, 1))
    if ours.errors or theirs.errors or len(ours.gates) != len(theirs.gates):
        return []
    merged = [
        splice
        for mine, other in zip(ours.gates, theirs.gates, strict=True)
        if (evidence := _merged_evidence(mine, other)) is not None
        for splice in edit.set_evidence(
            ours, mine, evidence, ticked=mine.ticked or other.ticked, whole=True
        )
    ]
    healed = _after(ours, merged).source.lines
    first, last = hunks[0][0].start, hunks[-1][0].stop
    start = next((row for row in range(first) if healed[row] != ledger.source.lines[row]), first)
    tail = ledger.source.lines[last:]
    kept = len(tail) if healed[len(healed) - len(tail) :] == tail else 0
    return [Splice(start, len(ledger.source.lines) - kept, healed[start : len(healed) - kept])]


def _merged_evidence(mine: Gate, other: Gate) -> str | None:
    if not other.ticked or mine.evidence == other.evidence:
        return None
    if not mine.ticked or mine.evidence.lower() in ("", edit.PENDING):
        return other.evidence
    is_ours = mine.evidence.startswith(("automatic-evidence=", "attested="))
    return None if is_ours or mine.check else f"{mine.evidence}; {other.evidence}"


def _conflicts(lines: list[str]) -> Iterator[tuple[Splice, Splice]]:
    marks = [
        (row, line[0]) for row, line in enumerate(lines) if re.match(r"([<|=>])\1{6}(?: |$)", line)
    ]
    for found in re.finditer(r"<\|?=>", "".join(mark for _, mark in marks)):
        start, ours_stop, *_ = rows = [row for row, _ in marks[found.start() : found.end()]]
        yield (
            Splice(start, rows[-1] + 1, lines[start + 1 : ours_stop]),
            Splice(start, rows[-1] + 1, lines[rows[-2] + 1 : rows[-1]]),
        )


def _skeleton(lines: list[str]) -> list[str]:
    kept = (
        line
        for line in lines
        if not ((key := syntax.key(syntax.plain(line))) and key.key == "EVIDENCE")
    )
    return [
        line[: box.column] + line[box.stop :] if (box := syntax.box(syntax.plain(line))) else line
        for line in kept
    ]


def _number_gates(ledger: Ledger) -> list[Splice]:
    """An id that appears anywhere in the file is not reused: a statement or a plan may still mean the old gate."""
    mentioned = (
        set(re.findall(r"G\d+", "\n".join(ledger.source.lines))) if ledger.idless_lines else set()
    )
    free = (f"G{number}" for number in count(1) if f"G{number}" not in mentioned)
    splices = []
    for row in (line - 1 for line in ledger.idless_lines):
        text = ledger.source.lines[row]
        if (box := syntax.box(syntax.plain(text))) and text[box.stop :].strip():
            splices.append(
                Splice(
                    row, row + 1, [f"{text[: box.stop]} {next(free)}: {text[box.stop :].lstrip()}"]
                )
            )
    return splices


def _canonical_forms(ledger: Ledger) -> list[Splice]:
    if ledger.errors:
        return []
    headers = [_canonical_field(ledger, found, "") for found in ledger.header]
    for keep_nesting in (False, True):
        gates = [
            splice
            for gate in ledger.gates
            for splice in _canonical_gate(ledger, gate, keep_nesting)
        ]
        splices = [*headers, *gates, *_canonical_statements(ledger)]
        changes = [one for one in splices if one.lines != ledger.source.lines[one.start : one.stop]]
        if _meaning(_after(ledger, changes)) == _meaning(ledger):
            return changes
    return []


def _canonical_gate(ledger: Ledger, gate: Gate, keep_nesting: bool) -> Iterator[Splice]:
    line = ledger.source.lines[gate.row]
    margin = " " * syntax.indent(syntax.plain(line)) if keep_nesting else ""
    named = syntax.id_and_title(syntax.plain(line)[gate.box_column + 3 :].strip())
    title = named[1] if named else ""
    yield Splice(
        gate.row,
        gate.row + 1,
        [f"{margin}- [{'x' if gate.ticked else ' '}] {gate.id}: {title}".rstrip()],
    )
    for found in gate.fields.values():
        yield _canonical_field(ledger, found, f"{margin}  ")


def _canonical_field(ledger: Ledger, found: Field, margin: str) -> Splice:
    """A fenced or wrapped value keeps the lines below its key."""
    is_one_line = found.key in keys.EXACT and found.stop == found.row + 1
    if (is_one_line and syntax.without_code_span(found.value) == found.value) or keys.BY_NAME[
        found.key
    ].form is keys.Form.LIST:
        return Splice(found.row, found.stop, [f"{margin}{found.key}: {found.value}".rstrip()])
    value = ledger.source.lines[found.row][found.value_column :].strip(syntax.WHITE_SPACE)
    return Splice(found.row, found.row + 1, [f"{margin}{found.key}: {value}".rstrip()])


def _canonical_statements(ledger: Ledger) -> Iterator[Splice]:
    """One id a line, at the margin. A statement that wraps is left as it is."""
    by_row: dict[int, list[str]] = {}
    for one in ledger.statements:
        if ledger.source.lines[one.line - 1].rstrip().endswith(
            one.reason
        ) and not source.has_stray_bytes(one.reason):
            by_row.setdefault(one.line - 1, []).append(f"{one.key}: {one.id} {one.reason}")
    return (Splice(row, row + 1, lines) for row, lines in by_row.items())


def _modern_calls(ledger: Ledger) -> list[Splice]:
    """The command changes, so its pass has to be earned again."""
    splices = []
    for gate in () if ledger.errors else ledger.gates:
        if gate.check and unlazy_calls.modernised(gate.check) != gate.check:
            found = gate.fields["CHECK"]
            for row in range(found.row, found.stop):
                line = ledger.source.lines[row]
                start = found.value_column if row == found.row else 0
                start = len(line) - len(line[start:].lstrip(" \t`"))
                splices.append(
                    Splice(row, row + 1, [line[:start] + unlazy_calls.modernised(line[start:])])
                )
            splices += (
                edit.set_evidence(ledger, gate, edit.PENDING, ticked=False) if gate.ticked else []
            )
    return splices
