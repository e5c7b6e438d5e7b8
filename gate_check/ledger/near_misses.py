"""Lines that were perhaps meant as a key or a gate. They are judged once every gate is known."""

from typing import NamedTuple

from gate_check.ledger import syntax
from gate_check.ledger.cursor import Cursor
from gate_check.ledger.keys import Key
from gate_check.ledger.model import Gate

_DIGITS = "0123456789"


class MistypedKey(NamedTuple):
    """A misspelling of a key, a synonym of one, or a key without its colon."""

    gate: Gate | None  # that it would belong to
    row: int
    word: str
    meant: Key


class BoxlessId(NamedTuple):
    """A line that starts like a gate, but has no box."""

    row: int
    id: str


def report_mistyped_keys(cursor: Cursor, mistyped_keys: list[MistypedKey]) -> None:
    for mistyped in mistyped_keys:
        message = (
            f"{mistyped.word} is not read as a key; "
            f"write `{mistyped.meant.name}: value` if that is meant, or reword the line"
        )
        if _is_fatal(mistyped):
            cursor.error(mistyped.row, message)
        elif mistyped.word.isupper() and not mistyped.meant.decides_pass:
            cursor.warn(mistyped.row, message)


def _is_fatal(mistyped: MistypedKey) -> bool:
    """Whether ignoring the line could lose a check, an expectation or a handoff."""
    gate, row, word, meant = mistyped
    gate_lacks_key = gate is not None and meant.name not in gate.fields
    if meant.name == "ABANDON":
        return word.isupper()
    if not meant.decides_pass:
        return word.isupper() and gate_lacks_key and meant.in_unlazy
    is_misspelt = word != meant.name and not syntax.synonym_of(word)
    if is_misspelt:
        return gate_lacks_key or word.isupper()
    if gate is None or not gate_lacks_key:
        return False
    if meant.name == "EXPECT":
        # A manual gate may well say what is expected.
        return "CHECK" in gate.fields
    # Evidence may well say which command was run.
    evidence = gate.fields.get("EVIDENCE")
    return evidence is None or row < evidence.row


def report_boxless_ids(cursor: Cursor, boxless_ids: list[BoxlessId], gates: list[Gate]) -> None:
    """Warn of each id that is in the same series as a gate's, such as G3 beside G1."""
    gate_ids = {gate.id for gate in gates}
    series = {gate_id.rstrip(_DIGITS) for gate_id in gate_ids}
    for boxless in boxless_ids:
        if boxless.id not in gate_ids and boxless.id.rstrip(_DIGITS) in series:
            cursor.warn(
                boxless.row,
                f"{boxless.id} has no box, so it is not a gate; "
                f"write `- [ ] {boxless.id}: outcome` if it is one",
            )
