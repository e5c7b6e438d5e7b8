"""The limits on time, attempts and launches, and what lifts them."""

import pytest

from tests.loop.helpers import LOOP, WORK, handoff, launches, script
from tests.support import gate, is_alive, posix_only

pytestmark = posix_only


@pytest.mark.parametrize("limit", ["--budget", "--stall"])
def test_a_hung_worker_is_ended_and_recovered(job, limit):
    script(job, "implementer", "sleep 600")
    script(job, "recovery", WORK)
    job.run(*LOOP, limit, "3").exits(0)
    assert launches(job) == ["implementer", "recovery"]
    assert not is_alive(launches(job, "pid")[0])


def test_limits_hold_across_restarts(job):
    handoff(job)
    handoff(job)
    assert launches(job) == ["implementer", "implementer", "recovery"]


def test_a_persons_edit_resets_the_limits(job):
    handoff(job)
    job.append("\nA hint from a person.\n")
    handoff(job)
    assert len(launches(job)) == 6


def test_a_persons_note_resets_the_limits_and_reaches_the_brief(job):
    handoff(job)
    job.run("log", "-m", "look in src/a").exits(0)
    script(job, "implementer", WORK)
    job.run(*LOOP).exits(0)
    assert "look in src/a" in launches(job, "brief")[-1]


def test_five_attempts_whatever_a_worker_notes_or_edits(job):
    job.edit("grep done src/a", "cat src/a; grep -q done src/a")
    script(
        job,
        "implementer",
        "echo try $$ >src/a; echo '\nA note.' >>GATES.md; gate-check log -m 'let me go on'",
    )
    assert "5 attempts" in handoff(job)
    assert launches(job) == ["implementer"] * 5


def test_max_launches(job):
    for _ in range(2):
        assert "--max-launches" in handoff(job, "--max-launches", "2")
    assert len(launches(job)) == 2


def test_an_outage_spends_no_attempt(job):
    script(job, "implementer", "exit 75", WORK)
    assert "trying again" in job.run(*LOOP).exits(0).out
    assert "with this one: 5" in launches(job, "brief")[1]


def test_a_check_that_changes_its_own_inputs_is_handed_off(job):
    job.ledger(gate("G1", "echo $$ >app.txt"))
    assert "INPUTS: !file" in handoff(job)
    assert not launches(job)


def test_a_failing_check_that_writes_a_file_is_not_run_for_ever(job):
    job.edit("grep done", "echo $$ >litter; grep done")
    script(job, "implementer", WORK)
    job.run(*LOOP).exits(0)
