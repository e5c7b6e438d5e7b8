"""The terms of a gate or a header, by meaning and not by form.

Digests of these dicts are stored, so their text and their order must not change. So a list's term
keeps any punctuation around its items, and `same_meaning` sees past it.
"""

from collections.abc import Iterable

from gate_check.base import globs
from gate_check.base.text import words_of
from gate_check.ledger import keys, lists, markup, unlazy_calls, values
from gate_check.ledger.keys import Form, Place
from gate_check.ledger.model import Gate, Ledger

_GATE_TERMS = keys.terms_in(Place.GATE)
_HEADER_TERMS = keys.terms_in(Place.HEADER)


def gate_terms(gate: Gate) -> dict[str, str]:
    """The terms that a gate has. A manual gate's title is one, since nothing else defines it."""
    terms = {}
    if not gate.check:
        title = words_of(gate.title)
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
    if name == "TIMEOUT":
        return f"{gate.timeout}s" if gate.timeout else None
    if name == "BY":
        return gate.by
    if keys.BY_NAME[name].form is Form.LIST:
        return _joined(_term_items(name, written))
    return written


def header_terms(ledger: Ledger) -> dict[str, str]:
    """The terms that a ledger's header has."""
    terms = {}
    for name in _HEADER_TERMS:
        items = []
        if name in ledger.header_lists:
            for field in ledger.header:
                if field.key == name:
                    items += _term_items(name, field.value)
        if items:
            terms[name] = _joined(items)
        elif ledger.header_texts.get(name):
            terms[name] = ledger.header_texts[name]
    return terms


def _term_items(name: str, written: str) -> list[str]:
    """The items of a list key, as its term holds them."""
    if name == "NEEDS" and values.names_nothing(written):
        return []
    if name == "OWNS":
        return _owns_items(written)
    if name not in lists.TERMS_WITH_BRACES:
        return lists.pieces(written, has_braces=False)
    items = []
    for piece in lists.pieces(written, has_braces=True):
        glob = piece.replace("\\", "/")
        if glob.lower() == "none":
            items.append("none")
        else:
            items.append(glob)
    return items


def _owns_items(written: str) -> list[str]:
    """Stored contracts hold `OWNS:` as unlazy reads it: split at every comma, inside braces too."""
    pieces = lists.pieces(written, has_braces=False)
    return [globs.normalised(piece.replace("\\", "/")) for piece in pieces]


def same_meaning(name: str, first: str | None, second: str | None) -> bool:
    """Whether two values of a term differ only in form, such as a list's punctuation."""
    if first == second:
        return True
    if name == "CHECK" and first and second:
        return unlazy_calls.comparable(first) == unlazy_calls.comparable(second)
    if not first or not second:
        return False
    key = keys.BY_NAME.get(name)
    if name == "title" or (key and key.form in (Form.PROSE, Form.WORD)):
        return markup.wording(first) == markup.wording(second)
    if not key or key.form is not Form.LIST:
        return False
    return names_in(name, first) == names_in(name, second)


def names_in(name: str, term: str) -> set[str]:
    """The names in the term of a list key."""
    names = set()
    for piece in term.split(", "):
        names.update(lists.items(piece, has_braces=True))
    if name == "OWNS":
        return set(map(values.normalised_glob, names))
    return names


def _joined(items: Iterable[str]) -> str:
    return ", ".join(sorted(set(items)))
