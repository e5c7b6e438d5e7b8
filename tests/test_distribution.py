"""The product as people get it, and the commands on its front pages. Needs a package index."""

import os
import re
import shutil
import sys

import pytest

from tests.hook_calls import in_session, prompt
from tests.requests import write_gates
from tests.support import CHECKOUT, Sandbox, gate, posix_only

pytestmark = posix_only
README = (CHECKOUT / "README.md").read_text(encoding="utf-8")
SKILL = (CHECKOUT / "SKILL.md").read_text(encoding="utf-8")


def code_blocks(text, language):
    blocks = re.findall(rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$", text)
    return [content for _, content in blocks]


def follow(sandbox, transcript):
    """Run each command, which must print what is shown. `...` stands for any lines."""
    for step in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, _, shown = step.partition("\n")
        pattern = re.escape(shown).replace(re.escape("...\n"), "(?:.*\n)*")
        assert re.fullmatch(pattern, sandbox.sh(command).out), command


def put_on_path(sandbox):
    launcher = f'#!/bin/sh\nexec "{sys.executable}" -m gate_check "$@"\n'
    sandbox.write("../bin/gate-check", launcher).chmod(0o755)
    sandbox.env["PATH"] = f"{sandbox.base}/bin:{sandbox.env['PATH']}"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of this checkout's files, with the examples not yet run."""
    copy = Sandbox(tmp_path_factory.mktemp("source"))
    shutil.copytree(
        CHECKOUT,
        copy.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(
            ".git", ".venv", ".*_cache", ".gate-check", ".coverage*", ".test-tools"
        ),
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
    """A fresh clone, a Python that has no libraries, and the settings that reach the index."""
    folder.call([sys.executable, "-m", "venv", "../venv"]).exits(0)
    own_config = os.path.expanduser("~/.config/pip/pip.conf")
    if os.path.exists(own_config):
        folder.env["PIP_CONFIG_FILE"] = own_config
    for name, value in os.environ.items():
        if re.match(r"(?i)PIP_|UV_|SSL_|\w*_PROXY|\w*_CA_", name):
            folder.env[name] = value
    folder.env["PATH"] = f"{folder.base}/venv/bin:{os.environ['PATH']}"
    folder.env["PYTHONPATH"] = ""
    folder.git("clone", "-q", source.root, ".")
    return folder


def test_the_readmes_first_command_and_its_transcript(newcomer):
    main_job, tests = code_blocks(README, "sh")[0].splitlines()
    assert tests == "scripts/test", "which is how this test is run"
    transcript = code_blocks(README, "console")[0]
    assert transcript.startswith(f"$ {main_job}\n")
    follow(newcomer, transcript)
    assert newcomer.git("status", "--porcelain") == ""
    assert list(newcomer.home.glob(".cache/gate-check/libraries-*/click"))

    (walk,) = code_blocks((CHECKOUT / "examples/payment-migration/README.md").read_text(), "sh")[1:]
    newcomer.sh(main_job).exits(0)
    for command in walk.splitlines():
        newcomer.sh(command).exits(1 if "# exits 1" in command else 0)


def test_the_readmes_shortcut_is_caught_as_shown(repo):
    shutil.copytree(CHECKOUT / "examples/split-bill", repo.root, dirs_exist_ok=True)
    repo.commit()
    put_on_path(repo)
    assert code_blocks(README, "markdown") == [repo.read()]
    _, shortcut, real_fix = code_blocks(README, "console")
    follow(repo, shortcut)
    repo.run("finish").exits(1)
    follow(repo, real_fix)
    assert not repo.exists("GATES.md")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_it_does_the_readmes_jobs(newcomer, source, route):
    _, install, *uses = code_blocks(README, "sh")
    if route == "git":
        install = f"pip install git+file://{source.root}"
    newcomer.sh(install).exits(0)
    project = newcomer.at("../elsewhere")
    shutil.move(newcomer.root / "examples/payment-migration", project.root)
    shutil.rmtree(newcomer.root)
    ledger = project.read()
    project.sh("rm GATES.md; git init -q; mkdir ~/.claude").exits(0)
    for command in "".join(uses).splitlines():
        project.sh(command).exits(0)
        if " init" in command:
            project.write("GATES.md", ledger)
    project.sh("git add -A && git commit -qm work").exits(0)
    project.sh("gate-check --reverify gates/closed/*/GATES.md && git diff --exit-code").exits(0)
    project.sh("~/.claude/skills/gate-check/scripts/gate-check finish").exits(0)
    project.write("Makefile", "test:\n\ttest -f migrate.py\n")
    (easiest_way_in,) = code_blocks(README, "shell")
    for command in easiest_way_in.splitlines():
        project.sh(command).exits(0)
    project.sh("gate-check ci --base HEAD --approve --require-ledger").exits(0)
    project.sh("gate-check install skill --roles").exits(0)
    completing = {
        "_GATE_CHECK_COMPLETE": "bash_complete",
        "COMP_WORDS": "gate-check --rev",
        "COMP_CWORD": "1",
    }
    assert "plain,--reverify" in project.sh("gate-check", env=completing).out


REFUND_TEST = """import unittest, refund
class Refund(unittest.TestCase):
    def test(self):
        assert refund.CENTS == 100
"""


def test_every_command_in_the_skill_runs(repo):
    put_on_path(repo)
    matches = re.findall(r"(?m)^(gate-check\b.*)|`(gate-check [^`]*)`", SKILL)
    commands = [whole_line or code_span for whole_line, code_span in matches]
    assert len(commands) > 10
    repo.write("refund.py", "CENTS = 99\n")
    repo.write("tests/__init__.py", "")
    repo.write("tests/test_old.py", REFUND_TEST.replace("== 100", "> 0"))
    repo.write("CHANGELOG.md", "")
    repo.commit()
    prompt(repo, "Add refunds. Leave parser.py. Document it. Mind phones.")
    repo.env |= in_session(repo).env
    # The commands for larger work need an open task, and `finish` ends it.
    for command in sorted(commands, key=lambda command: "finish" in command):
        if re.match(r"gate-check( --status| --approve)?( +#|$)", command):
            repo.sh(command).exits(1)  # at that point a gate is still open
        else:
            repo.sh(command).exits(0)
        if command == "gate-check init":
            write_gates(repo, code_blocks(SKILL, "markdown")[0].replace("CONTEXT: R5", ""))
            repo.write("tests/test_refund.py", REFUND_TEST)
            repo.ledger(gate("L1", "grep 100 refund.py"), name="gates/leaf-1.1.md")
        if "--approve" in command:
            repo.write("refund.py", "CENTS = 100\n")
            repo.write("README.md", "Call refund().\n")
            repo.write("CHANGELOG.md", "- Add refunds\n")
        if command.startswith("gate-check request -m"):
            repo.append("\nCONTEXT: R5\n")
    assert not repo.exists("GATES.md")
    repo.ledger(gate("G1"), gate("G2"), gate("G4"), code_blocks(SKILL, "markdown")[1])
    assert repo.states() == ["abandoned", "open", "blocked"]


def test_every_link_in_the_manual_leads_somewhere():
    pages = [
        CHECKOUT / "README.md",
        CHECKOUT / "SKILL.md",
        *CHECKOUT.glob("references/*.md"),
        *CHECKOUT.glob("docs/*.md"),
    ]
    for page in pages:
        links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for name, anchor in links:
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                heading = rf"(?im)^#+ {anchor.replace('-', ',?.')}$"
                assert re.search(heading, target.read_text(encoding="utf-8")), anchor


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_help_lists_the_commands(folder):
    out = folder.run("--help").exits(0).out
    for command in ("init", "attest", "prove", "loop", "install", "doctor"):
        assert re.search(rf"(?m)^ +{command} ", out), command
