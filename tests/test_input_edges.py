"""Ignored files in `.unlazy/`, ignored mount points, and other files that hold gates."""

import pytest

from tests.support import GOOD, gate, posix_only

SCRIPT = "cat <<END\n- [ ] G1: it works\n  CHECK: true\n  EVIDENCE: pending\n{}\nEND\n"


@pytest.mark.parametrize("inputs", [None, "**", "!docs/**"])
@pytest.mark.parametrize("script", [".unlazy/s/c.sh", ".unlazy/c.sh"])
def test_a_scope_depends_on_its_own_ignored_files_and_the_shared_ones(repo, inputs, script):
    repo.write(".gitignore", ".unlazy/\n")
    repo.write(script, "grep good app.txt\n")
    repo.ledger(gate("G1", f"sh {script}", INPUTS=inputs), name=".unlazy/s/GATES.md")
    repo.pass_all()
    repo.write(".unlazy/t/notes.md", "another scope's\n")
    assert repo.states() == ["passed"]
    repo.write(script, "true\n")
    assert repo.states() == ["stale"]


def test_a_root_pass_survives_a_clone_that_lacks_the_ignored_folder(repo):
    repo.write(".gitignore", ".unlazy/\n")
    repo.write(".unlazy/notes.md", "private\n")
    repo.ledger(GOOD)
    repo.pass_all()
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    assert repo.at("../clone").states() == ["passed"]


def test_a_root_ledger_can_name_an_ignored_script(repo):
    repo.write(".gitignore", ".unlazy/\n")
    repo.write(".unlazy/check.sh", "grep good app.txt\n")
    repo.ledger(gate("G1", "sh .unlazy/check.sh", INPUTS="**, .unlazy/check.sh"))
    repo.pass_all()
    repo.write(".unlazy/check.sh", "true\n")
    assert repo.states() == ["stale"]


@posix_only
@pytest.mark.parametrize(("glob", "parent"), [(".claude/**", ".claude"), ("*.json", ".")])
def test_an_ignored_mount_point_is_no_input(repo, glob, parent):
    repo.write(".gitignore", ".claude/\n*.json\n")
    repo.write(f"{parent}/real.json", "{}\n")
    repo.ledger(gate("G1", "grep good app.txt", INPUTS=glob))
    repo.pass_all()
    mount_point = repo.write(f"{parent}/mcp.json", "")
    mount_point.chmod(0o444)
    assert repo.states() == ["passed"]
    mount_point.chmod(0o644)
    assert repo.states() == ["stale"]


@posix_only
@pytest.mark.parametrize("ignored", ["", "make-gates\n"])
def test_the_mode_of_a_file_that_holds_gates_counts(repo, ignored):
    repo.write(".gitignore", ignored)
    script = repo.write("make-gates", SCRIPT.format(""))
    script.chmod(0o755)
    repo.ledger(gate("G1", "test -x make-gates", INPUTS="make-gates"))
    repo.pass_all()
    repo.commit()
    assert repo.states() == ["passed"]
    script.chmod(0o644)
    assert repo.states() == ["stale"]


@pytest.mark.parametrize(("margin", "expected"), [("", "stale"), ("    ", "passed")])
def test_only_an_indented_line_continues_evidence(repo, margin, expected):
    repo.write("make-gates", SCRIPT.format(f"{margin}some words"))
    repo.ledger(GOOD)
    repo.pass_all()
    repo.edit("some words", "other words", "make-gates")
    assert repo.states() == [expected]


@pytest.mark.parametrize(("inputs", "expected"), [("*.md", "stale"), ("*.md, !GATES.md", "passed")])
def test_a_glob_takes_the_ledger_unless_it_is_excluded(repo, inputs, expected):
    repo.write("README.md", "words\n")
    repo.ledger(gate("G1", "grep words README.md", INPUTS=inputs))
    repo.pass_all()
    repo.append(gate("G2"))
    assert repo.states() == [expected, "open"]
