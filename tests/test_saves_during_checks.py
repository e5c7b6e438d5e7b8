"""Results are saved while later checks run. The moment must not decide how a check ends."""

import sys
import threading

import pytest

from gate_check.checks.execute import EndReason, execute
from gate_check.checks.resolve import ResolvedCheck
from gate_check.system import shells
from tests.support import gate, is_alive, pid_in, posix_only, python

# It lists the project while a save is under way, and then looks at each file, as `node --test`
# does. The first argument is how many of its runs meet a save.
WALKER = """\
import os, sys
from pathlib import Path
from gate_check.system import temporary_files

with open("../runs", "a") as runs:
    runs.write("x")
names = os.listdir()
if os.path.getsize("../runs") <= int(sys.argv[1]):
    with temporary_files.created(Path.cwd(), b"", 0o600, durable=False):
        names = os.listdir()
for name in names:
    os.stat(name)
"""


def walk(sandbox, saves):
    sandbox.write("../walker.py", WALKER)
    return f'"{sys.executable}" ../walker.py {saves}'


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_check_that_trips_over_a_save_is_run_again(folder, jobs):
    folder.ledger(gate("G1", "echo ok"), gate("G2", walk(folder, saves=1)))
    out = folder.pass_all("--jobs", jobs).out
    assert "FAIL" not in out
    assert "GATES:G2 was run twice" in out
    assert folder.read("../runs") == "xx"


@posix_only
@pytest.mark.parametrize("saves", [1, 2])
def test_tripping_over_a_save_earns_no_pass(folder, saves):
    folder.ledger(gate("G1", f"! {walk(folder, saves)}"))
    folder.run("--approve").exits(1)
    assert folder.states() == ["open"]


def test_a_check_is_run_again_only_once(folder):
    folder.ledger(gate("G1", walk(folder, saves=9)))
    (result,) = folder.run("--approve", "--json").exits(1).json["results"]
    assert result["outcome"] == "could-not-run"
    assert "leave out *.gate-check-tmp" in result["detail"]
    assert folder.read("../runs") == "xx"


def test_a_check_may_list_a_file_that_a_killed_save_left(folder):
    folder.write("old/.0123456789abcdef.gate-check-tmp", "")
    folder.ledger(gate("G1", python("import os; print(os.listdir('old'))"), "gate-check-tmp"))
    folder.pass_all()


def test_any_other_failure_is_believed(folder):
    folder.ledger(gate("G1", walk(folder, saves=0) + "&& echo a.gate-check-tmp && exit 1"))
    folder.run("--approve").exits(1)
    assert folder.read("../runs") == "x"


@posix_only
def test_what_the_first_try_started_is_ended(folder):
    server = "test -e ../pid || { sleep 600 >/dev/null 2>&1 & echo $! >../pid; }"
    folder.ledger(gate("G1", f"{server}; {walk(folder, saves=1)}"))
    folder.pass_all()
    assert not is_alive(pid_in(folder.base / "pid"))


@posix_only
def test_a_check_that_calls_gate_check_sees_the_results_before_it(folder):
    folder.ledger(gate("G1", "true"), name="gates/leaf.md")
    # grep stands for a machine on which Python starts at once.
    check = "grep -F '[x]' gates/leaf.md && gate-check --status gates/leaf.md"
    folder.ledger(gate("N1", check, "ALL MET"), name="gates/node.md")
    folder.pass_all()


def test_no_check_starts_after_an_interrupt_that_came_while_it_waited(folder):
    interrupted = threading.Event()
    interrupted.set()
    check = ResolvedCheck("echo ok", None, folder.root, shells.default())
    execution = execute(check, 60, folder.env, interrupted)
    execution.close()
    assert execution.end_reason is EndReason.CANCELLED
    assert execution.tree is None
