"""Bare `install` and `uninstall`, and each host's settings and hook lines."""

import json
import os
import shutil
import sys

import pytest

from gate_check.hosts import registry
from gate_check.hosts.protocol import Event
from gate_check.install import hook_lines
from tests.support import CHECKOUT, WINDOWS, gate, posix_only

HOMES = {
    "claude": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "copilot": ".copilot",
    "opencode": ".config/opencode",
    "cursor": ".cursor",
}
SETTINGS = {name: hooks.local_file for name, hooks in registry.HOOKS_BY_NAME.items()}
COMMENTED = """\
// my settings
{
  /* the look */ "ui": {"theme": "http://a//b"}, // dark
  "hooks": { // none yet
    "AfterAgent": [
      {"hooks": [{"type": "command", "command": "notify"}]} // mine
    ]
  } // last
}
"""


@pytest.fixture
def project(repo):
    """On its PATH there is no agent, whatever this machine has."""
    if not WINDOWS:
        tools = repo.base / "tools"
        tools.mkdir()
        for name in ("git", "sh", "grep"):
            (tools / name).symlink_to(shutil.which(name))
        repo.env["PATH"] = str(tools)
    return repo


def have(project, *hosts):
    for host in hosts:
        project.write(f"../home/{HOMES[host]}/mine", "")


def files_of(project):
    return project.bytes_under() | project.bytes_under("../home")


def findings_of(project):
    findings = project.run("doctor", "--json").json["findings"]
    return {finding["subject"]: finding for finding in findings}


def test_it_serves_each_host_that_is_there_and_uninstall_undoes_it(project):
    have(project, *HOMES)
    project.write(".gemini/settings.json", COMMENTED)
    project.write(".cursor/hooks.json", '{"version": 1, "hooks": {}}')
    before = files_of(project)
    said = project.run("install").exits(0).out
    for host, home in HOMES.items():
        assert project.exists(f"../home/{home}/skills/gate-check/SKILL.md")
        assert "hook stop" in project.read(SETTINGS[host])
        assert str(project.root / SETTINGS[host]) in said
    assert not project.exists("../home/.openclaw")
    assert "--allow-unmet" in project.read(".git/hooks/pre-commit")

    installed = files_of(project)
    assert "Installed" not in project.run("install").exits(0).out
    assert files_of(project) == installed
    findings = findings_of(project)
    for host, hooks in registry.HOOKS_BY_NAME.items():
        for name in hooks.event_names.values():
            assert findings[f"{host} {name} hook"]["level"] == "ok"

    assert "Nothing" not in project.run("uninstall").exits(0).out
    assert files_of(project) == before
    assert not project.exists(".github")
    assert project.run("uninstall").exits(0).out == "Nothing to remove.\n"


def test_in_an_agents_session_it_serves_that_host(project):
    have(project, "claude", "codex")
    project.run("install", env={"CODEX_SESSION_ID": "a"}).exits(0)
    project.run("install", "stop-hook", env={"GEMINI_CLI": "1"}).exits(0)
    assert project.exists(".codex/hooks.json")
    assert project.exists(".gemini/settings.json")
    assert not project.exists(".claude")
    assert not project.exists("../home/.claude/skills")


def test_a_commit_hook_that_is_there_stays_strict(project):
    project.run("install", "pre-commit").exits(0)
    said = project.run("install").exits(0).out
    assert "No agent host was found" in said
    assert "--allow-unmet" not in project.read(".git/hooks/pre-commit")


def test_one_refusal_does_not_keep_the_rest_from_being_installed(project):
    have(project, "claude", "cursor")
    project.write(".claude/settings.local.json", "{ // a comment\n}")
    done = project.run("install").exits(1)
    assert "settings.local.json:1" in done.err
    assert project.read(".claude/settings.local.json") == "{ // a comment\n}"
    assert project.exists(".cursor/hooks.json")


def test_in_the_home_folder_hooks_need_global(project):
    have(project, "gemini")
    at_home = project.at("../home")
    assert "add --global" in at_home.run("install").exits(0).out
    assert not at_home.exists(".gemini/settings.json")
    at_home.run("install", "--global").exits(0)
    at_home.run("uninstall").exits(0)
    assert "--host gemini" in at_home.read(".gemini/settings.json")


@posix_only
def test_a_teams_hook_and_a_strict_commit_hook_are_left_by_both(project):
    have(project, "gemini", "codex")
    project.write("../tools/gate-check", "").chmod(0o755)
    project.run("install", "stop-hook", "--host", "gemini", "--shared").exits(0)
    project.run("install", "stop-hook", "--host", "codex", "--scope", "api").exits(0)
    project.run("install", "pre-commit").exits(0)
    project.write(".cursor/hooks.json", "// not valid, and not ours")
    project.commit()
    before = project.bytes_under()
    for command in ("install", "uninstall"):
        assert "so it stays" in project.run(command).exits(0).out
        assert project.bytes_under() == before


def test_the_commit_hook_stays_while_another_host_is_served(project):
    have(project, "gemini", "claude")
    project.run("install").exits(0)
    project.run("uninstall", "--host", "gemini").exits(0)
    assert project.exists(".git/hooks/pre-commit")
    project.run("uninstall", "--host", "claude").exits(0)
    assert not project.exists(".git/hooks/pre-commit")


@posix_only
def test_any_program_called_agent_is_not_cursor(project):
    project.write("../tools/agent", "").chmod(0o755)
    assert "No agent host was found" in project.run("install").exits(0).out


def test_no_path_of_this_machine_gets_into_a_commit(project):
    have(project, *HOMES)
    project.write(".gemini/settings.json", "{}")
    project.commit()
    assert "settings.json is committed" in project.run("install").exits(0).out
    assert project.git("status", "--porcelain") == ""
    project.run("install", "stop-hook", "--host", "cursor", "--shared").exits(0)
    assert project.git("status", "--porcelain") == "?? .cursor/\n"


@posix_only
def test_a_commit_hook_of_a_moved_installation_is_mended_and_keeps_its_option(project):
    project.run("install").exits(0)
    hook = project.read(".git/hooks/pre-commit")
    project.write(".git/hooks/pre-commit", hook.replace("/scripts/gate-check", "/moved/gate-check"))
    assert "install pre-commit --allow-unmet" in project.run("doctor").exits(1).out
    project.run("install").exits(0)
    assert project.read(".git/hooks/pre-commit") == hook


def test_an_option_of_one_part_needs_its_word(project):
    assert "--roles needs the word skill" in project.run("install", "--roles").exits(2).err


def test_a_shared_skill_gets_no_second_copy(project):
    shared = project.home / ".agents/skills/gate-check"
    for name in ("gate_check", "scripts"):
        shutil.copytree(CHECKOUT / name, shared / name)
    for name in ("SKILL.md", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, shared)
    assert str(shared) in project.run("install", "skill", "--host", "codex").exits(0).out
    assert not project.exists("../home/.codex")
    assert str(shared) in findings_of(project)["codex skill"]["message"]
    project.run("uninstall").exits(0)
    assert (shared / "SKILL.md").exists()


def test_a_subfolders_hook_is_moved_to_where_it_is_read(project):
    project.ledger(gate("G1", "ls"), name="pkg/GATES.md")
    project.run("install", "stop-hook").exits(0)
    (project.root / ".claude").rename(project.root / "pkg/.claude")
    package = project.at("pkg")
    assert "is read only by a session" in findings_of(package)["claude settings"]["message"]
    package.run("install", "stop-hook").exits(0)
    assert (project.exists(".claude"), project.exists("pkg/.claude")) == (True, False)


def test_a_comment_that_is_added_beside_our_entry_is_kept(project):
    file = ".gemini/settings.json"
    project.run("install", "stop-hook", "--host", "gemini").exits(0)
    project.edit('"BeforeAgent"', '// keep me\n    "BeforeAgent"', file)
    project.run("uninstall", "stop-hook", "--host", "gemini").exits(0)
    assert "// keep me" in project.read(file)
    assert "gate" not in project.read(file)


def test_a_comment_inside_our_entry_leaves_the_file_alone(project):
    file = ".gemini/settings.json"
    project.run("install", "stop-hook", "--host", "gemini").exits(0)
    project.edit('"timeout"', '/* slow */ "timeout"', file)
    before = project.read(file)
    assert "comment" in project.run("uninstall", "stop-hook", "--host", "gemini").exits(1).err
    assert project.read(file) == before


def test_someone_elses_plugin_under_our_name_is_left_alone(project):
    project.write(SETTINGS["opencode"], "export const Mine = 1\n")
    project.run("install", "stop-hook", "--host", "opencode").exits(1)
    assert project.read(SETTINGS["opencode"]) == "export const Mine = 1\n"


@pytest.mark.parametrize(
    ("host", "text", "cause"),
    [
        ("gemini", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
        ("cursor", "{}", '"version": 1'),
    ],
)
def test_a_setting_that_keeps_the_hook_from_running_is_named(project, host, text, cause):
    project.write(SETTINGS[host], text)
    assert cause in project.run("install", "stop-hook", "--host", host).exits(0).out
    assert cause in project.run("doctor").exits(1).out


def test_doctor_knows_whether_gemini_trusts_the_folder(project):
    project.run("install", "stop-hook", "--host", "gemini").exits(0)
    assert "gemini trust" in findings_of(project)
    trust = json.dumps({str(project.base): "TRUST_FOLDER"})
    project.write("../home/.gemini/trustedFolders.json", trust)
    assert "gemini trust" not in findings_of(project)


# Each line, in each shell that a host may give it to

POWERSHELL = shutil.which("pwsh") or shutil.which("powershell")
SHELLS = {
    "sh": shutil.which("sh"),
    "cmd": os.environ.get("COMSPEC"),
    "powershell": POWERSHELL,
}


def run_line(folder, shell, line):
    if not SHELLS[shell]:
        pytest.skip(f"there is no {shell}")
    if shell == "powershell":
        command = [POWERSHELL, "-NoProfile", "-Command", line.powershell]
    elif shell == "cmd":
        command = f'"{SHELLS[shell]}" /d /s /c "{line.posix}"'
    else:
        command = [SHELLS[shell], "-c", line.posix]
    quiet = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    quiet["POWERSHELL_UPDATECHECK"] = "Off"
    return folder.call(command, stdin=b'{"session_id": "a"}', env=quiet)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("name", registry.HOOKS_BY_NAME)
def test_a_line_blocks_and_once_moved_does_not(folder, monkeypatch, name, shell):
    folder.ledger(gate("G1", "exit 1"))
    launcher = folder.write("../it's a (folder)/gate-check", "")
    launcher.write_text("from gate_check.__main__ import run\nrun()\n")
    monkeypatch.setattr(hook_lines.installation, "argv", lambda: [sys.executable, str(launcher)])
    host = registry.BY_NAME[name]
    line = hook_lines.write(host, host.HOOKS, None, portable=False)[Event.STOP]
    for command in line[1:]:
        assert hook_lines.is_ours(command)
        assert hook_lines.is_this_installations(command)
    assert "GATES:G1 (open)" in run_line(folder, shell, line).out

    launcher.unlink()
    moved = run_line(folder, shell, line)
    assert moved.code in (0, 1)
    assert moved.out == ""


@posix_only
def test_claudes_and_codexs_lines_are_those_of_the_first_release(project):
    for host in ("claude", "codex"):
        project.run("install", "stop-hook", "--host", host).exits(0)
        (group,) = json.loads(project.read(SETTINGS[host]))["hooks"]["Stop"]
        command = f"{sys.executable} {CHECKOUT}/scripts/gate-check hook stop || exit 1"
        assert group == {"hooks": [{"type": "command", "command": command, "timeout": 30}]}
