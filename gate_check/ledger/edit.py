"""Changes to a ledger, as splices that leave every other byte alone."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import visible
from gate_check.ledger import kept_evidence, limits, parse, source
from gate_check.ledger.model import Field, Gate, Ledger
from gate_check.ledger.source import Splice
from gate_check.storage import store
from gate_check.system import fs, locks

PENDING = "pending"


class NewEvidence(NamedTuple):
    gate: Gate
    text: str
    ticked: bool
    whole: bool = False  # the wrapped lines of the old evidence go too


def update_evidence(ledger: Ledger, plan: Callable[[Ledger], list[NewEvidence]]) -> None:
    """As `update`. The evidence goes wherever the ledger keeps it."""

    def splices(current: Ledger) -> list[Splice]:
        found = []
        for gate, text, ticked, whole in plan(current):
            found += set_evidence(current, gate, text, ticked=ticked, whole=whole)
        return found

    if not ledger.keeps_evidence_apart:
        update(ledger, splices)
        return
    with store.locked(ledger.root):
        current = reread(ledger)
        if current.errors:
            raise GateCheckError.of(current.errors)
        texts = {new.gate.id: visible(new.text) if new.ticked else "" for new in plan(current)}
        kept_evidence.save(current, texts)


def update(
    ledger: Ledger, plan: Callable[[Ledger], list[Splice]], *, even_if_broken: bool = False
) -> None:
    """Apply `plan` to the ledger as it is on disk now, which may differ from what was read."""
    with locks.locked(ledger.path.parent):
        for _ in range(20):
            current = as_written(reread(ledger))
            if current.errors and not (even_if_broken and current.source.data):
                raise GateCheckError.of(current.errors)
            data = current.source.spliced(plan(current))
            _refuse_growth_past_limits(data, current)
            if data == current.source.data:
                return
            # Editors take no lock, so the bytes are compared once more just before the swap.
            if fs.replace(ledger.path, data, expected=current.source.data):
                return
    raise GateCheckError(
        "keeps changing while it is being saved; stop whatever rewrites it", ledger.file
    )


def _refuse_growth_past_limits(data: bytes, ledger: Ledger) -> None:
    """An edit must leave a ledger that can be read again."""
    remedy = "split it into several ledgers"
    if len(data) > source.LARGEST:
        raise GateCheckError(f"would exceed {source.LARGEST} bytes; {remedy}", ledger.file)
    if max(data.count(b"\n"), data.count(b"\r")) >= limits.LINES:
        source.decode(data, ledger.file)  # raises if there are too many lines


def reread(ledger: Ledger) -> Ledger:
    """The ledger as it is on disk now: the same object, if the file has not changed."""
    if ledger.is_pinned:
        return kept_evidence.applied(ledger)
    try:
        if not ledger.is_standing and fs.read(ledger.path, source.LARGEST) == ledger.source.data:
            return ledger
    except GateCheckError:
        pass  # loading it reports the fault
    current = parse.load(ledger.path, ledger.file)
    current.name = ledger.name
    return current


def as_written(ledger: Ledger) -> Ledger:
    """The ledger without any evidence that is kept apart from its file."""
    if all(gate.kept_evidence is None for gate in ledger.gates):
        return ledger
    return parse.parse(ledger.source.data, ledger.path, ledger.file)


def preview(ledger: Ledger, splices: list[Splice]) -> Ledger:
    """The ledger as it would be after these edits. Nothing is written."""
    if not splices:
        return ledger
    return parse.parse(ledger.source.spliced(splices), ledger.path, ledger.file)


def _storable(ledger: Ledger, text: str) -> str:
    """One line, in characters that the file's encoding is sure to hold."""
    return in_its_encoding(ledger, visible(text))


def in_its_encoding(ledger: Ledger, text: str) -> str:
    if not ledger.source.is_legacy:
        return text
    return re.sub(r"[^\x00-\x7f]", _json_escape, text)


def _json_escape(match: re.Match[str]) -> str:
    return json.dumps(match[0]).strip('"')


def first_line_of_evidence(ledger: Ledger, gate: Gate) -> str:
    if gate.kept_evidence is not None:
        return gate.kept_evidence
    evidence = gate.fields.get("EVIDENCE")
    if not evidence:
        return ""
    return ledger.source.lines[evidence.row][evidence.value_column :].strip()


def set_evidence(
    ledger: Ledger, gate: Gate, evidence: str, *, ticked: bool, whole: bool = False
) -> list[Splice]:
    """Set a gate's box and the first line of its evidence. `whole` drops its wrapped lines too."""
    lines = ledger.source.lines
    splices = []
    if gate.ticked != ticked:
        line = lines[gate.row]
        column = gate.box_column + 1
        mark = "x" if ticked else " "
        splices.append(Splice.of_row(gate.row, line[:column] + mark + line[column + 1 :]))
    evidence = _storable(ledger, evidence)
    if "EVIDENCE" in gate.fields:
        splices.append(_replace_evidence(lines, gate.fields["EVIDENCE"], evidence, whole=whole))
    else:
        splices.append(_add_evidence(lines, gate, evidence))
    return splices


def _replace_evidence(lines: list[str], old: Field, evidence: str, *, whole: bool) -> Splice:
    line = lines[old.row]
    stop = old.row + 1
    if whole and line[old.value_column :].strip():
        stop = old.stop
    return Splice(old.row, stop, [f"{line[: old.value_column]} {evidence}"])


def _add_evidence(lines: list[str], gate: Gate, evidence: str) -> Splice:
    """Add the key below the gate's last one and in line with it, or else below the title."""
    if gate.fields:
        last = max(gate.fields.values(), key=lambda field: field.row)
        row = last.stop
        margin = lines[last.row][: last.key_column]
    else:
        row = gate.title_stop
        margin = re.sub(r"[^\t]", " ", lines[gate.row][: gate.box_column])
    return Splice(row, row, [f"{margin}EVIDENCE: {evidence}"])


def add_to_header(ledger: Ledger, new_lines: list[str]) -> list[Splice]:
    """Put lines under the title, or else after any front matter, or else at the top."""
    lines = ledger.source.lines
    if lines[0].startswith("#") and len(lines) > 1:
        added = ["", *new_lines]
        if lines[1].strip():
            added.append("")
        return [Splice(1, 1, added)]
    row = 0
    if lines[0] == "---" and "---" in lines[1:]:
        after_front_matter = lines.index("---", 1) + 1
        if not ledger.gates or after_front_matter <= ledger.gates[0].row:
            row = after_front_matter
    return [Splice(row, row, [*new_lines, ""])]


def close(ledger: Ledger, text: str) -> None:
    """Write `CLOSED:` into the ledger's header."""

    def add_closed(current: Ledger) -> list[Splice]:
        return add_to_header(current, [f"CLOSED: {_storable(current, text)}"])

    update(ledger, add_closed, even_if_broken=True)
