"""`next` needs no backend, and writes nothing."""

from tests.loop.helpers import WORK
from tests.support import finish, gate, posix_only

pytestmark = posix_only


def next_step(sandbox):
    before = sandbox.bytes_under("..")
    step = sandbox.run("next", "--json").exits(0).json
    assert sandbox.bytes_under("..") == before
    return step["decision"], step["ledger"], step["role"]


def test_an_unapproved_check_is_a_handoff(job):
    assert next_step(job) == ("handoff", None, None)


def test_a_failed_check_calls_for_an_implementer(job):
    job.run("--approve").exits(1)
    assert next_step(job) == ("continue", "GATES", "implementer")


def test_changed_files_call_for_a_run(job):
    job.run("--approve").exits(1)
    job.sh(WORK)
    assert next_step(job) == ("verify", "GATES", None)


def test_an_abandoned_gate_is_a_handoff(job):
    job.sh(WORK)
    job.pass_all()
    job.append("\n" + gate("G2", "true") + "\nABANDON: G2 no time\n")
    assert next_step(job) == ("handoff", None, None)


def test_watch_prints_each_change_until_the_end(job):
    job.run("--approve").exits(1)
    job.sh(WORK)
    watch = job.start("next", "--watch", "1")
    assert b"NEXT: verify" in watch.stdout.readline()
    job.run().exits(0)
    _, out = finish(watch)
    assert "NEXT: closeout" in out
