"""A pass that was earned in another folder, or with another shell."""

import pytest

from gate_check.evidence import line_format, state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import parse
from tests.support import GOOD, gate, posix_only

WORKTREE = ".claude/worktrees/fix"


@pytest.fixture
def fixed_elsewhere(repo):
    """Only the worktree inside the project says `good`."""
    repo.write("src/app.txt", "good\n")
    repo.commit()
    repo.git("worktree", "add", "-q", WORKTREE)
    repo.write("app.txt", "bad\n")
    repo.write("src/app.txt", "bad\n")
    return repo


@pytest.mark.parametrize("own_folder", [None, "src"])
def test_a_pass_in_a_worktree_inside_the_project_holds_only_there(fixed_elsewhere, own_folder):
    repo = fixed_elsewhere
    repo.ledger(gate("G1", "grep good app.txt", CWD=own_folder))
    repo.pass_all("--cwd", WORKTREE)
    assert repo.states("--cwd", WORKTREE) == ["passed"]
    assert repo.states() == ["stale"]
    repo.git("worktree", "remove", WORKTREE)
    assert repo.states() == ["stale"]


def test_a_gate_whose_own_cwd_is_such_a_worktree_is_met(fixed_elsewhere):
    fixed_elsewhere.ledger(gate("G1", "grep good app.txt", CWD=WORKTREE))
    fixed_elsewhere.pass_all()
    assert fixed_elsewhere.states() == ["passed"]


@pytest.mark.parametrize(("own_folder", "expected"), [(None, "stale"), (WORKTREE, "passed")])
def test_a_pass_that_names_the_worktree_from_the_root(fixed_elsewhere, own_folder, expected):
    repo = fixed_elsewhere
    path = repo.ledger(gate("G1", "grep good app.txt", CWD=own_folder))
    ledger = parse.load(path, "GATES.md")
    inputs = state.inputs_digest(InputIndex([ledger]), ledger, ledger.gates[0], WORKTREE)
    record = line_format.Pass(line_format.definition(ledger.gates[0]), WORKTREE, inputs, "good")
    evidence = line_format.format_pass(
        record, output_sha256="0" * 64, output_bytes=5, shell="/bin/sh", path=""
    )
    repo.edit("pending", evidence)
    repo.edit("[ ]", "[x]")
    assert repo.states() == [expected]


def note(flags):
    return f"GATES:G1 passed {flags}; a rerun with this call's flags may fail"


@pytest.mark.parametrize("own_folder", [None, "src"])
def test_a_note_names_the_cwd_of_a_pass(repo, own_folder):
    for folder in (".", "src", "sub", "sub/src"):
        repo.write(f"{folder}/app.txt", "good\n")
    repo.ledger(gate("G1", "grep good app.txt", CWD=own_folder))
    assert "passed with" not in repo.pass_all("--cwd", "sub").out
    assert f"note: {note('with --cwd sub')}\n" in repo.run("--status").exits(0).out
    assert f"note: {note('with --cwd sub')}\n" in repo.run().exits(0).out
    assert "passed with --cwd sub" in repo.run("report").out
    assert repo.status("--cwd", "sub")["notes"] == []


def test_a_note_says_that_a_pass_had_no_cwd(repo):
    repo.write("sub/app.txt", "bad\n")
    repo.ledger(GOOD)
    repo.pass_all()
    assert repo.status("--cwd", "sub")["notes"] == [note("without --cwd")]


@posix_only
def test_a_note_names_the_shell_of_a_pass(repo):
    repo.ledger(GOOD)
    assert "passed with" not in repo.pass_all("--shell", "/bin/bash").out
    assert repo.status()["notes"] == [note("with --shell /bin/bash")]
    assert "passed with" not in repo.run("--shell", "bash").exits(0).out
    assert "passed with" not in repo.run("--status", env={"GATE_CHECK_SHELL": "bash"}).out


@posix_only
def test_another_platforms_default_shell_gets_no_note(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.edit("shell=/bin/sh", r"shell=C:\WINDOWS\system32\cmd.exe")
    assert repo.states() == ["passed"]
    assert repo.status()["notes"] == []
