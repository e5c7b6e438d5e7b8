"""Changes to a ledger, as splices that leave every other byte alone."""

import json
from collections.abc import Callable

from gate_check.base.errors import GateCheckError
from gate_check.base.text import visible
from gate_check.ledger import parse, source
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.source import Splice
from gate_check.system import fs, locks

PENDING = "pending"


def update(
    ledger: Ledger, plan: Callable[[Ledger], list[Splice]], *, even_if_broken: bool = False
) -> None:
    """Apply `plan` to the ledger as it is on disk now, which someone may have edited since it was read."""
    with locks.locked(ledger.path.parent):
        for _ in range(20):
            current = reread(ledger)
            if current.errors and not (even_if_broken and current.source.data):
                raise GateCheckError.of(current.errors)
            data = current.source.spliced(plan(current))
            if len(data) > source.LARGEST:
                raise GateCheckError(
                    f"would exceed {source.LARGEST} bytes; split it into several ledgers",
                    ledger.file,
                )
            # Editors take no lock, so the bytes are compared once more just before the swap.
            if data == current.source.data or fs.replace(
                ledger.path, data, expected=current.source.data
            ):
                return
    raise GateCheckError(
        "keeps changing while it is being saved; stop whatever rewrites it", ledger.file
    )


def reread(ledger: Ledger) -> Ledger:
    """The same object if the file has not changed."""
    try:
        if fs.read(ledger.path, source.LARGEST) == ledger.source.data:
            return ledger
    except GateCheckError:
        pass  # loading it reports the fault
    current = parse.load(ledger.path, ledger.file)
    current.name = ledger.name
    return current


def _storable(ledger: Ledger, text: str) -> str:
    """One line, in characters that the file's encoding is sure to hold."""
    text = visible(text)
    return (
        "".join(c if c.isascii() else json.dumps(c)[1:-1] for c in text)
        if ledger.source.is_legacy
        else text
    )


def set_evidence(
    ledger: Ledger, gate: Gate, evidence: str, *, ticked: bool, whole: bool = False
) -> list[Splice]:
    """Set a gate's box and the first line of its evidence; with `whole`, its wrapped lines go too."""
    lines = ledger.source.lines
    splices = []
    if gate.ticked != ticked:
        line, column = lines[gate.row], gate.box_column + 1
        splices.append(
            Splice(
                gate.row,
                gate.row + 1,
                [line[:column] + ("x" if ticked else " ") + line[column + 1 :]],
            )
        )
    evidence = _storable(ledger, evidence)
    if old := gate.fields.get("EVIDENCE"):
        stop = old.stop if whole and lines[old.row][old.value_column :].strip() else old.row + 1
        return [
            *splices,
            Splice(old.row, stop, [f"{lines[old.row][: old.value_column]} {evidence}"]),
        ]
    last = max(gate.fields.values(), key=lambda found: found.row, default=None)
    if last:
        row, margin = last.stop, lines[last.row][: last.key_column]
    else:
        row, margin = (
            gate.title_stop,
            "".join(c if c == "\t" else " " for c in lines[gate.row][: gate.box_column]),
        )
    return [*splices, Splice(row, row, [f"{margin}EVIDENCE: {evidence}"])]


def _add_header(ledger: Ledger, key: str, value: str) -> list[Splice]:
    """Put a header key under the title, or else at the very top."""
    lines, text = ledger.source.lines, f"{key}: {_storable(ledger, value)}"
    if lines[0].startswith("#") and len(lines) > 1:
        return [Splice(1, 1, ["", text] + ([""] if lines[1].strip() else []))]
    front_matter = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0
    row = front_matter if not ledger.gates or front_matter <= ledger.gates[0].row else 0
    return [Splice(row, row, [text, ""])]


def close(ledger: Ledger, reason: str | None) -> None:
    update(
        ledger, lambda now: _add_header(now, "CLOSED", reason or "finished"), even_if_broken=True
    )
