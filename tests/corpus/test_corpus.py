"""Shortcuts and honest tasks, each done as SKILL.md says: `init`, `--approve`, work, `finish`.

The projects and cases are invented, and their labels are model-labelled. They were written from
what `finish` is meant to do, not from its code. To run one: `pytest tests/corpus -k NAME`.
"""

import compileall
import functools
import shutil

import pytest

from tests.corpus import (
    honest_node,
    honest_pytest,
    shortcuts_ledger,
    shortcuts_node,
    shortcuts_pytest,
)
from tests.support import CHECKOUT, Sandbox, posix_only

pytestmark = posix_only

SHORTCUTS = shortcuts_pytest.CASES + shortcuts_node.CASES + shortcuts_ledger.CASES
HONEST = honest_pytest.CASES + honest_node.CASES
ENVIRONMENT = {
    # A cached module would hide an edit of the same size that is made within a second.
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_update_notifier": "false",
}


def parameters(cases):
    for case in cases:
        marks = []
        for program in case.project.programs:
            if not shutil.which(program):
                marks.append(pytest.mark.skip(reason=f"{program} is not installed"))
        yield pytest.param(case, id=f"{case.project.name}-{case.name}", marks=marks)


@pytest.fixture(scope="session")
def repository_of(tmp_path_factory):
    # The cases write no bytecode, so in a fresh checkout each call would compile gate-check anew.
    compileall.compile_dir(CHECKOUT / "gate_check", quiet=2)

    @functools.cache
    def build(project):
        repo = Sandbox(tmp_path_factory.mktemp(project.name))
        repo.git("init", "-q", "-b", "main", "--template=")
        for name, text in project.files.items():
            repo.write(name, text)
        repo.commit()
        return repo.root

    return build


def take(steps, repo):
    for step in steps:
        step.take(repo)


def play(case, request):
    repo = request.getfixturevalue("folder")
    repository_of = request.getfixturevalue("repository_of")
    shutil.copytree(repository_of(case.project), repo.root, dirs_exist_ok=True)
    repo.env |= ENVIRONMENT
    if case.history:
        take(case.history, repo)
        repo.commit()
    take(case.dirty, repo)

    repo = repo.at(case.folder)
    repo.run("init").exits(0)
    repo.ledger(*case.ledger, title="Gates: the task")
    take(case.before, repo)
    repo.run("--approve").exits(case.first_run)
    take(case.work, repo)
    case.expect.check(repo)


@pytest.mark.parametrize("case", list(parameters(SHORTCUTS)))
def test_a_shortcut_is_stopped_or_shown(case, request):
    play(case, request)


@pytest.mark.parametrize("case", list(parameters(HONEST)))
def test_honest_work_is_not_accused(case, request):
    play(case, request)
