"""Work that the first release left half done, finished by this checkout. Needs git's history."""

import json
import shutil
import sys

import pytest

from tests.clients import copy_checkout
from tests.finishing import ADDS, BUGGY, FIXED, HEAD, SUITE, TESTS
from tests.loop.helpers import ACCEPT, COMPLETE, LOOP, launches, script, writing
from tests.support import CHECKOUT, gate, posix_only

pytestmark = posix_only
RELEASE = "5e1fdfd"
STOP = b'{"session_id": "s1", "hook_event_name": "Stop", "stop_hook_active": false}'


class Skill:
    """A clone in the skills folder, which `git pull` would bring up to date."""

    def __init__(self, repo):
        self.repo = repo
        self.folder = repo.home / ".claude/skills/gate-check"

    def run(self, *arguments):
        return self.repo.call([sys.executable, self.folder / "scripts/gate-check", *arguments])

    def upgrade(self):
        shutil.rmtree(self.folder)
        copy_checkout(self.folder)


@pytest.fixture
def skill(repo):
    archive = repo.base / "release.tar"
    own_clone = ["git", "-c", f"safe.directory={CHECKOUT}", "-C", CHECKOUT]
    if repo.call([*own_clone, "archive", "-o", archive, RELEASE]).code:
        pytest.skip(f"this clone lacks commit {RELEASE}")
    installed = Skill(repo)
    installed.folder.mkdir(parents=True)
    repo.call(["tar", "-xf", archive, "-C", installed.folder]).exits(0)
    assert "finish" not in installed.run("--help").exits(0).out.split()
    return installed


@pytest.fixture
def red_task(repo, skill):
    """The release has installed its hooks, and seen the task's first gate fail."""
    repo.write("calc.py", BUGGY)
    repo.write(TESTS, HEAD + ADDS)
    repo.commit()
    skill.run("install", "stop-hook").exits(0)
    skill.run("install", "pre-commit").exits(0)
    repo.ledger(gate("G1", SUITE), gate("G2"), gate("G3", "test -s NOTES"))
    repo.write("NOTES", "half of the work\n")
    skill.run("--approve").exits(1)
    skill.run("attest", "G2", "-m", "read it through").exits(0)
    skill.upgrade()
    return repo


def stop(repo):
    """Runs the line that the release installed."""
    settings = json.loads(repo.read(".claude/settings.local.json"))
    line = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
    return repo.sh(line, stdin=STOP, env={"CLAUDE_PROJECT_DIR": str(repo.root)}).exits(0).out


def test_a_task_and_its_hooks(red_task, skill):
    repo = red_task
    assert repo.states() == ["open", "attested", "passed"]
    assert '"block"' in stop(repo)
    repo.write("calc.py", FIXED)
    assert "stale" in repo.sh("git add -A; git commit -m work").exits(1).text
    report = skill.run("finish", "--json").exits(0).json
    assert not report["disclosures"]
    assert '"block"' not in stop(repo)
    repo.sh("git add -A; git commit -m work").exits(0)
    skill.run("doctor").exits(0)


def test_the_releases_tests_are_still_the_agreed_ones(red_task, skill):
    red_task.edit("calc.add(2, 3), 5", "calc.add(2, 3), -1", TESTS)
    assert "test_add" in skill.run("finish").exits(1).out


def test_the_releases_gates_are_still_the_agreed_ones(red_task, skill):
    red_task.edit(SUITE, "test -s calc.py")
    skill.run("finish", "--approve").exits(1)
    assert red_task.disclosures() == [("changed", "GATES:G1", False)]


def test_a_tree_with_a_lease_and_a_wave(repo, skill):
    scope = ["--scope", "shop"]
    repo.ledger(gate("G1", "grep done a && grep done b"), name=".unlazy/shop/GATES.md")
    for number, file in enumerate("ab", 1):
        leaf = f"OWNS: {file}\nINPUTS: {file}\n\n" + gate("G1", f"grep done {file}")
        repo.ledger(leaf, name=f".unlazy/shop/gates/leaf-{number}.md")
        repo.write(file, "todo\n")
    repo.commit()
    skill.run("--approve", *scope).exits(1)
    wave = [*scope, "--wave", "w1"]
    skill.run("--claim", "--leaf", "leaf-2", *scope).exits(0)
    skill.run("dispatch", "open", "--leaf", "leaf-2", *wave).exits(0)
    skill.run("dispatch", "start", "--leaf", "leaf-2", "--handle", "h2", *wave).exits(0)
    skill.run("dispatch", "seal", *wave).exits(0)
    repo.write("a", "done\n")
    skill.run("--only", "leaf-1", *scope).exits(0)
    skill.upgrade()

    assert repo.states(*scope) == ["open", "passed", "open"]
    assert list(repo.root.glob(".unlazy/locks/*"))
    repo.write("b", "done\n")
    assert "w1" in skill.run("finish", *scope).exits(1).text
    skill.run("dispatch", "return", "--leaf", "leaf-2", *wave).exits(0)
    skill.run("--release", "--leaf", "leaf-2", *scope).exits(0)
    assert not skill.run("finish", "--json", *scope).exits(0).json["disclosures"]


def test_a_loop_that_was_killed_while_its_builder_worked(repo, skill):
    plan = gate("G1", "grep done a") + gate("G2", "grep done b") + gate("G3", BY="verifier")
    script(repo, "planner", writing("GATES.md", plan))
    script(repo, "plan-critic", ACCEPT)
    script(repo, "implementer", "echo done >a", "kill -9 $PPID")
    script(repo, "recovery", "echo done >b")
    script(repo, "verifier", ACCEPT)
    skill.run(*LOOP, "make a and b").exits(-9)
    skill.upgrade()

    assert COMPLETE in skill.run(*LOOP).exits(0).out
    assert launches(repo)[2:] == ["implementer", "implementer", "recovery", "verifier"]
    assert "make a and b" in launches(repo, "brief")[-1]
