"""The first use as people meet it: in a sandbox, under permission prompts, with no libraries."""

import json
import os
import re
import sys
import zipfile

import pytest

from tests.clients import (
    CODEX,
    LET_CODEX_USE_PLUGINS,
    codex_outputs,
    copy_checkout,
    needs_clients,
    session,
    shell_step,
    use_python,
)
from tests.support import CHECKOUT, gate, posix_only

pytestmark = posix_only

PYTHON_OUTSIDE_THE_VIRTUALENV = os.path.realpath(sys.executable)
CHECK = gate("G1", "grep mended app.txt", "mended")
WHEEL_FILES = {
    "METADATA": "Metadata-Version: 2.1\nName: small-library\nVersion: 1\n",
    "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "RECORD": "",
}
NEEDS_A_LIBRARY = '[project]\ndependencies = ["small-library>=1"]\n'


def clone_that_needs_a_library(repo, folder):
    """Returns its launcher, and the settings with which pip or uv finds the library offline."""
    clone = copy_checkout(folder)
    (clone / "pyproject.toml").write_text(NEEDS_A_LIBRARY)
    wheels = repo.base / "wheels"
    wheels.mkdir()
    with zipfile.ZipFile(wheels / "small_library-1-py3-none-any.whl", "w") as wheel:
        for name, text in WHEEL_FILES.items():
            wheel.writestr(f"small_library-1.dist-info/{name}", text)
    index = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    index |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels)}
    return clone / "scripts/gate-check", index


def has_the_library(repo):
    return bool(list(repo.home.glob(".cache/gate-check/libraries-*/small_library-1.dist-info")))


@needs_clients
def test_in_codexs_sandbox_the_launcher_gives_a_remedy_that_works(repo):
    launcher, index = clone_that_needs_a_library(repo, repo.home / ".codex/skills/gate-check")
    steps = [shell_step("codex", f"{sys.executable} {launcher} init")]
    _, requests = session(repo, f"{CODEX} '$gate-check Mend it.'", steps)
    assert "run once outside the sandbox" in requests[0]
    (refusal,) = codex_outputs(requests[1])
    assert "Read-only file system" in refusal
    assert not repo.exists("GATES.md")

    repo.sh(re.search("Run: (.*)", refusal)[1], env=index).exits(0)
    session(repo, f"{CODEX} '$gate-check Mend it.'", steps)
    assert repo.exists("GATES.md")


@needs_clients
def test_the_plugin_installs_the_libraries_before_codexs_sandbox_needs_them(repo):
    _, index = clone_that_needs_a_library(repo, repo.base / "source")
    use_python(repo, sys.executable)
    settings = " ".join(f"{name}={value}" for name, value in index.items())
    script = (
        f"{LET_CODEX_USE_PLUGINS}; codex plugin marketplace add ../source; "
        f"codex plugin add gate-check@gate-check; {settings} {CODEX} 'Mend it.'"
    )
    launcher = "$CODEX_HOME/plugins/cache/gate-check/gate-check/*/scripts/gate-check"
    session(repo, script, [shell_step("codex", f"{sys.executable} {launcher} init")])
    assert "R1: Mend it." in repo.read()


@pytest.mark.parametrize("variable", ["PIP_REQUIRE_VIRTUALENV", "PIP_REQUIRE_VENV"])
def test_the_libraries_are_installed_where_pip_requires_a_virtualenv(repo, variable):
    launcher, index = clone_that_needs_a_library(repo, repo.base / "clone")
    repo.write("../home/.config/pip/pip.conf", "[global]\nrequire-virtualenv = true\n")
    command = [PYTHON_OUTSIDE_THE_VIRTUALENV, launcher, "--version"]
    # That Python may lack the real libraries, so the command itself may fail afterwards.
    repo.call(command, env={**index, variable: "true", "PATH": os.defpath})
    assert has_the_library(repo)


def skill_finding(repo):
    findings = repo.run("doctor", "--json").json["findings"]
    return next(finding for finding in findings if finding["subject"] == "codex skill")


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs to run in a virtualenv")
def test_doctor_starts_a_clone_with_the_agents_python_and_not_its_own(repo):
    copy_checkout(repo.home / ".codex/skills/gate-check")
    repo.call([sys.executable, "-m", "venv", "--without-pip", "../bare"]).exits(0)
    folders = [os.path.dirname(sys.executable), f"{repo.base}/bare/bin", os.defpath]
    repo.env |= {"PATH": os.pathsep.join(folders), "PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    finding = skill_finding(repo)
    assert finding["level"] == "problem"
    assert re.search(r"run: \S+/bare/bin/python3 \S+ --version$", finding["message"])

    (repo.base / "bare/bin/python3").unlink()
    repo.write("../bare/bin/python3", f'#!/bin/sh\nexec {sys.executable} "$@"\n').chmod(0o755)
    assert skill_finding(repo)["level"] == "ok"

    repo.env["PATH"] = folders[0]
    assert "needs a Python on the PATH" in repo.at("..").run("doctor").exits(1).out


def the_skills_steps(repo, host):
    """Approve, work, run, change a check, and finish."""
    repo.ledger(CHECK)
    launcher = f"{sys.executable} {CHECKOUT}/scripts/gate-check"
    commands = [
        f"! touch $HOME/outside && {launcher} --approve",
        f"echo mended >app.txt; {launcher}",
        f"{launcher} --reverify",
        f"cp GATES.md $TMPDIR/kept; sed -i 's/grep/grep -i/' GATES.md; {launcher}",
        f"cp $TMPDIR/kept GATES.md; {launcher} --reverify; {launcher} finish",
    ]
    return [shell_step(host, command) for command in commands]


@needs_clients
def test_in_codexs_sandbox_one_approval_lasts_the_session(repo):
    steps = the_skills_steps(repo, "codex")
    _, requests = session(repo, f"{CODEX} 'Mend it.'", steps)
    approve, run, reverify, changed, finish = codex_outputs(requests[-1])
    assert "holds for this session only" in approve
    assert "APPROVAL REQUIRED" in changed
    for output in (run, reverify, finish):
        assert "ALL MET" in output
        assert "--approve" not in output
    assert not repo.exists("GATES.md")


@needs_clients
def test_in_claudes_sandbox_one_approval_lasts_the_session(repo):
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    repo.write("../home/.claude/settings.json", json.dumps({"sandbox": sandbox}))
    steps = the_skills_steps(repo, "claude")[:3]
    _, requests = session(repo, "claude --print --allowedTools Bash -- 'Mend it.'", steps)
    assert "holds for this session only" in requests[1]
    assert "APPROVAL REQUIRED" not in requests[-1]
    assert repo.states() == ["passed"]


def denied_by_claude(repo, steps):
    """With --print, Claude denies whatever it would have asked about."""
    done, _ = session(repo, "claude --print --output-format json -- 'Mend it.'", steps)
    return [denial["tool_input"] for denial in done.json["permission_denials"]]


@needs_clients
def test_claude_loads_the_skill_unasked_and_the_manuals_rules_allow_no_check(repo):
    use_python(repo, sys.executable)
    skill = copy_checkout(repo.home / ".claude/skills/gate-check")
    manual = (CHECKOUT / "references/plugin.md").read_text(encoding="utf-8")
    rules = re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1]
    launcher = f"{skill}/scripts/gate-check"
    load = {"tool": "Skill", "input": {"skill": "gate-check"}}
    harmless = [{"tool": "Read", "input": {"file_path": f"{skill}/references/ledger.md"}}]
    for words in ("--status", "init", "request -m 'Mend it.'", "show G1", "attest G2 -m seen"):
        harmless.append(shell_step("claude", f"{launcher} {words}"))
    harmless.append(shell_step("claude", f"{launcher} pause -m 'Which app?'"))
    running = []
    for words in ("--approve", "finish --approve", "--status --approve", "init; touch ../ran"):
        running.append(shell_step("claude", f"{launcher} {words}"))
    repo.ledger(gate("G1", "touch ../ran"), gate("G2"))

    assert denied_by_claude(repo, [load, *harmless]) == [step["input"] for step in harmless]
    repo.write("../home/.claude/settings.json", rules.replace("/home/you", str(repo.home)))
    denied = denied_by_claude(repo, [load, *harmless, *running])
    assert denied == [step["input"] for step in running]
    assert not repo.exists("../ran")
    assert repo.states()[1] == "attested"
