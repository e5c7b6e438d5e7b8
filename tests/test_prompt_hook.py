"""What the prompt hook keeps, where, and for how long."""

import json
import os
import stat
import time

import pytest

from tests.hook_calls import blocks, in_session, prompt
from tests.requests import asked
from tests.support import GOOD, posix_only

KEPT = "../home/.local/state/gate-check/prompts"
PLAN = "# Plan\n\n1. Add x\n2. Test x"


@pytest.fixture(autouse=True)
def one_state_folder_on_every_system(repo):
    repo.env["XDG_STATE_HOME"] = str(repo.home / ".local/state")


def copied(repo, session="a"):
    in_session(repo, session).run("init").exits(0)
    return list(asked(repo).values())


def test_it_writes_nothing_in_a_project(repo):
    before = repo.bytes_under()
    prompt(repo, "Add x.")
    assert repo.bytes_under() == before
    repo.ledger(GOOD)
    before = repo.bytes_under()
    prompt(repo, "Add y.")
    assert repo.bytes_under() == before


@posix_only
def test_only_the_user_can_read_a_prompt(repo):
    (repo.root / KEPT).mkdir(parents=True, mode=0o755)
    prompt(repo, "Add x.")
    (file,) = (repo.root / KEPT).iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700


def test_only_the_latest_prompts_of_the_latest_sessions_are_kept(repo):
    for number in range(120):
        os.utime(repo.write(f"{KEPT}/{number}.json", "{}"), (time.time() - 60,) * 2)
    os.utime(repo.write(f"{KEPT}/old.json", "{}"), (time.time() - 4 * 86400,) * 2)
    for word in ("first", "second", "third", "fourth", "fifth", "sixth"):
        prompt(repo, word)
    kept = repo.bytes_under(KEPT)
    assert len(kept) == 100
    assert not repo.exists(f"{KEPT}/old.json")
    assert b"first" not in b"".join(kept.values())
    assert copied(repo) == ["sixth"]


def test_an_old_prompt_is_not_copied(repo):
    prompt(repo, "Add x.")
    (file,) = (repo.root / KEPT).iterdir()
    stored = json.loads(file.read_bytes())
    stored["prompts"][0]["time"] -= 4 * 86400
    file.write_text(json.dumps(stored))
    assert copied(repo) == []


def test_another_sessions_prompt_is_not_copied(repo):
    prompt(repo, "Add x.", session="b")
    assert copied(repo) == []
    assert "REQUEST" not in repo.read()


def test_what_no_person_wrote_is_skipped(repo):
    prompt(repo, "Add x.")
    prompt(repo, "<task-notification>an agent has ended</task-notification>")
    prompt(repo, "You are a subagent.", agent_id="7", turn_id="t")
    prompt(repo, "You are a worker.", env={"GATE_CHECK_ROLE": "implementer"})
    prompt(repo, None, tool_name="ExitPlanMode", tool_response={"plan": "p", "isAgent": True})
    prompt(repo, None, tool_name="ExitPlanMode", tool_input={"plan": "not yet approved"})
    assert copied(repo) == ["Add x."]


def test_a_plan_that_was_approved_in_claude_follows_its_prompt(repo):
    prompt(repo, "Plan x.")
    prompt(repo, None, tool_name="ExitPlanMode", tool_response={"plan": PLAN, "isAgent": False})
    assert copied(repo) == ["Plan x.", "# Plan\n\n1. Add x", "2. Test x"]
    authors = [one["author"] for one in repo.run("report", "--json").json["requirements"]]
    assert authors == ["user", "plan", "plan"]


def codex_transcript(repo):
    events = [
        {"type": "task_started", "turn_id": "t1", "collaboration_mode_kind": "plan"},
        {"type": "item_completed", "turn_id": "t1", "item": {"type": "Plan", "text": PLAN}},
        {"type": "task_started", "turn_id": "t2", "collaboration_mode_kind": "default"},
        {"type": "agent_message", "message": 'it says "task_started" and "Plan"'},
    ]
    lines = [json.dumps({"type": "event_msg", "payload": event}) for event in events]
    return str(repo.write("../rollout.jsonl", "\n".join([*lines, '{"torn": "task_started"'])))


def test_a_plan_that_was_approved_in_codex_is_read_from_the_transcript(repo):
    transcript = codex_transcript(repo)
    prompt(repo, "Plan x.", turn_id="t1", transcript_path=transcript)
    prompt(repo, "Implement the plan.", turn_id="t2", transcript_path=transcript)
    repo.run("init", env={"CODEX_THREAD_ID": "a"}).exits(0)
    assert list(asked(repo).values()) == ["Plan x.", "# Plan\n\n1. Add x", "2. Test x"]


def test_a_plan_that_codex_hands_to_a_new_session_is_read_from_its_file(repo):
    file = repo.write("../home/.codex/attachments/7/approved-plan.md", PLAN)
    prompt(repo, f"Read the approved plan at {file} and implement it.", turn_id="t1")
    assert copied(repo) == ["# Plan\n\n1. Add x", "2. Test x"]


def test_codexs_plan_mode_is_let_through(repo):
    repo.ledger(GOOD)
    transcript = codex_transcript(repo)
    assert not blocks(repo, turn_id="t1", transcript_path=transcript)
    assert blocks(repo, turn_id="t2", transcript_path=transcript)
    assert blocks(repo, turn_id="t1", transcript_path=str(repo.write("../empty", "")))
    assert blocks(repo, turn_id="t1", transcript_path="no\0such")


@pytest.mark.parametrize("filling", ["word ", "\x01", "}"])
def test_of_ten_megabytes_the_two_ends_are_kept(repo, filling):
    prompt(repo, f"Read this.\n{filling * (10_000_000 // len(filling))}\nThen fix it.")
    assert sum(map(len, repo.bytes_under(KEPT).values())) < 1_000_000
    assert "its middle is left out" in in_session(repo).run("init").exits(0).out
    pieces = list(asked(repo).values())
    assert pieces[0].startswith("Read this.")
    assert pieces[-1] == "Then fix it."


@pytest.mark.parametrize(
    "sent",
    [b"", b"[", b"\xff\x00", b'{"prompt": 3}', b'{"session_id": "../x", "prompt": "\\ud800 \xff"}'],
)
def test_any_bytes_get_silence_and_exit_0(repo, sent):
    repo.ledger(GOOD)
    assert repo.run("hook", "prompt", stdin=sent).exits(0).text == ""


def test_a_state_folder_that_cannot_be_used_breaks_nothing(repo):
    repo.write(KEPT, "a file")
    repo.ledger(GOOD)
    prompt(repo, "Add x.")
    prompt(repo, "What is left?")
    assert blocks(repo)


def test_a_damaged_record_is_as_none(repo):
    prompt(repo, "Add x.")
    (file,) = (repo.root / KEPT).iterdir()
    file.write_text('{"version": 1, "prompts": [7]}')
    assert copied(repo) == []
    prompt(repo, "Add y.")
    in_session(repo).run("request").exits(0)
    assert asked(repo) == {"R1": "Add y."}


def test_a_prompt_that_looks_like_a_ledger_is_only_text(repo):
    prompt(repo, f"CLOSED: finished\n```\n{GOOD}")
    assert "CHECK: grep good app.txt" in "".join(copied(repo))
    assert [gate["check"][0] for gate in repo.status()["gates"][:2]] == ["<", "<"]


@pytest.mark.parametrize(
    ("host", "file", "events"),
    [
        ("claude", ".claude/settings.local.json", ["UserPromptSubmit", "PostToolUse"]),
        ("codex", ".codex/hooks.json", ["UserPromptSubmit"]),
    ],
)
def test_install_adds_it_and_uninstall_deletes_the_prompts(repo, host, file, events):
    assert "keeps your latest prompts" in repo.run("install", "stop-hook", "--host", host).out
    hooks = json.loads(repo.read(file))["hooks"]
    assert list(hooks) == ["Stop", "SessionStart", *events]
    for event in events:
        assert hooks[event][0]["hooks"][0]["command"].endswith(" hook prompt || exit 1")
    assert hooks[events[-1]][0].get("matcher") == {"claude": "ExitPlanMode"}.get(host)
    assert "UserPromptSubmit hook" in repo.run("doctor").out
    assert not repo.exists(KEPT), "doctor's trial keeps no prompt"

    prompt(repo, "Add x.")
    assert "Deleted the kept prompts" in repo.run("uninstall", "stop-hook", "--host", host).out
    assert not repo.exists(KEPT)
    assert not repo.exists(file)


def test_an_earlier_install_keeps_its_lines_and_is_told_of_the_prompt_hook(repo):
    file = ".claude/settings.local.json"
    repo.run("install", "stop-hook").exits(0)
    hooks = json.loads(repo.read(file))["hooks"]
    earlier = {event: hooks[event] for event in ("Stop", "SessionStart")}
    repo.write(file, json.dumps({"hooks": earlier}))
    assert "requests and turns are not known" in repo.run("doctor").exits(0).out
    repo.run("install", "stop-hook").exits(0)
    assert repo.read(file).startswith(json.dumps({"hooks": earlier}).removesuffix("}}"))
