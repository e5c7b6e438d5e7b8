"""One row of `ledger/keys.py` is all that a key of plain text needs."""

import json
import shutil
import sys

import pytest

from gate_check.ledger import archive, keys
from gate_check.ledger.term_values import gate_terms, header_terms
from tests.samples import parse_ledger
from tests.support import CHECKOUT, GOOD, gate

NEW_ROWS = """
    Key("TICKET", _GATE, Form.WORD, is_term=True, synonyms="ISSUE"),
    Key("IMAGE", _GATE, Form.EXACT, is_term=True),
    Key("LABELS", _GATE, Form.LIST, is_term=True),
    Key("REASON", _GATE, Form.PROSE, is_term=True),
    Key("REMARK", _GATE, Form.PROSE),
    Key("TEAM", _HEADER, Form.WORD, is_term=True),
    Key("AREAS", _HEADER, Form.LIST, is_term=True),
"""
PRINT_TERMS = """
import json, pathlib
from gate_check.ledger import parse, term_values
ledger = parse.load(pathlib.Path("GATES.md").absolute())
assert not ledger.errors, ledger.errors
print(json.dumps(term_values.header_terms(ledger) | term_values.gate_terms(ledger.gates[0])))
"""


@pytest.fixture(scope="module")
def package_with_new_rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(
        CHECKOUT / "gate_check", folder / "gate_check", ignore=shutil.ignore_patterns("__pycache__")
    )
    table = folder / "gate_check/ledger/keys.py"
    text = table.read_text(encoding="utf-8")
    table.write_text(text.replace("\nTABLE = (\n", f"\nTABLE = ({NEW_ROWS}"), encoding="utf-8")
    return folder


@pytest.fixture
def extended(repo, package_with_new_rows):
    """A project in which gate-check has the new rows, and no other change."""
    repo.env["PYTHONPATH"] = str(package_with_new_rows)
    return repo


def terms(sandbox):
    return json.loads(sandbox.call([sys.executable, "-P", "-c", PRINT_TERMS]).exits(0).out)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param("TICKET: 12\n  and prose", {"TICKET": "12"}, id="word"),
        pytest.param("IMAGE: `a  b`", {"IMAGE": "a  b"}, id="exact"),
        pytest.param("IMAGE:\n  ```\n  a  b\n  ```", {"IMAGE": "a  b"}, id="fenced"),
        pytest.param("LABELS:\n  - ui\n  - api", {"LABELS": "api, ui"}, id="list"),
        pytest.param("REASON: it is\n  slow", {"REASON": "it is slow"}, id="prose"),
        pytest.param("REMARK: no term", {}, id="not a term"),
    ],
)
def test_a_new_gate_key_is_a_term_read_in_its_form(extended, lines, expected):
    extended.ledger(f"- [ ] G1: it builds\n  CHECK: make\n  {lines}")
    assert terms(extended) == {"CHECK": "make", **expected}


def test_a_new_header_key_is_a_term(extended):
    extended.ledger("TEAM: shop\nAREAS: ui\nAREAS: api", gate("G1", "make"))
    assert terms(extended) == {"TEAM": "shop", "AREAS": "api, ui", "CHECK": "make"}


def test_fix_keeps_a_new_key_and_writes_it_in_its_form(extended):
    extended.write(
        "GATES.md",
        "**TEAM:** shop\n\n* [ ] G1: it builds\n  - **TICKET:** 12\n  - IMAGE: `a b`\n"
        "  - LABELS:\n    - ui\n    - api\n",
    )
    extended.run("lint", "--fix").exits(0)
    assert extended.read() == (
        "TEAM: shop\n\n- [ ] G1: it builds\n  TICKET: 12\n  IMAGE: `a b`\n  LABELS: ui, api\n"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(f"TICKET: 12\n\n{GOOD}", "TICKET is not attached to a gate", id="in header"),
        pytest.param(f"{GOOD}  TEAM: a", "TEAM must appear before the first gate", id="in gate"),
        pytest.param(f"{GOOD}  TICKET:", "TICKET is blank", id="blank"),
        pytest.param(f"TEAM: a\nTEAM: b\n\n{GOOD}", "TEAM is given twice", id="twice"),
    ],
)
def test_a_misused_new_key_is_refused(extended, text, message):
    extended.ledger(text)
    assert message in extended.run("--status").exits(2).text


@pytest.mark.parametrize("word", ["ISSUE", "TIKCET"])
def test_a_near_miss_of_a_new_key_is_reported(extended, word):
    extended.ledger(f"{GOOD}  {word}: 12")
    assert f"{word} is not read as a key; write `TICKET: value`" in extended.run("lint").text


def test_an_outline_may_hold_a_new_key(extended):
    extended.write("plan.md", "- it builds\n  TEAM: shop\n  CHECK: make\n  TICKET: 12\n")
    extended.run("init", "--from", "plan.md").exits(0)
    leaf = extended.read("gates/leaf-1.md")
    assert "TEAM: shop\n\n- [ ] G1: it builds\n  CHECK: `make`\n  TICKET: 12\n" in leaf


def test_terms_keep_the_text_and_order_that_stored_digests_cover():
    ledger = parse_ledger(
        "INPUTS: b, a\nPROTECT: tests/**\nNEEDS: leaf-1\nOWNS: web/*.{js,ts}\n\n"
        "- [ ] G1: it  looks right\n  REGRESSION: old\n  BY: Human\n  TIMEOUT: 2m\n  INPUTS: z, a\n"
        "- [ ] G2: it runs\n  INPUTS: a\n  CWD: web\n  EXPECT: fine\n"
        "  CHECK: node scripts/gate-lint.mjs\n  EVIDENCE: pending\n"
    )
    assert list(header_terms(ledger).items()) == [
        ("OWNS", "ts}, web/*.{js"),
        ("NEEDS", "leaf-1"),
        ("PROTECT", "tests/**"),
        ("INPUTS", "a, b"),
    ]
    assert list(gate_terms(ledger.gates[0]).items()) == [
        ("title", "it looks right"),
        ("INPUTS", "a, z"),
        ("TIMEOUT", "120s"),
        ("BY", "human"),
        ("REGRESSION", "old"),
    ]
    assert list(gate_terms(ledger.gates[1]).items()) == [
        ("CHECK", "gate-check lint"),
        ("EXPECT", "fine"),
        ("CWD", "web"),
        ("INPUTS", "a"),
    ]


def test_no_key_has_two_rows():
    assert len(keys.BY_NAME) == len(keys.TABLE)


@pytest.mark.parametrize("name", ["GATES.md", "gates/leaf-1.2.md", ".unlazy/api/GATES.md"])
def test_an_archived_ledger_leads_back_to_its_origin(repo, name):
    for _ in range(2):
        archived = archive.archive(repo.write(name, GOOD))
    assert archived.name.endswith(".2.md")
    assert archive.origin_of(archived.relative_to(repo.root).as_posix()) == name


def test_changing_a_new_key_is_disclosed(extended):
    extended.ledger(gate("G1", "grep good app.txt", "good", TICKET="12"), gate("G2"))
    extended.run("--approve").exits(1)
    extended.edit("TICKET: 12", "TICKET: 13")
    assert "TICKET was `12`, is now `13`" in extended.run("--status").text
