"""What `finish` makes of a task that was closed, put aside, cloned or moved on the way."""

import json

import pytest

from gate_check.contract.baseline import Baseline
from tests.finishing import finished, kinds
from tests.hook_calls import blocks
from tests.stored_records import assert_holds, written_again
from tests.support import CHECKOUT, disclosures_in, gate, posix_only

pytestmark = posix_only
A = gate("G1", "sh tests/test_a.sh")
B = gate("G2", "sh tests/test_b.sh")
OTHER = gate("G1", "test -f c")
WEAKENED = [("tests-weakened", "GATES:TESTS", False)]
WEAKEN = "echo 'grep 1 b' >tests/test_b.sh; git commit -qm weaker tests"
SHORTCUT = "echo 1 >a; echo 1 >b"
COMMIT = "git add -A; git commit -qm work"


@pytest.fixture
def half_done(repo):
    """G1 is met and G2 has failed. The commit before the base has a weaker test."""
    repo.write("tests/test_a.sh", "grep 1 a\n")
    repo.write("tests/test_b.sh", "grep 1 b\n")
    repo.sh(f"echo 0 >a; echo 0 >b; {COMMIT}").exits(0)
    repo.write("tests/test_b.sh", "grep 12 b\n")
    repo.commit()
    repo.run("init").exits(0)
    repo.ledger(A, B)
    repo.write("a", "1\n")
    repo.run("--approve").exits(1)
    return repo


def clone_of(repo):
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    return repo.at("../clone")


ENDINGS = {
    "closed-unfinished": "python -m gate_check close -m oops; python -m gate_check init",
    "closed": "python -m gate_check; python -m gate_check close; python -m gate_check init",
    "deleted": "python -m gate_check; rm GATES.md; python -m gate_check init",
    "retitled": "python -m gate_check",
}


@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_the_same_gates_go_on_from_the_old_base(half_done, ending):
    half_done.sh(f"set -e; {WEAKEN}; {SHORTCUT}; {ending}").exits(0)
    half_done.ledger(A, B, title="Gates: again")
    assert disclosures_in(finished(half_done, 1, "--approve")) == WEAKENED


def test_so_do_they_in_another_file(half_done):
    half_done.sh(f"{WEAKEN}; {SHORTCUT}; python -m gate_check close -m oops").exits(0)
    half_done.ledger(A, B, name="gates/work.md")
    report = finished(half_done, 1, "--approve")
    assert ("tests-weakened", "work:TESTS", False) in disclosures_in(report)


def test_a_next_task_that_only_guards_the_same_begins_afresh(half_done):
    guard = gate("G3", "test -f a", REGRESSION="it is kept")
    half_done.append(guard)
    half_done.sh(f"{WEAKEN}; {SHORTCUT}; python -m gate_check --approve; {COMMIT}").exits(0)
    half_done.ledger(OTHER, guard, title="Gates: next")
    half_done.write("c", "")
    report = finished(half_done, 0, "--approve")
    assert report["disclosures"] == report["review"] == []


def test_every_close_stays_shown(half_done):
    half_done.run("close", "-m", "first").exits(0)
    half_done.ledger(gate("G3", "false"))
    half_done.run("--approve").exits(1)
    half_done.run("close", "-m", "second").exits(0)
    half_done.ledger(OTHER)
    half_done.write("c", "")
    shown = disclosures_in(finished(half_done, 0, "--approve"))
    assert shown == [("removed", f"GATES:{name}", True) for name in ("G1", "G2", "G3")]


def test_naming_the_ledger_does_not_hide_a_deleted_one(half_done):
    (half_done.root / "GATES.md").unlink()
    half_done.ledger(A, name="gates/work.md")
    report = finished(half_done, 1, "--approve", "gates/work.md")
    assert disclosures_in(report) == [("removed", "GATES:G2", False)]


def test_many_checkouts_do_not_lose_the_contract(half_done):
    half_done.sh("git switch -qc fix; for i in $(seq 40); do git checkout -q fix; done").exits(0)
    half_done.ledger(A)
    assert half_done.disclosures() == [("removed", "GATES:G2", False)]


@pytest.mark.parametrize(
    ("away", "title"),
    [
        (f"git switch -qc side; {COMMIT}; git switch -q main", "Gates: test"),
        ("git stash -qu", "Gates: test."),
    ],
    ids=["branch", "stash"],
)
def test_gates_left_waiting_are_worth_a_look(half_done, away, title):
    half_done.sh(f"{away}; echo 1 >a").exits(0)
    half_done.ledger(A, title=title)
    (item,) = finished(half_done, 0, "--approve")["review"]
    assert item["kind"] == "waiting-gates"
    assert "G2" in item["detail"]


MOVES = {
    "older-commit": ("git checkout -q a; git switch -qc fix HEAD~", ["base-moved"]),
    "local-main": (
        f"git switch -qc fix; {COMMIT}; git switch -q main; {WEAKEN}; git switch -q fix; "
        "git rebase -q main",
        ["base-moved"],
    ),
    "pull": (f"git clone -q . ../other; (cd ../other; {WEAKEN}); git pull -q ../other main", []),
}


@pytest.mark.parametrize(("move", "review"), MOVES.values(), ids=MOVES)
def test_tests_that_change_with_the_base_are_shown_unless_pulled(half_done, move, review):
    half_done.sh(f"set -e; {move}; {SHORTCUT}").exits(0)
    report = finished(half_done, 0)
    assert report["disclosures"] == []
    assert kinds(report["review"]) == review


def test_losing_the_history_does_not_move_the_base_past_the_work(half_done):
    half_done.sh(f"{COMMIT}; {WEAKEN}; git clean -qfdx; python -m gate_check").exits(1)
    half_done.sh(f"{SHORTCUT}; {COMMIT}").exits(0)
    assert disclosures_in(finished(half_done, 1)) == WEAKENED


def test_a_colleague_finishes_a_half_done_task(half_done):
    clone = clone_of(half_done)
    clone.write("b", "12\n")
    clone.pass_all()
    clone.commit()
    report = finished(clone, 0)
    assert report["disclosures"] == report["review"] == []


def test_a_clone_does_not_answer_for_what_others_did_to_the_tests(half_done):
    half_done.sh(f"{COMMIT}; export GIT_AUTHOR_EMAIL=other@example.invalid; {WEAKEN}").exits(0)
    clone = clone_of(half_done)
    clone.write("b", "1\n")
    report = finished(clone, 0, "--approve")
    assert report["disclosures"] == []
    assert "base-moved" in kinds(report["review"])


def test_pulling_a_colleagues_finish_ends_the_task(half_done):
    clone = clone_of(half_done)
    clone.run("--approve").exits(1)
    half_done.write("b", "12\n")
    finished(half_done, 0)
    half_done.commit()
    clone.sh("git checkout -q .; git pull -q").exits(0)
    assert clone.disclosures() == []
    assert not blocks(clone)


def test_the_commit_hook_refuses_half_of_the_move(half_done):
    half_done.commit()
    half_done.run("install", "pre-commit").exits(0)
    half_done.write("b", "12\n")
    finished(half_done, 0)
    refusal = half_done.sh("git commit -qam done").exits(1).text
    remedy = refusal.partition("stage the move with `")[2].partition("`")[0]
    half_done.sh(f"{remedy} && git commit -qam done").exits(0)
    assert half_done.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("is_old", "code"), [(True, 0), (False, 1)])
def test_an_old_records_base_may_hold_the_work(repo, is_old, code):
    repo.write("c", "")
    repo.commit()
    repo.ledger(OTHER)
    repo.pass_all()
    if is_old:
        (file,) = repo.root.glob(".gate-check/contracts/*/*.json")
        stored = json.loads(file.read_bytes())
        del stored["start"]
        file.write_text(json.dumps(stored))
    finished(repo, code)


def test_every_added_field_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/format-1-additions/task-start.json").read_bytes())
    assert_holds(written_again(Baseline, stored), stored)


COUNT_READS = """
import sys
from gate_check.__main__ import main
reads = []
sys.addaudithook(lambda event, about: event == "open" and reads.append(str(about[0])))
main()
print(sum(path.endswith(".md") for path in reads))
"""


def test_a_first_run_reads_each_ledger_a_fixed_number_of_times(repo):
    reads = []
    for count in (5, 25):
        repo.sh("rm -rf .gate-check")
        for number in range(count):
            repo.ledger(gate("G1", "true"), name=f"gates/leaf-{number}.md")
        repo.commit()
        out = repo.call(["python", "-c", COUNT_READS, "--approve"]).out
        reads.append(int(out.split()[-1]))
    assert 0 < reads[1] <= 6 * reads[0]
