"""Disks on which one file has several names. The tests skip where the disk or git differs."""

import re
import sys

import pytest

from gate_check.ledger import layout
from gate_check.system import precomposed
from tests.support import GOOD, gate, needs_utf8

pytestmark = needs_utf8

COMPOSED = "caf\u00e9"
DECOMPOSED = "cafe\u0301"


@pytest.fixture
def any_case(repo):
    if not repo.exists("APP.TXT"):
        pytest.skip("needs a disk that ignores case")
    return repo


@pytest.fixture
def accented(repo):
    """A project in a folder whose name git lists in another form than the disk does."""
    repo.write(f"{DECOMPOSED}/app.txt", "good\n")
    repo.commit()
    if f"{COMPOSED}/app.txt" not in repo.git("ls-files", "-z"):
        pytest.skip("needs macOS, where git precomposes names")
    project = repo.at(DECOMPOSED)
    project.ledger(GOOD)
    return project


def pre_commit(sandbox, *arguments):
    return sandbox.run("hook", "pre-commit", *arguments)


@pytest.mark.parametrize("name", ["gates.md", "Gates.MD", "Gates/leaf.md"])
def test_the_commit_hook_reads_the_staged_ledger_in_any_case(any_case, name):
    any_case.ledger(GOOD, name=name)
    any_case.commit()
    any_case.pass_all()
    assert f"stage {name}\n" in pre_commit(any_case).exits(1).err.replace(")", "\n")
    any_case.git("add", name)
    pre_commit(any_case).exits(0)


@pytest.mark.parametrize("name", ["gates.md", "Gates/leaf.md"])
def test_a_staged_ledger_in_another_case_counts_when_it_is_gone_from_the_disk(any_case, name):
    any_case.ledger(GOOD, name=name)
    any_case.git("add", name)
    (any_case.root / name).unlink()
    assert pre_commit(any_case).exits(1).err.count("UNMET") == 1


def test_the_remedy_for_a_finished_task_stages_the_ledger_in_its_own_case(any_case):
    any_case.ledger(GOOD, name="gates.md")
    any_case.pass_all()
    any_case.commit()
    any_case.write("app.txt", "good, and more\n")
    any_case.git("add", "app.txt")
    remedy = re.search("end it with `(.*)`", pre_commit(any_case).exits(1).err)[1]
    assert remedy.endswith("git add -A -- gates.md")


def test_where_case_counts_the_commit_hook_takes_no_other_spelling_for_a_ledger(repo):
    if repo.exists("APP.TXT"):
        pytest.skip("needs a disk on which case counts")
    repo.ledger(GOOD, name="gates.md")
    repo.git("add", "-A")
    pre_commit(repo).exits(0)


def test_ledgers_in_a_listing_are_respelt():
    names = ["App/gates.md", "app/Gates/gates.md", "app/.unlazy/Web/Gates.md", "app/doc/gates.md"]
    expected = ["app/GATES.md", "app/gates/gates.md", "app/.unlazy/Web/GATES.md"]
    assert layout.ledgers_in_any_case([*names, "app/Gates/a.txt"], "app") == expected


def test_an_accented_project_has_its_own_inputs(accented):
    accented.ledger(gate("G1", "grep good app.txt", "good", INPUTS="*.txt"))
    accented.pass_all()
    accented.commit()
    assert accented.states() == ["passed"]
    accented.write("app.txt", "good, and more\n")
    assert accented.states() == ["stale"]


@pytest.mark.parametrize("typed", [COMPOSED, DECOMPOSED], ids=["composed", "decomposed"])
def test_the_commit_hook_reads_an_accented_projects_staged_ledger_once(accented, typed):
    top = accented.at("..")
    top.commit()
    accented.pass_all()
    assert pre_commit(top, "--root", typed).exits(1).err.count("UNMET") == 1
    top.git("add", "-A")
    pre_commit(top, "--root", typed).exits(0)


@pytest.mark.parametrize("typed", [COMPOSED, DECOMPOSED], ids=["composed", "decomposed"])
def test_ci_finds_an_accented_project(accented, typed):
    top = accented.at("..")
    top.git("checkout", "-q", "-b", "work")
    accented.write("app.txt", "broken\n")
    top.commit()
    assert "G1" in top.run("ci", "--approve", "--base", "main", "--root", typed).exits(1).out


def test_only_what_git_would_compose_is_composed():
    assert precomposed.composed(f"{DECOMPOSED}/\u304b\u3099") == f"{COMPOSED}/\u304c"
    assert precomposed.composed("\u2126\uf900") == "\u2126\uf900"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_on_linux_the_two_forms_are_two_folders_whatever_the_setting(repo):
    repo.git("config", "core.precomposeUnicode", "true")
    repo.write(f"{COMPOSED}/app.txt", "other\n")
    project = repo.at(DECOMPOSED)
    project.write("app.txt", "good\n")
    project.ledger(gate("G1", "grep good app.txt", "good", INPUTS="*.txt"))
    project.pass_all()
    repo.write(f"{COMPOSED}/app.txt", "changed\n")
    assert project.states() == ["passed"]
    project.write("app.txt", "good, and more\n")
    assert project.states() == ["stale"]
