"""A loop that is stopped, killed, started twice or moved."""

import os
import signal

import pytest

from tests.loop.helpers import LOOP, WORK, handoff, launches, lease_files, next_decision, script
from tests.support import finish, is_alive, posix_only, wait_until

pytestmark = posix_only


@pytest.fixture
def hanging_loop(job):
    """The process of a loop whose first worker has started, and hangs."""
    script(job, "implementer", "sleep 600")
    script(job, "recovery", WORK)
    process = job.start(*LOOP)
    wait_until(lambda: launches(job))
    yield process
    if process.poll() is None:
        process.terminate()
        finish(process)


def test_a_second_loop_is_refused(job, hanging_loop):
    assert "another loop" in job.run(*LOOP).exits(3).err
    assert next_decision(job) == "wait"
    assert launches(job) == ["implementer"]


def test_stopping_the_loop_ends_its_workers_and_spends_no_attempt(job, hanging_loop):
    hanging_loop.send_signal(signal.SIGTERM)
    code, _ = finish(hanging_loop)
    assert code == 130
    assert not is_alive(launches(job, "pid")[0])
    assert launches(job) == ["implementer"]
    assert not lease_files(job)
    assert "with this one: 5" in job.run("next").out


@pytest.mark.parametrize("kill_worker", [False, True], ids=["the loop", "the loop and its worker"])
def test_after_kill_9_the_loop_goes_on_with_its_counts(job, hanging_loop, kill_worker):
    (worker_pid,) = launches(job, "pid")
    wait_until(lambda: "launched" in job.run("log").out)
    hanging_loop.kill()
    finish(hanging_loop)
    if kill_worker:
        os.killpg(worker_pid, signal.SIGKILL)
        wait_until(lambda: next_decision(job) == "recover")
    job.run(*LOOP).exits(0)
    assert not is_alive(worker_pid)
    assert "with this one: 4" in launches(job, "brief")[1]


def test_a_copied_project_works_where_it_is_with_a_torn_journal(job):
    handoff(job, "--max-launches", "1")
    job.append('{"at": "20', ".gate-check/journal.jsonl")
    job.sh("cp -R . ../moved").exits(0)
    script(job, "implementer", WORK)
    assert job.at("../moved").run(*LOOP, "--json").exits(0).json["decision"] == "closeout"
    assert job.read("src/a") == "todo\n"
