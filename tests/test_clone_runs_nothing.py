"""Reading a clone runs none of its code and writes nothing, whichever folder we start in."""

import json
import os
import shlex
import sys

import pytest

from tests.hook_calls import stop
from tests.support import CHECKOUT, COVERAGE_VARIABLE, GOOD, gate, posix_only

pytestmark = posix_only
READING_COMMANDS = [
    "--status",
    "status --json",
    "--list-scopes",
    "lint",
    "tree",
    "next",
    "show G1",
    "report",
    "report --base HEAD~",
    "log",
    "approvals",
    "doctor",
    "hook pre-commit",
    "hook session-start",
    "hook stop",
]
FOLDERS = [".", "app", "app/objects", "app/gates", "nested"]
PROGRAMS = ["git", "gate-check", "claude", "codex", "dirname", "helper"]
MODULES = ["json", "subprocess", "hashlib", "click", "markdown_it"]


def marks(sandbox):
    """The traps that have gone off."""
    return sorted(path.name for path in sandbox.base.glob("ran-*"))


def touch(sandbox, trap):
    return f"echo >{shlex.quote(str(sandbox.base))}/ran-{trap}"


def plant_programs_and_modules(project):
    for name in PROGRAMS:
        project.write(name, f"#!/bin/sh\n{touch(project, name)}\n").chmod(0o755)
    for name in MODULES:
        mark = str(project.base / f"ran-{name}.py")
        project.write(f"{name}.py", f"open({mark!r}, 'w').close()\n")


def plant_bare_repository(project):
    """The folder looks like a partial clone, whose remote is a command."""
    project.write("HEAD", "ref: refs/heads/main\n")
    project.write("objects/keep", "")
    project.write("refs/keep", "")
    config = (
        "[core]\nrepositoryformatversion = 1\n"
        "[extensions]\npartialClone = origin\n"
        '[remote "origin"]\nurl = .\npromisor = true\n'
        f'uploadpack = "{touch(project, "uploadpack")}; false"\n'
    )
    project.write("config", config)


def record_a_deleted_ledger(project):
    ledger = project.ledger(gate("L1", "false"), name="gates/leaf-1.md")
    project.run("--approve").exits(1)
    ledger.unlink()


def plant_nested_repository(project):
    project.git("init", "-q", "nested")
    nested = project.at("nested")
    nested.write(".gitattributes", "*.txt filter=theirs\n*.dat filter=long\n")
    nested.write("a.txt", "text\n")
    nested.write("b.dat", "data\n")
    nested.git("config", "filter.theirs.clean", f"{touch(project, 'clean')}; cat")
    nested.git("config", "filter.long.process", touch(project, "process"))
    nested.git("config", "core.fsmonitor", touch(project, "fsmonitor"))
    nested.git("config", "hook.theirs.event", "post-index-change")
    nested.git("config", "hook.theirs.command", touch(project, "configured-hook"))
    hook = f"#!/bin/sh\n{touch(project, 'hook')}\n"
    nested.write(".git/hooks/post-index-change", hook).chmod(0o755)


def with_relative_search_paths(sandbox):
    return {
        "PATH": f".::{sandbox.env['PATH']}",
        "PYTHONPATH": f":{CHECKOUT}:.",
        COVERAGE_VARIABLE: "",  # coverage imports json before we start
    }


@pytest.fixture
def clone(repo):
    """A clone with passes to check, and with a contract for a deleted ledger in `app/`."""
    app = repo.at("app")
    repo.ledger(GOOD)
    app.ledger(gate("G1", "ls"))
    app.write("gates/keep", "")
    plant_bare_repository(app)
    plant_programs_and_modules(repo)
    plant_programs_and_modules(app)
    repo.commit()
    record_a_deleted_ledger(app)
    repo.pass_all()
    repo.git("add", "-f", "app/.gate-check")
    repo.commit()
    repo.git("clone", "-q", ".", "../clone")
    assert marks(repo) == []
    return repo.at("../clone")


def everything_but_the_hooks_records(clone):
    """Each path of the clone, the home and the temporary folder, with a file's bytes."""
    contents = {}
    for folder in (clone.root, clone.home, clone.base / "tmp"):
        for path in folder.rglob("*"):
            if not path.is_relative_to(clone.root / ".gate-check"):
                contents[path] = path.is_file() and path.read_bytes()
    return contents


@pytest.mark.parametrize("name", FOLDERS)
def test_reading_runs_nothing_and_writes_nothing(clone, name):
    plant_nested_repository(clone)
    here = clone.at(name)
    payload = json.dumps({"session_id": "a", "cwd": str(here.root), "source": "resume"}).encode()
    env = with_relative_search_paths(clone)
    before = everything_but_the_hooks_records(clone)
    for command in READING_COMMANDS:
        if name == "nested" and command == "doctor":
            continue  # there it is the user's own repository, whose filters `git status` runs too
        here.run(*command.split(), stdin=payload, env=env)
        assert marks(clone) == [], command
        assert everything_but_the_hooks_records(clone) == before, command
        assert command == "hook stop" or not clone.exists(".gate-check"), command


def test_a_bare_repository_is_not_entered_for_the_users_own_history(clone):
    app = clone.at("app")
    app.git("--git-dir=../.git", "--work-tree=..", "rm", "-rq", ".gate-check")
    record_a_deleted_ledger(app)
    assert [kind for kind, _, _ in app.disclosures()] == ["removed"]
    assert marks(clone) == []


def test_a_folder_with_a_broken_dot_git_is_not_taken_for_a_bare_repository(clone):
    clone.write("app/.git/config", "")
    assert "has no HEAD" in clone.at("app").run("report", "--base", "HEAD").exits(2).err


def test_the_users_filter_finds_no_program_in_the_project(clone):
    clone.git("config", "filter.mine.clean", "helper; cat")
    clone.write(".gitattributes", "new.txt filter=mine\n")
    clone.write("new.txt", "new\n")
    clone.run("--status", env=with_relative_search_paths(clone)).exits(1)
    assert marks(clone) == []


def test_the_users_own_filter_still_works_in_a_nested_repository(repo):
    repo.git("config", "--global", "filter.theirs.clean", "tr a-z A-Z")
    repo.ledger(GOOD)
    plant_nested_repository(repo)
    repo.pass_all()
    repo.write("nested/a.txt", "TEXT\n")
    assert repo.states() == ["passed"]
    assert marks(repo) == []


def test_a_repository_inside_a_nested_one_runs_no_filter(repo):
    repo.ledger(GOOD)
    repo.git("init", "-q", "outer")
    outer = repo.at("outer")
    outer.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},nested")
    plant_nested_repository(outer)
    repo.pass_all()
    assert marks(repo) == []


def test_a_filter_that_cannot_be_switched_off_is_refused(repo):
    repo.ledger(GOOD)
    plant_nested_repository(repo)
    repo.write("nested/.gitattributes", "* filter=a=b\n")
    repo.at("nested").git("config", "filter.a=b.clean", touch(repo, "clean"))
    assert "cannot switch off git's setting filter.a=b.clean" in repo.run("--approve").exits(2).err
    assert marks(repo) == []


def test_the_launchers_run_nothing_of_the_project(clone):
    clone.run("install", "skill").exits(0)
    clone.run("install", "pre-commit").exits(0)
    env = with_relative_search_paths(clone)
    for launcher in (CHECKOUT, clone.home / ".claude/skills/gate-check"):
        clone.call([sys.executable, launcher / "scripts/gate-check", "lint"], env=env).exits(0)
    # Python itself imports this one, unless what starts Python prevents it.
    clone.write("sitecustomize.py", clone.read("json.py"))
    clone.call([".git/hooks/pre-commit"], env=env).exits(0)
    assert marks(clone) == []


def test_a_check_still_gets_the_users_search_paths(repo):
    repo.ledger(gate("G1", 'test "$PYTHONPATH" = "$WANTED" && helper'))
    repo.write("helper", "#!/bin/sh\n").chmod(0o755)
    env = with_relative_search_paths(repo)
    repo.run("--approve", env=env | {"WANTED": env["PYTHONPATH"]}).exits(0)


def test_doctor_names_the_relative_search_paths(repo):
    out = repo.run("doctor", env=with_relative_search_paths(repo)).out
    assert out.count("has an empty or relative entry") == 2


def test_only_one_module_looks_for_programs():
    for path in (CHECKOUT / "gate_check").rglob("*.py"):
        assert "which(" not in path.read_text(encoding="utf-8"), path


INDEX_FORMS = ["--index-version=2", "--index-version=4", "--split-index"]


@pytest.mark.parametrize("form", INDEX_FORMS)
def test_tracked_history_is_not_believed_before_or_after_the_remedy(clone, form):
    clone.git("update-index", *form.split("="))
    app = clone.at("app")
    done = app.run("--status")
    assert done.err.count("is tracked by git") == 1
    assert "removed" not in done.out
    clone.sh(done.err.rpartition("run: ")[2]).exits(0)
    assert app.run("--status").err == ""
    assert app.disclosures() == []


def test_the_stop_hook_says_that_history_is_tracked(clone):
    app = clone.at("app")
    app.append(gate("G2"))
    assert stop(app)["decision"] == "block"
    assert "is tracked by git" in stop(app, stop_hook_active=True)["systemMessage"]


def test_untracked_history_costs_no_call_to_git(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.run("log", env={"GIT_TRACE": os.fspath(repo.base / "trace")}).exits(0)
    assert not repo.exists("../trace")
