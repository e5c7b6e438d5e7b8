"""The ways to name a ledger: by its name, by its file's stem, or by its number in the tree."""

import re

from gate_check.ledger import layout
from gate_check.ledger.model import Ledger, stem

Number = tuple[int, ...]
Alias = str | Number

_NUMBERED = re.compile(r"(?:leaf|node)-(?P<number>\d{1,9}(?:\.\d{1,9})*)(?P<rest>.*)", re.I)


def number_of(name: str) -> Number | None:
    """The number in a file's stem: (1, 2) for `leaf-1.2-types`, and () for the root."""
    match = _NUMBERED.fullmatch(name)
    if match and match["rest"][:1] in ("", "-", "_", " "):
        return _parse_number(match["number"])
    if f"{name}.md" == layout.ROOT_LEDGER:
        return ()
    return None


def leading_number(name: str) -> Number:
    """The number that a stem starts with, or () if there is none.

    `leaf-1.2a` has no number of its own, but its leading (1, 2) says where it belongs.
    """
    match = _NUMBERED.fullmatch(name)
    if not match:
        return ()
    return _parse_number(match["number"])


def _parse_number(dotted: str) -> Number:
    return tuple(map(int, dotted.split(".")))


def number_meant_by(name: str) -> Number | None:
    """The number in a name that someone wrote, where `1.2` will do for `leaf-1.2`."""
    return number_of(name) or number_of(f"leaf-{name}")


def ledger_number(ledger: Ledger) -> Number | None:
    return number_of(stem(ledger.path))


def is_named_leaf(ledger: Ledger) -> bool:
    return ledger.path.name.lower().startswith("leaf-")


def aliases(ledger: Ledger) -> list[Alias]:
    """The ledger's name, its stem and, if it has one, its number."""
    known_as: list[Alias] = [ledger.name, stem(ledger.path)]
    number = ledger_number(ledger)
    if number is not None:
        known_as.append(number)
    if number:
        # A leaf and a node can share a number, and `leaf-1.2` tells them apart.
        kind = "leaf" if is_named_leaf(ledger) else "node"
        known_as.append(f"{kind}-{'.'.join(map(str, number))}")
    return known_as


def aliases_in_need(need: str, scope: str | None) -> list[Alias]:
    """The aliases that a `NEEDS:` item in a ledger of `scope` may mean, most exact first."""
    scope_folder = rf"(?:\.unlazy/)?{re.escape(scope or '/')}/"
    folders = rf"^(?:\./)?(?:{scope_folder})?(?:gates/)?"
    name = re.sub(rf"{folders}|\.md$", "", need)
    meant: list[Alias] = [need, name]
    # Only a bare number counts: `leaf-1-lexer` must not stand for `leaf-1-parser`.
    bare_number = re.fullmatch(r"(?:(?:leaf|node)-)?([\d.]+)", name)
    if bare_number:
        number = number_meant_by(bare_number[1])
        if number:
            meant.append(number)
    return meant


def is_called(leaf: str, name: str) -> bool:
    """Whether `name` names the ledger whose stem is `leaf`.

    `leaf-1.1` will do for `leaf-1.1-parser`.
    """
    return leaf == name or (leaf.startswith(f"{name}-") and bool(number_of(name)))
