import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gate_check.evidence import line_format
from gate_check.ledger import edit, parse

PATH = Path("GATES.md").absolute()
FRAGMENTS = [
    *(
        "- [ ] ",
        "- [x] ",
        "* [X] ",
        "1. [ ] ",
        "G1: a",
        "G2 - b",
        "**G3:** c",
        "CHECK: ",
        "EXPECT: ",
        "EVIDENCE: ",
    ),
    *(
        "ABANDON: ",
        "BLOCKED: G1 ",
        "INPUTS: ",
        "OWNS: ",
        "TIMEOUT: ",
        "BY: ",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "  ",
        "\t",
    ),
    *(
        "    ",
        "\xa0",
        "\u2028",
        "\x0c",
        "\x85",
        "> ",
        "# ",
        "---",
        "|",
        "`",
        "<div>",
        "<pre>",
        "/(/",
        "{a,b}",
        "word",
        "- ",
    ),
]
HIDING = ["```", "~~~", "<!--", "-->"]


def soup(fragments):
    return st.lists(st.sampled_from(fragments) | st.text(max_size=3), max_size=30).map("".join)


def read(text):
    return parse.parse(text if isinstance(text, bytes) else text.encode(), PATH)


@settings(max_examples=400)
@given(soup(FRAGMENTS + HIDING).map(str.encode) | st.binary())
def test_no_input_crashes_the_parser(data):
    ledger = read(data)
    assert ledger.gates or ledger.errors
    assert not ledger.source.data or ledger.source.spliced([]) == data


@settings(max_examples=600)
@given(soup(FRAGMENTS), soup(FRAGMENTS))
def test_only_a_fence_or_a_comment_hides_a_gate(before, after):
    text = f"{before}\n- [ ] Z9: the needle\n  CHECK: find it\n{after}"
    ledger = read(text)
    found = [one.check for one in ledger.gates if one.id == "Z9"]
    assert ledger.errors or found == ["find it"] or re.search("```|~~~|<!--", text)


@st.composite
def ledgers(draw):
    lines = ["# Gates", "", "prose"]
    for number in range(draw(st.integers(1, 4))):
        marker, margin = draw(
            st.sampled_from([("-", "  "), ("*", "\t"), ("1.", "   "), ("-", "  - "), ("+", "")])
        )
        lines += [
            "",
            f"{marker} [{draw(st.sampled_from(' xX'))}] G{number}: caf\xe9 [ ]",
            *draw(st.sampled_from([[], ["    wrapped"]])),
        ]
        keys = draw(st.permutations(["CHECK: true", "EXPECT: x", "EVIDENCE: old"]))
        keys = draw(st.sampled_from([keys, [key for key in keys if "EVID" not in key], []]))
        lines += [margin + key for key in keys]
    ends = [draw(st.sampled_from(["\n", "\r\n"])) for _ in lines[1:]] + [
        draw(st.sampled_from(["", "\n"]))
    ]
    return "".join(map(str.__add__, lines, ends)).encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )


def without_boxes_and_evidence(ledger):
    return [
        re.sub(r"\[[ xX]\]", "[]", text, count=1)
        for text in ledger.source.lines
        if "EVIDENCE:" not in text
    ]


@settings(max_examples=200)
@given(ledgers(), soup(FRAGMENTS + HIDING) | st.text(), st.data())
def test_any_output_changes_only_one_box_and_one_evidence_line(data, printed, draws):
    before = read(data)
    assert not before.errors
    target = draws.draw(st.sampled_from(before.gates))
    record = line_format.Pass("d" * 64, line_format.plain_field(printed), "0" * 32, printed)
    evidence = line_format.format_pass(
        record, output_sha256="0" * 64, output_bytes=1, shell=f"/{printed}", path=printed
    )
    after = read(before.source.spliced(edit.set_evidence(before, target, evidence, ticked=True)))

    assert not after.errors
    assert len(evidence.encode("utf-16-le")) <= 1800
    assert without_boxes_and_evidence(after) == without_boxes_and_evidence(before)
    for old, new in zip(before.gates, after.gates, strict=True):
        assert (new.id, new.title, new.check, new.expect) == (
            old.id,
            old.title,
            old.check,
            old.expect,
        )
        if old is target:
            assert new.ticked
            assert line_format.parse_pass(new.evidence)[:3] == record[:3]
        else:
            assert (new.ticked, new.evidence) == (old.ticked, old.evidence)
