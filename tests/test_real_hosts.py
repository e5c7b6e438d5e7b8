"""The real clients, offline, in an empty environment, against a scripted model."""

import json
import shlex
import sys
from functools import partial

import pytest

from tests.clients import needs_clients, try_session
from tests.clients import shell_step as shell
from tests.requests import file_gate
from tests.support import CHECKOUT, GATE_CHECK, gate, posix_only

pytestmark = [posix_only, needs_clients]
SESSION = {
    "claude": "claude --print --allowedTools Bash --",
    "codex": "codex exec --sandbox workspace-write --trust --dangerously-bypass-hook-trust",
    "gemini": "GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode yolo --prompt",
    "copilot": "copilot --trust-folder --allow-all-tools --allow-all-paths --silent --prompt",
    "opencode": "opencode --model mock/mock-model --log-level ERROR run --title test",
}
SKILL_LISTING = {"claude": "- gate-check: Finish", "codex": "gate-check/SKILL.md"}
both_hosts = pytest.mark.parametrize("host", ["claude", "codex"])
newer_hosts = pytest.mark.parametrize("host", ["gemini", "copilot", "opencode"])
each_host = pytest.mark.parametrize("host", SESSION)
CHECK = gate("G1", "grep mended app.txt", "mended")


@pytest.fixture
def isolated(repo):
    """Runs a script beside the scripted model. Returns its result and the model's requests."""
    package_path = f"PYTHONPATH={shlex.quote(str(CHECKOUT))}"
    shim = f'#!/bin/sh\n{package_path} exec {shlex.join(GATE_CHECK)} "$@"\n'
    repo.write("../bin/gate-check", shim).chmod(0o755)
    return partial(try_session, repo)


def say(text):
    return {"text": text}


@both_hosts
def test_a_false_done_is_sent_back_and_mended(repo, isolated, host):
    repo.ledger(CHECK)
    launcher = repo.home / f".{host}/skills/gate-check/scripts/gate-check"
    steps = [
        say("done!"),
        shell(host, f"echo mended >app.txt; {sys.executable} {launcher} --approve"),
        say("really finished"),
    ]
    script = (
        f"gate-check install skill --roles --host {host}; "
        f"gate-check install stop-hook --host {host}; {SESSION[host]} hi"
    )
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("really finished")
    assert len(requests) == 3
    assert repo.states() == ["passed"]
    assert SKILL_LISTING[host] in requests[0]
    assert "gate-check-verifier" in requests[0]
    assert "GATES:G1 (open)" in requests[1]
    assert "ALL MET" in requests[2]


@newer_hosts
def test_a_request_is_held_until_it_is_finished(repo, isolated, host):
    write_gate = f"cat >>GATES.md <<'END'\n\n{file_gate('G1', 'a.txt', 'R1')}END\n"
    begin = f"gate-check init\nsed -i '/^<!--/,$d' GATES.md\n{write_gate}gate-check --approve"
    steps = [shell(host, begin), say("done!")]
    steps += [shell(host, "touch a.txt; gate-check request; gate-check finish"), say("finished")]
    script = f"gate-check install --host {host}; {SESSION[host]} 'Write a.txt.'"
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("finished")
    assert len(requests) == len(steps)
    assert "Finish substantial work and prove it" in requests[0]
    assert "GATES:G1 (open)" in requests[2]
    assert "ALL MET" in requests[3]
    asked = repo.run("report", "--json").json["finished"]["requirements"]
    assert [(one["text"], one["author"]) for one in asked] == [("Write a.txt.", "user")]


@each_host
def test_a_model_that_never_complies_is_released_by_two_copies_as_by_one(repo, isolated, host):
    repo.ledger(CHECK)
    install = f"gate-check install stop-hook --host {host}"
    # Some hosts run a line only once, so the second copy's is made to differ.
    differ = "sed -i 's/ hook stop/ hook stop --second/' $(grep -rl ' hook stop' $HOME)"
    done, requests = isolated(f"{install} --global; {differ}; {install}; {SESSION[host]} hi", [])
    done.exits(0)
    assert len(requests) == 7
    assert ["last reminder" in request for request in requests[-2:]] == [False, True]
    log = repo.run("log").out
    assert (log.count("stop-block"), log.count("stop-release")) == (6, 1)


SUBAGENT = {
    "gemini": {"tool": "invoke_agent", "input": {"agent_name": "generalist", "prompt": "Help."}},
    "copilot": {
        "tool": "task",
        "input": {"agent_type": "general-purpose", "name": "a", "description": "a", "prompt": "Do"},
    },
    "opencode": {
        "tool": "task",
        "input": {"subagent_type": "general", "description": "a", "prompt": "Help."},
    },
    "claude": {
        "tool": "Agent",
        "input": {"description": "a", "prompt": "Help.", "run_in_background": False},
    },
}


@pytest.mark.parametrize("host", SUBAGENT)
def test_a_subagent_spends_no_block_and_its_parent_owns_its_run(repo, isolated, host):
    repo.ledger(CHECK)
    helped = say("helped")
    if host == "gemini":
        helped = {"tool": "complete_task", "input": {"result": {"response": "helped"}}}
    steps = [SUBAGENT[host], shell(host, "gate-check --approve"), helped, say("done!")]
    steps += [shell(host, "echo mended >app.txt; gate-check"), say("finished")]
    script = f"gate-check install stop-hook --host {host}; {SESSION[host]} hi"
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("finished")
    assert len(requests) == len(steps)
    assert repo.run("log").out.count("stop-block") == 1


def test_opencode_is_not_sent_back_for_what_it_says_before_a_tool_call(repo, isolated):
    repo.ledger(CHECK)
    steps = [shell("opencode", "ls") | say("I will look") for _ in range(2)]
    steps += [shell("opencode", "echo mended >app.txt; gate-check --approve"), say("finished")]
    script = f"gate-check install stop-hook --host opencode; {SESSION['opencode']} hi"
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("finished")
    assert len(requests) == len(steps)
    assert "not done" not in "".join(requests)
    assert "stop-block" not in repo.run("log").out


def test_opencodes_user_is_told_of_a_turn_that_ends_with_no_text(repo, isolated):
    repo.ledger(CHECK)
    script = f"gate-check install stop-hook --host opencode; {SESSION['opencode']} hi"
    done, _ = isolated(script, [say("")])
    assert "GATES:G1 (open)" in done.err


def test_opencode_is_sent_back_when_it_stays_open(repo, isolated):
    """Its interactive client is a server that goes idle, as here."""
    repo.ledger(CHECK)
    steps = [say("done!"), shell("opencode", "echo mended >app.txt; gate-check --approve")]
    steps += [say("finished")]
    script = (
        "gate-check install stop-hook --host opencode; opencode serve --port 4096 >../served & "
        "until grep -q listening ../served; do sleep 0.2; done; "
        "opencode run --attach http://127.0.0.1:4096 --title test hi; "
        'until grep -q "ALL MET" ../requests.jsonl; do sleep 0.2; done'
    )
    done, requests = isolated(script, steps)
    done.exits(0)
    assert "GATES:G1 (open)" in requests[1]
    assert repo.states() == ["passed"]


RESUME_NEWER = {
    "gemini": SESSION["gemini"].replace("--prompt", "--resume latest --prompt"),
    "copilot": SESSION["copilot"].replace("--trust-folder", "--continue"),
    "opencode": f"{SESSION['opencode']} --continue",
}


@newer_hosts
def test_a_resumed_session_is_reminded_and_a_question_is_not_blocked(repo, isolated, host):
    repo.ledger(CHECK)
    steps = [shell(host, "gate-check --approve; gate-check pause -m 'Which app?'"), say("which?")]
    steps += [say("G1 is open")]
    script = (
        f"gate-check install stop-hook --global --host {host}; "
        f"{SESSION[host]} 'Mend it.'; {RESUME_NEWER[host]} 'What is left?'"
    )
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("G1 is open")
    assert len(requests) == len(steps)
    assert "not done" not in requests[1]
    assert "not done" in requests[2]


# Where the first release put its lines. Copilot runs Claude's.
RELEASED_SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "copilot": ".claude/settings.local.json",
}


@pytest.mark.parametrize("host", RELEASED_SETTINGS)
def test_a_line_that_the_first_release_installed_still_works(repo, isolated, host):
    repo.ledger(CHECK)
    start = shlex.join([sys.executable, str(CHECKOUT / "scripts/gate-check")])
    hooks = {}
    for name, word in (("Stop", "stop"), ("SessionStart", "session-start")):
        handler = {"type": "command", "command": f"{start} hook {word} || exit 1", "timeout": 30}
        hooks[name] = [{"hooks": [handler]}]
    repo.write(RELEASED_SETTINGS[host], json.dumps({"hooks": hooks}))
    steps = [say("done!"), with_our_path(repo, host, "echo mended >app.txt; gate-check --approve")]
    done, requests = isolated(f"{SESSION[host]} hi", [*steps, say("finished")])
    assert done.exits(0).out.rstrip().endswith("finished")
    assert "GATES:G1 (open)" in requests[1]
    assert json.loads(repo.read(".gate-check/sessions.json"))["fired"].keys() == {host}


def test_in_codexs_sandbox_install_names_the_command_to_run_outside(repo, isolated):
    repo.write(".codex/keep", "")
    steps = [with_our_path(repo, "codex", "gate-check install stop-hook"), say("told")]
    _, requests = isolated(f"{SESSION['codex']} hi", steps)
    assert "Run outside it: gate-check install stop-hook --host codex" in requests[1]
    assert not repo.exists(".claude")


def test_a_hook_for_a_subfolders_ledger_works_from_deeper_still(repo, isolated):
    repo.ledger(CHECK, name="pkg/GATES.md")
    repo.write("pkg/deeper/file", "")
    script = f"cd pkg; gate-check install stop-hook; cd deeper; {SESSION['claude']} hi"
    _, requests = isolated(script, [])
    assert "GATES:G1 (open)" in requests[1]


@both_hosts
def test_a_later_session_is_told_of_a_deleted_gate(repo, isolated, host):
    repo.ledger(CHECK, gate("G2", "ls"))
    repo.run("--approve").exits(1)
    repo.edit(CHECK, "")
    steps = [
        say("done!"),
        shell(host, "echo 'AMENDED: G1 out of scope' >>GATES.md"),
        say("explained"),
    ]
    _, requests = isolated(
        f"gate-check install stop-hook --global --host {host}; {SESSION[host]} hi", steps
    )
    assert len(requests) == 3
    assert "GATES:G1 (removed, unexplained)" in requests[1]


@each_host
def test_a_moved_install_traps_nobody(repo, isolated, host):
    repo.ledger(CHECK)
    move = "sed -i 's|/scripts/gate-check|/moved/gate-check|' $(grep -rl ' hook stop' .)"
    done, requests = isolated(
        f"gate-check install stop-hook --host {host}; {move}; {SESSION[host]} hi", []
    )
    done.exits(0)
    assert len(requests) == 1


SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
# Outside the sandbox the home can be written.
IS_SANDBOXED = "! touch $HOME/outside 2>/dev/null"


def turn_the_sandbox_on(repo):
    repo.write("../home/.claude/settings.json", json.dumps({"sandbox": SANDBOX}))


def test_a_gate_passes_in_claudes_sandbox_and_the_stop_hook_agrees(repo, isolated):
    turn_the_sandbox_on(repo)
    repo.ledger(CHECK)
    steps = [
        say("done!"),
        shell("claude", f"{IS_SANDBOXED} && echo mended >app.txt && gate-check --approve"),
        say("really finished"),
    ]
    done, requests = isolated(f"gate-check install stop-hook; {SESSION['claude']} hi", steps)
    assert "GATES:G1 (open)" in requests[1]
    assert "ALL MET" in requests[2]
    assert len(requests) == 3
    assert done.exits(0).out.rstrip().endswith("really finished")
    assert repo.states() == ["passed"]


def test_the_stop_hook_agrees_while_a_sandboxed_command_is_alive(repo, isolated):
    turn_the_sandbox_on(repo)
    repo.ledger(CHECK)
    repo.write(".gitignore", "signals/\n")
    repo.write("signals/keep", "")
    server = shell("claude", "touch signals/up; until test -e signals/end; do sleep 0.1; done")
    server["input"]["run_in_background"] = True
    wait_for_server = "until test -e signals/up; do sleep 0.1; done"
    work = f"{IS_SANDBOXED} && echo mended >app.txt && gate-check --approve"
    steps = [server, shell("claude", f"{wait_for_server}; {work}"), say("finished")]
    # This wrapper notes what the hook saw and said, and only then lets the server end.
    hook = (
        "ls -A >>$SCRATCH/seen; gate-check hook stop >>$SCRATCH/answers; "
        "echo exit $? >>$SCRATCH/answers; touch signals/end"
    )
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": hook}]}]}
    repo.write(".claude/settings.local.json", json.dumps({"hooks": hooks}))
    done, requests = isolated(f"{SESSION['claude']} hi", steps)
    done.exits(0)
    assert "ALL MET" in requests[2]
    assert ".bashrc" in repo.read("../seen").split(), "the sandbox's mount points must be there"
    assert set(repo.read("../answers").splitlines()) == {"exit 0"}
    assert repo.states() == ["passed"]


def test_the_skill_works_after_npx_skills_add(repo, isolated):
    listing = repo.at(CHECKOUT).git(
        "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard"
    )
    for name in listing.splitlines():
        if (CHECKOUT / name).is_file():
            repo.write(f"../source/{name}", (CHECKOUT / name).read_bytes())
    repo.ledger(gate("G1", "grep good app.txt"))
    launcher = f"{sys.executable} $HOME/.claude/skills/gate-check/scripts/gate-check"
    done, requests = isolated(
        f"skills add ../source -g -y -a claude-code; {launcher} --approve; {SESSION['claude']} hi",
        [],
    )
    assert "ALL MET" in done.exits(0).out
    assert SKILL_LISTING["claude"] in requests[-1]


@both_hosts
def test_the_loop_from_task_to_closeout(repo, isolated, host):
    first_leaf = "OWNS: a.txt\nINPUTS: a.txt\n\n"
    second_leaf = "OWNS: b.txt\nINPUTS: b.txt\nNEEDS: leaf-1\n\n"
    ledgers = {
        "GATES.md": gate("R1", BY="qa"),
        "gates/leaf-1.md": first_leaf + gate("G1", "cat a.txt", "right"),
        "gates/leaf-2.md": second_leaf + gate("G1", "cat b.txt", "right"),
    }
    repo.write("a.txt", "")
    repo.write("b.txt", "")
    plan = "mkdir gates\n"
    for name, text in ledgers.items():
        plan += f"cat >{name} <<'END'\n{text}END\n"
    steps = [shell(host, plan), say("planned")]
    steps += [say("sound\nREVIEW: accept")]
    steps += [shell(host, "echo first-try-was-wrong >a.txt"), say("done")]
    steps += [shell(host, "echo right >a.txt"), say("done")]
    steps += [shell(host, "echo right >b.txt"), say("done")]
    steps += [say("a readme is missing\nREVIEW: reject")]
    steps += [shell(host, "echo hello >README"), say("done")]
    steps += [say("REVIEW: accept")]
    done, requests = isolated(
        f"gate-check loop 'make both right' --approve --backend {host}", steps
    )
    assert done.exits(0).out.endswith("ORCHESTRATION COMPLETE\n")
    assert len(requests) == len(steps)
    assert repo.states() == ["attested", "passed", "passed"]
    assert "first-try-was-wrong" in requests[5]
    assert "a readme is missing" in requests[10]
    assert ("cost: $" in done.out) == (host == "claude")


@newer_hosts
def test_the_loop_has_a_builder_and_a_reviewer_who_can_run_commands(repo, isolated, host):
    repo.ledger(CHECK, gate("G2", BY="qa"))
    steps = [shell(host, "echo mended >app.txt"), say("done")]
    steps += [shell(host, "tr a-z A-Z <app.txt"), say("it works\nREVIEW: accept")]
    done, requests = isolated(f"gate-check loop --approve --backend {host}", steps)
    assert done.exits(0).out.endswith("ORCHESTRATION COMPLETE\n")
    assert "MENDED" in requests[-1]
    assert repo.states() == ["passed", "attested"]


def test_a_worker_that_is_denied_its_tools_stops_the_loop(repo, isolated):
    repo.ledger(CHECK)
    repo.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Bash(python3 *)"]}}))
    done, requests = isolated(
        "gate-check loop --approve --backend claude",
        [shell("claude", "python3 mend.py"), say("done")],
    )
    assert "was denied Bash" in done.exits(1).out
    assert len(requests) == 2


def test_a_failed_turn_is_an_outage(repo, isolated):
    repo.ledger(CHECK)
    steps = [{"status": 400}, shell("codex", "echo mended >app.txt"), say("done")]
    done, _ = isolated("gate-check loop --approve --backend codex", steps)
    assert "the backend is down" in done.exits(0).out
    assert "attempt 2" not in done.out


NUMBERS = {"a": 1, "b": 2, "c": 3}
RESUME = {
    "claude": "claude --print --continue --allowedTools Bash --",
    "codex": f"{SESSION['codex']} resume --last",
}


def with_our_path(repo, host, command):
    """Codex starts a login shell, which resets PATH."""
    return shell(host, f"PATH={shlex.quote(str(repo.base))}/bin:$PATH\n{command}")


@both_hosts
def test_a_request_is_held_from_its_prompt_to_a_later_tweak(repo, isolated, host):
    parts = ["Write a.txt, e.g. with “echo”.", "Write b.txt!", "最后写 c.txt。"]

    def add_gates(*names):
        gates = [file_gate(f"G{NUMBERS[n]}", f"{n}.txt", f"R{NUMBERS[n]}") for n in names]
        return f"cat >>GATES.md <<'END'\n\n{''.join(gates)}END\n"

    drop_the_template = "sed -i '/^<!--/,$d' GATES.md\n"
    two_parts = f"gate-check init\n{drop_the_template}{add_gates('a', 'b')}touch a.txt b.txt\n"
    steps = [with_our_path(repo, host, f"{two_parts}gate-check --approve"), say("done!")]
    steps += [
        with_our_path(repo, host, f"{add_gates('c')}touch c.txt; gate-check --approve"),
        say("all done"),
    ]
    steps += [with_our_path(repo, host, "gate-check finish"), say("finished")]
    steps += [say("I wrote three files")]
    steps += [with_our_path(repo, host, "rm b.txt"), say("tidied")]
    steps += [with_our_path(repo, host, "touch b.txt; gate-check finish"), say("put back")]
    script = (
        f"gate-check install stop-hook --host {host}; {SESSION[host]} '{' '.join(parts)}'; "
        f"echo mine >notes.txt; {RESUME[host]} 'What did you do?'; {RESUME[host]} 'Tidy up.'"
    )
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("put back")
    assert len(requests) == len(steps)
    assert "GATES:R3 (no gate)" in requests[2]
    assert "GATES (met, but not finished)" in requests[4]
    assert "This task was finished" not in requests[8]
    assert "GATES:G2 (stale)" in requests[9]
    asked = repo.run("report", "--json").json["finished"]["requirements"]
    assert [(one["text"], one["author"]) for one in asked] == [(part, "user") for part in parts]


@both_hosts
def test_a_question_beside_open_gates_is_not_blocked(repo, isolated, host):
    repo.ledger(CHECK)
    steps = [
        with_our_path(repo, host, "gate-check --approve; gate-check pause -m 'Which app?'"),
        say("which?"),
    ]
    steps += [say("G1 is open")]
    script = (
        f"gate-check install stop-hook --host {host}; "
        f"{SESSION[host]} 'Mend it.'; {RESUME[host]} 'What is left?'"
    )
    done, requests = isolated(script, steps)
    assert done.exits(0).out.rstrip().endswith("G1 is open")
    assert len(requests) == len(steps)
