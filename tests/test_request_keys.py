"""`REQUEST:`, `COVERS:` and `CONTEXT:`: how they are read, and what they do to the verdict."""

from pathlib import Path

import pytest

from gate_check.ledger import covering, parse
from gate_check.ledger import request_block as writer
from tests.requests import THREE_PARTS, file_gate, request_block
from tests.support import GOOD, gate

REQUEST = request_block(*THREE_PARTS)


@pytest.fixture
def done(repo):
    repo.write("a.txt", "")
    repo.write("b.txt", "")
    return repo


def parsed(*parts):
    ledger = parse.parse("\n\n".join(["# Gates: x", *parts]).encode(), Path("/p/GATES.md"))
    assert not ledger.errors
    return ledger


def test_a_requirement_with_no_gate_is_unmet(done):
    done.ledger(REQUEST, "CONTEXT: R3", file_gate("G1", "a.txt", "R1"))
    out = done.run("--approve").exits(1).out
    assert "UNMET GATES:R2 has no gate: Write b.txt." in out
    assert "ALL MET" not in out
    done.run("finish").exits(1)
    done.append("\n" + file_gate("G2", "b.txt", "R2"))
    assert "ALL MET" in done.pass_all().out


@pytest.mark.parametrize("key", ["BLOCKED", "ABANDON"])
def test_a_requirement_can_be_handed_off(done, key):
    done.ledger(REQUEST, "CONTEXT: R3", file_gate("G1", "a.txt", "R1"), f"{key}: R2 no access")
    done.run("--approve")
    assert done.status()["verdict"] == "handoff"


def test_any_ledger_of_the_task_may_cover_it(done):
    done.ledger(REQUEST, file_gate("G1", "a.txt", "R1"))
    done.run("--approve", "GATES.md").exits(1)
    done.ledger("CONTEXT: R3", file_gate("G1", "b.txt", "R2"), name="gates/leaf-1.md")
    done.pass_all()
    done.run("--status", "GATES.md").exits(0)
    done.run("--status", "gates/leaf-1.md").exits(0)


def test_a_selection_of_gates_answers_for_no_requirement(done):
    done.ledger(REQUEST, file_gate("G1", "a.txt", "R1"), file_gate("G2", "b.txt"))
    assert "PARTIAL" in done.pass_all("--only", "G1").out


def test_an_unknown_id_is_an_error_with_its_place(done):
    done.ledger(REQUEST, file_gate("G1", "a.txt", "R1-R3, R7"))
    assert "GATES.md:13: COVERS R7 is not a requirement" in done.run("--status").exits(2).err


def test_a_gate_may_not_take_the_id_of_a_requirement(done):
    done.ledger(REQUEST, file_gate("R1", "a.txt"))
    assert "R1 is the id of a requirement" in done.run("--status").exits(2).err


@pytest.mark.parametrize(
    "prose",
    [
        "REQUEST: make it fast",
        "REQUEST:\n\n```\nv1: users\n```",
        "REQUEST:\nR1: make it fast",
        "REQUEST:\n\n```\nmake it fast\n```",
        "CONTEXT: R9 is an old module",
        "CONTEXT:",
        "CONTENT: pages\n\nREQUESTS: 5",
        gate("G2", "true", COVERS="R1, the login page"),
    ],
)
def test_with_no_request_the_words_are_prose(repo, prose):
    repo.ledger(GOOD, prose)
    assert "ALL MET" in repo.pass_all().out


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("R1, R4-R6", [1, 4, 5, 6]),
        ("R4-6", [4, 5, 6]),
        ("R4 – R6", [4, 5, 6]),
        ("R4..R6", [4, 5, 6]),
        ("R2 to R3.", [2, 3]),
        ("`R1`, **r2** and R3", [1, 2, 3]),
        ("R1 R2", [1, 2]),
        ("R1 (but not R2)", [1]),
        ("R1 - 2 cases of it", [1]),
        ("R1: 2 cases", [1]),
        ("R1, 2 cases of it", [1]),
        ("GATES:R2", [2]),
        ("R1,\n    R2", [1, 2]),
        ("\n  - R1\n  - R5", [1, 5]),
        ("<the ids, as in R1>", []),
    ],
)
def test_ids_as_people_write_them(value, expected):
    ledger = parsed(request_block(*"abcdef"), gate("G1", "true", COVERS=value))
    found = covering.of([ledger])
    assert not found.unknown
    covered = [one.requirement.id for one in found.requirements if one.gates]
    assert covered == [f"R{number}" for number in expected]


def test_a_placeholder_covers_nothing():
    ledger = parsed(REQUEST, gate("G1", "<a command that fails>", COVERS="R1"))
    assert covering.of([ledger]).requirements[0].is_uncovered


def test_added_text_comes_back_whole_and_is_never_a_key():
    text = "See:\n```sh\nR9: x\n- [ ] G7: y\n  CHECK: true\n```\n\n<<<<<<< HEAD\nCLOSED: done"
    ledger = parsed(GOOD)
    for added in ([("R1", "First.")], [("R2", text), ("FR-001", "Last.")]):
        ledger = parse.parse(ledger.source.spliced(writer.add(ledger, added)), ledger.path)
    assert not ledger.errors
    assert [(one.id, one.text) for one in ledger.requirements] == [
        ("R1", "First."),
        ("R2", text),
        ("FR-001", "Last."),
    ]
    assert [one.id for one in ledger.gates] == ["G1"]
    assert ledger.is_open
