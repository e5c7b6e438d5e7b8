"""What looks like a ledger or a gate, and is not counted, is named."""

import pytest

from tests.support import GOOD, gate

FAILING = gate("G1", "grep bad app.txt")
MISNAMED = [
    "gates/leaf-2.markdown",
    "gates/leaf-2.1.MD",
    "gates/leaf-2.txt",
    "gates/leaf-2",
    "gates/api.md.txt",
    "gates/api/leaf-2.markdown",
    "GATES.markdown",
    "GATES.md.txt",
]


@pytest.mark.parametrize("name", MISNAMED)
def test_a_file_that_is_not_read_is_named_by_a_run_and_by_status(repo, name):
    repo.ledger(GOOD)
    repo.ledger(FAILING, name=name)
    assert name in repo.pass_all().out
    (note,) = repo.status()["notes"]
    assert note.startswith("not read")
    assert note.endswith(name)


@pytest.mark.parametrize("name", ["gates.md", "Gates.md", "Gates/leaf-1.md"])
def test_a_name_in_another_case_is_read_or_named(repo, name):
    repo.ledger(FAILING, name=name)
    ignores_case = repo.exists("APP.TXT")
    done = repo.run("--status")
    assert (f"gates/*.md: {name}" in done.out) != ignores_case
    assert ("UNMET" in done.out) == ignores_case


def test_a_misnamed_file_in_a_scope_is_named(repo):
    repo.ledger(GOOD, name=".unlazy/api/GATES.md")
    repo.write(".unlazy/api/gates/leaf-1.txt", FAILING.encode("utf-16"))
    assert ".unlazy/api/gates/leaf-1.txt" in repo.run("--status").out


def test_other_files_beside_the_ledgers_are_not_named(repo):
    repo.ledger(GOOD)
    repo.write("gates/requirements.txt", "pytest\n")
    repo.write("gates.txt", "AND, OR, XOR\n")
    for backup in ("GATES.md.bak", "gates/leaf-1.md.orig", "gates/leaf-1.md~", "gates/.#leaf-1.md"):
        repo.write(backup, FAILING)
    assert repo.status()["notes"] == []


def test_an_open_box_with_no_id_is_named_once_its_gate_is_met(repo):
    repo.ledger(GOOD + "  - [x] wrote the code\n  - [ ] update the manual\n")
    assert repo.status()["notes"] == []
    named = 'not counted: GATES.md:8 "update the manual";'
    assert named in repo.pass_all().out
    assert named in repo.run("--status").exits(0).out


@pytest.mark.parametrize(("box", "code"), [("[x] update", 0), ("[ ] G2: update", 1)])
def test_each_remedy_for_an_open_box_works(repo, box, code):
    repo.ledger(GOOD + "  - [ ] update the manual\n")
    repo.pass_all()
    repo.edit("[ ] update", box)
    assert "not counted" not in repo.run("--status").exits(code).out
