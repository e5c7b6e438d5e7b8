import pytest

from tests.support import GOOD, gate, posix_only

pytestmark = posix_only


@pytest.fixture
def hooked(repo):
    repo.write("other.txt", "one\n")
    repo.ledger(GOOD)
    repo.commit()
    repo.run("install", "pre-commit").exits(0)
    repo.pass_all()
    repo.commit()
    return repo


def commit(sandbox, *arguments):
    return sandbox.call(["git", "commit", "-m", "try", *arguments])


FORMS = {
    "plain": "git add -A; git commit -m x",
    "all": "git commit -am x",
    "paths": "git commit -m x app.txt GATES.md",
    "amend": "git commit -a --amend -m x",
    "subfolder": "mkdir -p sub; cd sub; git commit -am x",
}


@pytest.mark.parametrize("linked", [False, True], ids=["main", "linked-worktree"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_of_commit_is_judged(hooked, form, linked):
    here = hooked
    if linked:
        hooked.git("worktree", "add", "-q", "../linked")
        here = hooked.at("../linked")
    config = hooked.read(".git/config")
    here.write("app.txt", "good, and more\n")
    assert "UNMET GATES:G1 (stale" in here.sh(form).exits(1).err
    here.pass_all()
    here.sh(form).exits(0)
    assert here.git("status", "--porcelain") == ""
    assert hooked.read(".git/config") == config


def test_the_hook_writes_nothing_and_runs_nothing(hooked):
    hooked.ledger(gate("G1", "touch ../ran"))
    hooked.pass_all()
    hooked.sh("rm ../ran; echo edit >>app.txt; git add -A; echo more >>app.txt")
    before = hooked.bytes_under("..")
    assert "commit refused" in hooked.sh(".git/hooks/pre-commit").exits(1).err
    assert hooked.bytes_under("..") == before


def test_a_partly_staged_commit_is_judged_by_what_is_staged(hooked):
    hooked.sh("echo more >>app.txt; echo two >other.txt")
    hooked.pass_all()
    hooked.git("add", "GATES.md", "app.txt")
    assert "stage other.txt" in commit(hooked).exits(1).err
    hooked.sh("git add other.txt; echo broken >app.txt")
    commit(hooked).exits(0)


def test_unstaged_evidence_is_asked_for(hooked):
    hooked.append("more\n", "app.txt")
    hooked.pass_all()
    assert "stage GATES.md" in commit(hooked, "app.txt").exits(1).err


WAYS_TO_ADD = {
    "untracked": "true",
    "intent-to-add": "git add -N new.txt",
    "staged": "git add new.txt",
}


@pytest.mark.parametrize("add", WAYS_TO_ADD.values(), ids=WAYS_TO_ADD)
def test_a_new_input_that_is_left_out_warns(hooked, add):
    hooked.sh(f"echo x >new.txt; {add}").exits(0)
    hooked.pass_all()
    assert "leaves out: new.txt" in commit(hooked, "GATES.md").exits(0).err
    assert hooked.git("show", "--name-only", "--format=") == "GATES.md\n"


def test_an_untracked_ledger_counts_and_a_handoff_is_reported(hooked):
    hooked.ledger(gate("G1", "false"), name=".unlazy/api/GATES.md")
    assert "UNMET" in commit(hooked, "--allow-empty").exits(1).err
    hooked.append("\nBLOCKED: G1 no device\n", ".unlazy/api/GATES.md")
    assert "no device" in commit(hooked, "--allow-empty").exits(0).err


def test_a_submodules_commit_is_what_counts(hooked):
    hooked.git("clone", "-q", ".", "../library")
    hooked.git("submodule", "add", "-q", "../library", "lib")
    hooked.write("lib/app.txt", "edited")
    hooked.pass_all()
    assert "commit refused" in commit(hooked, "-a").exits(1).err
    hooked.at("lib").commit()
    commit(hooked, "-a").exits(0)


def test_allow_unmet_refuses_only_a_false_tick_or_a_broken_ledger(hooked):
    hooked.run("install", "pre-commit", "--allow-unmet").exits(0)
    hooked.append("\n" + gate("G2", "false"))
    hooked.write("app.txt", "halfway")
    assert "2 gates still unmet" in commit(hooked, "-a").exits(0).err
    for box in ("[x]", "[~]"):
        hooked.sh("git checkout -q GATES.md")
        hooked.edit("[ ]", box)
        assert "commit refused" in commit(hooked, "-a").exits(1).err


SHELL_HOOK = '#!/bin/sh\nbasename "$0" >>../theirs; test ! -e ../refuse\n'
PYTHON_HOOK = """#!/usr/bin/env python
import os, sys
print(os.path.basename(sys.argv[0]), file=open("../theirs", "a"))
sys.exit(os.path.exists("../refuse"))
"""


@pytest.mark.parametrize("theirs", [SHELL_HOOK, PYTHON_HOOK], ids=["shell", "python"])
def test_an_existing_hook_keeps_running_under_its_name_and_comes_back(repo, theirs):
    repo.write(".git/hooks/pre-commit", theirs).chmod(0o755)
    before = repo.bytes_under(".git/hooks")
    repo.run("install", "pre-commit").exits(0)
    assert "Already" in repo.run("install", "pre-commit").exits(0).out
    commit(repo, "--allow-empty").exits(0)
    assert repo.read("../theirs") == "pre-commit\n"
    repo.write("../refuse", "")
    commit(repo, "--allow-empty").exits(1)
    repo.run("uninstall", "pre-commit").exits(0)
    assert repo.bytes_under(".git/hooks") == before


def test_untracking_a_file_that_a_pass_relied_on_refuses(hooked):
    hooked.git("rm", "-q", "--cached", "app.txt")
    assert "commit refused" in commit(hooked).exits(1).err


@pytest.mark.parametrize(
    ("hooks_path", "file"),
    [(".githooks", ".githooks/pre-commit"), (".husky/_", ".husky/pre-commit")],
)
def test_with_a_hooks_path_the_line_to_add_is_printed_and_works(repo, hooks_path, file):
    husky_hook = '#!/bin/sh\nsh -e "$(dirname "$0")/../pre-commit"\n'
    repo.write(".husky/_/pre-commit", husky_hook).chmod(0o755)
    repo.git("config", "core.hooksPath", hooks_path)
    repo.ledger(GOOD)
    err = repo.run("install", "pre-commit").exits(1).err
    assert file in err
    repo.write(file, "#!/bin/sh\n" + err.partition("add: ")[2]).chmod(0o755)
    assert "UNMET" in commit(repo, "--allow-empty").exits(1).err
    assert "commit hook" in repo.run("doctor").exits(0).out
    repo.edit("#!/bin/sh\n", "#!/bin/sh\nexec true\n", file)
    assert "would not stop a commit" in repo.run("doctor").exits(1).out


def test_beside_the_frameworks_own_hook(repo):
    repo.write(".pre-commit-config.yaml", "repos: []\n")
    repo.ledger(GOOD)
    repo.sh("python -m pre_commit install; git add -A").exits(0)
    repo.run("install", "pre-commit").exits(0)
    repo.sh("python -m pre_commit install").exits(0)
    assert "UNMET GATES:G1" in commit(repo).exits(1).text
    repo.pass_all()
    commit(repo, "-a").exits(0)


def test_a_ledger_with_an_error_is_not_told_to_hand_a_gate_off(repo):
    repo.ledger("NEEDS: nowhere\n\n" + GOOD)
    repo.sh("git add -A")
    refusal = repo.run("hook", "pre-commit").exits(1).text
    assert "Do as said above" in refusal
    assert "ABANDON:" not in refusal
