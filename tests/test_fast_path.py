"""The commonest calls skip click, and have git start early. Nobody should be able to tell."""

import shutil
import sys

import pytest

from gate_check.cli import checker, command_table
from gate_check.cli.check_options import FAST_PATHS
from tests.support import GOOD, gate, is_alive, pid_in, posix_only, wait_until

CALLS = pytest.mark.parametrize("words", FAST_PATHS, ids=" ".join)


@CALLS
def test_click_reads_the_same_options(monkeypatch, words):
    read = []

    def record(options):
        read.append(options)
        return 0

    monkeypatch.setattr(checker, "check", record)
    command_table.dispatch(list(words))
    assert repr(read) == repr([FAST_PATHS[words]])


@CALLS
def test_the_output_is_the_same_without_click(repo, words):
    repo.ledger(GOOD, gate("G2", "exit 1"), gate("G3"))
    repo.run("--approve", "--json").exits(1)
    code = "import sys; from gate_check.__main__ import main; main(); print('click' in sys.modules)"
    fast = repo.call([sys.executable, "-c", code, *words]).out
    shutil.rmtree(repo.root / ".gate-check/said", ignore_errors=True)
    through_click = repo.call([sys.executable, "-c", code, *words, "--root", "."]).out
    assert fast.removesuffix("False\n") + "True\n" == through_click.replace(" --root .", "")


@pytest.fixture
def stuck_git(repo):
    """git hashes `slow` through a filter that tells git's pid, and waits while git lives."""
    script = "echo $PPID >../git-pid; while kill -0 $PPID; do sleep 0.1; done 2>/dev/null"
    repo.write("../filter.sh", script)
    repo.write(".gitattributes", "slow filter=slow\n")
    repo.write("slow", "x")
    return lambda: repo.git("config", "filter.slow.clean", "exec sh ../filter.sh")


@posix_only
def test_status_does_not_wait_for_a_listing_that_it_does_not_need(repo, stuck_git):
    repo.ledger(GOOD)
    stuck_git()
    assert "UNMET GATES:G1" in repo.run("--status").exits(1).out
    assert list((repo.base / "tmp").iterdir()) == []


@posix_only
def test_a_hook_that_gives_up_leaves_no_git_and_no_scratch_folder(repo, stuck_git):
    repo.ledger(GOOD)
    repo.pass_all()
    stuck_git()
    answer = repo.run("hook", "stop", stdin=b"{}", env={"GATE_CHECK_HOOK_DEADLINE": "5"}).json
    assert "took over 5 s" in answer["reason"]
    assert list((repo.base / "tmp").iterdir()) == []
    git = pid_in(repo.base / "git-pid")
    wait_until(lambda: not is_alive(git), "git's end")
