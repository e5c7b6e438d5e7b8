"""`init --from` takes commands and titles as written, and no text becomes a key."""

import json

import pytest

from tests.samples import parse_ledger

ODD = "a\tb\u3000c\xa0d：e\u200bf\u200cg👩\u200d💻"


def goals(title, command, **fields):
    criteria = [{"scenario": title, "expectedEvidence": f"`{command}`"}]
    return json.dumps({"goals": [{"title": title, "successCriteria": criteria, **fields}]})


PLANS = {
    "outline": lambda title, command: f"- {title}\n  CHECK: {command}\n",
    "laizy": lambda title, command: f"### [ ] M1 - {title}\nVerification checkpoint: `{command}`\n",
    "lazycodex": lambda title, command: (
        f"## Todos\n- [ ] 1. {title}\n  Acceptance criteria: `{command}`\n"
    ),
    "goals": goals,
}
every_form = pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)


def init_from(sandbox, text):
    return sandbox.run("init", "--from", sandbox.write("../plan", text))


def leaf_from(sandbox, text):
    init_from(sandbox, text).exits(0)
    return parse_ledger(sandbox.read("gates/leaf-1.md"))


@every_form
def test_a_command_and_a_title_come_in_as_written(folder, plan):
    (gate,) = leaf_from(folder, plan(f"title {ODD}", f"sh check '{ODD}'")).gates
    assert gate.check == f"sh check '{ODD}'"
    assert f"title {ODD}\n  CHECK:" in folder.read("gates/leaf-1.md")


@every_form
@pytest.mark.parametrize("character", ["\x1b", "\x9b", "\u202e"], ids=ascii)
def test_a_command_with_a_control_character_is_refused(folder, plan, character):
    done = init_from(folder, plan("title", f"sh check {character}[2J")).exits(2)
    assert "control character" in done.err
    assert character not in done.text
    assert not folder.exists("GATES.md")


@every_form
def test_a_title_is_no_key_and_cannot_act_on_a_terminal(folder, plan):
    title = "a \x1b[2J \u202e b\u2028EXPECT： x CHECK: y <!-- z"
    (gate,) = leaf_from(folder, plan(title, "sh check")).gates
    assert list(gate.fields) == ["CHECK", "EVIDENCE"]
    assert gate.check == "sh check"
    assert folder.read("gates/leaf-1.md").replace("\n", "").isprintable()


def test_a_key_that_a_title_only_quotes_stays(folder):
    (gate,) = leaf_from(folder, "- explain `CHECK: x` in the manual\n").gates
    assert gate.title == "explain `CHECK: x` in the manual"


def test_a_command_of_several_lines_stays_one_command(folder):
    command = "sh check <<END\n\tEXPECT: x\n\nABANDON: G1 why\nEND"
    ledger = leaf_from(folder, goals("one\nCLOSED: two", command, objective="a\rOWNS: b"))
    assert [gate.check for gate in ledger.gates] == [command]
    assert ledger.statements == []
    assert ledger.header == []
