import pytest

from tests.samples import LEDGER_FORMS, RESAVED, parse_ledger
from tests.support import gate, python

FIRST = "- [ ] G1: it works\n  CHECK: make test\n"


@pytest.mark.parametrize("case", LEDGER_FORMS, ids=lambda case: case["name"])
def test_forms_as_people_write_them(folder, case):
    data = case["text"].encode(case["encoding"])
    path = folder.write("GATES.md", data)
    done = folder.run("--status", "--json")
    if "gates" in case:
        listed = [
            {
                "id": entry["id"].removeprefix("GATES:"),
                "check": entry["check"],
                "expect": entry["expect"],
                "state": entry["state"],
            }
            for entry in done.json["gates"]
        ]
        assert listed == case["gates"]
    else:
        assert done.exits(2).json["verdict"] == "error"
        assert [(error["file"], error["line"]) for error in done.json["errors"]] == [
            ("GATES.md", case["error_line"])
        ]
        assert "; " in done.json["errors"][0]["message"], "a cause, then a remedy"
    assert path.read_bytes() == data


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_resaved_ledger_passes_and_keeps_its_bytes(folder, resave):
    check = python("print(12)")
    text = f"# Café\n\n- [ ] G1: the café opens\n  CHECK: {check}\n  EXPECT: 12\n\nNotes stay.\n"
    path = folder.write("GATES.md", resave(text))
    folder.pass_all()
    (entry,) = folder.status()["gates"]
    assert (entry["title"], entry["state"]) == ("the café opens", "passed")

    before = parse_ledger(resave(text)).source
    after = parse_ledger(path.read_bytes()).source
    assert (after.mark, after.codec) == (before.mark, before.codec)
    # Without the new evidence line and the tick, every line is as it was.
    rows = list(zip(after.lines, after.ends, strict=True))
    evidence_line, _ = rows.pop(5)
    assert "EVIDENCE: automatic-evidence=v1" in evidence_line
    gate_line, line_end = rows[2]
    empty_box = before.lines[2][3]
    rows[2] = (gate_line[:3] + empty_box + gate_line[4:], line_end)
    assert rows == list(zip(before.lines, before.ends, strict=True))


AMBIGUOUS = {
    "check-in-the-title": ("- [ ] G1: it works CHECK: make test\n", 1),
    "two-keys-on-a-line": ("- [ ] G1: it works\n  CHECK: make test | EXPECT: ok\n", 2),
    "key-without-colon": ("- [ ] G1: it works\n  CHECK make test\n", 2),
    "key-with-a-note": ("- [ ] G1: it works\n  CHECK (linux): make test\n", 2),
    "command-for-check": ("- [ ] G1: it works\n  Command: make test\n", 2),
    "empty-check": ("- [ ] G1: it works\n  CHECK:\n", 2),
    "continued-check": ("- [ ] G1: it works\n  CHECK: make \\\n    -j4\n", 2),
    "expected-for-expect": (FIRST + "  Expected: 12 passed\n", 3),
    "expect-on-the-next-line": (FIRST + "  EXPECT:\n    12 passed\n", 3),
    "expect-as-a-list": (FIRST + "  EXPECT:\n  - 0 failed\n", 3),
    "expect-above-a-key-like-line": (FIRST + "  EXPECT:\n  Tests: 5 passed\n", 3),
    "expect-as-indented-code": (FIRST + "  EXPECT:\n\n      0 failed\n", 3),
    "expected-output-bullet": (FIRST + "  - Expected output: 0 failed\n", 3),
    "fence-under-a-check": (FIRST + "  ```\n  false\n  ```\n", 2),
    "fence-swallows-a-gate": (
        FIRST + "\n```sh\nmake demo\n\n- [ ] G2: b\n  CHECK:\n  ```sh\n  false\n  ```\n",
        4,
    ),
    "nested-box-after-prose": (FIRST + "\nRemaining work:\n\n  - [ ] the docs are updated\n", 6),
    "box-with-a-phrase": (FIRST + "- [not yet started] G2 - docs\n", 3),
    "todo-box": (FIRST + "- [TODO] docs: are updated\n", 3),
    "code-span-and-full-stop": ("- [ ] G1: it works\n  CHECK: `test -f missing`.\n", 2),
    "check-is-a-comment": ("- [ ] G1: it works\n  CHECK: # run the tests\n", 2),
    "run-for-check": ("- [ ] G1: it works\n  RUN: false\n", 2),
    "expect-in-the-title": ("- [ ] G1: it works EXPECT: 0 failed\n  CHECK: make\n", 1),
    "check-under-prose": ("- [ ] G1: by eye\n\nLint is clean\n  CHECK: true\n", 4),
    "unclosed-regex": (FIRST + "  EXPECT: /api/users\n", 3),
    "regex-too-long": (FIRST + "  EXPECT: /" + "a" * 1001 + "/\n", 3),
    "invalid-regex": (FIRST + "  EXPECT: /" + "(" * 400 + "/\n", 3),
    "timeout-in-words": (FIRST + "  TIMEOUT: soon\n", 3),
    "zero-timeout": (FIRST + "  TIMEOUT: 0\n", 3),
    "by-with-a-check": (FIRST + "  BY: qa\n", 3),
    "none-among-inputs": (FIRST + "  INPUTS: none, src/**\n", 3),
    "inputs-after-the-gates": (FIRST + "\nINPUTS: src/**\n", 4),
    "owns-after-the-gates": (FIRST + "\nOWNS: src/**\n", 4),
    "abandon-without-reason": (FIRST + "\nABANDON: G1\n", 4),
    "placeholder-reason": (FIRST + "\nBLOCKED: G1 <reason>\n", 4),
    "abandoned-for-abandon": (FIRST + "\nABANDONED: G1 no time\n", 4),
    "no-space-before-box": (FIRST + "\n-[ ] G2: no space\n", 4),
    "empty-box": (FIRST + "\n- [] G2: empty box\n", 4),
    "worded-box": (FIRST + "\n- [DONE] G2: worded box\n", 4),
    "word-processor-bullet": (FIRST + "\n• [ ] G2: a word processor's bullet\n", 4),
    "quoted-gate": (FIRST + "\n> - [ ] G2: quoted\n", 4),
    "gate-as-heading": (FIRST + "\n## [ ] G2: a heading\n", 4),
    "under-html": (FIRST + "\n<details>\n- [ ] G2: under HTML\n", 5),
    "in-an-open-element": (FIRST + "\n<pre>\n\n- [ ] G2: in an open element\n", 6),
    "unclosed-comment": (FIRST + "\n<!-- never closed\n- [ ] G2: hidden\n", 4),
    "after-a-comment": (FIRST + "\n<!-- closed --> - [ ] G2: hidden\n", 4),
    "gate-as-indented-code": (FIRST + "\n# More\n\n    - [ ] G2: shown as code\n", 6),
    "bullet-without-box": (FIRST + "\n- G2: lint is clean. CHECK: make lint\n", 4),
    "id-without-bullet": ("- [ ] G1: by eye\n\nG2: lint is clean\n  CHECK: make lint\n", 4),
    "unindented-check": ("- [ ] G1: by eye\n\nSomething else entirely.\nCHECK: make lint\n", 4),
    "check-under-a-note": ("- [ ] G1: by eye\n  - [ ] a note\n    CHECK: make lint\n", 3),
    "absolute-owns": ("OWNS: /etc\n\n" + FIRST, 1),
    "owns-outside": ("OWNS: ../up\n\n" + FIRST, 1),
    "closed-no": ("CLOSED: no\n\n" + FIRST, 1),
    "check-not-utf-8": (b"- [ ] G1: it works\n  CHECK: grep caf\xe9 menu\n", 2),
    "utf-16-without-mark": (FIRST.encode("utf-16-le"), 1),
}


@pytest.mark.parametrize(("text", "line"), AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_a_form_with_two_readings_is_an_error_at_its_line(text, line):
    assert line in [error.line for error in parse_ledger(text).errors]


def test_nesting_past_markdowns_limit_hides_nothing():
    deep = "".join(f"{'  ' * depth}- [ ] D{depth}: deep\n" for depth in range(30))
    assert parse_ledger(deep + FIRST).errors


UNAMBIGUOUS = {
    "all-bold": ("- [ ] **G1: bold all over**\n", [("G1", "bold all over", None)]),
    "bold-id-and-dash": ("- [ ] **G1** - dashed\n", [("G1", "dashed", None)]),
    "id-in-a-code-span": ("- [ ] `api.list`: a code span\n", [("api.list", "a code span", None)]),
    "no-space-after-colon": ("- [ ] G1:tight\n", [("G1", "tight", None)]),
    "full-width-colons": ("- [ ] G1：全角\n  CHECK：make\n", [("G1", "全角", "make")]),
    "bold-key": ("- [ ] G1: a\n  **CHECK:** make\n", [("G1", "a", "make")]),
    "key-as-a-bullet": ("- [ ] G1: a\n- CHECK: make\n", [("G1", "a", "make")]),
    "rule-after-the-gate": ("- [ ] G1: a\n  CHECK: make\n\n  ---\n", [("G1", "a", "make")]),
    "backticks-in-the-check": (
        "- [ ] G1: a\n  CHECK: `which make` test\n",
        [("G1", "a", "`which make` test")],
    ),
    "check-as-a-word": (
        "CHECK commands run from the root.\n\n## CHECK results\n\n- [ ] G1: a\n",
        [("G1", "a", None)],
    ),
    "notes-in-a-manual-gate": (
        "- [ ] G1: a\n  Expected: it closes\n  EVIDENCE: seen\n  Command: make demo\n",
        [("G1", "a", None)],
    ),
    "key-inside-quotes": (
        "- [ ] G1: a\n  CHECK: grep 'EXPECT: x' f\n",
        [("G1", "a", "grep 'EXPECT: x' f")],
    ),
    "outer-gates-check": (
        "- [ ] G1: a\n  - [ ] G2: b\n  CHECK: outer\n",
        [("G1", "a", "outer"), ("G2", "b", None)],
    ),
    "inner-gates-check": (
        "- [ ] G1: a\n  - [ ] G2: b\n    CHECK: inner\n",
        [("G1", "a", None), ("G2", "b", "inner")],
    ),
    "nested-note": ("- [ ] G1: a\n  - [ ] just a note\n  CHECK: make\n", [("G1", "a", "make")]),
    "fenced-check": (
        "- [ ] G1: a\n      CHECK:\n      ```\n      one\n        two\n      ```\n",
        [("G1", "a", "one\n  two")],
    ),
    "under-a-plain-bullet": (
        "- Phase one\n  - [ ] G1: a\n    CHECK: make\n",
        [("G1", "a", "make")],
    ),
    "brackets-in-prose": (
        "Each gate has a `CHECK:` line.\n\n- [1] Knuth\n- [a](b)\n- [ ] G1: a\n  Timeout: soon\n",
        [("G1", "a", None)],
    ),
}


@pytest.mark.parametrize(("text", "expected"), UNAMBIGUOUS.values(), ids=UNAMBIGUOUS)
def test_a_form_with_one_reading_is_read(text, expected):
    ledger = parse_ledger(text)
    assert not ledger.errors
    assert not ledger.warnings
    assert [(parsed.id, parsed.title, parsed.check) for parsed in ledger.gates] == expected


def test_header_lists():
    ledger = parse_ledger(
        "OWNS: ./src\\a/**, `b`\nPROTECT:\n- tests/**\n- *.{js,ts}\n"
        "NEEDS: none\nINPUTS: a,\n  b\n\n" + FIRST
    )
    assert not ledger.errors
    assert (ledger.owns, ledger.needs, ledger.inputs) == (("src/a/**", "b"), (), ("a", "b"))
    assert ledger.protect == ("tests/**", "*.{js,ts}")


@pytest.mark.parametrize("extra", ["<!--\n- [ ] G2: gone\n-->", "- G2: has no box"])
def test_what_is_not_counted_is_named(folder, extra):
    folder.ledger(gate("G1"), extra)
    assert "G2" in folder.run("--status").exits(1).err


MANUAL_EVIDENCE = {
    "decorated-pending": (" ⏳ pending", "open"),
    "dash": (" -", "open"),
    "todo": (" TODO: take a screenshot", "open"),
    "placeholder": (" <what you saw, e.g. a/b>", "open"),
    "fenced": ("\n  ```\n  $ curl /\n  ```", "attested"),
    "on-the-next-line": ("\n    Result: 200 OK", "attested"),
    "as-a-list": ("\n\n  - saw it", "attested"),
    "todo-as-a-word": (" todo list shows", "attested"),
}


@pytest.mark.parametrize(("evidence", "state"), MANUAL_EVIDENCE.values(), ids=MANUAL_EVIDENCE)
def test_what_counts_as_manual_evidence(folder, evidence, state):
    folder.ledger(f"- [x] G1: by eye\n  EVIDENCE:{evidence}")
    assert folder.states() == [state]
