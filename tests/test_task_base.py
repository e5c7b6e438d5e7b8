"""The base follows upstream, and never passes the task's own commits."""

import pytest

from gate_check.contract import task_base
from gate_check.ledger import discovery
from tests.support import GOOD, gate, posix_only

pytestmark = posix_only
FAILING = gate("G2", "sh tests/run.sh", "2 passed")
STEPS = """set -e
save() { echo "$1" >>"$1"; git add "$1"; git commit -qm "$1"; }
theirs() { (cd ../colleague; git pull -q --rebase; save "$1"; git push -q); }
"""


@pytest.fixture
def team(repo):
    """A project with a server, and a colleague's clone at ../colleague."""
    repo.write("tests/run.sh", "echo 1 passed\n")
    repo.commit()
    repo.sh(
        "git clone -q --bare . ../server; git remote add origin ../server; git fetch -q; "
        "git branch -q -u origin/main; git clone -q ../server ../colleague; git tag start"
    ).exits(0)
    return repo


def base_of(sandbox):
    return task_base.of(discovery.discover(sandbox.root, [])).commit


def commit_called(sandbox, name):
    return sandbox.git("rev-parse", name).strip()


# Each is done after the task has begun. The base is then at `start`, unless a step moves that tag.
MARK = "git tag -f start origin/main"
HISTORIES = {
    "pushed-from-main": "save a; git push -q; git pull -q",
    "pulled": f"theirs x; git pull -q; {MARK}; save a",
    "merged": f"save a; theirs x; git pull -q --no-rebase --no-edit; {MARK}",
    "rebased": f"save a; theirs x; git pull -q --rebase; {MARK}",
    "rebased-and-pushed": f"save a; theirs x; git pull -q --rebase; {MARK}; git push -q",
    "built-upon": "save a; git push -q; theirs x; git pull -q",
    "base-amended": "echo more >>app.txt; git commit -qa --amend -m again",
    "reset": "git reset -q --soft HEAD~; save a",
    "side-branch": "git switch -qc side; save a; git switch -q main; git merge -q side",
    "cherry-picked": "git switch -qc side; save a; git switch -q main; git cherry-pick side",
    "worktree-that-is-gone": (
        "git worktree add -q ../side; (cd ../side; save a); git merge -q side; "
        "git worktree remove ../side; git branch -qd side; git push -q; theirs x; git pull -q"
    ),
    "squashed-by-the-server": (
        "git switch -qc side; save a; save b; git push -q origin side; "
        "(cd ../colleague; git fetch -q; git merge -q --squash origin/side; git commit -qm all; "
        "git push -q); git switch -q main; git pull -q"
    ),
    "no-reflogs": "save a; git push -q; theirs x; git pull -q; rm -r .git/logs",
    "rebased-on-local-main": (
        "git switch -qc fix; save a; git switch -q main; save x; git tag -f start; "
        "git switch -q fix; git rebase -q main"
    ),
    "rebased-on-local-trunk": (
        "git branch -m trunk; git switch -qc fix; save a; git switch -q trunk; save x; "
        "git tag -f start; git switch -q fix; git rebase -q trunk"
    ),
    "begun-on-main": "git branch fix; save a; git switch -q fix; git merge -q main; save b",
    "ledger-worked-on-main": (
        "git switch -qc fix; git switch -q main; save GATES.md; git switch -q fix; "
        "git merge -q main"
    ),
    "merged-into-local-main": (
        "git switch -qc fix; save a; git switch -q main; git merge -q --squash fix; "
        "git commit -qm all; git switch -q fix; git reset -q --hard main"
    ),
    "older-commit": "git tag -f start HEAD~; git switch -q --detach HEAD~",
}


@pytest.mark.parametrize("history", HISTORIES.values(), ids=HISTORIES)
def test_where_the_base_is(team, history):
    team.run("init").exits(0)
    team.sh(STEPS + history).exits(0)
    before = team.bytes_under()
    assert base_of(team) == commit_called(team, "start")
    assert team.bytes_under() == before


def test_one_base_from_the_first_init_until_the_task_ends(team):
    team.run("init").exits(0)
    team.sh(STEPS + "save a").exits(0)
    team.run("init", "gates/leaf-1.md").exits(0)
    team.ledger(GOOD)
    team.ledger(GOOD, name="gates/leaf-1.md")
    team.pass_all("gates/leaf-1.md")
    team.sh(STEPS + "git switch -qc fix; save b").exits(0)
    team.pass_all()
    assert base_of(team) == commit_called(team, "start")
    team.run("close").exits(0)
    team.run("init").exits(0)
    assert base_of(team) == commit_called(team, "HEAD")


def test_earlier_commits_of_the_branch_stay_in_the_base_through_a_rebase(team):
    team.sh(STEPS + "git switch -qc fix; save earlier").exits(0)
    team.run("init").exits(0)
    team.sh(STEPS + "save a; theirs x; git fetch -q; git rebase -q origin/main").exits(0)
    assert base_of(team) == commit_called(team, "HEAD~")


def test_a_base_that_git_has_pruned_is_no_error(team):
    team.sh(STEPS + "save earlier").exits(0)
    team.run("init").exits(0)
    team.sh("git commit -q --amend -m again; git reflog expire --expire=now --all").exits(0)
    team.git("gc", "-q", "--prune=now")
    assert base_of(team) in team.git("rev-list", "HEAD~").split()


def test_a_fresh_clone_measures_from_before_the_ledger(team):
    team.ledger(GOOD, FAILING)
    team.run("--approve").exits(1)
    team.commit()
    team.sh(STEPS + "save a; git clone -q . ../clone").exits(0)
    assert base_of(team.at("../clone")) == commit_called(team, "start")


@pytest.mark.parametrize("is_pushed", [False, True], ids=["beside-our-work", "on-our-work"])
def test_what_upstream_changed_is_no_weakening_here(team, is_pushed):
    colleague = team.at("../colleague")
    colleague.ledger("PROTECT: tests/**", GOOD, FAILING, gate("G3", "false"))
    colleague.sh("git add -A; git commit -qm gates; git push -q").exits(0)
    team.git("pull", "-q")
    team.run("--approve").exits(1)
    team.sh(STEPS + "git checkout -q GATES.md; save a").exits(0)
    if is_pushed:
        team.git("push", "-q")
    colleague.git("pull", "-q")
    colleague.edit("2 passed", "3 passed")
    colleague.edit(gate("G3", "false"), "AMENDED: G2 a third test\n")
    colleague.sh(STEPS + "git add -A; save tests/run.sh; git push -q").exits(0)
    team.git("pull", "-q", "--no-rebase", "--no-edit")
    assert team.disclosures() == []

    team.run("--approve").exits(1)
    team.edit("3 passed", "passed")
    team.write("tests/run.sh", "")
    assert team.disclosures() == [("changed", f"GATES:{name}", False) for name in ("G2", "PROTECT")]


def test_a_pull_brings_a_finished_task_and_the_next(team):
    team.ledger(gate("G1", "grep new app.txt"))
    team.run("--approve").exits(1)
    team.sh("git add -A; git commit -qm gates; git push -q").exits(0)
    colleague = team.at("../colleague")
    colleague.git("pull", "-q")
    colleague.write("app.txt", "new\n")
    colleague.pass_all()
    colleague.commit()
    colleague.ledger(FAILING, title="Gates: their next task")
    colleague.sh("git commit -qam next; git push -q").exits(0)
    team.git("pull", "-q")
    assert team.disclosures() == []
    team.run("--approve").exits(1)
    assert team.disclosures() == []
    assert base_of(team) == commit_called(team, "HEAD")


def test_our_own_weakening_does_not_come_back_as_upstreams(team):
    team.ledger("PROTECT: tests/**", FAILING)
    team.run("--approve").exits(1)
    team.commit()
    team.edit("2 passed", "passed")
    team.write("tests/run.sh", "")
    team.commit()
    team.sh(STEPS + "git push -q; theirs tests/run.sh; git pull -q").exits(0)
    assert team.disclosures() == [("changed", f"GATES:{name}", False) for name in ("G2", "PROTECT")]
