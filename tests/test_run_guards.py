"""What keeps a run honest and tidy: its shell, shared runs, other checkouts and temporary files."""

import shutil
import sys

import pytest

from gate_check.system import temporary_files
from tests.support import gate, posix_only, python

pytestmark = posix_only
TRUE = shutil.which("true")
COUNT = python("f = open('../count', 'a+'); f.write('x'); f.seek(0); print('run', len(f.read()))")


@pytest.mark.parametrize("command", ["run", "prove", "loop --backend-command true"])
def test_a_shell_that_cannot_fail_is_refused(repo, command):
    repo.ledger(gate("G1", "false"))
    assert "no check could fail" in repo.run(*command.split(), "--approve", "--shell", TRUE).err
    assert repo.states() == ["open"]


def test_a_wrapper_that_hides_failure_is_refused_and_reading_does_not_start_it(repo):
    shell = repo.write("../shell", f'#!/bin/sh\ntouch {repo.base}/started\nsh "$@"\ntrue\n')
    shell.chmod(0o755)
    repo.env["GATE_CHECK_SHELL"] = str(shell)
    repo.ledger(gate("G1", "false"))
    for command in ("--status", "next", "hook stop", "run"):
        repo.run(*command.split(), stdin=b"{}")
    assert not repo.exists("../started")
    assert "no check could fail" in repo.run("--approve").exits(2).err


@pytest.mark.parametrize("jobs", ["1", "4"])
def test_a_gate_with_no_expect_has_a_run_of_its_own(folder, jobs):
    folder.ledger(
        gate("G1", "mkdir ../db && echo made", "made"), gate("G2", "mkdir ../db && echo made")
    )
    assert "UNMET: 1" in folder.run("--approve", "--jobs", jobs).exits(1).out


def test_a_shared_result_says_so(folder):
    folder.ledger(gate("G1", COUNT, "run 1"), name="gates/a.md")
    folder.ledger(gate("G1", COUNT), name="gates/b.md")
    out = folder.pass_all().out
    assert "PASS a:G1: outcome G1 holds\n" in out
    assert "PASS b:G1: outcome G1 holds (shared)\n" in out
    assert folder.read("../count") == "x"


def install_editable(sandbox, source):
    """Make `.venv`, and point it at a folder as `pip install -e` does."""
    sandbox.call([sys.executable, "-m", "venv", "--without-pip", ".venv"]).exits(0)
    (libraries,) = sandbox.root.glob(".venv/lib/python*/site-packages")
    (libraries / "__editable__.shop.pth").write_text(f"{source}\n")
    sandbox.env = sandbox.env | {"PATH": f"{sandbox.root}/.venv/bin:{sandbox.env['PATH']}"}


@pytest.mark.parametrize("place", ["../linked", ".worktrees/linked"])
def test_a_run_warns_of_an_editable_install_that_leads_to_another_checkout(repo, place):
    repo.write("src/shop.py", "PRICE = 1\n")
    repo.commit()
    install_editable(repo, repo.root / "src")
    repo.git("worktree", "add", "-q", place)
    linked = repo.at(place)
    linked.write("src/shop.py", "PRICE = 2\n")
    check = "python -c 'import shop; assert shop.PRICE == 1'"
    linked.ledger(gate("G1", check), gate("G2", "true"), gate("G3", f"! PYTHONPATH=src {check}"))
    warning = f"GATES:G1 may have tested the code in {repo.root}, not"
    assert f"warning: {warning}" in linked.pass_all().out
    assert warning in linked.run("--reverify", "--json").json["notes"][0]

    repo.ledger(gate("G1", check))
    assert "warning" not in repo.pass_all().out

    install_editable(linked, linked.root / "src")
    assert "warning" not in linked.run("--reverify").exits(1).out


def test_a_run_removes_the_temporary_files_of_a_killed_process(repo):
    repo.ledger(gate("G1", "true"))
    repo.pass_all()
    repo.commit()
    for folder in (".", "gates", "gates/evidence", ".unlazy/api", ".unlazy/locks"):
        repo.write(f"{folder}/.0123456789abcdef.gate-check-tmp", "torn")
    repo.run().exits(0)
    assert not list(repo.root.rglob("*.gate-check-tmp"))


def test_a_temporary_file_that_is_being_written_stays(repo):
    repo.ledger(gate("G1", "true"))
    with temporary_files.created(repo.root, b"new", 0o600, durable=False) as path:
        repo.pass_all()
        assert path.read_bytes() == b"new"


def test_no_temporary_file_is_removed_through_a_link(repo):
    repo.ledger(gate("G1", "true"))
    theirs = repo.write("../outside/.0123456789abcdef.gate-check-tmp", "")
    (repo.root / "gates").mkdir()
    (repo.root / "gates/evidence").symlink_to(theirs.parent)
    repo.pass_all()
    assert theirs.exists()
