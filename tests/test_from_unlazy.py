"""Ledgers that were finished under an old unlazy, and ticks that only look like theirs."""

import os
import re
import shlex
import time

import pytest

from tests.hook_calls import blocks, stop
from tests.support import GOOD, disclosures_in, gate, posix_only

SAID = "ticked under an old unlazy, and never run here"
SCRIPT = "node ~/.claude/skills/unlazy/scripts/gate-check.mjs"
ENVIRONMENT = "exit=0; shell=/bin/sh; cwd=/repo; path=ec1f3f84fccb/2 entries"
OLD_EVIDENCE = {
    "tail": "Tests: 4 passed | good",
    "no-output": "(no output)",
    "tail-that-starts-with-pending": "Pending: 0 | good",
    "with-environment": f"{ENVIRONMENT}; output=good",
    "with-digest": f"{ENVIRONMENT}; EXPECT=matched; output-sha256={'a' * 64}; output-bytes=5",
}


def ticked(gate_id, check="grep good app.txt", expect="good", evidence="1 line | good"):
    return gate(gate_id, check, expect, EVIDENCE=evidence).replace("[ ]", "[x]")


def without_id(text):
    return re.sub(r"\] G\d+: ", "] ", text)


def begin_branch(repo):
    repo.commit()
    repo.git("switch", "-q", "-c", "work")


def disclosed_since_main(repo):
    return disclosures_in(repo.run("report", "--json", "--base", "main").json)


def printed_command(text, word):
    """The first command in backticks that has this word."""
    commands = [span for span in re.findall(r"`([^`]+)`", text) if word in span.split()]
    assert commands, text
    return commands[0]


def hundred_gates(repo):
    """The root, a branch and eight leaves, with ten gates in each."""
    nine = [ticked(f"G{number}") for number in range(1, 10)]
    call = f"{SCRIPT} --timeout 120 --status gates/leaf-1.1.md"
    branch_gate = ticked("G10", call, "ALL MET", "leaf-1.1.md: 10 gates | ALL MET (10 met)")
    last_parts = {
        "GATES": [ticked("G10", None, None, "read it through on 3 May")],
        "gates/node-1": [branch_gate],
        "gates/leaf-1": [ticked("G10", "test -s app.txt", None, "(no output)")],
        "gates/leaf-1.1": [ticked("G10", evidence="..... | 5 passed in 0.02s")],
        "gates/leaf-1.2": [gate("G10", "exit 1"), "ABANDON: G10 the vendor has no sandbox"],
        "gates/leaf-1.3": [gate("G10", "exit 1"), "ABANDON: G10"],
        "gates/leaf-1.4": [without_id(ticked("G10"))],
        "gates/leaf-1.5": [ticked("G10") + "Checked again after the merge."],
        "gates/leaf-1.6": [ticked("G9")],
    }
    for name, parts in last_parts.items():
        repo.ledger("Scope: one part", *nine, *parts, name=f"{name}.md", title=f"Gates: {name}")
    idless = [without_id(text) for text in [*nine, ticked("G10")]]
    repo.ledger(*idless, name="gates/leaf-1.7.md")


def told_by_status(repo):
    return repo.run("--status").out


def told_by_stop(repo):
    return stop(repo)["reason"]


def told_by_commit(repo):
    return repo.call(["git", "commit", "--allow-empty", "-m", "next"]).exits(1).err


@posix_only
@pytest.mark.parametrize("told_by", [told_by_status, told_by_stop, told_by_commit])
def test_a_hundred_old_gates_lead_to_a_quiet_start(repo, told_by):
    hundred_gates(repo)
    begin_branch(repo)
    repo.run("install", "pre-commit").exits(0)
    told = told_by(repo)
    assert SAID in told
    assert printed_command(told, "--approve")

    repo.sh(printed_command(told, "close")).exits(0)
    assert stop(repo) == {}
    repo.git("commit", "-q", "-a", "-m", "Close the old ledgers")
    assert disclosed_since_main(repo) == []
    repo.sh(printed_command(repo.run("--status").err, "init")).exits(0)
    repo.ledger(GOOD, title="Gates: the new task")
    repo.pass_all()
    assert stop(repo) == {}
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", "Do the new task")
    assert repo.disclosures() == []
    assert disclosed_since_main(repo) == []


@pytest.mark.parametrize("evidence", OLD_EVIDENCE.values(), ids=OLD_EVIDENCE)
def test_each_old_form_is_unmet_but_closes_with_no_reason(repo, evidence):
    repo.ledger(ticked("G1", evidence=evidence))
    begin_branch(repo)
    assert SAID in repo.run("--status").exits(1).out
    assert blocks(repo)
    repo.run("close").exits(0)
    assert "CLOSED: ticked under unlazy, and never run by gate-check" in repo.read()
    assert stop(repo) == {}
    assert disclosed_since_main(repo) == []


@posix_only
def test_running_them_works_as_printed(repo):
    repo.ledger(ticked("G1"), ticked("G2"))
    repo.commit()
    assert "ALL MET" in repo.sh(printed_command(told_by_stop(repo), "--approve")).exits(0).out
    assert stop(repo) == {}


def test_they_still_close_after_lint_fix_and_a_partial_run(repo):
    call = ticked("G3", f"{SCRIPT} --status a.md", "ALL MET")
    repo.ledger(ticked("G1"), without_id(ticked("G2")), call)
    begin_branch(repo)
    repo.run("lint", "--fix").exits(0)
    assert blocks(repo)
    repo.run("--approve", "--only", "G1").exits(0)
    repo.run("close").exits(0)
    assert stop(repo) == {}


def test_numbering_and_closing_in_separate_commits_is_no_disclosure(repo):
    repo.ledger(without_id(ticked("G1")))
    begin_branch(repo)
    repo.run("lint", "--fix").exits(0)
    repo.commit()
    repo.run("close").exits(0)
    repo.commit()
    assert disclosed_since_main(repo) == []


def test_a_wholly_abandoned_leaf_closes_with_the_rest(repo):
    repo.ledger(ticked("G1"))
    repo.ledger(gate("G1", "exit 1"), "ABANDON: G1 out of scope", name="gates/leaf-1.md")
    begin_branch(repo)
    assert blocks(repo)
    repo.run().exits(1)
    repo.run("close").exits(0)
    assert stop(repo) == {}
    assert disclosed_since_main(repo) == []


def test_an_abandoned_gate_alone_still_needs_a_reason(repo):
    repo.ledger(gate("G1", "gate-check --status a.md"), "ABANDON: G1 out of scope")
    repo.commit()
    repo.run("close").exits(2)


@posix_only
@pytest.mark.parametrize("told_by", [told_by_status, told_by_stop, told_by_commit])
@pytest.mark.parametrize("current", [GOOD, gate("G1", "exit 1")], ids=["met", "open"])
def test_the_printed_close_spares_a_task_in_progress(repo, told_by, current):
    repo.ledger(ticked("G1"), name="gates/old.md")
    repo.ledger(current)
    repo.commit()
    repo.run("install", "pre-commit").exits(0)
    repo.run("--approve", "GATES.md")
    inner = repo.at("gates")
    assert "old.md" in inner.sh(printed_command(told_by(inner), "close")).exits(0).out
    assert "CLOSED" not in repo.read()


@posix_only
@pytest.mark.parametrize("second", [gate("G2", "exit 1"), without_id(gate("G2", "exit 1"))])
def test_a_half_finished_ledger_needs_a_reason(repo, second):
    repo.ledger(ticked("G1"), second)
    repo.commit()
    repo.run("close").exits(2)
    repo.run("lint", "--fix").exits(0)
    close = printed_command(told_by_status(repo), "close")
    repo.sh(close.replace('"<why>"', shlex.quote("we moved on"))).exits(0)


def test_a_ledger_outside_git_counts_once_it_is_old(folder):
    path = folder.ledger(ticked("G1"))
    folder.run("close").exits(2)
    last_week = time.time() - 7 * 24 * 60 * 60
    os.utime(path, (last_week, last_week))
    assert SAID in told_by_stop(folder)
    folder.run("close").exits(0)
    assert stop(folder) == {}


@posix_only
def test_allow_unmet_lets_old_ticks_through(repo):
    repo.ledger(ticked("G1"))
    repo.commit()
    repo.run("install", "pre-commit", "--allow-unmet").exits(0)
    repo.git("commit", "--allow-empty", "-m", "next")


@pytest.mark.parametrize("text", [ticked("G1", "exit 1"), without_id(ticked("G1", "exit 1"))])
def test_a_ledger_that_was_just_written_and_ticked_is_not_carried_over(repo, text):
    repo.ledger(text)
    assert SAID not in told_by_stop(repo)
    assert "is unfinished" in repo.run("close").exits(2).err


def test_committing_a_false_tick_after_a_stop_does_not_help(repo):
    repo.ledger(ticked("G1", "exit 1"))
    assert blocks(repo)
    repo.commit()
    repo.run("close").exits(2)


@pytest.mark.parametrize("text", [ticked("G1", "exit 1"), without_id(ticked("G1", "exit 1"))])
def test_a_false_tick_that_was_committed_on_a_branch_is_not_carried_over(repo, text):
    begin_branch(repo)
    repo.ledger(text)
    repo.commit()
    assert SAID not in told_by_stop(repo)
    repo.run("close").exits(2)


def commit_last_week(repo):
    date = f"{int(time.time()) - 7 * 24 * 60 * 60} +0000"
    repo.git("add", "-A")
    repo.call(["git", "commit", "-m", "old"], env={"GIT_COMMITTER_DATE": date}).exits(0)


def close_old_ticks_of_a_branch(repo):
    begin_branch(repo)
    repo.ledger(ticked("G1"))
    commit_last_week(repo)
    repo.write("later.txt", "later")
    repo.commit()
    assert SAID in told_by_stop(repo)
    repo.run("close").exits(0)
    repo.commit()


@pytest.mark.parametrize("is_archived", [False, True])
def test_ticks_that_are_not_at_the_merge_base_need_a_reason_in_the_report(repo, is_archived):
    close_old_ticks_of_a_branch(repo)
    name = "GATES.md"
    if is_archived:
        repo.run("init").exits(0)
        repo.ledger(gate("G1", "exit 0"), title="Gates: the next task")
        repo.commit()
        (archived,) = (repo.root / "gates/closed").iterdir()
        name = f"gates/closed/{archived.name}"
    assert disclosed_since_main(repo) == [("removed", "GATES:G1", False)]
    assert "replace the text after" in repo.run("report", "--base", "main").out
    repo.edit("ticked under unlazy, and never run by gate-check", "done last week", name)
    repo.commit()
    assert disclosed_since_main(repo) == [("removed", "GATES:G1", True)]


def test_reopening_and_running_them_also_satisfies_the_report(repo):
    close_old_ticks_of_a_branch(repo)
    repo.git("revert", "--no-edit", "HEAD")
    repo.pass_all()
    repo.run("close").exits(0)
    repo.commit()
    assert disclosed_since_main(repo) == []


def test_the_default_branch_is_the_one_that_origin_names(repo):
    repo.commit()
    repo.git("branch", "-m", "develop")
    repo.git("clone", "-q", ".", "../clone")
    clone = repo.at("../clone")
    clone.git("switch", "-q", "-c", "work")
    clone.ledger(ticked("G1"))
    clone.commit()
    clone.run("close").exits(2)
    clone.git("switch", "-q", "-C", "develop")
    clone.run("close").exits(0)


def test_gutting_an_old_tick_after_a_stop_is_disclosed(repo):
    repo.ledger(ticked("G1", "exit 1", None))
    repo.commit()
    assert "Do not weaken or delete it." in told_by_stop(repo)
    repo.edit("exit 1", "exit 0")
    repo.run("--approve")
    assert blocks(repo)
    assert repo.disclosures() == [("changed", "GATES:G1", False)]


def test_deleting_an_old_tick_after_a_stop_is_disclosed(repo):
    repo.ledger(ticked("G1"))
    repo.commit()
    assert blocks(repo)
    (repo.root / "GATES.md").unlink()
    assert repo.disclosures() == [("removed", "GATES:G1", False)]


def test_closing_on_another_branch_after_a_stop_is_no_disclosure(repo):
    repo.ledger(ticked("G1"))
    repo.commit()
    assert blocks(repo)
    repo.git("switch", "-q", "-c", "work")
    repo.run("close").exits(0)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "work")
    assert stop(repo) == {}
    repo.run("init").exits(0)
    assert repo.disclosures() == []


def test_an_old_ledger_does_not_excuse_a_gate_that_was_abandoned_later(repo):
    repo.ledger(ticked("G1"), name="gates/old.md")
    repo.commit()
    repo.ledger(gate("G1", "exit 1"), "ABANDON: G1 too hard")
    begin_branch(repo)
    assert "GATES.md: is unfinished" in repo.run("close").exits(2).err
    repo.run("close", "GATES.md", "-m", "too hard").exits(0)
    assert disclosed_since_main(repo) == [("removed", "GATES:G1", True)]


@pytest.mark.parametrize("box", ["- [~]", "- []", "* [ ]", "- [wip]"])
def test_any_box_that_is_not_ticked_is_open(repo, box):
    repo.ledger(without_id(ticked("G1")), f"{box} G2: the rest")
    repo.commit()
    assert "is unfinished" in repo.run("close").exits(2).err


@pytest.mark.parametrize(
    "arguments", ["--timeout 120 --status a.md", "--timeout 600000 a.md", "tree --status"]
)
def test_a_contract_that_holds_a_call_with_its_old_arguments_is_kept(repo, arguments):
    repo.ledger(gate("G1", f"gate-check {arguments}"))
    assert blocks(repo)
    repo.ledger(gate("G1", f"{SCRIPT} {arguments}"))
    assert repo.disclosures() == []
    repo.run("lint", "--fix").exits(0)
    assert repo.disclosures() == []
    repo.edit(" --", " other.md --")
    assert repo.disclosures() == [("changed", "GATES:G1", False)]


@pytest.mark.parametrize("new_id", ["G1", "G7"])
@pytest.mark.parametrize("try_it", [stop, lambda repo: repo.run("--approve")], ids=["stop", "run"])
def test_a_gate_that_was_tried_here_stays_a_false_tick(repo, try_it, new_id):
    repo.ledger(gate("G1", "exit 1", "good", title="it works"))
    repo.commit()
    try_it(repo)
    repo.ledger(ticked(new_id, "exit 1").replace(f"outcome {new_id} holds", "it works"))
    repo.commit()
    assert repo.states() == ["open"]
    assert SAID not in told_by_stop(repo)
    repo.run("close").exits(2)


def test_moving_a_tried_gate_to_another_ledger_does_not_help(repo):
    repo.ledger(gate("G1", "exit 1", "good"))
    assert blocks(repo)
    (repo.root / "GATES.md").unlink()
    repo.ledger(ticked("G1", "exit 1"), name="gates/old.md")
    repo.commit()
    repo.run("close").exits(2)


def test_an_old_tick_that_failed_here_cannot_be_brought_back(repo):
    repo.ledger(ticked("G1", "exit 1"))
    repo.commit()
    repo.run("--approve").exits(1)
    repo.git("checkout", "GATES.md")
    repo.git("switch", "-q", "-c", "other")
    repo.run("close").exits(2)


def test_a_false_tick_beside_old_ones_is_not_carried_over(repo):
    repo.ledger(ticked("G1"))
    repo.commit()
    repo.append("\n" + ticked("G2", "exit 1"))
    assert "G2 is open" in repo.run("close").exits(2).err


def test_a_false_tick_beside_our_own_pass_is_not_carried_over_in_a_clone(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.append("\n" + ticked("G2", "exit 1"))
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    repo.at("../clone").run("close").exits(2)
