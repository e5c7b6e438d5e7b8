"""A real agent client beside the scripted model, and a copy of this checkout to give it."""

import json
import os
import shutil
import sys
import tempfile

import pytest

from tests.support import CHECKOUT

HOSTS = CHECKOUT / "tests/hosts"
needs_clients = pytest.mark.skipif(
    not os.environ.get("HOSTS_PREFIX"),
    reason="run tests/hosts/install.sh DIR and set HOSTS_PREFIX=DIR",
)
# The tests' homes are under /tmp, which Codex's sandbox would let it write.
CODEX = (
    "codex exec --sandbox workspace-write --trust --dangerously-bypass-hook-trust "
    "-c sandbox_workspace_write.exclude_slash_tmp=true"
)
# The scripted model's settings turn plugins off.
LET_CODEX_USE_PLUGINS = "sed -i 's/plugins = false/plugins = true/' $CODEX_HOME/config.toml"


def copy_checkout(target):
    """What a clone would hold."""
    ignored = shutil.ignore_patterns(
        ".git", ".venv", ".*_cache", ".gate-check", ".coverage*", ".test-tools"
    )
    shutil.copytree(CHECKOUT, target, ignore=ignored)
    return target


def use_python(repo, python):
    """Make it the `python3` of the sessions."""
    repo.write("../bin/python3", f'#!/bin/sh\nexec "{python}" "$@"\n').chmod(0o755)


def session(repo, script, steps=()):
    done, requests = try_session(repo, script, steps)
    return done.exits(0), requests


def try_session(repo, script, steps=()):
    """Returns the script's result, and each request to the model other than for a title."""
    repo.write("../requests.jsonl", "")
    model = [sys.executable, HOSTS / "mock_model.py", json.dumps(list(steps))]
    shell = ["timeout", "280", "sh", "-ec", f"PATH=$SCRATCH/bin:$PATH; {script}"]
    # Claude's sandbox makes sockets in TMPDIR, and a socket's path holds only 107 bytes.
    with tempfile.TemporaryDirectory(dir="/tmp") as short_folder:
        command = [HOSTS / "isolate.sh", repo.base, f"TMPDIR={short_folder}", *model, *shell]
        done = repo.call(command, env={"HOSTS_PREFIX": os.environ["HOSTS_PREFIX"]})
    requests = repo.read("../requests.jsonl").splitlines()
    return done, [request for request in requests if '"tools"' in request]


def shell_step(host, command):
    if host == "claude":
        return {"tool": "Bash", "input": {"command": command}}
    if host == "codex":
        return {"tool": "exec_command", "input": {"cmd": command, "yield_time_ms": 30_000}}
    if host == "gemini":
        return {"tool": "run_shell_command", "input": {"command": command}}
    if host == "openclaw":
        return {"tool": "exec", "input": {"command": command, "yieldMs": 120_000}}
    return {"tool": "bash", "input": {"command": command, "description": "run it"}}


def background_step(host, command):
    """Start a command, in the host's own way, and do not wait for it."""
    if host == "opencode":
        return shell_step(host, f"{command} >/dev/null 2>&1 &")
    step = shell_step(host, command)
    step["input"] |= {
        "claude": {"run_in_background": True},
        "codex": {"yield_time_ms": 250},
        "gemini": {"is_background": True},
        "copilot": {"mode": "async"},
        "openclaw": {"background": True},
    }[host]
    return step


def codex_outputs(request):
    """What each command of a Codex session has printed so far."""
    items = json.loads(request)["body"]["input"]
    return [item["output"] for item in items if item.get("type") == "function_call_output"]
