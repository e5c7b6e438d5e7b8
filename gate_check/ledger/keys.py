"""The keys that a ledger may hold: one row each.

A key of plain text needs only its row. A key whose value has a type also needs a reader in
`interpret.py` and an accessor in `model.py`.
"""

from enum import Enum
from typing import NamedTuple


class Place(Enum):
    GATE = "gate"  # under a gate
    HEADER = "header"  # before the first gate
    STATEMENT = "statement"  # anywhere, naming the gates that it is about


class Form(Enum):
    EXACT = "exact"  # used to the letter: one line, a code span or a fenced block
    LIST = "list"  # items between commas, which may wrap or be bullets
    WORD = "word"  # a name or a number, which ends with its line
    PROSE = "prose"  # text that may wrap


class Key(NamedTuple):
    name: str
    places: tuple[Place, ...]
    form: Form
    # It is part of the contract, so changing it has to be explained.
    is_term: bool = False
    # unlazy has it too, and so it is read in any case of letters.
    in_unlazy: bool = False
    # A regex for the words, in capitals, that people write in its place.
    synonyms: str | None = None
    may_be_blank: bool = False
    # It decides whether a gate passes, so any line that looks like it and is not read is reported.
    decides_pass: bool = False
    # gate-check writes it, so it is never taken from an imported plan.
    is_recorded: bool = False
    # In an imported outline, each use begins a new gate.
    starts_gate: bool = False
    # A statement that hands its gate over to a person.
    is_handoff: bool = False
    # A worker's brief shows it.
    in_brief: bool = False
    # A JUnit test case shows it.
    in_junit: bool = False


_GATE = (Place.GATE,)
_HEADER = (Place.HEADER,)
_GATE_OR_HEADER = (Place.GATE, Place.HEADER)
_STATEMENT = (Place.STATEMENT,)

# Stored digests cover the terms in this order. Add a row anywhere, but never move one.
TABLE = (
    Key("OWNS", _HEADER, Form.LIST, is_term=True),
    Key("NEEDS", _HEADER, Form.LIST, is_term=True),
    Key("PROTECT", _HEADER, Form.LIST, is_term=True),
    Key("CLOSED", _HEADER, Form.PROSE, is_recorded=True),
    Key(
        "CHECK",
        _GATE,
        Form.EXACT,
        is_term=True,
        in_unlazy=True,
        synonyms=r"CMD|RUN|(?:(?:CHECK|TEST|VERIFY)[ _])?COMMAND|CHECK[ _]CMD",
        decides_pass=True,
        starts_gate=True,
        in_brief=True,
        in_junit=True,
    ),
    Key(
        "EXPECT",
        _GATE,
        Form.EXACT,
        is_term=True,
        in_unlazy=True,
        synonyms=r"EXPECT(?:S|ED|ATION)?(?:[ _]\w+)?",
        may_be_blank=True,
        decides_pass=True,
        in_brief=True,
        in_junit=True,
    ),
    Key("CWD", _GATE, Form.EXACT, is_term=True, in_unlazy=True, may_be_blank=True, in_brief=True),
    Key(
        "EVIDENCE",
        _GATE,
        Form.PROSE,
        in_unlazy=True,
        may_be_blank=True,
        is_recorded=True,
        in_junit=True,
    ),
    Key("INPUTS", _GATE_OR_HEADER, Form.LIST, is_term=True),
    Key("TIMEOUT", _GATE, Form.WORD, is_term=True),
    Key("BY", _GATE, Form.WORD, is_term=True, starts_gate=True, in_brief=True),
    Key("REGRESSION", _GATE, Form.PROSE, is_term=True),
    Key("ABANDON", _STATEMENT, Form.PROSE, synonyms="ABANDONED", is_handoff=True),
    Key("BLOCKED", _STATEMENT, Form.PROSE, is_handoff=True),
    Key("AMENDED", _STATEMENT, Form.PROSE),
)

# These are prose in a task that has no request, so they have no row. `request_keys.py` reads them.
REQUEST = "REQUEST"
COVERS = "COVERS"
CONTEXT = "CONTEXT"

INPUTS = "INPUTS"
PROTECT = "PROTECT"
TESTS = "TESTS"  # not a key, but what `AMENDED:` names for a change to the agreed tests

BY_NAME = {key.name: key for key in TABLE}
IN_UNLAZY = tuple(key.name for key in TABLE if key.in_unlazy)
IN_BRIEF = tuple(key.name for key in TABLE if key.in_brief)
IN_JUNIT = tuple(key.name for key in TABLE if key.in_junit)
DECIDE_PASS = tuple(key.name for key in TABLE if key.decides_pass)
EXACT = tuple(key.name for key in TABLE if key.form is Form.EXACT)


def terms_in(place: Place) -> tuple[str, ...]:
    """The names of the terms that may stand in a place, in the order of the table."""
    return tuple(key.name for key in TABLE if key.is_term and place in key.places)


# The order in which changes to a header are reported: that of the table, but PROTECT comes last.
HEADER_TERMS = tuple(sorted(terms_in(Place.HEADER), key=lambda name: name == PROTECT))
