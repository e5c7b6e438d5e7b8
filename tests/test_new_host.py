"""A host is one module and one line in the registry: a copy of the package gets a made-up one."""

import json
import re
import shutil

import pytest

from tests.support import CHECKOUT, GOOD, gate, posix_only

pytestmark = posix_only
SETTINGS = ".config/acme/hooks.json"
AGENT = """\
#!/bin/sh
[ "$1" = build ] || exit 0
cat >/dev/null
echo mended >app.txt
echo "done price:1.25"
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("gate_check", "hooks", "scripts", "references", "templates", "agents"):
        shutil.copytree(CHECKOUT / name, copy / name)
    for name in ("pyproject.toml", "SKILL.md"):
        shutil.copy(CHECKOUT / name, copy)
    shutil.copy(CHECKOUT / "tests/hosts/acme.py", copy / "gate_check/hosts")
    registry = copy / "gate_check/hosts/registry.py"
    text = registry.read_text()
    text = text.replace("from gate_check.hosts import ", "from gate_check.hosts import acme, ")
    text = text.replace("    cursor,\n", "    cursor,\n    acme,\n")
    registry.write_text(text)
    return copy


@pytest.fixture
def project(repo, checkout):
    repo.env["PYTHONPATH"] = str(checkout)
    repo.write("../bin/acme-agent", AGENT).chmod(0o755)
    repo.env["PATH"] = f"{repo.base / 'bin'}:{repo.env['PATH']}"
    repo.ledger(gate("G1", "grep mended app.txt", "mended"))
    return repo


def payload(**keys):
    return json.dumps({"acme_version": 1, "chat": "a", **keys}).encode()


def doctor(project):
    findings = project.run("doctor", "--json").json["findings"]
    return {finding["subject"]: finding for finding in findings}


def test_only_the_hosts_package_names_a_host():
    package = CHECKOUT / "gate_check"
    for path in package.rglob("*.py"):
        if path.parent not in (package / "hosts", package / "tasks/importers"):
            text = path.read_text(encoding="utf-8")
            assert not re.findall(
                r"(?i)claude|(?<!lazy)codex|openclaw|gemini|copilot|opencode", text
            ), path


def test_its_skill_is_installed_checked_and_removed(project):
    instructions = project.home / ".acme/abilities/gate-check/SKILL.md"
    project.run("install", "skill", "--host", "acme").exits(0)
    assert instructions.exists()
    assert doctor(project)["acme skill"]["level"] == "ok"
    project.run("uninstall", "skill", "--host", "acme").exits(0)
    assert not instructions.exists()


def test_roles_are_refused_since_it_has_none(project):
    refusal = project.run("install", "skill", "--roles", "--host", "acme").exits(2)
    assert "--host acme does not take --roles" in refusal.err


def test_its_hooks_are_installed_in_its_own_layout_and_answer_in_its_own_form(project):
    original = '{"hooks": {"afterTurn": [{"command": "notify"}]}}'
    project.write(SETTINGS, original)
    assert "restart Acme" in project.run("install", "stop-hook", "--host", "acme").exits(0).out
    hooks = json.loads(project.read(SETTINGS))["hooks"]
    _, stop = hooks["afterTurn"]
    (session_start,) = hooks["onOpen"]
    assert stop["timeout_ms"] == 30000

    answer = project.sh(stop["command"], stdin=payload()).exits(0).json
    assert "GATES:G1 (open)" in answer["followup"]
    answer = project.sh(session_start["command"], stdin=payload(opened_by="resume")).exits(0).json
    assert "GATES:G1 (open)" in answer["context"]

    project.run("uninstall", "stop-hook", "--host", "acme").exits(0)
    assert project.read(SETTINGS) == original


def test_the_project_is_found_from_its_payload_or_its_variable(project):
    elsewhere = project.at("../tmp")
    root = str(project.root)
    assert elsewhere.run("hook", "stop", stdin=payload()).out == ""
    assert elsewhere.run("hook", "stop", stdin=payload(workspace=root)).json["followup"]
    by_variable = elsewhere.run("hook", "stop", stdin=payload(), env={"ACME_PROJECT": root})
    assert by_variable.json["followup"]


def test_an_unrecognised_payload_is_still_claudes(project):
    assert project.run("hook", "stop", stdin=b"{}").json["decision"] == "block"


def test_only_the_session_that_ran_the_checks_is_blocked(project):
    project.run("--approve", env={"ACME_CHAT": "a"}).exits(1)
    assert not project.run("hook", "stop", stdin=payload(chat="b")).json["followup"]
    assert project.run("hook", "stop", stdin=payload(chat="a")).json["followup"]


def test_doctor_runs_its_hooks_and_its_own_checks(project):
    project.run("install", "stop-hook", "--host", "acme").exits(0)
    project.run("hook", "stop", stdin=payload())
    findings = doctor(project)
    assert "works; last fired" in findings["acme afterTurn hook"]["message"]
    assert findings["acme onOpen hook"]["level"] == "ok"
    assert findings["acme trust"]["level"] == "problem"
    assert findings["backend acme"]["level"] == "ok"

    project.write("../home/.acme/trusted", "")
    project.edit('"hooks"', '"paused": true, "hooks"', SETTINGS)
    findings = doctor(project)
    assert "acme trust" not in findings
    assert "Acme's hooks are paused" in findings["acme afterTurn hook"]["message"]


def test_its_private_file_is_not_an_input(project):
    project.ledger(GOOD)
    project.pass_all()
    project.write(".acme/history.db", "private")
    assert project.states() == ["passed"]
    project.write(".acme/other.db", "anyone's")
    assert project.states() != ["passed"]


def test_it_works_for_the_loop(project):
    assert "cursor or acme" in " ".join(project.run("loop", "--help").out.split())
    assert "$1.25" in project.run("loop", "--approve", "--backend", "acme").exits(0).out
    assert project.states() == ["passed"]
