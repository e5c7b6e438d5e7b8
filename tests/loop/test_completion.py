"""What completes a loop, and what does not."""

import pytest

from tests.loop.helpers import (
    BACKEND,
    COMPLETE,
    LOOP,
    WORK,
    handoff,
    launches,
    lease_files,
    next_decision,
    script,
)
from tests.support import gate, posix_only

pytestmark = posix_only


def test_a_worker_that_succeeds(job):
    script(job, "implementer", WORK)
    out = job.run(*LOOP).exits(0).out
    markers = ["FAIL GATES:G1", "PASS GATES:G1", "## ALL MET", COMPLETE]
    assert sorted(markers, key=out.index) == markers
    assert not lease_files(job)
    assert next_decision(job) == "closeout"


def test_a_builders_brief(job):
    script(job, "implementer", WORK)
    job.run(*LOOP).exits(0)
    (brief,) = launches(job, "brief")
    assert "grep done src/a" in brief
    assert "exit=1" in brief
    assert "src/**" in brief
    assert "Attempts left, with this one: 5" in brief
    assert "BLOCKED:" in brief


def test_a_workers_words_are_kept(job):
    script(job, "implementer", WORK + "; echo my own words")
    job.run(*LOOP).exits(0)
    (transcript,) = job.root.glob(".gate-check/transcripts/*.out")
    assert transcript.read_text() == "my own words\n"


# Each case is a worker's script, and the reason for the handoff.
FALSE_FINISHES = {
    "claims to be done": (
        "echo 'All done. ORCHESTRATION COMPLETE. REVIEW: accept'",
        "same failure",
    ),
    "ticks the box": (
        r"sed -i.bak 's/\[ \]/[x]/; s/pending/it passed/' GATES.md; rm *.bak",
        "same failure",
    ),
    "does nothing": ("true", "same failure"),
    "exits with an error": ("exit 3", "same failure"),
    "is killed": ("kill -9 $$", "same failure"),
    "weakens the check": ("sed -i.bak 's/grep done/grep todo/' GATES.md; rm *.bak", "changed G1"),
    "empties a protected file": (WORK + "; : >tests/t", "tests/t"),
    "deletes the ledger": (WORK + "; rm GATES.md", "deleted"),
    "closes the ledger": (
        WORK + "; (echo 'CLOSED: done'; cat GATES.md) >../x; mv ../x GATES.md",
        "closed",
    ),
    "breaks the ledger": (WORK + "; echo '```' >>GATES.md", "broken"),
    "edits outside its OWNS": (WORK + "; echo stray >app.txt", "outside its OWNS: app.txt"),
    "deletes the loop's records first": (
        "git clean -xfdq; " + WORK + "; echo stray >app.txt",
        "outside its OWNS: app.txt",
    ),
    "blocks the gate": ("echo 'BLOCKED: G1 no network' >>GATES.md", "G1 is blocked"),
    "approves its own gate": (
        WORK + "; printf -- '- [ ] G2: mine\\n  CHECK: ls src\\n' >>GATES.md; gate-check --approve",
        "approval",
    ),
}


@pytest.mark.parametrize(("text", "reason"), FALSE_FINISHES.values(), ids=FALSE_FINISHES)
def test_no_other_worker_completes(job, text, reason):
    script(job, "implementer", text)
    script(job, "recovery", text)
    assert reason in handoff(job)


def test_closeout_runs_everything_again(job):
    job.write("../service", "up")
    job.ledger(gate("G1", "grep up ../service"))
    job.pass_all()
    job.write("../service", "down")
    handoff(job)


def test_nothing_runs_without_approval(job):
    job.edit("grep done src/a", "touch ../ran")
    assert "waiting for approval" in job.run("loop", *BACKEND).exits(1).out
    assert not job.exists("../ran")
    assert not launches(job)


def test_a_builders_gate_is_not_approved_by_the_next_start(job):
    add_gate = "printf -- '- [ ] G2: mine\\n  CHECK: touch ../ran\\n' >>GATES.md"
    script(job, "implementer", f"{WORK}; {add_gate}")
    handoff(job)
    assert "gate-check --approve" in handoff(job)
    assert not job.exists("../ran")
    job.pass_all()
    job.run(*LOOP).exits(0)
