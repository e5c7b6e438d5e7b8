"""The terms of a gate or a header, by meaning and not by form.

Digests of these dicts are stored, so their text and their order must not change.
"""

from collections.abc import Iterable

from gate_check.base import globs
from gate_check.ledger import keys, unlazy_calls, values
from gate_check.ledger.keys import Form, Place
from gate_check.ledger.model import Gate, Ledger

_GATE_TERMS = keys.terms_in(Place.GATE)
_HEADER_TERMS = keys.terms_in(Place.HEADER)


def gate_terms(gate: Gate) -> dict[str, str]:
    """The terms that a gate has. A manual gate's title is one, since nothing else defines it."""
    terms = {}
    if not gate.check:
        title = " ".join(gate.title.split())
        if title:
            terms["title"] = title
    for name in _GATE_TERMS:
        if name in gate.fields:
            term = _gate_term(gate, name)
            if term:
                terms[name] = term
    return terms


def _gate_term(gate: Gate, name: str) -> str | None:
    written = gate.fields[name].value
    if name == "CHECK":
        return unlazy_calls.modernised(written)
    if name == "INPUTS":
        return _joined(gate.inputs or ())
    if name == "TIMEOUT":
        return f"{gate.timeout}s" if gate.timeout else None
    if name == "BY":
        return gate.by
    if keys.BY_NAME[name].form is Form.LIST:
        return _joined(values.list_items(written))
    return written


def header_terms(ledger: Ledger) -> dict[str, str]:
    """The terms that a ledger's header has."""
    terms = {}
    for name in _HEADER_TERMS:
        items = ledger.header_lists.get(name, ())
        if name == "OWNS":
            items = _as_unlazy_splits(items)
        if items:
            terms[name] = _joined(items)
        elif ledger.header_texts.get(name):
            terms[name] = ledger.header_texts[name]
    return terms


def _as_unlazy_splits(owns: tuple[str, ...]) -> tuple[str, ...]:
    """Split globs at every comma, inside braces too, as stored contracts hold `OWNS:`."""
    pieces = [piece.strip() for glob in owns for piece in glob.split(",")]
    return tuple(globs.normalised(piece) for piece in pieces if piece)


def _joined(items: Iterable[str]) -> str:
    return ", ".join(sorted(set(items)))
