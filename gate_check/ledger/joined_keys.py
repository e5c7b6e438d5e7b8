"""Keys that a formatter has joined to the line above, when it filled a paragraph to some width."""

import re
from collections.abc import Container, Iterable

from gate_check.base.errors import Problem
from gate_check.ledger import keys, limits, syntax
from gate_check.ledger.keys import Form, Place
from gate_check.ledger.model import Field, Gate, Ledger

IF_FORMATTED = (
    "if a formatter joined the lines, restore them and turn off its wrapping "
    "(Prettier's proseWrap, mdformat's --wrap)"
)
IN_PROSE = f"a key in the middle of a line is not read; start a line with it; {IF_FORMATTED}"
_GATE_KEYS = {key.name for key in keys.TABLE if Place.GATE in key.places}
_HEADER_KEYS = {key.name for key in keys.TABLE if Place.HEADER in key.places}
_STATEMENT_KEYS = {key.name for key in keys.TABLE if Place.STATEMENT in key.places}
_PATH_OR_NOTHING = re.compile(r"\s*+(?:$|`|[\w-]*+[/*.]\S)")
_QUOTED_OR_KEY = re.compile(
    rf"{syntax.QUOTED}|(?<=\s)(?P<name>[A-Z]{{2,12}}):(?=\s+(?P<word>[\w.-]*)|$)"
)


def report(ledger: Ledger, statement_fields: list[Field]) -> None:
    """A key in the middle of a line is taken for a joined one only where it would be missed.

    It is a warning, since the text may be meant, as in `grep TIMEOUT: log`.
    """
    ids = {gate.id for gate in ledger.gates} | {one.id for one in ledger.requirements}
    ids |= _HEADER_KEYS | {keys.TESTS}
    texts: list[tuple[int, str, set[str]]] = []  # a row, its text, and the keys that are missed

    missed = _HEADER_KEYS | {keys.REQUEST, keys.CONTEXT}
    for field in ledger.header:
        if keys.BY_NAME[field.key].form is Form.LIST:
            texts.append((field.row, _written(ledger, field), missed))
    for field in statement_fields:
        texts.append((field.row, field.value, set()))
    if ledger.requirements:
        texts += [(field.row, field.value, missed) for field in ledger.context]
    for gate in ledger.gates:
        texts += _texts_of(ledger, gate)

    reported = {error.line for error in ledger.errors}
    for row, text, missed in texts:
        name = _joined_key(text, missed, ids)
        if name and row + 1 not in reported and len(ledger.warnings) < limits.PROBLEMS:
            message = (
                f"{name}: is in the middle of a line, where it is not read; put each key on a "
                f"line of its own, or this text in a code span; {IF_FORMATTED}"
            )
            ledger.warnings.append(Problem(message, ledger.file, row + 1))


def has_header_list(prose: str) -> bool:
    """Whether prose holds the like of `PROTECT: tests/**`, and does not merely name the key."""
    if ":" not in prose:
        return False
    for match in _QUOTED_OR_KEY.finditer(prose):
        if match["name"] in _HEADER_KEYS and _PATH_OR_NOTHING.match(prose, match.end()):
            return True
    return False


def _texts_of(ledger: Ledger, gate: Gate) -> Iterable[tuple[int, str, set[str]]]:
    missed = _GATE_KEYS - gate.fields.keys()
    if ledger.requirements and not gate.covers:
        missed.add(keys.COVERS)
    yield gate.row, gate.title, missed
    for field in [*gate.fields.values(), *gate.covers]:
        is_a_note = field.key == "EVIDENCE" and not re.match(r"pending |[\w-]+=v1;", field.value)
        if is_a_note:
            yield field.row, field.value, set()  # it may well tell of a CHECK: or the like
        else:
            yield field.row, _written(ledger, field), missed


def _written(ledger: Ledger, field: Field) -> str:
    """The value with its backticks. A fence is left out, since no formatter joins its lines."""
    lines = ledger.source.lines
    first = lines[field.row][field.value_column :].strip()
    if not first and field.key in keys.EXACT:
        return ""
    return " ".join([first, *lines[field.row + 1 : field.stop]])


def _joined_key(text: str, missed: Container[str], ids: Container[str]) -> str | None:
    if ":" not in text or syntax.without_code_span(text) != text:
        return None
    for match in _QUOTED_OR_KEY.finditer(text):
        name = match["name"]
        if name in missed or (name in _STATEMENT_KEYS and match["word"] in ids):
            return name
    return None
