"""A server that a check leaves running never answers for other code."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from gate_check.base import records
from gate_check.checks.left_running import ProcessNote
from tests.support import CHECKOUT, SLOW, finish, gate, is_alive, posix_only, wait_until

pytestmark = posix_only
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
NOTES = "home/.local/state/gate-check/left-running"

# It serves the text that app.txt had when it started. A second one finds the lock taken.
SERVER = """\
import fcntl, os, signal, sys, time
base = sys.argv[1]
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if "daemon" in sys.argv:
    os.setsid()
lock = open(f"{base}/port", "w")
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    open(f"{base}/ready", "w")
    sys.exit()
print(os.getpid(), file=open(f"{base}/pids", "a"), flush=True)
print(open("app.txt").read(), file=open(f"{base}/served", "w"), flush=True)
if "terminal" in sys.argv and os.forkpty()[0]:
    time.sleep(600)
if "terminal" in sys.argv:
    print(os.getpid(), file=open(f"{base}/pids", "a"), flush=True)
open(f"{base}/ready", "w")
time.sleep(600)
"""
CLIENT = """\
import fcntl, sys
base = sys.argv[1]
try:
    fcntl.flock(open(f"{base}/port"), fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    print(open(f"{base}/served").read())
else:
    sys.exit("connection refused")
"""


def pids(sandbox):
    return [int(word) for word in sandbox.read("../pids").split()]


@pytest.fixture
def site(repo):
    repo.write("server.py", SERVER)
    repo.write("client.py", CLIENT)
    repo.write("../pids", "")
    repo.commit()
    yield repo
    for pid in pids(repo):
        if is_alive(pid):
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def server_gate(sandbox, launcher="", manner="", **keys):
    base = sandbox.base
    check = (
        f"rm -f {base}/ready; {launcher} {sys.executable} -S server.py {base} {manner} "
        f">/dev/null 2>&1 & until test -e {base}/ready; do sleep 0.05; done"
    )
    return gate("G1", check, **keys)


def client_gate(sandbox, expect="good"):
    return gate("G2", f"python -S client.py {sandbox.base}", expect)


@pytest.mark.parametrize(
    ("launcher", "manner"),
    [("", ""), ("env -i", ""), ("", "stubborn"), pytest.param("", "daemon", marks=linux_only)],
)
def test_a_rerun_ends_the_old_server(site, launcher, manner):
    site.ledger(server_gate(site, launcher, manner), client_gate(site))
    site.pass_all()
    site.write("app.txt", "broken\n")
    assert "FAIL GATES:G2" in site.run("--reverify").exits(1).out
    assert [is_alive(pid) for pid in pids(site)] == [False, True]


def test_a_run_says_what_it_leaves_and_how_to_end_it(site):
    site.ledger(server_gate(site), client_gate(site))
    out = site.pass_all().out
    assert "GATES:G1 left python" in out
    site.sh(re.search(r"kill [\d ]+", out)[0]).exits(0)
    wait_until(lambda: not is_alive(pids(site)[0]))
    (left,) = site.run("--reverify", "--json").json["left_running"]
    assert (left["id"], left["pid"]) == ("GATES:G1", pids(site)[1])


def test_a_client_alone_reaches_the_server_only_while_its_gate_is_met(site):
    site.ledger(server_gate(site), client_gate(site))
    site.pass_all()
    site.run("--reverify", "--only", "G2").exits(0)
    site.write("app.txt", "broken\n")
    out = site.run("--only", "G2").exits(1).out
    assert "connection refused" in out
    assert "ended what GATES:G1 had left running" in out


def test_a_rerun_within_one_call_restarts_the_server(site):
    site.ledger(server_gate(site), gate("G2", "sleep 0.1; echo made >generated.txt"))
    site.pass_all()
    assert [is_alive(pid) for pid in pids(site)] == [False, True]


def test_a_client_runs_again_once_its_server_is_restarted(site):
    site.git("rm", "-q", "--cached", "app.txt")
    build = gate("G3", "sleep 0.1; echo broken >app.txt; sleep 0.1")
    (site.root / "app.txt").rename(site.base / "app.txt")
    seed = gate("G0", "test -e app.txt || cp ../app.txt .; sleep 0.1")
    site.ledger(seed, server_gate(site), build, client_gate(site))
    assert "FAIL GATES:G2" in site.run("--approve").exits(1).out


def test_the_server_of_a_call_that_still_runs_is_spared(site):
    site.ledger(server_gate(site), gate("G2", SLOW), gate("G3", "true"))
    process = site.start("--approve")
    wait_until(lambda: site.exists("../started"))
    site.run("--reverify", "--only", "G1").exits(0)
    is_spared = is_alive(pids(site)[0])
    site.write("../go", "")
    finish(process)
    assert is_spared


def test_the_server_of_a_killed_call_is_ended(site):
    site.ledger(server_gate(site), gate("G2", "test -e ../killed || kill -9 $PPID"))
    site.run("--approve").exits(-signal.SIGKILL)
    site.write("../killed", "")
    site.run("--reverify").exits(0)
    assert [is_alive(pid) for pid in pids(site)] == [False, True]


def test_another_projects_server_is_spared(site):
    site.ledger(server_gate(site))
    site.pass_all()
    site.ledger(gate("G1", "true"), name="../other/GATES.md")
    site.at("../other").pass_all()
    assert is_alive(pids(site)[0])


def test_prove_starts_a_server_for_each_trial_and_leaves_none(site):
    site.write("app.txt", "new\n")
    site.ledger(server_gate(site), client_gate(site, "new"))
    site.pass_all()
    assert "PROVEN GATES:G2" in site.run("prove").out
    assert [is_alive(pid) for pid in pids(site)] == [False, False, False]


def test_prove_says_what_it_ended_and_leaves_the_gate_met(site):
    site.write("app.txt", "new\n")
    site.ledger(server_gate(site), client_gate(site, "new"))
    site.pass_all()
    out = site.run("prove").out
    assert f"pid {pids(site)[0]}); a run with `--reverify` starts it again" in out
    site.run("--status").exits(0)
    site.run("--reverify").exits(0)


@pytest.mark.parametrize("server_ledger", ["GATES.md", "docs/servers.md"])
def test_the_server_of_a_ledger_that_is_not_named_is_judged_too(site, server_ledger):
    site.ledger(server_gate(site, cwd=site.root, inputs="app.txt"), name=server_ledger)
    site.ledger(client_gate(site), name="gates/leaf-1.md")
    site.run("--approve", server_ledger, "gates/leaf-1.md").exits(0)
    site.run("--reverify", "gates/leaf-1.md").exits(0)
    site.write("app.txt", "broken\n")
    assert "connection refused" in site.run("gates/leaf-1.md").exits(1).out
    assert "FAIL leaf-1:G2" in site.run(server_ledger, "gates/leaf-1.md").exits(1).out


def test_the_server_of_a_deleted_ledger_is_ended(site):
    site.ledger(server_gate(site), name="gates/server.md")
    site.ledger(client_gate(site), name="gates/z-client.md")
    site.pass_all()
    (site.root / "gates/server.md").unlink()
    assert "connection refused" in site.run("--reverify", "gates/z-client.md").exits(1).out


def test_another_projects_outdated_server_is_spared(site):
    site.ledger(server_gate(site))
    site.pass_all()
    site.write("app.txt", "broken\n")
    site.ledger(gate("G1", "true"), name="../other/GATES.md")
    site.at("../other").pass_all()
    assert is_alive(pids(site)[0])


def test_a_gate_whose_server_was_ended_is_due_even_if_the_edit_is_undone(site):
    site.ledger(server_gate(site), client_gate(site))
    site.pass_all()
    site.write("app.txt", "broken\n")
    site.run("--only", "G2").exits(1)
    site.git("checkout", "app.txt")
    assert "stale: what it left running was ended" in site.run("--status").exits(1).out
    assert "ALL MET" in site.run().exits(0).out


def test_a_gate_is_due_if_ctrl_c_comes_before_its_server_is_started_again(site):
    interrupt = gate("G0", "test ! -e ../stop || { kill -INT $PPID; sleep 30; }")
    site.ledger(interrupt, server_gate(site))
    site.pass_all()
    site.write("../stop", "")
    site.run("--reverify")
    assert "stale: what it left running was ended" in site.run("--status").exits(1).out


def test_a_rerun_says_what_it_ended(site):
    site.ledger(server_gate(site))
    site.pass_all()
    assert f"pid {pids(site)[0]}), to run that gate again" in site.run("--reverify").out


def test_a_server_whose_child_has_a_terminal_is_spared(site):
    site.ledger(server_gate(site, manner="terminal"))
    site.pass_all()
    out = site.run("--reverify").exits(0).out
    assert [is_alive(pid) for pid in pids(site)] == [True, True]
    site.sh(re.search(r"did not end what GATES:G1 .* (kill [\d ]+)", out)[1]).exits(0)
    wait_until(lambda: not any(is_alive(pid) for pid in pids(site)))


def test_close_names_the_servers_of_the_closed_ledgers(site):
    site.ledger(server_gate(site))
    site.ledger(gate("G1", "true"), name="gates/leaf-1.md")
    site.pass_all()
    assert "kill" not in site.run("close", "gates/leaf-1.md").exits(0).out
    out = site.run("close").exits(0).out
    site.sh(re.search(r"GATES:G1 left python.* (kill [\d ]+)", out)[1]).exits(0)
    wait_until(lambda: not is_alive(pids(site)[0]))


def test_a_process_that_has_taken_over_the_id_is_not_signalled(site):
    site.ledger(server_gate(site))
    site.pass_all()
    (note,) = (site.base / NOTES).iterdir()
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as bystander:
        # `ps` gives whole seconds, so the noted start is made an earlier one.
        reused = {"process": bystander.pid, "started": "long ago"}
        note.write_text(json.dumps(json.loads(note.read_text()) | reused))
        try:
            site.run("--reverify").exits(0)
            is_spared = bystander.poll() is None
        finally:
            bystander.kill()
    assert is_spared
    assert not note.exists()


def test_every_stored_field_of_a_note_is_read_and_written_again():
    stored = json.loads((CHECKOUT / "tests/data/left-running-1.json").read_text())
    assert json.loads(records.to_json(records.decode(ProcessNote, stored), version=1)) == stored
