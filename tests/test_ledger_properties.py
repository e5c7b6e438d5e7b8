import re

from hypothesis import given, settings, strategies

from gate_check.evidence import line_format
from gate_check.ledger import edit
from tests.samples import parse_ledger

FRAGMENTS = [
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
]
HIDING = ["```", "~~~", "<!--", "-->"]


def soup(fragments):
    return strategies.lists(
        strategies.sampled_from(fragments) | strategies.text(max_size=3), max_size=30
    ).map("".join)


@settings(max_examples=400)
@given(soup(FRAGMENTS + HIDING).map(str.encode) | strategies.binary())
def test_no_input_crashes_the_parser(data):
    ledger = parse_ledger(data)
    assert ledger.gates or ledger.errors
    assert not ledger.source.data or ledger.source.spliced([]) == data


@settings(max_examples=600)
@given(soup(FRAGMENTS), soup(FRAGMENTS))
def test_only_a_fence_or_a_comment_hides_a_gate(before, after):
    text = f"{before}\n- [ ] Z9: the needle\n  CHECK: find it\n{after}"
    ledger = parse_ledger(text)
    checks = [gate.check for gate in ledger.gates if gate.id == "Z9"]
    assert ledger.errors or checks == ["find it"] or re.search("```|~~~|<!--", text)


@strategies.composite
def ledgers(draw):
    """The bytes of a valid ledger, in any list style, line ending and encoding."""

    def choose(options):
        return draw(strategies.sampled_from(options))

    lines = ["# Gates", "", "prose"]
    for number in range(draw(strategies.integers(1, 4))):
        marker, margin = choose([("-", "  "), ("*", "\t"), ("1.", "   "), ("-", "  - "), ("+", "")])
        box = choose(" xX")
        lines += ["", f"{marker} [{box}] G{number}: caf\xe9 [ ]"]
        lines += choose([[], ["    wrapped"]])
        keys = draw(strategies.permutations(["CHECK: true", "EXPECT: x", "EVIDENCE: old"]))
        without_evidence = [key for key in keys if not key.startswith("EVIDENCE")]
        lines += [margin + key for key in choose([keys, without_evidence, []])]
    text = ""
    for line in lines[:-1]:
        text += line + choose(["\n", "\r\n"])
    text += lines[-1] + choose(["", "\n"])
    return text.encode(choose(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def without_boxes_and_evidence(ledger):
    return [
        re.sub(r"\[[ xX]\]", "[]", text, count=1)
        for text in ledger.source.lines
        if "EVIDENCE:" not in text
    ]


@settings(max_examples=200)
@given(ledgers(), soup(FRAGMENTS + HIDING) | strategies.text(), strategies.data())
def test_any_output_changes_only_one_box_and_one_evidence_line(data, printed, draws):
    before = parse_ledger(data)
    assert not before.errors
    target = draws.draw(strategies.sampled_from(before.gates))
    record = line_format.Pass("d" * 64, line_format.plain_field(printed), "0" * 32, printed)
    evidence = line_format.format_pass(
        record, output_sha256="0" * 64, output_bytes=1, shell=f"/{printed}", path=printed
    )
    after = parse_ledger(
        before.source.spliced(edit.set_evidence(before, target, evidence, ticked=True))
    )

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
