"""A pass that was earned in another folder, or with another shell."""

import pytest

from gate_check.evidence import line_format, state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import parse
from tests.support import gate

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
