"""What our calls to git leave alone, and what they cost, with whichever git is on the PATH."""

import os
import re
import shutil
import signal
import sys

import pytest

from gate_check.system import git
from tests.support import GATE_CHECK, GOOD, finish, gate, is_alive, pid_in, posix_only, wait_until

pytestmark = posix_only
MEBIBYTE = 1 << 20


@pytest.mark.parametrize(
    "script",
    [
        "true",
        "git pack-refs --all",
        "git pack-refs --all && git commit -q --allow-empty -m later",
        "git checkout -q --detach",
        "git checkout -q --orphan unborn",
        "git checkout -qb fix/v1.2",
        "git branch real && git symbolic-ref $(git symbolic-ref HEAD) refs/heads/real",
    ],
)
def test_the_head_that_is_read_from_files_is_gits(repo, script):
    repo.sh(script).exits(0)
    assert (git.head(repo.root) or "") == repo.sh("git rev-parse -q --verify HEAD").out.strip()


def git_version(repo):
    return [int(number) for number in re.findall(r"\d+", repo.git("version"))[:2]]


def test_a_configured_hook_is_not_run(repo):
    if git_version(repo) < [2, 54]:
        pytest.skip("this git has no configured hooks")
    repo.ledger(GOOD)
    repo.write("new.txt", "new\n")
    repo.git("config", "--global", "hook.mine.event", "post-index-change")
    repo.git("config", "--global", "hook.mine.command", f"touch {repo.base}/ran")
    repo.pass_all()
    repo.run("prove")
    assert not repo.exists("../ran")


def test_doctor_sees_a_commit_hook_that_is_configured(repo):
    if git_version(repo) < [2, 54]:
        pytest.skip("this git has no configured hooks")
    repo.git("config", "hook.gates.event", "pre-commit")
    repo.git("config", "hook.gates.command", "gate-check hook pre-commit")
    assert "run by hook.gates" in repo.run("doctor").out
    repo.git("config", "hook.gates.enabled", "false")
    assert "run by hook.gates" not in repo.run("doctor").out


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_the_users_lfs_runs_no_extension_of_a_nested_repository(repo):
    repo.ledger(GOOD)
    repo.git("lfs", "install", "--skip-repo")
    repo.git("init", "-q", "nested")
    repo.write("nested/.gitattributes", "*.dat filter=lfs\n")
    repo.write("nested/a.dat", "data\n")
    repo.at("nested").git("config", "lfs.extension.theirs.clean", f"touch {repo.base}/ran")
    repo.pass_all()
    assert not repo.exists("../ran")


@pytest.mark.parametrize(("version", "code"), [("2.24.4", 1), ("2.25.0.windows.1", 0)])
def test_doctor_refuses_a_git_that_is_too_old(repo, version, code):
    script = (
        f'#!/bin/sh\ncase "$*" in *" version") echo git version {version}; exit;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    repo.write("../bin/git", script).chmod(0o755)
    done = repo.run("doctor", env={"PATH": f"{repo.base}/bin:{repo.env['PATH']}"}).exits(code)
    assert ("install git 2.25 or newer" in done.out) == bool(code)


def test_a_check_keeps_the_settings_that_a_container_gives_git(repo):
    repo.ledger(gate("G1", "git config safe.directory", "granted"))
    env = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.directory",
        "GIT_CONFIG_VALUE_0": "/granted",
    }
    if git_version(repo) < [2, 31]:
        env = {"GIT_CONFIG_PARAMETERS": "'safe.directory=/granted'"}
    repo.run("--approve", env=env).exits(0)


def test_a_filter_in_a_relative_path_entry_gets_a_remedy_that_works(repo):
    repo.ledger(GOOD)
    repo.pass_all()
    repo.write("node_modules/.bin/myclean", "#!/bin/sh\ncat\n").chmod(0o755)
    repo.write(".gitattributes", "*.dat filter=mine\n")
    repo.write("a.dat", "data\n")
    repo.git("config", "filter.mine.clean", "myclean")
    repo.git("config", "filter.mine.required", "true")
    path = ":".join(filter(os.path.isabs, repo.env["PATH"].split(":")))

    relative = repo.run("--status", env={"PATH": f"node_modules/.bin:{path}"}).exits(2)
    assert "relative PATH entries were left out" in relative.text
    assert "relative PATH" not in repo.run("--status", env={"PATH": path}).exits(2).text
    repo.run(env={"PATH": f"{repo.root}/node_modules/.bin:{path}"}).exits(0)


@pytest.fixture
def partial_clone(repo):
    """A clone that lacks the ledger and `app.txt` as `HEAD~` had them."""
    repo.write("app.txt", "bad\n")
    repo.ledger(GOOD)
    repo.commit()
    repo.write("app.txt", "good\n")
    repo.pass_all()
    repo.commit()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), "../clone")
    return repo.at("../clone")


@pytest.mark.parametrize(("command", "code"), [("report", 2), ("prove", 1)])
def test_a_partial_clone_is_not_fetched_into(partial_clone, command, code):
    partial_clone.pass_all("--reverify")
    before = partial_clone.bytes_under(".git")
    error = partial_clone.run(command, "--base", "HEAD~").exits(code).text
    assert "this is a partial clone" in error
    assert partial_clone.bytes_under(".git") == before
    partial_clone.sh(error.rpartition("run: ")[2].splitlines()[0]).exits(0)
    partial_clone.run(command, "--base", "HEAD~").exits(0)


def test_a_commit_in_a_partial_clone_needs_no_object_of_a_submodule(partial_clone):
    partial_clone.git("init", "-q", "library")
    library = partial_clone.at("library")
    library.write("README.md", "words\n")
    library.commit()
    partial_clone.pass_all()
    partial_clone.git("add", "-A")
    partial_clone.run("hook", "pre-commit").exits(0)


PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB only on Linux")
@pytest.mark.parametrize("attributes", ["", "* text=auto\n"], ids=["plain", "text-auto"])
def test_a_large_file_is_not_held_in_memory(repo, attributes):
    repo.ledger(GOOD)
    repo.write(".gitattributes", attributes)
    with open(repo.root / "large.bin", "wb") as file:
        file.truncate(200 * MEBIBYTE)
    done = repo.call([sys.executable, "-c", PEAK_MEMORY, *GATE_CHECK, "--approve"]).exits(0)
    assert int(done.out) * 1024 < 150 * MEBIBYTE


@pytest.mark.parametrize("attribute", ["-text", "text", "text=auto", "ident", "filter=upper"])
def test_a_pass_survives_the_commit_of_large_files(repo, attribute):
    repo.ledger(GOOD)
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.write(".gitattributes", f"*.big {attribute}\n")
    filler = b"x" * (33 * MEBIBYTE)
    repo.write("lf.big", b"$Id: a $\n" + filler).chmod(0o755)
    repo.write("crlf.big", b"a\r\n" + filler)
    repo.write("binary.big", b"a\r\n" + filler + b"\0")
    repo.pass_all()
    repo.git("add", "-A")
    assert repo.run("hook", "pre-commit").exits(0).err == ""


@pytest.fixture
def stuck_filter(repo):
    """A filter that would outlive git. Returns the file in which it tells its child's pid."""
    repo.ledger(GOOD)
    repo.pass_all()
    repo.write(".gitattributes", "slow filter=slow\n")
    repo.write("slow", "x")
    repo.git("config", "filter.slow.clean", "sleep 600 & echo $! >../pid; wait")
    return repo.base / "pid"


def test_a_hook_that_gives_up_leaves_no_filter(repo, stuck_filter):
    answer = repo.run("hook", "stop", stdin=b"{}", env={"GATE_CHECK_HOOK_DEADLINE": "5"}).json
    assert "took over 5 s" in answer["reason"]
    assert list((repo.base / "tmp").iterdir()) == []
    wait_until(lambda: not is_alive(pid_in(stuck_filter)), "the filter's end")


def test_a_hook_that_its_host_ends_leaves_no_filter(repo, stuck_filter):
    with open(repo.write("../payload", "{}"), "rb") as payload:
        hook = repo.start("hook", "stop", stdin=payload)
    pid = pid_in(stuck_filter)
    hook.send_signal(signal.SIGTERM)
    finish(hook)
    assert list((repo.base / "tmp").iterdir()) == []
    wait_until(lambda: not is_alive(pid), "the filter's end")
