"""Several ledgers, several workers, and other people's leases."""

from tests.loop.helpers import (
    LOOP,
    MEET,
    OWN_FILE,
    handoff,
    launches,
    next_decision,
    script,
    two_leaves,
)
from tests.support import gate, posix_only

pytestmark = posix_only


def test_one_ledgers_handoff_does_not_stop_the_others(job):
    two_leaves(job)
    weaken_first = "test $f = a && sed -i.bak s/done/todo/ $GATE_CHECK_LEDGER; rm -f gates/*.bak; "
    script(job, "implementer", OWN_FILE + weaken_first + "echo done >src/$f")
    assert "leaf-1" in handoff(job)
    assert job.states()[1] == "passed"


def test_disjoint_leaves_are_worked_together(job):
    two_leaves(job)
    script(job, "implementer", MEET + "echo done >src/$f")
    job.run(*LOOP, "--workers", "2", "--budget", "90").exits(0)
    assert launches(job) == ["implementer"] * 2


def test_overlapping_leaves_are_worked_in_turn(job):
    two_leaves(job, second_owns="src/**")
    work_alone = "mkdir ../busy || exit; sleep 1; echo done >src/$f; rmdir ../busy"
    script(job, "implementer", OWN_FILE + work_alone)
    job.run(*LOOP, "--workers", "2").exits(0)
    assert launches(job) == ["implementer"] * 2


def test_someone_elses_lease_is_respected(job):
    job.run("--claim").exits(0)
    assert next_decision(job) == "wait"
    assert "lease" in handoff(job, "--stall", "1")
    assert not launches(job)


def test_a_worker_that_keeps_writing_is_held_to_its_budget_while_others_queue(job):
    (job.root / "GATES.md").unlink()
    for number in range(3):
        check = gate("G1", f"echo {number} >>../runs; false")
        job.ledger("OWNS: src/**", check, name=f"gates/leaf-{number}.md")
    script(job, "implementer", "while date >>src/a; do sleep 0.1; done")
    reason = handoff(job, "--workers", "2", "--budget", "3", "--max-launches", "1")
    assert "--max-launches" in reason
    assert len(job.read("../runs").split()) < 6
