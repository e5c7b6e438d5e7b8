import json
import subprocess

import pytest

from tests.hook_calls import blocks, stop
from tests.support import GOOD, finish, gate, posix_only

OPEN = gate("G1", "exit 1", title="SECRET PROSE")


def run_as(sandbox, session, *arguments):
    return sandbox.run("--approve", *arguments, env={"CLAUDE_CODE_SESSION_ID": session})


def test_an_open_gate_blocks_with_ids_and_the_way_out(folder):
    folder.ledger(gate("G1", "echo >../ran", title="SECRET PROSE"))
    reason = stop(folder)["reason"]
    for text in ("GATES:G1", "--approve", "BLOCKED:", "ABANDON:"):
        assert text in reason
    assert "SECRET" not in reason
    assert not folder.exists("../ran")
    folder.pass_all()
    assert stop(folder) == {}


UNUSABLE_PAYLOADS = {
    "empty": b"",
    "null": b"null",
    "list": b"[]",
    "cut-short": b"{",
    "not-utf-8": b"\xff\xfe",
    "deeply-nested": b"[" * 100_000,
    "nul-in-cwd": b'{"source": "resume", "cwd": "\\u0000"}',
    "surrogate-in-cwd": b'{"source": "resume", "cwd": "\\ud800"}',
}


@pytest.mark.parametrize("payload", UNUSABLE_PAYLOADS.values(), ids=UNUSABLE_PAYLOADS)
@pytest.mark.parametrize("event", ["stop", "session-start"])
def test_an_unusable_payload_ends_in_exit_0_and_silence(folder, event, payload):
    folder.ledger(OPEN)
    assert folder.run("hook", event, "--unknown-option", stdin=payload).exits(0).out == ""


def test_fields_of_the_wrong_type_and_unknown_options_are_ignored(folder):
    folder.ledger(OPEN)
    payload = b'{"source": "resume", "cwd": 7, "session_id": {}, "background_tasks": [1]}'
    answer = folder.run("hook", "stop", "--unknown-option", stdin=payload).exits(0).json
    assert answer["decision"] == "block"
    assert "GATES:G1" in answer["reason"]
    reminder = folder.run("hook", "session-start", "--unknown-option", stdin=payload).exits(0).out
    assert "GATES:G1" in reminder


def test_a_huge_payload_still_blocks(folder):
    folder.ledger(OPEN)
    assert blocks(folder, last_assistant_message="}" * 10_000_000)


def test_a_payload_that_is_never_closed_still_blocks(folder):
    folder.ledger(OPEN)
    process = folder.start("hook", "stop", stdin=subprocess.PIPE)
    process.stdin.write(b'{"session_id": "b"}')
    process.stdin.flush()
    assert process.wait(120) == 0
    _, out = finish(process)
    assert json.loads(out)["decision"] == "block"


@posix_only
def test_the_payload_is_utf_8_in_any_locale(folder):
    folder.sh(r"mkdir $(printf 'caf\303\251')")
    (inner,) = folder.root.iterdir()
    folder.at(inner).ledger(OPEN)
    assert blocks(
        folder,
        cwd=f"{folder.root}/café",
        env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )


def test_the_ledger_is_found_from_a_subfolder_or_the_launch_folder(repo):
    repo.ledger(OPEN)
    repo.write("src/x", "")
    assert blocks(repo, cwd=str(repo.root / "src"))
    assert not blocks(repo, cwd=str(repo.home))
    assert blocks(repo, cwd=str(repo.home), env={"CLAUDE_PROJECT_DIR": str(repo.root)})


def test_only_owners_are_blocked(repo):
    repo.ledger(OPEN)
    run_as(repo, "a")
    assert blocks(repo, "a")
    assert stop(repo, "b") == {}
    repo.run("--bind", "b").exits(0)
    assert blocks(repo, "b")
    assert not blocks(repo, "c")
    repo.run()
    assert not blocks(repo, "c")


def test_staleness_blocks_the_owner_but_not_a_passer_by(repo):
    repo.ledger(GOOD)
    run_as(repo, "a").exits(0)
    repo.write("app.txt", "broken\n")
    assert "GATES:G1 (stale)" in stop(repo, "a")["reason"]
    repo.write("app.txt", "good\n")
    assert stop(repo, "a") == {}
    repo.write("app.txt", "later, unrelated work\n")
    assert stop(repo, "a") == {}
    assert stop(repo, "b") == {}


def test_what_is_let_through_spends_no_block(folder):
    folder.ledger(OPEN)
    for _ in range(3):
        assert stop(folder, permission_mode="plan") == {}
        assert stop(folder, env={"GATE_CHECK_ROLE": "implementer"}) == {}
        assert stop(folder, background_tasks=[{"type": "subagent", "status": "running"}]) == {}
    assert blocks(folder, background_tasks=[{"type": "shell", "status": "running"}])


def test_handoffs_are_let_through_and_told(folder):
    folder.ledger(OPEN, "ABANDON: G1 SECRET REASON")
    (said,) = stop(folder).values()
    assert "HANDOFF REQUIRED" in said
    assert 'GATES:G1 "SECRET PROSE"' in said
    assert "SECRET REASON" not in said


def test_a_gates_file_about_something_else_is_ignored(folder):
    folder.write("GATES.md", "# Release gates\n\nWe ship when support agrees.\n")
    assert stop(folder) == {}
    assert not folder.exists(".gate-check")


def test_a_broken_ledger_blocks_even_when_it_is_then_emptied(folder):
    folder.ledger("- [ ] SECRET, and no id")
    reason = stop(folder)["reason"]
    assert "GATES.md:3" in reason
    assert "SECRET" not in reason
    folder.write("GATES.md", "")
    assert blocks(folder)


def assert_released(answer):
    assert "decision" not in answer
    assert "this session was released" in answer["systemMessage"]


def test_release_after_six_blocks_without_a_new_best(folder):
    folder.ledger(OPEN, gate("G2"))

    def stops(number):
        folder.append("<!-- only a comment -->\n")
        return [blocks(folder, stop_hook_active=True) for _ in range(number)]

    assert stops(3) == [True] * 3
    folder.run("attest", "G2", "-m", "seen")
    assert stops(3) == [True] * 3
    folder.edit("[x]", "[ ]")
    assert stops(1) == [True]
    folder.edit("[ ] G2", "[x] G2")
    assert stops(2) == [True] * 2
    assert "releasing after 6 blocks" in stop(folder, stop_hook_active=True)["systemMessage"]
    assert_released(stop(folder, prompt_id="next turn"))
    run_as(folder, "a")
    assert_released(stop(folder, prompt_id="next turn", stop_hook_active=True))
    run_as(folder, "a")
    assert blocks(folder, prompt_id="a later turn")


def test_release_after_thirty_blocks_in_a_turn_whatever_the_progress(folder):
    answers = []
    for met in range(31):
        met_gates = [gate(f"M{n}", EVIDENCE="seen").replace("[ ]", "[x]") for n in range(met)]
        folder.ledger(OPEN, *met_gates)
        answers.append(stop(folder, turn_id="t", stop_hook_active=met > 0))
    assert ["decision" in answer for answer in answers] == [True] * 30 + [False]
    assert "30 blocks" in answers[-1]["systemMessage"]


def test_sixty_four_hooks_at_once_count_exactly(folder):
    folder.ledger(OPEN)
    folder.write("../payload", '{"session_id": "a", "stop_hook_active": true}')
    processes = []
    for _ in range(64):
        with open(folder.base / "payload") as payload:
            processes.append(
                folder.start("hook", "stop", stdin=payload, env={"GATE_CHECK_HOOK_DEADLINE": "200"})
            )
    answers = [finish(process)[1] for process in processes]
    assert sum('"block"' in answer for answer in answers) == 6
    assert sum("releasing after 6" in answer for answer in answers) == 1
    assert sum("was released" in answer for answer in answers) == 57


def test_with_nowhere_to_count_it_blocks_once_a_turn(folder):
    folder.ledger(OPEN)
    folder.write(".gate-check", "a file")
    assert blocks(folder)
    answer = stop(folder, stop_hook_active=True)
    assert "decision" not in answer
    assert "cannot be written" in answer["systemMessage"]


def test_it_blocks_when_it_cannot_finish(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.write(".gitattributes", "slow filter=slow\n")
    repo.write("slow", "x")
    repo.git("config", "filter.slow.clean", "sleep 30; cat")
    assert "took over 1 s" in stop(repo, env={"GATE_CHECK_HOOK_DEADLINE": "1"})["reason"]


def test_it_blocks_when_git_fails(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.write(".git/index", "garbage")
    assert "could not check" in stop(repo)["reason"]


def test_scopes_and_waves(folder):
    folder.ledger(OPEN, name=".unlazy/api/GATES.md")
    folder.run("dispatch", "open", "--scope", "web", "--wave", "w1", "--leaf", "a").exits(0)
    assert "2 pipelines" in stop(folder)["systemMessage"]
    assert "dispatch:w1" in stop(folder, "a", "--scope", "web")["reason"]
    folder.run("--scope", "api", "--bind", "a").exits(0)
    assert "--scope api" in stop(folder, "a")["reason"]
    assert not blocks(folder, "b", "--scope", "api")


def test_a_gate_that_was_blocked_on_cannot_be_dropped_quietly(folder):
    folder.ledger(gate("G1"))
    assert blocks(folder)
    (folder.root / "GATES.md").unlink()
    assert "GATES:G1 (removed, unexplained)" in stop(folder)["reason"]
    folder.run("close", "GATES.md", "-m", "the user dropped it").exits(0)
    assert list(stop(folder)) == ["systemMessage"]


def session_start(sandbox, source):
    payload = json.dumps({"source": source}).encode()
    return sandbox.run("hook", "session-start", stdin=payload).exits(0).out


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_session_start_restates_the_open_gates(folder, source):
    folder.ledger(OPEN)
    assert "GATES:G1" in session_start(folder, source)
    assert not folder.exists(".gate-check")


def test_session_start_says_nothing_to_a_new_session(folder):
    folder.ledger(OPEN)
    assert session_start(folder, "startup") == ""
    assert not folder.exists(".gate-check")


def test_a_codex_subagents_run_is_its_parents(folder):
    folder.ledger(OPEN)
    folder.run("--approve", env={"CODEX_THREAD_ID": "child", "CODEX_SESSION_ID": "parent"})
    assert blocks(folder, "parent")
    assert not blocks(folder, "other")


def test_a_new_task_is_not_shielded_by_the_last_ones_owner(repo):
    repo.ledger(GOOD)
    run_as(repo, "a").exits(0)
    repo.ledger(OPEN, title="Gates: the next task")
    assert [blocks(repo, "b") for _ in range(2)] == [True, True]


def test_stepping_into_a_folder_with_its_own_ledger_is_no_escape(repo):
    repo.ledger(OPEN)
    repo.ledger("- [x] G1: seen\n  EVIDENCE: yes", name="example/GATES.md")
    assert blocks(repo.at("example"), env={"CLAUDE_PROJECT_DIR": str(repo.root)})


def test_a_passer_by_may_edit_the_tests_of_a_finished_task(repo):
    repo.write("tests/t", "one")
    repo.ledger("PROTECT: tests/**", GOOD)
    run_as(repo, "a").exits(0)
    assert stop(repo, "a") == {}
    repo.write("tests/t", "two")
    assert not blocks(repo, "b")


def test_the_owner_of_a_task_answers_for_edits_to_its_tests(repo):
    repo.write("tests/t", "one")
    repo.ledger("PROTECT: tests/**", GOOD)
    run_as(repo, "a").exits(0)
    repo.write("tests/t", "two")
    reason = stop(repo, "a")["reason"]
    assert "GATES:PROTECT (changed)" in reason
    assert " finish`" in reason
