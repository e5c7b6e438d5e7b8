"""The repository as a plugin, and as a plain clone in a skills folder."""

import json
import os
import shutil
import sys

import pytest

from gate_check.agents import roles
from tests.clients import (
    CODEX,
    LET_CODEX_USE_PLUGINS,
    copy_checkout,
    needs_clients,
    session,
    shell_step,
    use_python,
)
from tests.support import CHECKOUT, gate, posix_only

pytestmark = posix_only

SOURCE = '"$SCRATCH/my source"'
INSTALL = {
    "claude": f"claude plugin marketplace add {SOURCE}; claude plugin install",
    "codex": f"{LET_CODEX_USE_PLUGINS}; codex plugin marketplace add {SOURCE}; codex plugin add",
    "copilot": f"copilot plugin marketplace add {SOURCE}; copilot plugin install",
}
ASK = {
    "claude": "claude --print --allowedTools Bash --",
    "codex": CODEX,
    "copilot": "copilot --allow-all-tools --allow-all-paths -p",
}
ASK_AGAIN = {
    "claude": "claude --print --continue --",
    "codex": f"{CODEX} resume --last",
}
PLUGIN_LISTING = {
    "claude": "- gate-check:gate-check: Finish",
    "codex": "- gate-check:gate-check: (file:",
    "copilot": "<name>gate-check</name>",
}
SKILL_LISTING = {
    "claude": "- gate-check: Finish",
    "codex": "- gate-check: (file:",
    "copilot": "<name>gate-check</name>",
}
every_host = pytest.mark.parametrize("host", INSTALL)
CHECK = gate("G1", "grep mended app.txt", "mended")
HOOKS = json.loads((CHECKOUT / "hooks/hooks.json").read_text())["hooks"]
SHELLS = {"sh": ["sh", "-c"], "pwsh": ["pwsh", "-NoProfile", "-Command"]}


@pytest.fixture
def source(repo):
    """A copy of the checkout, with a space in its path, beside a project with an open gate."""
    use_python(repo, sys.executable)
    repo.ledger(CHECK)
    return copy_checkout(repo.base / "my source")


def launcher_of(source):
    """It names the tests' Python, since Codex's login shell resets PATH."""
    return f"'{source.parent}/bin/python3' '{source}/scripts/gate-check'"


def install(host):
    return f"{INSTALL[host]} gate-check@gate-check"


@needs_clients
@every_host
def test_the_plugin_gives_the_skill_and_sends_a_false_done_back(repo, source, host):
    launcher = launcher_of(source)
    work = f"{launcher} request && echo 'CONTEXT: R1' >>GATES.md; echo mended >app.txt"
    steps = [
        {"text": "done!"},
        shell_step(host, f"{work}; {launcher} --approve"),
        shell_step(host, f"{launcher} finish"),
        {"text": "really finished"},
    ]
    done, requests = session(repo, f"{install(host)}; {ASK[host]} 'Mend the app.'", steps)
    assert PLUGIN_LISTING[host] in requests[0]
    assert not [role for role in roles.ALL if f"gate-check:{role}" in requests[0]]
    assert "GATES:G1 (open)" in requests[1]
    assert "ALL MET" in requests[3]
    assert len(requests) == len(steps)
    assert "really finished" in done.out
    (kept_prompts,) = repo.home.glob(".local/state/gate-check/prompts/*")
    assert "Mend the app." in kept_prompts.read_text()


@needs_clients
@pytest.mark.parametrize("host", ASK_AGAIN)
def test_the_plugin_restates_the_gates_after_a_resume(repo, source, host):
    pause = f"{launcher_of(source)} pause -m 'Which app?'"
    steps = [shell_step(host, pause), {"text": "which?"}, {"text": "that one"}]
    script = f"{install(host)}; {ASK[host]} 'Mend it.'; {ASK_AGAIN[host]} 'What is left?'"
    _, requests = session(repo, script, steps)
    assert "GATES:G1 (open)" not in requests[1]
    assert "GATES:G1 (open)" in requests[2]
    assert "What is left?" in requests[2]


@needs_clients
@every_host
def test_a_plugin_that_has_lost_its_launcher_traps_nobody(repo, source, host):
    remove = 'find "$SCRATCH" -path "*/scripts/gate-check" -delete'
    _, requests = session(repo, f"{install(host)}; {remove}; {ASK[host]} hi")
    assert PLUGIN_LISTING[host] in requests[0]
    assert len(requests) == 1


@needs_clients
@every_host
def test_a_clone_in_the_skills_folder_is_a_skill_and_turns_on_no_hook(repo, source, host):
    skills = repo.home / f".{host}/skills"
    skills.mkdir(parents=True)
    source.rename(skills / "gate-check")
    _, requests = session(repo, f"{LET_CODEX_USE_PLUGINS}; {ASK[host]} hi")
    assert SKILL_LISTING[host] in requests[0]
    assert "gate-check:gate-check" not in requests[0]
    assert len(requests) == 1
    assert not repo.exists("../home/.local/state/gate-check")


@needs_clients
def test_claude_finds_the_plugin_valid(repo, source):
    session(repo, f"claude plugin validate --strict {SOURCE}")


def test_no_file_would_be_listed_as_an_agent_or_turn_a_clones_hooks_on():
    assert not list(CHECKOUT.glob("agents/**/*.md"))
    assert not (CHECKOUT / ".claude-plugin/plugin.json").exists()


def handlers(event):
    return [handler for group in HOOKS[event] for handler in group["hooks"]]


def test_the_lines_for_windows_differ_only_in_the_name_of_python():
    for event in HOOKS:
        for handler in handlers(event):
            for_windows = handler["command"].replace("python3 ", "python ")
            assert handler["commandWindows"] == handler["powershell"] == for_windows


def call_hook(repo, shell, event, plugin_root, **sent):
    """Runs an event's first line. For PowerShell, a host first replaces the plugin's root."""
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    line = handlers(event)[0]["command"]
    if shell == "pwsh":
        line = line.replace("${CLAUDE_PLUGIN_ROOT}", str(plugin_root))
    payload = {"session_id": "one", "cwd": str(repo.root), "hook_event_name": event, **sent}
    variables = {name: value for name, value in os.environ.items() if name.startswith("DOTNET_")}
    variables |= {"CLAUDE_PLUGIN_ROOT": str(plugin_root), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    return repo.call([*SHELLS[shell], line], stdin=json.dumps(payload).encode(), env=variables)


@pytest.mark.parametrize("shell", SHELLS)
def test_the_stop_line_blocks_until_the_plugin_is_moved(repo, source, shell):
    assert call_hook(repo, shell, "Stop", source).exits(0).json["decision"] == "block"
    source.rename(repo.base / "moved")
    for event in HOOKS:
        assert call_hook(repo, shell, event, source).exits(0).out == ""


@pytest.mark.parametrize("shell", SHELLS)
def test_an_approved_plan_is_kept(repo, source, shell):
    assert HOOKS["PostToolUse"][0]["matcher"] == "ExitPlanMode"
    sent = {"tool_name": "ExitPlanMode", "tool_response": {"plan": "Paint the café."}}
    call_hook(repo, shell, "PostToolUse", source, **sent).exits(0)
    repo.run("request", env={"CLAUDE_CODE_SESSION_ID": "one"}).exits(0)
    assert "Paint the café." in repo.read()
