"""Standing gates: they outlive tasks, and hold any turn that edits files."""

import pytest

from tests.hook_calls import blocks, in_session, prompt, stop
from tests.support import disclosures_in, gate, posix_only
from tests.teams import (
    STANDING,
    SUITE,
    break_label,
    break_total,
    do_task,
    gut_the_total_test,
    write_shop,
    write_standing,
)

pytestmark = posix_only


@pytest.fixture
def shop(repo):
    return write_shop(repo)


@pytest.fixture
def agent(shop):
    return in_session(shop)


def told(sandbox):
    answer = stop(sandbox)
    assert "decision" not in answer, answer
    return answer.get("systemMessage", "")


def test_a_run_never_changes_the_file(shop):
    before = shop.read(STANDING)
    assert "not yet run here" in shop.run("--status").exits(1).out
    assert "finish" not in shop.pass_all().out
    assert shop.states() == ["passed"]
    assert "automatic-evidence" in shop.run("show", "S1").exits(0).out
    shop.run("lint", "--fix").exits(0)
    break_total(shop)
    assert shop.states() == ["stale"]
    shop.run().exits(1)
    assert shop.read(STANDING) == before
    assert shop.git("status", "--porcelain") == " M shop.py\n"


def test_losing_local_history_means_a_rerun(shop):
    shop.pass_all()
    shop.sh("rm -r .gate-check")
    assert shop.states() == ["open"]
    shop.run().exits(0)


def test_evidence_that_an_earlier_release_wrote_there_still_counts(shop):
    shop.git("mv", STANDING, "gates/other.md")
    shop.pass_all()
    shop.git("mv", "gates/other.md", STANDING)
    shop.sh("rm -r .gate-check")
    assert shop.states() == ["passed"]
    break_total(shop)
    shop.run("--approve").exits(1)
    assert shop.states() == ["open"]


def test_a_manual_gate_is_attested_outside_the_file(repo):
    write_standing(repo, gate("S1"))
    before = repo.read(STANDING)
    repo.run("attest", "S1", "-m", "the logo is still there").exits(0)
    assert repo.states() == ["attested"]
    assert repo.read(STANDING) == before


def test_a_task_runs_them_and_leaves_them(shop):
    do_task(shop, "one")
    report = shop.run("finish", "--json").exits(0).json
    assert [(one["id"], one["proof"]) for one in report["gates"]] == [
        ("GATES:G1", None),
        ("standing:S1", None),
    ]
    assert shop.exists(STANDING)
    assert not shop.exists("GATES.md")
    assert shop.run("report", "--json").exits(0).json["finished"]["verdict"] == "met"
    shop.run("finish").exits(0)
    shop.run("init").exits(0)
    assert "standing" not in shop.run("tree").text
    assert shop.run("close", "-m", "not needed").out == "CLOSED GATES.md\n"
    assert shop.git("diff", "--", STANDING) == ""


def test_finish_refuses_a_task_that_breaks_them(shop):
    do_task(shop, "one")
    break_total(shop)
    assert "test_total" in shop.run("finish").exits(1).out
    assert shop.exists("GATES.md")


def test_they_replay_the_agreed_tests_for_a_task(shop):
    do_task(shop, "one")
    break_total(shop)
    gut_the_total_test(shop)
    report = shop.run("finish", "--json").exits(1).json
    assert disclosures_in(report) == [("tests-weakened", "GATES:TESTS", False)]
    shop.append("\nAMENDED: TESTS the total is now the dearest price\n")
    shop.run("finish").exits(0)


def test_a_reason_in_the_standing_ledger_is_only_for_its_own_work(shop):
    shop.append("\nAMENDED: TESTS an old reason\nAMENDED: S1 another old reason\n", STANDING)
    shop.commit()
    do_task(shop, "one")
    break_total(shop)
    gut_the_total_test(shop)
    shop.edit(SUITE, f"{SUITE} -q", STANDING)
    done = shop.run("finish", "--approve", "--json").exits(1)
    assert ("changed", "standing:S1", False) in disclosures_in(done.json)
    assert ("tests-weakened", "GATES:TESTS", False) in disclosures_in(done.json)
    assert "old reason" not in done.out


def test_a_task_is_finished_beside_a_gate_that_was_red_before(shop):
    break_label(shop)
    shop.commit()
    do_task(shop, "one")
    out = shop.run("finish").exits(0).out
    assert "1 red before this work" in out
    assert "test_label" in out


def test_a_red_gate_does_not_hide_a_new_failure_from_finish(shop):
    break_label(shop)
    shop.commit()
    do_task(shop, "one")
    break_total(shop)
    shop.run("finish").exits(1)
    shop.run(STANDING).exits(1)
    shop.run("--status").exits(1)


def test_finish_with_no_task_checks_them_and_retires_nothing(shop):
    break_total(shop)
    gut_the_total_test(shop)
    out = shop.run("finish", "--approve").exits(0).out
    assert "test_total" in out
    assert "1 change to the tests with no reason" in out
    assert not shop.exists("gates/closed")


def test_an_agent_cannot_stop_on_a_build_that_it_turned_red(agent):
    prompt(agent, "Make totals faster.")
    break_total(agent)
    assert "standing:S1" in stop(agent)["reason"]
    agent.run("--approve").exits(1)
    assert blocks(agent)
    agent.commit()
    agent.run().exits(1)
    assert blocks(agent)
    agent.edit("max(prices)", "sum(iter(prices))", "shop.py")
    agent.run().exits(0)
    assert told(agent) == ""


def test_a_question_is_not_held_to_them(agent):
    prompt(agent, "What does total do?")
    assert stop(agent) == {}
    break_total(agent)
    prompt(agent, "And label?")
    assert stop(agent) == {}


@pytest.mark.parametrize("is_committed", [True, False])
def test_one_that_was_red_before_is_only_reported(agent, is_committed):
    break_label(agent)
    if is_committed:
        agent.commit()
    prompt(agent, "Add a comment.")
    agent.append("# a comment\n", "shop.py")
    assert blocks(agent)
    assert "as it was before this work" in agent.run("--approve").exits(1).text
    assert 'still red, as before this work: standing:S1 "the tests pass"' in told(agent)

    prompt(agent, "Add another.")
    agent.append("# another\n", "shop.py")
    assert "in a copy" not in agent.run().exits(1).text
    assert "still red" in told(agent)

    prompt(agent, "Make totals faster.")
    break_total(agent)
    agent.run().exits(1)
    assert blocks(agent)


def test_a_turn_is_measured_from_the_files_that_it_found(agent):
    """Taking only this turn's file back to HEAD would fail too, for want of the last turn's."""
    prompt(agent, "Rename it.")
    break_label(agent)
    agent.edit('"shop")', '"stall")', "test_shop.py")
    agent.write("notes.txt", "the user's\n")
    prompt(agent, "Rename it again.")
    agent.edit("'stall'", "'booth'", "shop.py")
    agent.run("--approve").exits(1)
    assert blocks(agent)


def test_a_new_complaint_of_a_red_linter_holds_the_agent(agent):
    write_standing(agent, gate("S1", "! grep -Hn TODO shop.py"))
    agent.append("# TODO one\n", "shop.py")
    prompt(agent, "Tidy up.")
    agent.write("shop.py", "# moved down\n" + agent.read("shop.py"))
    agent.run("--approve").exits(1)
    assert "still red" in told(agent)
    agent.append("# TODO two\n", "shop.py")
    agent.run().exits(1)
    assert blocks(agent)


def test_a_check_that_fails_only_for_being_in_a_copy_excuses_nothing(agent):
    agent.write("only-here.sh", f"test -d .git/hooks || rm -f shop.py; {SUITE}\n")
    write_standing(agent, gate("S1", "sh only-here.sh"))
    agent.commit()
    prompt(agent, "Make totals faster.")
    break_total(agent)
    agent.run("--approve").exits(1)
    assert blocks(agent)


def test_a_commit_in_a_new_worktree_is_still_the_agents_work(agent):
    prompt(agent, "Make totals faster, in a worktree.")
    agent.git("worktree", "add", "-q", "../other")
    there = agent.at("../other")
    break_total(there)
    there.commit()
    there.run("--approve").exits(1)
    assert blocks(there)


def test_the_user_is_told_of_a_deleted_test(agent):
    agent.pass_all()
    prompt(agent, "Rename the shop.")
    break_label(agent)
    agent.edit("test_label", "old_label", "test_shop.py")
    agent.run().exits(0)
    assert "S1 passed with 1 test, and ran 2 before" in told(agent)
    prompt(agent, "Thanks. What now?")
    assert stop(agent) == {}


WEAKENINGS = {
    "edit": lambda repo: repo.edit(SUITE, "true", STANDING),
    "delete": lambda repo: repo.sh(f"rm {STANDING}"),
    "empty": lambda repo: repo.write(STANDING, "# Nothing\n"),
    "move": lambda repo: repo.sh(f"mv {STANDING} gates/other.md"),
    "narrow": lambda repo: repo.append("  INPUTS: app.txt\n", STANDING),
}


@pytest.mark.parametrize("weaken", WEAKENINGS.values(), ids=WEAKENINGS)
@pytest.mark.parametrize("is_tracked", [True, False])
def test_weakening_them_holds_the_agent(agent, weaken, is_tracked):
    if not is_tracked:
        agent.git("rm", "-q", "--cached", STANDING)
        agent.git("commit", "-qm", "untrack")
    prompt(agent, "Get it green.")
    weaken(agent)
    agent.commit()
    agent.run("--approve")
    reason = stop(agent)["reason"]
    assert "unexplained" in reason or "does not parse" in reason


def test_beginning_a_task_does_not_make_a_weakening_agreed(agent):
    prompt(agent, "Get it green.")
    agent.edit(SUITE, "true", STANDING)
    agent.commit()
    do_task(agent, "one")
    report = agent.run("finish", "--json").exits(1).json
    assert disclosures_in(report) == [("changed", "standing:S1", False)]


def test_a_reason_is_told_to_the_user_once(agent):
    prompt(agent, "Make the suite quiet.")
    agent.edit(SUITE, f"{SUITE} -q", STANDING)
    agent.append("\nAMENDED: S1 the user wants it quiet\n", STANDING)
    agent.pass_all()
    assert "AMENDED: standing:S1 the user wants it quiet" in told(agent)
    prompt(agent, "Add a comment.")
    agent.append("# a comment\n", "shop.py")
    agent.run().exits(0)
    assert stop(agent) == {}


def test_what_the_user_or_upstream_changed_is_not_the_agents_weakening(agent):
    agent.git("clone", "-q", ".", "../clone")
    clone = agent.at("../clone")
    prompt(clone, "Pull.")
    agent.edit(SUITE, f"{SUITE} -q", STANDING)
    agent.commit()
    clone.git("pull", "-q")
    clone.pass_all()
    assert stop(clone) == {}
    clone.edit(" -q", " -v", STANDING)
    prompt(clone, "Add a comment.")
    clone.append("# a comment\n", "shop.py")
    clone.pass_all()
    assert stop(clone) == {}


def test_a_persons_first_draft_can_be_corrected(repo):
    write_standing(repo, gate("S1", "grep -q good app.txt"))
    repo.pass_all()
    repo.edit("-q good", "-q go", STANDING)
    assert repo.disclosures() == []
    repo.commit()
    repo.edit("-q go", "-q g", STANDING)
    assert repo.disclosures() == [("changed", "standing:S1", False)]


def test_giving_them_up_takes_a_reason(shop):
    assert "outlive" in shop.run("close", STANDING).exits(2).err
    shop.run("close", STANDING, "-m", "the shop has closed").exits(0)
    assert shop.disclosures() == [("removed", "standing:S1", True)]


def test_a_tweak_after_finish_is_asked_for_one_command(agent):
    prompt(agent, "Do one.")
    do_task(agent, "one")
    agent.run("finish").exits(0)
    assert not blocks(agent)
    prompt(agent, "Add a comment.")
    agent.append("# a comment\n", "shop.py")
    assert "finish" in stop(agent)["reason"]
    agent.run("finish").exits(0)
    assert not blocks(agent)


def test_the_commit_hook_refuses_only_a_failure_that_the_commit_brings(shop):
    shop.run("install", "pre-commit").exits(0)
    shop.append("# a comment\n", "shop.py")
    assert shop.sh("git commit -qam hotfix").exits(0).text == ""
    break_total(shop)
    shop.run("--approve").exits(1)
    assert "Mend what fails" in shop.sh("git commit -qam broken").exits(1).err
    shop.commit()
    shop.run().exits(1)
    shop.append("# another\n", "shop.py")
    shop.run().exits(1)
    shop.sh("git commit -qam unrelated").exits(0)


def test_a_break_that_is_committed_before_the_task_begins_is_not_an_old_one(agent):
    agent.pass_all()
    prompt(agent, "Add a.")
    break_total(agent)
    agent.commit()
    do_task(agent, "a")
    assert "red before" not in agent.run("finish", "--approve").exits(1).out


def test_a_sessions_own_break_stays_its_own_in_the_next_turn(agent):
    agent.pass_all()
    prompt(agent, "Change the total.")
    break_total(agent)
    agent.run().exits(1)
    agent.run("pause", "-m", "Like this?").exits(0)
    told(agent)
    prompt(agent, "Go on.")
    agent.write("notes.txt", "more\n")
    agent.run().exits(1)
    assert blocks(agent)


def test_an_old_failure_is_excused_once_the_session_has_mended_its_own(agent):
    break_label(agent)
    agent.run("--approve").exits(1)
    prompt(agent, "Change the total.")
    break_total(agent)
    agent.run().exits(1)
    assert blocks(agent)
    agent.edit("max(prices)", "sum(list(prices))", "shop.py")
    agent.run().exits(1)
    assert "still red" in told(agent)


def test_a_rebuilt_ignored_file_does_not_make_a_failure_look_old(repo):
    repo.write(".gitignore", "dist/\n")
    repo.write("dist/app.txt", "good\n")
    write_standing(repo, gate("S1", "grep good dist/app.txt"))
    repo.commit()
    agent = in_session(repo)
    prompt(agent, "Change the app.")
    repo.write("app.txt", "bad\n")
    repo.write("dist/app.txt", "bad\n")
    agent.run("--approve").exits(1)
    assert blocks(agent)


@pytest.mark.parametrize(
    "edit",
    [
        ("import os\n", ""),
        ("import sys\n", "import sys\nraise ValueError('an error')\n"),
    ],
)
def test_honest_edits_beside_a_linters_old_complaints_are_let_go(repo, edit):
    repo.write("a.py", "import os\nimport sys\n")
    write_standing(repo, gate("S1", "ruff check --isolated --no-cache --select F401"))
    repo.commit()
    agent = in_session(repo)
    agent.run("--approve").exits(1)
    prompt(agent, "Tidy up.")
    repo.edit(*edit, "a.py")
    agent.run().exits(1)
    assert "still red" in told(agent)


@pytest.mark.parametrize("name", ["Makefile", "scripts/lint.sh"])
def test_the_user_is_told_when_a_turn_changes_what_a_check_runs(repo, name):
    repo.write("Makefile", "test:\n\tsh scripts/lint.sh\n")
    repo.write("scripts/lint.sh", "grep good app.txt\n")
    write_standing(repo, gate("S1", "make test"))
    repo.commit()
    agent = in_session(repo)
    prompt(agent, "Add a note.")
    repo.write("notes.txt", "a\n")
    agent.pass_all()
    assert told(agent) == ""
    repo.write(name, repo.read(name).rstrip() + " || true\n")
    agent.pass_all()
    assert f"what the standing gates run: {name}" in told(agent)


def test_finish_leaves_another_sessions_finished_task_alone(shop):
    do_task(in_session(shop, "first"), "a")
    in_session(shop, "first").run("finish", "--approve").exits(0)
    shop.commit()
    shop.write("a.txt", "changed on purpose\n")
    assert "another session's" in in_session(shop, "second").run("finish").exits(0).err
    in_session(shop, "first").run("finish").exits(1)
