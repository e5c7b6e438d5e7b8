"""A new kind of blocker is added to one file, and every command heeds it."""

import shutil

import pytest

from tests.support import CHECKOUT, GOOD, posix_only

NEW_KIND = """

def _forgotten_notes(facts):
    if (facts.project.root / "NOTES").exists():
        yield Blocker(Effect.UNMET, "notes:1", "unread", "somebody must read the notes")


FINDERS.append(_forgotten_notes)
"""


@pytest.fixture
def extended(repo):
    copy = repo.base / "copy"
    for name in ("gate_check", "agents", "templates"):
        shutil.copytree(CHECKOUT / name, copy / name)
    with (copy / "gate_check/status/blockers.py").open("a") as file:
        file.write(NEW_KIND)
    repo.env["PYTHONPATH"] = str(copy)
    repo.write(".gitignore", "NOTES\n")
    repo.ledger(GOOD)
    repo.pass_all()
    repo.git("add", "-A")
    repo.run("hook", "pre-commit").exits(0)
    repo.write("NOTES", "")
    return repo


@pytest.mark.parametrize("words", [["--status"], ["--reverify"]], ids=" ".join)
def test_the_checker(extended, words):
    out = extended.run(*words).exits(1).out
    assert "UNMET notes:1 somebody must read the notes" in out
    assert "ALL MET" not in out
    assert extended.status()["verdict"] == "unmet"


def test_the_stop_hook(extended):
    assert "notes:1 (unread)" in extended.run("hook", "stop", stdin=b"{}").json["reason"]


def test_the_commit_hook(extended):
    assert "UNMET notes:1 (somebody must" in extended.run("hook", "pre-commit").exits(1).err


def test_the_report(extended):
    assert "`notes:1`: somebody must read the notes" in extended.run("report").exits(1).out


def test_junit(extended):
    extended.run("--status", "--junit", "../gates.xml").exits(1)
    assert '<failure type="unread" message="somebody must' in extended.read("../gates.xml")


@posix_only
def test_the_loop(extended):
    out = extended.run("loop", "--backend-command", "true").exits(1).out
    assert "HANDOFF REQUIRED: notes:1: somebody must read the notes" in out
