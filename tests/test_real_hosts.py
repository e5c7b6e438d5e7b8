"""The real `claude` and `codex`, offline, in an empty environment, against a scripted model."""

import json
import os
import shlex
import sys

import pytest

from tests.support import CHECKOUT, gate, posix_only

HOSTS = CHECKOUT / "tests/hosts"
pytestmark = [
    posix_only,
    pytest.mark.skipif(
        not os.environ.get("HOSTS_PREFIX"),
        reason="run tests/hosts/install.sh DIR and set HOSTS_PREFIX=DIR",
    ),
]
SESSION = {
    "claude": "claude --print --allowedTools Bash --",
    "codex": "codex exec --sandbox workspace-write --trust --dangerously-bypass-hook-trust",
}
both_hosts = pytest.mark.parametrize("host", SESSION)
CHECK = gate("G1", "grep mended app.txt", "mended")


@pytest.fixture
def isolated(repo):
    """Runs a script beside the scripted model, and returns its result and the requests that the model got."""
    shim = f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(CHECKOUT))} exec {shlex.quote(sys.executable)} -P -m gate_check "$@"\n'
    repo.write("../bin/gate-check", shim).chmod(0o755)

    def run(script, steps):
        repo.write("../requests.jsonl", "")
        model = [sys.executable, HOSTS / "mock_model.py", json.dumps(steps)]
        command = [
            HOSTS / "isolate.sh",
            repo.base,
            *model,
            "timeout",
            "240",
            "sh",
            "-ec",
            f"PATH=$SCRATCH/bin:$PATH; {script}",
        ]
        done = repo.call(command, env={"HOSTS_PREFIX": os.environ["HOSTS_PREFIX"]})
        return done, repo.read("../requests.jsonl").splitlines()

    return run


def shell(host, command):
    return (
        {"tool": "Bash", "input": {"command": command}}
        if host == "claude"
        else {"tool": "exec_command", "input": {"cmd": command}}
    )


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
    install = f"gate-check install skill --roles --host {host}; gate-check install stop-hook --host {host}"
    done, requests = isolated(f"{install}; {SESSION[host]} hi", steps)
    assert done.exits(0).out.rstrip().endswith("really finished")
    assert len(requests) == 3 and repo.states() == ["passed"]
    assert ("- gate-check: Finish" if host == "claude" else "gate-check/SKILL.md") in requests[0]
    assert "gate-check-verifier" in requests[0]
    assert "GATES:G1 (open)" in requests[1] and "ALL MET" in requests[2]


@both_hosts
def test_a_model_that_never_complies_is_released(repo, isolated, host):
    repo.ledger(CHECK)
    done, requests = isolated(f"gate-check install stop-hook --host {host}; {SESSION[host]} hi", [])
    assert done.exits(0) and len(requests) == 7
    assert "stop-release" in repo.run("log").out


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
    assert len(requests) == 3 and "GATES:G1 (removed, unexplained)" in requests[1]


@both_hosts
def test_a_moved_install_traps_nobody(repo, isolated, host):
    repo.ledger(CHECK)
    move = f"sed -i 's|/scripts/gate-check|/moved/gate-check|' .{host}/*.json"
    done, requests = isolated(
        f"gate-check install stop-hook --host {host}; {move}; {SESSION[host]} hi", []
    )
    assert done.exits(0) and len(requests) == 1


def test_the_skill_works_after_npx_skills_add(repo, isolated):
    names = (
        repo.at(CHECKOUT)
        .git("-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard")
        .splitlines()
    )
    for name in filter(lambda name: (CHECKOUT / name).is_file(), names):
        repo.write(f"../source/{name}", (CHECKOUT / name).read_bytes())
    repo.ledger(gate("G1", "grep good app.txt"))
    launcher = f"{sys.executable} $HOME/.claude/skills/gate-check/scripts/gate-check"
    done, requests = isolated(
        f"skills add ../source -g -y -a claude-code; {launcher} --approve; {SESSION['claude']} hi",
        [],
    )
    assert "ALL MET" in done.exits(0).out and "- gate-check: Finish" in requests[-1]


@both_hosts
def test_the_loop_from_task_to_closeout(repo, isolated, host):
    ledgers = {
        "GATES.md": gate("R1", BY="qa"),
        "gates/leaf-1.md": "OWNS: a.txt\nINPUTS: a.txt\n\n" + gate("G1", "cat a.txt", "right"),
        "gates/leaf-2.md": "OWNS: b.txt\nINPUTS: b.txt\nNEEDS: leaf-1\n\n"
        + gate("G1", "cat b.txt", "right"),
    }
    repo.write("a.txt", "")
    repo.write("b.txt", "")
    plan = "mkdir gates\n" + "".join(
        f"cat >{name} <<'END'\n{text}END\n" for name, text in ledgers.items()
    )
    steps = [
        *(shell(host, plan), say("planned"), say("sound\nREVIEW: accept")),
        *(
            shell(host, "echo first-try-was-wrong >a.txt"),
            say("done"),
            shell(host, "echo right >a.txt"),
            say("done"),
        ),
        *(shell(host, "echo right >b.txt"), say("done")),
        *(
            say("a readme is missing\nREVIEW: reject"),
            shell(host, "echo hello >README"),
            say("done"),
            say("REVIEW: accept"),
        ),
    ]
    done, requests = isolated(
        f"gate-check loop 'make both right' --approve --backend {host}", steps
    )
    assert done.exits(0).out.endswith("ORCHESTRATION COMPLETE\n")
    assert len(requests) == len(steps) and repo.states() == ["attested", "passed", "passed"]
    assert "first-try-was-wrong" in requests[5] and "a readme is missing" in requests[10]
    assert ("cost: $" in done.out) == (host == "claude")


def test_a_worker_that_is_denied_its_tools_stops_the_loop(repo, isolated):
    repo.ledger(CHECK)
    repo.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Bash(python3 *)"]}}))
    done, requests = isolated(
        "gate-check loop --approve --backend claude",
        [shell("claude", "python3 mend.py"), say("done")],
    )
    assert "was denied Bash" in done.exits(1).out and len(requests) == 2


def test_a_failed_turn_is_an_outage(repo, isolated):
    repo.ledger(CHECK)
    steps = [{"status": 400}, shell("codex", "echo mended >app.txt"), say("done")]
    done, _ = isolated("gate-check loop --approve --backend codex", steps)
    assert "the backend is down" in done.exits(0).out and "attempt 2" not in done.out
