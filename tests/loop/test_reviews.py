"""Reviews of manual gates."""

import pytest

from tests.loop.helpers import ACCEPT, LOOP, WORK, handoff, launches, script
from tests.support import gate, posix_only

pytestmark = posix_only


def test_a_review_rejects_then_accepts(job):
    job.append("\n" + gate("G2", BY="qa"))
    script(job, "implementer", WORK)
    script(
        job, "qa", "echo 'the button is cut off\nREVIEW: reject'", "echo 'fine now\nREVIEW: accept'"
    )
    job.run(*LOOP).exits(0)
    assert launches(job) == ["implementer", "qa", "implementer", "qa"]
    assert "the button is cut off" in launches(job, "brief")[2]
    assert 'by="qa"; note="accepted: fine now"' in job.read()


@pytest.mark.parametrize(
    "review",
    [
        pytest.param("echo 'REVIEW: accept if it is mended'", id="a condition"),
        pytest.param("echo 'REVIEW: accept\nREVIEW: unsure'", id="a later line"),
        pytest.param("echo '`REVIEW: accept` would need a mend'", id="the start of a sentence"),
        pytest.param("echo 'REVIEW: reject\nREVIEW: accept'", id="both verdicts"),
        pytest.param("echo 'I cannot say REVIEW: accept'", id="inside a sentence"),
        pytest.param(f"{ACCEPT}; exit 1", id="the reviewer fails"),
        pytest.param(f"echo x >>src/a; {ACCEPT}", id="the reviewer edits a file"),
    ],
)
def test_only_a_clean_accept_attests(job, review):
    script(job, "implementer", WORK)
    script(job, "verifier", review)
    handoff(job, "--completion-promise", "it is finished")
    assert job.states()[1] == "open"
    assert job.read().count("it is finished") == 1


def test_words_after_the_verdict_do_not_void_it_and_the_gate_reviewer_comes_last(job):
    job.append("\n" + gate("G2", BY="gate-reviewer") + gate("G3", BY="qa"))
    script(job, "implementer", WORK)
    script(job, "qa", "echo '**REVIEW: accept**\nThe server has ended.'")
    script(job, "gate-reviewer", ACCEPT)
    job.run(*LOOP).exits(0)
    assert launches(job) == ["implementer", "qa", "gate-reviewer"]


def test_a_person_is_never_stood_in_for(job):
    job.append("\n" + gate("G2", BY="human") + "\n" + gate("G3", BY="Ann"))
    script(job, "implementer", WORK)
    assert "Ann" in handoff(job)
    assert launches(job) == ["implementer"]
