"""The contract goes where the work goes, and nowhere else."""

import pytest

from tests.hook_calls import blocks
from tests.support import GOOD, gate, posix_only

pytestmark = posix_only
FAILING = gate("G2", "grep new app.txt")
NARROWED = [("changed", "GATES:G2", False)]


@pytest.fixture
def begun(repo):
    """A task that has run once, and is not committed."""
    repo.write("other.txt", "")
    repo.commit()
    repo.ledger(GOOD, FAILING)
    repo.run("--approve").exits(1)
    return repo


def narrow(sandbox):
    sandbox.edit("grep new", "grep o")


COMMIT = "git add -A; git commit -qm work"
WITH_THE_WORK = {
    "new-branch": "git switch -qc fix",
    "renamed": f"{COMMIT}; git branch -m fix",
    "detached": f"git switch -q --detach; {COMMIT}",
    "amended": "git switch -qc fix; git add -A; git commit -q --amend -m work",
    "rebased": f"git switch -qc fix; {COMMIT}; git rebase -q --onto main~ main",
    "older-branch": "git switch -qc fix HEAD~",
    "stashed-and-back": "git stash -qu; git switch -qc fix; git stash pop -q",
    "merged": (
        f"git switch -qc fix; python -m gate_check; {COMMIT}; git switch -qc release main; "
        "git merge -q fix"
    ),
    "no-reflog": "git switch -qc fix; rm -r .git/logs",
    "cleaned": f"{COMMIT}; git clean -qfdx",
}


@pytest.mark.parametrize("move", WITH_THE_WORK.values(), ids=WITH_THE_WORK)
def test_it_follows_the_work(begun, move):
    begun.sh(move).exits(0)
    narrow(begun)
    assert begun.disclosures() == NARROWED
    begun.pass_all()
    assert begun.disclosures() == NARROWED


def test_a_ledger_deleted_on_a_new_branch_is_removed(begun):
    begun.sh("git switch -qc fix; rm GATES.md").exits(0)
    assert begun.disclosures() == [("removed", f"GATES:{name}", False) for name in ("G1", "G2")]


@pytest.mark.parametrize(
    ("away", "title"),
    [
        (f"git switch -qc one; {COMMIT}; git switch -qc two main", "Gates: test"),
        ("git stash -qu; git switch -qc two", "Gates: another"),
    ],
    ids=["committed", "stashed"],
)
def test_two_tasks_on_two_branches(begun, away, title):
    begun.sh(away).exits(0)
    assert begun.disclosures() == []
    begun.ledger(gate("G2", "false"), title=title)
    begun.commit()
    begun.run("--approve").exits(1)
    assert begun.disclosures() == []
    begun.sh("git switch -q one || { git switch -q main; git stash pop -q; }").exits(0)
    assert begun.disclosures() == []
    narrow(begun)
    assert begun.disclosures() == NARROWED


def test_stashing_a_committed_ledgers_edits_accuses_nobody(begun):
    begun.commit()
    begun.append(gate("G3", "false"))
    begun.edit("# Gates: test\n", "# Gates: test\n\nPROTECT: new_test.sh\n")
    begun.write("new_test.sh", "exit 1\n")
    begun.run("--approve").exits(1)
    begun.git("stash", "-qu")
    assert begun.disclosures() == []
    begun.git("stash", "drop")
    assert begun.disclosures() == [
        ("removed", "GATES:G3", False),
        ("changed", "GATES:PROTECT", False),
    ]


def test_committing_a_weakening_and_losing_the_history_does_not_hide_it(begun):
    begun.commit()
    narrow(begun)
    begun.commit()
    begun.git("clean", "-qfdx")
    assert begun.disclosures() == NARROWED
    assert not begun.exists(".gate-check")


def test_in_a_fresh_clone_a_deleted_ledger_stays_disclosed_until_it_is_closed(begun):
    begun.ledger(gate("G1", "ls"), name="gates/other.md")
    begun.commit()
    begun.git("clone", "-q", ".", "../clone")
    clone = begun.at("../clone")
    assert clone.disclosures() == []
    (clone.root / "GATES.md").unlink()
    clone.pass_all()
    assert clone.disclosures() == [("removed", f"GATES:{name}", False) for name in ("G1", "G2")]
    clone.run("close", "GATES.md", "-m", "dropped").exits(0)
    assert [explained for *_, explained in clone.disclosures()] == [True, True]


def test_a_task_that_ended_on_a_branch_does_not_come_back(begun):
    begun.commit()
    begun.git("switch", "-qc", "fix")
    begun.write("app.txt", "good and new\n")
    begun.pass_all()
    begun.run("close").exits(0)
    (begun.root / "GATES.md").unlink()
    begun.commit()
    assert begun.disclosures() == []
    begun.sh("git switch -q main; git merge -q --squash fix; git commit -qm all").exits(0)
    assert begun.disclosures() == []


def test_a_blocked_stop_keeps_a_finished_task_from_ending_by_a_new_title(repo):
    repo.ledger(GOOD)
    repo.run("--approve", env={"CLAUDE_CODE_SESSION_ID": "a"}).exits(0)
    repo.write("app.txt", "broken\n")
    assert blocks(repo)
    repo.ledger(gate("G1", "ls"), title="Gates: test.")
    assert repo.disclosures() == [("changed", "GATES:G1", False)]
