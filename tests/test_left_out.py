"""Naming some ledgers gives their verdict, with a note on the rest."""

import pytest

from tests.support import GOOD, gate

NOTE = "only the named ledgers were checked; left out: gates/leaf-1.md"


@pytest.fixture
def tree(repo):
    repo.ledger(GOOD)
    repo.ledger(gate("G1", "exit 1"), name="gates/leaf-1.md")
    repo.ledger("CLOSED: finished", GOOD, name="gates/leaf-2.md")
    repo.pass_all("GATES.md")
    return repo


@pytest.mark.parametrize("mode", ["--status", "--reverify"])
def test_the_marker_stays_and_a_note_names_the_open_ledgers(tree, mode):
    out = tree.run(mode, "GATES.md").exits(0).out
    assert "ALL MET" in out
    assert f"note: {NOTE}\n" in out
    assert tree.run(mode, "GATES.md", "--json").json["notes"] == [NOTE]


def test_there_is_no_note_when_nothing_is_left_out(tree):
    assert tree.status("GATES.md", "gates/leaf-1.md")["notes"] == []


def test_there_is_no_note_inside_a_check(tree):
    check = "gate-check --status GATES.md > ../nested.txt"
    tree.ledger(gate("G1", check), name="gates/node-1.md")
    tree.pass_all("gates/node-1.md")
    assert "left out" not in tree.read("../nested.txt")
