"""The product as people get it, and the commands that its front pages give. These need a package index."""

import os
import re
import shutil
import sys

import pytest

from tests.support import CHECKOUT, Sandbox, gate, posix_only

pytestmark = posix_only
README, SKILL = (
    (CHECKOUT / name).read_text(encoding="utf-8") for name in ("README.md", "SKILL.md")
)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of this checkout's files, with the examples not yet run."""
    copy = Sandbox(tmp_path_factory.mktemp("source"))
    shutil.copytree(
        CHECKOUT,
        copy.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", ".gate-check"),
    )
    for path in (copy.root / "examples").rglob("*.md"):
        path.write_text(
            re.sub("EVIDENCE: .*", "EVIDENCE: pending", path.read_text()).replace("[x]", "[ ]")
        )
    copy.git("init", "-q")
    copy.commit()
    return copy


@pytest.fixture
def newcomer(folder, source):
    """In a fresh clone, with a Python that has no libraries, and with this machine's way to its package index."""
    folder.call([sys.executable, "-m", "venv", "../venv"]).exits(0)
    index = {
        name: value
        for name, value in os.environ.items()
        if re.match(r"(?i)PIP_|UV_|SSL_|\w*_PROXY|\w*_CA_", name)
    }
    own_config = os.path.expanduser("~/.config/pip/pip.conf")
    folder.env |= index | {"PATH": f"{folder.base}/venv/bin:{os.environ['PATH']}", "PYTHONPATH": ""}
    folder.env |= (
        {"PIP_CONFIG_FILE": own_config}
        if os.path.exists(own_config) and "PIP_CONFIG_FILE" not in index
        else {}
    )
    folder.git("clone", "-q", source.root, ".")
    return folder


def test_the_readmes_first_command_and_its_transcript(newcomer):
    main_job, tests = blocks(README, "sh")[0].splitlines()
    assert tests == "scripts/test", "which is how this test is run"
    steps = blocks(README, "console")[0].split("$ ")[1:]
    assert steps[0].startswith(main_job + "\n")
    for step in steps:
        command, _, shown = step.partition("\n")
        assert re.fullmatch(
            re.escape(shown).replace(re.escape("...\n"), "(?:.*\n)*"), newcomer.sh(command).out
        ), command
    assert newcomer.git("status", "--porcelain") == ""
    assert list(newcomer.home.glob(".cache/gate-check/libraries-*/click"))

    (walk,) = blocks((CHECKOUT / "examples/payment-migration/README.md").read_text(), "sh")[1:]
    newcomer.sh(main_job).exits(0)
    for command in walk.splitlines():
        newcomer.sh(command).exits(1 if "# exits 1" in command else 0)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_it_does_the_readmes_jobs(newcomer, source, route):
    _, install, *uses = blocks(README, "sh")
    newcomer.sh(install if route == "wheel" else f"pip install git+file://{source.root}").exits(0)
    project = newcomer.at("../elsewhere")
    shutil.move(newcomer.root / "examples/payment-migration", project.root)
    shutil.rmtree(newcomer.root)
    ledger = project.read()
    project.sh("rm GATES.md; git init -q").exits(0)
    for command in "".join(uses).splitlines():
        project.sh(command).exits(1 if "--status" in command else 0)
        if " init" in command:
            project.write("GATES.md", ledger)
    project.sh(
        "git add -A && git commit -qm work && gate-check --reverify && git diff --exit-code"
    ).exits(0)
    project.sh(
        "~/.claude/skills/gate-check/scripts/gate-check --status && gate-check install skill --roles"
    ).exits(0)
    assert (
        "plain,--reverify"
        in project.sh(
            "_GATE_CHECK_COMPLETE=bash_complete COMP_WORDS='gate-check --rev' COMP_CWORD=1 gate-check"
        ).out
    )


def test_every_command_in_the_skill_runs(repo):
    repo.write(
        "../bin/gate-check", f'#!/bin/sh\nexec "{sys.executable}" -m gate_check "$@"\n'
    ).chmod(0o755)
    repo.env["PATH"] = f"{repo.base}/bin:{repo.env['PATH']}"
    commands = [
        found[0] or found[1]
        for found in re.findall(r"(?m)^(gate-check\b.*)|`(gate-check [^`]*)`", SKILL)
    ]
    assert len(commands) > 12
    for command in sorted(commands, key=lambda command: "close" in command):
        repo.sh(command).exits(
            int(bool(re.match(r"gate-check( --status| --approve)? +#", command)))
        )
        if command == "gate-check init":
            repo.write("GATES.md", blocks(SKILL, "markdown")[0])
            repo.write(
                "tests/test_it.py",
                "import unittest\nclass T(unittest.TestCase):\n  def test(self): open('app.txt')",
            )
            repo.ledger(gate("L1", "grep good app.txt"), name="gates/leaf-1.1.md")
    repo.ledger(gate("G1"), gate("G2"), blocks(SKILL, "markdown")[1])
    assert repo.states() == ["abandoned", "blocked"]


def test_every_link_in_the_manual_leads_somewhere():
    pages = [
        CHECKOUT / "README.md",
        CHECKOUT / "SKILL.md",
        *CHECKOUT.glob("references/*.md"),
        *CHECKOUT.glob("docs/*.md"),
    ]
    for page in pages:
        for name, anchor in re.findall(
            r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or re.search(
                rf"(?im)^#+ {anchor.replace('-', '.')}$", target.read_text(encoding="utf-8")
            ), anchor


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_completion_script_loads(folder):
    script = folder.run("completion", "bash").exits(0).out
    assert "gate-check" in folder.call(["bash", "-c", f"{script}\ncomplete -p"]).exits(0).out
