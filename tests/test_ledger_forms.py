import json
from pathlib import Path

import pytest

from gate_check.ledger import parse
from tests.support import CHECKOUT, gate, python

CASES = json.loads((CHECKOUT / "tests/data/ledger-forms.json").read_text(encoding="utf-8"))["cases"]
FIRST = "- [ ] G1: it works\n  CHECK: make test\n"


def read(text):
    return parse.parse(
        text if isinstance(text, bytes) else text.encode(), Path("GATES.md").absolute()
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_forms_as_people_write_them(folder, case):
    data = case["text"].encode(case["encoding"])
    path = folder.write("GATES.md", data)
    done = folder.run("--status", "--json")
    if "gates" in case:
        found = [
            {key: one[key] for key in ("check", "expect", "state")} | {"id": one["id"][6:]}
            for one in done.json["gates"]
        ]
        assert found == case["gates"]
    else:
        assert done.exits(2).json["verdict"] == "error"
        assert [(error["file"], error["line"]) for error in done.json["errors"]] == [
            ("GATES.md", case["error_line"])
        ]
        assert "; " in done.json["errors"][0]["message"], "a cause, then a remedy"
    assert path.read_bytes() == data


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 3).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "ansi": lambda text: text.encode("cp1252"),
    "ansi-no-break": lambda text: text.replace("\n  ", "\n\xa0\xa0").encode("cp1252"),
    "tabs": lambda text: text.replace("\n  ", "\n\t").encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no-break": lambda text: text.replace("- [ ] ", "-\xa0[\xa0]\xa0").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_resaved_ledger_passes_and_keeps_its_bytes(folder, resave):
    text = f"# Café\n\n- [ ] G1: the café opens\n  CHECK: {python('print(12)')}\n  EXPECT: 12\n\nNotes stay.\n"
    path = folder.write("GATES.md", resave(text))
    folder.pass_all()
    assert [(one["title"], one["state"]) for one in folder.status()["gates"]] == [
        ("the café opens", "passed")
    ]
    before, after = read(resave(text)).source, read(path.read_bytes()).source
    assert (after.mark, after.codec) == (before.mark, before.codec)
    rows = list(zip(after.lines, after.ends, strict=True))
    assert "EVIDENCE: automatic-evidence=v1" in rows.pop(5)[0]
    rows[2] = (rows[2][0][:3] + before.lines[2][3] + rows[2][0][4:], rows[2][1])
    assert rows == list(zip(before.lines, before.ends, strict=True))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("- [ ] G1: it works CHECK: make test\n", 1),
        ("- [ ] G1: it works\n  CHECK: make test | EXPECT: ok\n", 2),
        ("- [ ] G1: it works\n  CHECK make test\n", 2),
        ("- [ ] G1: it works\n  CHECK (linux): make test\n", 2),
        ("- [ ] G1: it works\n  Command: make test\n", 2),
        ("- [ ] G1: it works\n  CHECK:\n", 2),
        ("- [ ] G1: it works\n  CHECK: make \\\n    -j4\n", 2),
        (FIRST + "  Expected: 12 passed\n", 3),
        (FIRST + "  EXPECT:\n    12 passed\n", 3),
        (FIRST + "  EXPECT:\n  - 0 failed\n", 3),
        (FIRST + "  EXPECT:\n  Tests: 5 passed\n", 3),
        (FIRST + "  EXPECT:\n\n      0 failed\n", 3),
        (FIRST + "  - Expected output: 0 failed\n", 3),
        (FIRST + "  ```\n  false\n  ```\n", 2),
        (FIRST + "\n```sh\nmake demo\n\n- [ ] G2: b\n  CHECK:\n  ```sh\n  false\n  ```\n", 4),
        (FIRST + "\nRemaining work:\n\n  - [ ] the docs are updated\n", 6),
        (FIRST + "- [not yet started] G2 - docs\n", 3),
        (FIRST + "- [TODO] docs: are updated\n", 3),
        ("- [ ] G1: it works\n  CHECK: `test -f missing`.\n", 2),
        ("- [ ] G1: it works\n  CHECK: # run the tests\n", 2),
        ("- [ ] G1: it works\n  RUN: false\n", 2),
        ("- [ ] G1: it works EXPECT: 0 failed\n  CHECK: make\n", 1),
        ("- [ ] G1: by eye\n\nLint is clean\n  CHECK: true\n", 4),
        (FIRST + "  EXPECT: /api/users\n", 3),
        (FIRST + "  EXPECT: /" + "a" * 1001 + "/\n", 3),
        (FIRST + "  EXPECT: /" + "(" * 400 + "/\n", 3),
        (FIRST + "  TIMEOUT: soon\n", 3),
        (FIRST + "  TIMEOUT: 0\n", 3),
        (FIRST + "  BY: qa\n", 3),
        (FIRST + "  INPUTS: none, src/**\n", 3),
        (FIRST + "\nINPUTS: src/**\n", 4),
        (FIRST + "\nOWNS: src/**\n", 4),
        (FIRST + "\nABANDON: G1\n", 4),
        (FIRST + "\nBLOCKED: G1 <reason>\n", 4),
        (FIRST + "\nABANDONED: G1 no time\n", 4),
        (FIRST + "\n-[ ] G2: no space\n", 4),
        (FIRST + "\n- [] G2: empty box\n", 4),
        (FIRST + "\n- [DONE] G2: worded box\n", 4),
        (FIRST + "\n• [ ] G2: a word processor's bullet\n", 4),
        (FIRST + "\n> - [ ] G2: quoted\n", 4),
        (FIRST + "\n## [ ] G2: a heading\n", 4),
        (FIRST + "\n<details>\n- [ ] G2: under HTML\n", 5),
        (FIRST + "\n<pre>\n\n- [ ] G2: in an open element\n", 6),
        (FIRST + "\n<!-- never closed\n- [ ] G2: hidden\n", 4),
        (FIRST + "\n<!-- closed --> - [ ] G2: hidden\n", 4),
        (FIRST + "\n# More\n\n    - [ ] G2: shown as code\n", 6),
        (FIRST + "\n- G2: lint is clean. CHECK: make lint\n", 4),
        ("- [ ] G1: by eye\n\nG2: lint is clean\n  CHECK: make lint\n", 4),
        ("- [ ] G1: by eye\n\nSomething else entirely.\nCHECK: make lint\n", 4),
        ("- [ ] G1: by eye\n  - [ ] a note\n    CHECK: make lint\n", 3),
        ("OWNS: /etc\n\n" + FIRST, 1),
        ("OWNS: ../up\n\n" + FIRST, 1),
        ("CLOSED: no\n\n" + FIRST, 1),
        (b"- [ ] G1: it works\n  CHECK: grep caf\xe9 menu\n", 2),
        (FIRST.encode("utf-16-le"), 1),
    ],
)
def test_a_form_with_two_readings_is_an_error_at_its_line(text, line):
    assert line in [error.line for error in read(text).errors]


def test_nesting_past_markdowns_limit_hides_nothing():
    deep = "".join(f"{'  ' * depth}- [ ] D{depth}: deep\n" for depth in range(30))
    assert read(deep + FIRST).errors


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [ ] **G1: bold all over**\n", [("G1", "bold all over", None)]),
        ("- [ ] **G1** - dashed\n", [("G1", "dashed", None)]),
        ("- [ ] `api.list`: a code span\n", [("api.list", "a code span", None)]),
        ("- [ ] G1:tight\n", [("G1", "tight", None)]),
        ("- [ ] G1：全角\n  CHECK：make\n", [("G1", "全角", "make")]),
        ("- [ ] G1: a\n  **CHECK:** make\n", [("G1", "a", "make")]),
        ("- [ ] G1: a\n- CHECK: make\n", [("G1", "a", "make")]),
        ("- [ ] G1: a\n  CHECK: make\n\n  ---\n", [("G1", "a", "make")]),
        ("- [ ] G1: a\n  CHECK: `which make` test\n", [("G1", "a", "`which make` test")]),
        (
            "CHECK commands run from the root.\n\n## CHECK results\n\n- [ ] G1: a\n",
            [("G1", "a", None)],
        ),
        (
            "- [ ] G1: a\n  Expected: it closes\n  EVIDENCE: seen\n  Command: make demo\n",
            [("G1", "a", None)],
        ),
        ("- [ ] G1: a\n  CHECK: grep 'EXPECT: x' f\n", [("G1", "a", "grep 'EXPECT: x' f")]),
        ("- [ ] G1: a\n  - [ ] G2: b\n  CHECK: outer\n", [("G1", "a", "outer"), ("G2", "b", None)]),
        (
            "- [ ] G1: a\n  - [ ] G2: b\n    CHECK: inner\n",
            [("G1", "a", None), ("G2", "b", "inner")],
        ),
        ("- [ ] G1: a\n  - [ ] just a note\n  CHECK: make\n", [("G1", "a", "make")]),
        (
            "- [ ] G1: a\n      CHECK:\n      ```\n      one\n        two\n      ```\n",
            [("G1", "a", "one\n  two")],
        ),
        ("- Phase one\n  - [ ] G1: a\n    CHECK: make\n", [("G1", "a", "make")]),
        (
            "Each gate has a `CHECK:` line.\n\n- [1] Knuth\n- [a](b)\n- [ ] G1: a\n  Timeout: soon\n",
            [("G1", "a", None)],
        ),
    ],
)
def test_a_form_with_one_reading_is_read(text, expected):
    ledger = read(text)
    assert not ledger.errors
    assert not ledger.warnings
    assert [(one.id, one.title, one.check) for one in ledger.gates] == expected


def test_header_lists():
    ledger = read(
        "OWNS: ./src\\a/**, `b`\nPROTECT:\n- tests/**\n- *.{js,ts}\nNEEDS: none\nINPUTS: a,\n  b\n\n"
        + FIRST
    )
    assert not ledger.errors
    assert (ledger.owns, ledger.needs, ledger.inputs) == (("src/a/**", "b"), (), ("a", "b"))
    assert ledger.protect == ("tests/**", "*.{js,ts}")


@pytest.mark.parametrize("extra", ["<!--\n- [ ] G2: gone\n-->", "- G2: has no box"])
def test_what_is_not_counted_is_named(folder, extra):
    folder.ledger(gate("G1"), extra)
    assert "G2" in folder.run("--status").exits(1).err


@pytest.mark.parametrize(
    ("evidence", "state"),
    [
        *(
            (f" {text}", "open")
            for text in ("⏳ pending", "-", "TODO: take a screenshot", "<what you saw, e.g. a/b>")
        ),
        *(
            (text, "attested")
            for text in (
                "\n  ```\n  $ curl /\n  ```",
                "\n    Result: 200 OK",
                "\n\n  - saw it",
                " todo list shows",
            )
        ),
    ],
)
def test_what_counts_as_manual_evidence(folder, evidence, state):
    folder.ledger(f"- [x] G1: by eye\n  EVIDENCE:{evidence}")
    assert folder.states() == [state]
