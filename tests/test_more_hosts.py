"""Each host's payloads and answers, without its client. `test_real_hosts.py` has the clients."""

import json
import shlex
from pathlib import Path

import pytest

from gate_check.hosts import registry
from gate_check.hosts.protocol import WorkerJob
from tests import hook_calls
from tests.support import GATE_CHECK, gate, posix_only

OPEN = gate("G1", "grep mended app.txt")


def hook(repo, event, sent, *options, env=None):
    stdin = json.dumps(sent).encode()
    out = repo.run("hook", event, *options, stdin=stdin, env=env).exits(0).out
    return json.loads(out or "{}")


def cursor_stop(repo, loop_count=0, status="completed"):
    sent = {
        "conversation_id": "chat",
        "generation_id": "g",
        "workspace_roots": [str(repo.root)],
        "cursor_version": "2.0",
        "status": status,
        "loop_count": loop_count,
    }
    return hook(repo.at("../home"), "stop", sent)


def blocks_logged(repo):
    return repo.run("log").out.count("stop-block")


def test_cursor_is_known_in_claudes_hook_and_let_go_by_our_limit(repo):
    repo.ledger(OPEN)
    assert cursor_stop(repo, status="aborted") == {}
    assert cursor_stop(repo, status="error") == {}
    for loop_count in range(6):
        for _copy in range(2):
            assert "GATES:G1 (open)" in cursor_stop(repo, loop_count)["followup_message"]
    assert cursor_stop(repo, 6) == {}
    assert blocks_logged(repo) == 6
    assert json.loads(repo.read(".gate-check/sessions.json"))["fired"].keys() == {"cursor"}


def test_cursor_is_held_to_a_ledger_in_any_folder_of_its_workspace(repo):
    repo.ledger(OPEN)
    repo.run("--approve", env={"CURSOR_CONVERSATION_ID": "chat"}).exits(1)
    folders = [str(repo.home), str(repo.root)]
    sent = {"conversation_id": "chat", "workspace_roots": folders, "status": "completed"}
    assert hook(repo.at("../home"), "stop", sent)


def test_copilots_named_session_owns_its_run_even_if_another_is_guessed(repo):
    repo.ledger(OPEN)
    hook(repo, "prompt", {"session_id": "old", "prompt": "Go."}, "--host", "copilot")
    repo.run("--approve", env={"COPILOT_AGENT_SESSION_ID": "new"}).exits(1)
    assert "reason" in hook(repo, "stop", {"session_id": "new"}, "--host", "copilot")


def test_cursors_shell_owns_what_it_runs(repo):
    repo.ledger(OPEN)
    repo.run("--approve", env={"CURSOR_CONVERSATION_ID": "other"}).exits(1)
    assert cursor_stop(repo) == {}
    repo.run(env={"CURSOR_CONVERSATION_ID": "chat"}).exits(1)
    assert cursor_stop(repo)


@pytest.mark.parametrize(
    ("host", "sent", "path"),
    [
        ("cursor", {"conversation_id": "a"}, ["additional_context"]),
        ("copilot", {"source": "resume"}, ["additionalContext"]),
        ("gemini", {"source": "resume"}, ["hookSpecificOutput", "additionalContext"]),
    ],
)
def test_a_reminder_has_the_hosts_form(repo, host, sent, path):
    repo.ledger(OPEN)
    answer = hook(repo, "session-start", sent, "--host", host)
    for key in path:
        answer = answer[key]
    assert "GATES:G1 (open)" in answer


@pytest.mark.parametrize("host", [*registry.HOOKS_BY_NAME, "unheard-of"])
@pytest.mark.parametrize("value", [None, 1, [1], {"a": 1}, "\0"])
def test_a_payload_of_the_wrong_types_still_blocks(repo, host, value):
    repo.ledger(OPEN)
    keys = "session_id transcript_path timestamp conversation_id workspace_roots loop_count status"
    sent = dict.fromkeys(keys.split(), value)
    if value == "\0":
        sent["workspace_roots"] = []
    assert "GATES:G1" in json.dumps(hook(repo, "stop", sent, "--host", host))


def test_gemini_meets_the_limit_of_a_turn_though_it_forgets_that_it_was_blocked(repo):
    gates = [gate(f"G{number}", f"test -e {number}", INPUTS="none") for number in range(3)]
    repo.ledger(*gates)
    hook(repo, "prompt", {"session_id": "a", "prompt": "Go."}, "--host", "gemini")
    for number in range(3):
        sent = {"session_id": "a", "timestamp": str(number), "stop_hook_active": False}
        reason = hook(repo, "stop", sent, "--host", "gemini")["reason"]
        hook(repo, "prompt", {"session_id": "a", "prompt": reason}, "--host", "gemini")
    (counts,) = json.loads(repo.read(".gate-check/sessions.json"))["guards"].values()
    assert counts["blocks_in_turn"] == 3


def test_a_blocks_reason_is_never_taken_for_the_users_words(repo):
    repo.ledger(OPEN, name=".unlazy/one/GATES.md")
    hook_calls.prompt(repo, "Mend the app.")
    reasons = [hook_calls.stop(repo)["reason"]]
    reasons.append(hook_calls.stop(repo, env={"GATE_CHECK_HOOK_DEADLINE": "0"})["reason"])
    assert "[scope one]" in reasons[0]
    assert "could not check" in reasons[1]
    for reason in reasons:
        sent = {"session_id": "a", "prompt": f"Another hook's reason.\n{reason}"}
        hook(repo, "prompt", sent, "--host", "gemini")
    (kept,) = (repo.home / ".local/state/gate-check/prompts").iterdir()
    assert [one["text"] for one in json.loads(kept.read_bytes())["prompts"]] == ["Mend the app."]


def test_two_copies_of_the_prompt_hook_begin_one_turn(repo):
    repo.ledger(OPEN)
    for _copy in range(2):
        hook_calls.prompt(repo, "Meet the gates.")
    assert hook_calls.blocks(repo)


def test_a_pause_lets_one_stop_through_every_copy(repo):
    repo.ledger(OPEN)
    transcript = repo.write("../transcript", "a")
    hook_calls.in_session(repo).run("pause", "-m", "Which app?").exits(0)
    for _copy in range(2):
        assert "reason" not in hook_calls.stop(repo, transcript_path=str(transcript))
    transcript.write_text("ab")
    assert hook_calls.blocks(repo, transcript_path=str(transcript))


def test_stops_that_all_look_alike_are_let_go_in_the_end(repo):
    repo.ledger(OPEN)
    same = {"transcript_path": str(repo.write("../transcript", "a")), "stop_hook_active": True}
    answers = ["reason" in hook_calls.stop(repo, **same) for _ in range(31)]
    assert answers == [True] * 30 + [False]


# A stand-in for a host: its prompt hook, and later its agent's shell, are its children.
GEMINI_SESSION = """
echo '{{"session_id": "{name}", "prompt": "Write {name}.txt."}}' |
    {program} hook prompt --host gemini
touch ../{name}.prompted
until test -e ../a.prompted -a -e ../b.prompted; do sleep 0.05; done
mkdir -p .unlazy/{name}
GEMINI_CLI=1 {program} init --scope {name}
true
"""


@posix_only
def test_two_gemini_sessions_in_one_project_are_told_apart(repo):
    program = shlex.join(GATE_CHECK)
    for name in "ab":
        repo.write(f"../{name}.sh", GEMINI_SESSION.format(name=name, program=program))
    repo.sh("sh ../a.sh & sh ../b.sh; wait").exits(0)
    for name in "ab":
        assert f"R1: Write {name}.txt." in repo.read(f".unlazy/{name}/GATES.md")


@pytest.mark.parametrize("variable", [None, "GEMINI_CLI", "OPENCODE", "AI_AGENT"])
def test_a_caller_that_is_not_known_is_not_taken_for_a_person(repo, variable):
    repo.ledger(gate("G1", BY="human"), gate("G2"))
    env = {variable: "1"} if variable else {}
    refused = repo.run("attest", "G1", "-m", "saw it work", env=env).exits(2)
    assert "name them with --by" in refused.err
    assert "by human" not in repo.run("attest", "G2", "-m", "saw it work", env=env).exits(0).out
    assert repo.states() == ["blocked", "attested"]


@posix_only
@pytest.mark.parametrize(("variables", "code"), [({}, 0), ({"GEMINI_CLI": "1"}, 2)])
def test_an_agents_terminal_is_not_a_persons(repo, variables, code):
    repo.ledger(gate("G1", BY="human"))
    command = shlex.join([*GATE_CHECK, "attest", "G1", "-m", "saw it work"])
    assert repo.in_a_terminal(command, variables) == code


@posix_only
def test_an_agents_terminal_is_not_asked_to_approve(repo):
    import pexpect

    repo.ledger(OPEN)
    env = repo.env | {"GEMINI_CLI": "1"}
    said = pexpect.run(shlex.join(GATE_CHECK), cwd=repo.root, env=env, timeout=120)
    assert b"NOT RUN" in said
    assert b"[y/N]" not in said


def test_cursors_worker_is_sent_to_its_brief_and_its_answer_is_read():
    cursor = registry.BY_NAME["cursor"]
    brief = Path("brief.md")
    job = WorkerJob(Path("root"), None, brief, read_only=False, skip_permissions=False, budget=60)
    builder = cursor.worker_command(job).arguments
    reviewer = cursor.worker_command(job._replace(read_only=True)).arguments
    assert "brief.md" in builder[-1]
    assert "--force" in builder
    assert reviewer == builder
    assert cursor.read_answer(0, '{"type": "result", "result": "fine"}', "").text == "fine"
    assert "no account" in cursor.read_answer(1, "", "no account").refusal


@pytest.mark.parametrize(
    ("host", "event"),
    [
        ("gemini", {"type": "result", "status": "error", "error": {"message": "TEXT"}}),
        ("copilot", {"type": "session.error", "data": {"message": "TEXT"}}),
        ("opencode", {"type": "error", "error": {"name": "APIError", "data": {"message": "TEXT"}}}),
    ],
)
def test_a_workers_error_is_an_outage_or_a_missing_login(host, event):
    read = registry.BY_NAME[host].read_answer
    line = json.dumps(event)
    assert read(1, line.replace("TEXT", "503 overloaded"), "").outage == "503 overloaded"
    assert "not logged in" in read(1, line.replace("TEXT", "401 Unauthorized"), "").refusal
