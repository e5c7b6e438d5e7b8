"""When the Stop hook speaks up, once the prompt hook has told it where each turn began."""

import pytest

from tests.hook_calls import blocks, in_session, prompt, reminder, stop
from tests.requests import begin_covered, do_the_work, file_gate
from tests.support import GOOD, gate, posix_only

pytestmark = posix_only


@pytest.fixture
def agent(repo):
    """A session whose first turn has run one open gate."""
    repo.ledger(file_gate("G1", "a.txt"))
    prompt(repo, "Meet the gates.")
    session = in_session(repo)
    session.run("--approve").exits(1)
    return session


def test_a_first_turn_is_held_even_if_it_changes_nothing(agent):
    assert blocks(agent)


def test_a_later_question_is_let_through_and_the_user_is_told_what_is_open(agent):
    agent.write("app.txt", "the user's own edit\n")
    for _ in range(8):
        prompt(agent, "What is left?")
        assert stop(agent) == {
            "systemMessage": "gate-check: this turn changed nothing; 1 item still open: "
            'GATES:G1 (open) "a.txt is written".'
        }
    agent.write("app.txt", "the agent's edit\n")
    assert blocks(agent), "and no block was spent on the questions"


@pytest.mark.parametrize("change", ["echo x >new.txt", "rm app.txt", "echo note >>GATES.md"])
def test_a_later_turn_that_changes_an_input_or_a_ledger_is_held(agent, change):
    prompt(agent, "Go on.")
    agent.sh(change).exits(0)
    assert blocks(agent)


def test_committing_and_failing_again_change_nothing(agent):
    prompt(agent, "Commit that, and say how it stands.")
    agent.commit()
    agent.run().exits(1)
    assert not blocks(agent)


def test_an_ignored_input_counts(repo):
    repo.write(".gitignore", "build/\n")
    repo.write("build/out", "")
    repo.ledger(gate("G1", "grep x build/out", INPUTS="build/**"))
    prompt(repo, "Hello.")
    prompt(repo, "Go on.")
    assert not blocks(repo)
    repo.write("build/out", "y")
    assert blocks(repo)


def test_the_end_of_a_background_agent_begins_no_turn(agent):
    prompt(agent, "Go on.")
    agent.write("new.txt", "")
    prompt(agent, "<task-notification>done</task-notification>")
    assert blocks(agent)


def test_outside_git_no_turn_is_known_to_be_idle(folder):
    folder.ledger(file_gate("G1", "a.txt"))
    prompt(folder, "Hello.")
    prompt(folder, "Go on.")
    assert blocks(folder)


@pytest.mark.parametrize("ending", [[], ["close"], ["finish"]])
def test_one_more_tweak_is_guarded_and_the_users_own_edit_is_not(agent, ending):
    agent.write("a.txt", "")
    agent.pass_all()
    agent.run(*ending).exits(0)
    assert stop(agent) == {}

    agent.write("app.txt", "the user's own edit\n")
    prompt(agent, "What did you do?")
    assert stop(agent) == {}

    prompt(agent, "One more tweak.")
    prompt(agent, "Something else.", session="b")
    (agent.root / "a.txt").unlink()
    assert not blocks(agent, "b")
    reason = stop(agent)["reason"]
    assert "GATES:G1 (stale)" in reason
    command = next(part for part in reason.split("`")[1::2] if not part.endswith("request"))
    agent.sh(command).exits(1)
    assert blocks(agent)
    agent.write("a.txt", "back")
    agent.sh(command).exits(0)
    assert stop(agent) == {}


def test_an_edit_after_finish_in_the_very_first_turn_is_guarded(repo):
    agent = begin_covered(repo)
    do_the_work(agent)
    agent.run("finish").exits(0)
    assert stop(repo) == {}
    agent.write("a.txt", "tweaked")
    assert "reopen it with" in stop(repo)["reason"]


def test_closing_stale_gates_does_not_get_past_the_hook(agent):
    agent.write("a.txt", "")
    agent.pass_all()
    (agent.root / "a.txt").unlink()
    agent.run("close").exits(0)
    assert blocks(agent)
    agent.append("\nBLOCKED: G1 the user asked for it to be deleted\n")
    assert "HANDOFF REQUIRED" in stop(agent)["systemMessage"]


@pytest.mark.parametrize("ending", ["close", "finish"])
def test_a_finished_task_is_let_go_when_the_next_begins(agent, ending):
    agent.write("a.txt", "")
    agent.pass_all()
    agent.run(ending).exits(0)
    prompt(agent, "Now delete a.txt.")
    agent.run("init", "gates/next.md").exits(0)
    agent.run("close", "-m", "no gates are needed").exits(0)
    (agent.root / "a.txt").unlink()
    assert not blocks(agent)


def test_a_finished_task_can_be_let_go_and_the_user_is_told(agent):
    agent.write("a.txt", "")
    agent.run("finish").exits(0)
    (agent.root / "a.txt").unlink()
    assert 'close -m "<why>"' in stop(agent)["reason"]
    assert "no longer guards" in agent.run("close", "-m", "a.txt was to go").exits(0).out
    told = 'gate-check: the finished task is no longer guarded: "a.txt was to go".'
    assert stop(agent, "another") == {}
    assert stop(agent) == {"systemMessage": told}
    assert stop(agent) == {}


def test_edits_of_a_turn_that_was_cut_short_are_told_to_the_user(agent):
    agent.write("a.txt", "")
    agent.run("finish").exits(0)
    assert stop(agent) == {}
    prompt(agent, "One more tweak.")
    (agent.root / "a.txt").unlink()
    prompt(agent, "Tell me when you are done.")
    answer = stop(agent)
    assert "reason" not in answer
    assert "GATES:G1 (stale)" in answer["systemMessage"]


def test_stashing_an_unfinished_ledger_is_told_to_the_user(agent):
    agent.git("stash", "-u")
    assert "GATES.md is unfinished, and is now in a stash" in stop(agent)["systemMessage"]


def test_a_session_that_never_mends_a_finished_task_is_released(agent):
    agent.write("a.txt", "")
    agent.run("finish").exits(0)
    agent.write("a.txt", "tweaked")
    answers = [stop(agent, stop_hook_active=True) for _ in range(7)]
    assert ["reason" in answer for answer in answers] == [True] * 6 + [False]


def test_with_no_prompt_hook_a_finished_task_is_left_alone_as_before(repo):
    repo.ledger(GOOD)
    agent = in_session(repo)
    agent.pass_all()
    assert stop(repo) == {}
    agent.write("app.txt", "bad\n")
    assert stop(repo) == {}


def test_pause_lets_one_stop_through(agent):
    agent.run("pause", "-m", "Should it be\nempty?").exits(0)
    answer = stop(agent)
    assert "reason" not in answer
    assert '"Should it be empty?"' in answer["systemMessage"]
    assert '"a.txt is written"' in answer["systemMessage"]
    assert blocks(agent)
    assert "Should it be empty?" in agent.run("log").out


def test_a_pause_is_for_its_own_session_and_turn(agent):
    in_session(agent, "b").run("pause", "-m", "Which one?").exits(0)
    assert blocks(agent)
    agent.run("pause", "-m", "Which one?").exits(0)
    prompt(agent, "Never mind, go on.")
    agent.write("new.txt", "")
    assert blocks(agent)


def test_pause_needs_a_question_and_no_task(repo):
    assert "Missing option" in repo.run("pause").exits(2).err
    assert "is none" in repo.run("pause", "-m", "<question>").exits(2).err
    assert repo.run("pause", "-m", "Which one?", "--json").exits(0).json["paused"] is False
    assert not repo.exists(".gate-check")


@pytest.mark.parametrize("person_first", [True, False])
def test_a_named_owner_replaces_everyone(repo, person_first):
    repo.ledger(file_gate("G1", "a.txt"))
    runners = [in_session(repo), repo]
    for runner in reversed(runners) if person_first else runners:
        runner.run("--approve").exits(1)
    assert blocks(repo, "a")
    assert not blocks(repo, "unrelated")


def test_after_clear_the_open_gates_are_restated_to_the_new_session(agent):
    assert "GATES:G1 (open)" in reminder(agent, "clear", session="new")
    assert reminder(agent, "startup", session="new") == ""


def test_a_persons_run_still_holds_everyone_while_no_session_owns_the_ledger(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.write("app.txt", "bad\n")
    assert blocks(repo, "anyone")
