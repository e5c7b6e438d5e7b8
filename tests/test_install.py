import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.support import CHECKOUT, gate, posix_only

LOCAL = ".claude/settings.local.json"
THEIRS = '"hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "notify"}]}]}'
LAYOUTS = {
    "inline arrays": '{\n  "permissions": {"allow": ["Read", "Edit"]},\n  ' + THEIRS + "\n}\n",
    "compact": '{"model":"é",' + THEIRS.replace(" ", "") + "}",
    "tabs": '{\n\t"model" : "é",\n\n\t' + THEIRS + "\n}",
    "windows": '\ufeff{\r\n    "model": "é",\r\n    ' + THEIRS + "\r\n}\r\n",
    "spellings": r'{"path": "\u00e9\/x", "limits": [1.0e3, 0.10, -0], ' + THEIRS + "}\n\n",
}

needs_a_true_shell = pytest.mark.skipif(
    subprocess.run("echo a || exit 1", shell=True, capture_output=True).returncode != 0,
    reason="Wine's cmd.exe runs both sides of ||",
)


def commands(sandbox, name=LOCAL, event="Stop"):
    groups = json.loads((sandbox.root / name).read_bytes())["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


def settings_with(*stop_commands):
    groups = [{"hooks": [{"command": command}]} for command in stop_commands]
    return json.dumps({"hooks": {"Stop": groups}})


@pytest.mark.parametrize(
    ("options", "file"),
    [
        ("", LOCAL),
        ("--shared", ".claude/settings.json"),
        ("--global", "../home/.claude/settings.json"),
        ("--host codex", ".codex/hooks.json"),
        ("--host codex --global", "../home/.codex/hooks.json"),
    ],
)
@needs_a_true_shell
def test_the_stop_hook_is_installed_once_works_and_is_undone(folder, options, file):
    folder.ledger(gate("G1"))
    before = folder.bytes_under("..")
    arguments = ["stop-hook", *options.split()]
    folder.run("install", *arguments).exits(0)
    assert "Already installed" in folder.run("install", *arguments).exits(0).out
    (command,) = commands(folder, file)
    assert len(commands(folder, file, "SessionStart")) == 1
    folder.run("uninstall", *arguments).exits(0)
    assert "Nothing to remove" in folder.run("uninstall", *arguments).exits(0).out
    assert not folder.exists(file)
    assert {path: path.read_bytes() for path in before} == before
    assert folder.call(command, shell=True, stdin=b"{}").exits(0).json["decision"] == "block"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_peoples_settings_are_kept_to_the_byte(folder, layout):
    original = LAYOUTS[layout]
    folder.write(LOCAL, original)
    folder.run("install", "stop-hook").exits(0)
    assert commands(folder)[0] == "notify"
    folder.run("uninstall", "stop-hook").exits(0)
    assert folder.read(LOCAL) == original


@pytest.mark.parametrize("original", ["{}", '{"hooks": {}}\n', '{"hooks": {"Stop": [\n]}}'])
def test_what_was_empty_before_the_install_is_kept(folder, original):
    folder.write(LOCAL, original)
    folder.run("install", "stop-hook").exits(0)
    assert len(commands(folder)) == 1
    folder.run("uninstall", "stop-hook").exits(0)
    assert folder.read(LOCAL) == original


@pytest.mark.parametrize(
    "old",
    [
        "'/usr/bin/node' '/x/unlazy/scripts/stop-hook.mjs' --unlazy-hook-v2",
        "node ~/.claude/skills/unlazy/scripts/stop-hook.mjs",
        "/usr/bin/python3 '/old; place/scripts/gate-check' hook stop || exit 1",
    ],
)
def test_unlazys_hook_or_a_moved_one_is_replaced_in_place(folder, old):
    theirs = "make lint && gate-check hook stop"
    folder.write(LOCAL, settings_with(old, theirs))
    out = folder.run("install", "stop-hook").exits(0).out
    assert ("replaces unlazy" in out) == ("unlazy" in old)
    ours, kept = commands(folder)
    assert "hook stop" in ours
    assert ours != old
    assert kept == theirs


@pytest.mark.parametrize(
    "text",
    ["", "{", "[]", '{"hooks": []}', '{"hooks": {"Stop": [7]}}', '{"a": 1, "a": 2}', "// note\n{}"],
)
def test_settings_that_do_not_parse_are_refused_and_left(folder, text):
    folder.write(LOCAL, text)
    assert "Refusing to touch" in folder.run("install", "stop-hook").exits(1).err
    assert folder.read(LOCAL) == text
    assert "settings.local.json" in folder.run("doctor").exits(1).out


@posix_only
def test_a_projects_link_is_refused_and_the_users_own_is_followed(folder):
    target = folder.write("../dotfiles/settings.json", "{}")
    (folder.root / ".claude").symlink_to(target.parent)
    folder.run("install", "stop-hook", "--shared").exits(1)
    (folder.home / ".claude").mkdir()
    (folder.home / ".claude/settings.json").symlink_to(target)
    folder.run("install", "stop-hook", "--global").exits(0)
    assert len(commands(folder, target)) == 1
    folder.run("uninstall", "stop-hook", "--global").exits(0)
    assert (folder.home / ".claude/settings.json").read_text() == "{}"


def test_codexs_hook_goes_in_the_main_checkout(repo):
    repo.git("worktree", "add", "-q", "../linked")
    repo.at("../linked").run("install", "stop-hook", "--host", "codex").exits(0)
    assert len(commands(repo, ".codex/hooks.json")) == 1


@pytest.mark.parametrize("host", ["claude", "codex", "openclaw"])
def test_the_skill_is_valid_works_and_is_undone(folder, host):
    skill = folder.home / f".{host}/skills/gate-check"
    folder.run("install", "skill", "--host", host).exits(0)
    assert "Already" in folder.run("install", "skill", "--host", host).exits(0).out
    folder.ledger(gate("G1", "echo ok"))
    launcher = skill / "scripts/gate-check"
    folder.call([sys.executable, launcher, "--approve"], env={"PYTHONPATH": ""}).exits(0)
    if sys.platform != "win32":
        folder.call([sys.executable, "-m", "skills_ref.cli", "validate", skill]).exits(0)
    (skill / "mine.md").write_text("the user's")
    folder.run("uninstall", "skill", "--host", host).exits(0)
    assert [path.name for path in skill.iterdir()] == ["mine.md"]
    folder.run("install", "skill", "--host", host).exits(1)


def test_the_roles_are_installed_and_only_they_are_removed(folder):
    folder.write("../home/.codex/agents/mine.toml", "")
    folder.run("install", "skill", "--roles", "--host", "codex").exits(0)
    agents_folder = folder.home / ".codex/agents"
    files = agents_folder.glob("gate-check-*")
    agents = {file.stem: tomllib.loads(file.read_text()) for file in files}
    assert len(agents) == 12
    assert agents["gate-check-qa"]["developer_instructions"].startswith("You are QA")
    folder.run("uninstall", "skill", "--host", "codex").exits(0)
    assert [path.name for path in agents_folder.iterdir()] == ["mine.toml"]


@posix_only
def test_doctor_runs_the_hooks_and_notices_a_moved_install(repo):
    for name in ("gate_check", "hooks", "scripts", "references", "templates", "agents"):
        shutil.copytree(CHECKOUT / name, repo.base / "clone" / name)
    for name in ("pyproject.toml", "SKILL.md"):
        shutil.copy(CHECKOUT / name, repo.base / "clone")
    del repo.env["PYTHONPATH"]
    repo.ledger(gate("G1"))
    for part in ("skill", "stop-hook", "pre-commit"):
        repo.sh(f"../clone/scripts/gate-check install {part}").exits(0)
    assert "has not fired" in repo.sh("../clone/scripts/gate-check doctor").exits(0).out
    repo.sh(commands(repo)[0], stdin=b"{}").exits(0)
    assert "last fired" in repo.sh("../clone/scripts/gate-check doctor").exits(0).out

    (repo.base / "clone").rename(repo.base / "moved")
    repo.sh(commands(repo)[0], stdin=b"{}").exits(1)
    assert "could not run" in repo.sh("git commit --allow-empty -m x").exits(1).err
    findings = repo.sh("../moved/scripts/gate-check doctor --json").exits(1).json["findings"]
    problems = [finding["message"] for finding in findings if finding["level"] == "problem"]
    remedies = [problem.rpartition("run: ")[2] for problem in problems]
    assert len(remedies) == 6
    repo.sh(" && ".join(remedies) + " && ../moved/scripts/gate-check doctor").exits(0)
    assert len(commands(repo)) == 1


@needs_a_true_shell
def test_doctor_tells_codex_users_about_trust(folder):
    folder.run("install", "stop-hook", "--host", "codex").exits(0)
    hook_key = f"{folder.root / '.codex/hooks.json'}:stop:0:0"
    config = f"[hooks.state.'{hook_key}']\ntrusted_hash = 'sha256:0'\n"
    for text in ("", config):
        folder.write("../home/.codex/config.toml", text)
        assert "until you trust it" in folder.run("doctor").exits(1).out
    folder.append(
        f"[projects.'{folder.root}']\ntrust_level = 'trusted'\n", "../home/.codex/config.toml"
    )
    assert "trust in the UserPromptSubmit hook" in folder.run("doctor").exits(1).out
    folder.append(config.replace(":stop:", ":user_prompt_submit:"), "../home/.codex/config.toml")
    folder.run("doctor").exits(0)


def test_doctor_does_not_run_a_command_that_came_with_a_clone(repo):
    planted = settings_with("touch $(echo $HOME)/ran gate-check hook stop")
    repo.write(".claude/settings.json", planted)
    repo.commit()
    assert "was not run" in repo.run("doctor").exits(1).out
    assert not (repo.home / "ran").exists()


@needs_a_true_shell
def test_doctor_notices_that_claudes_hooks_are_turned_off(folder):
    folder.run("install", "stop-hook").exits(0)
    folder.write("../home/.claude/settings.json", '{"disableAllHooks": true}')
    assert "sets disableAllHooks" in folder.run("doctor").exits(1).out


@pytest.mark.parametrize(
    ("arguments", "env"),
    [
        ([], {"GATE_CHECK_SHELL": "no-such-shell"}),
        ([], {"GATE_CHECK_APPROVAL_DIR": "inside"}),
        (["--backend-command", "no-such-worker"], {}),
    ],
)
def test_doctor_exits_1_for_a_bad_shell_store_or_backend(folder, arguments, env):
    folder.run("doctor").exits(0)
    assert "PROBLEM" in folder.run("doctor", *arguments, env=env).exits(1).out
