"""Which messages `attest -m` takes as saying what was observed."""

import pytest

from gate_check.evidence import line_format
from tests.support import gate

OBSERVATIONS = [
    "Pending orders are shown in grey",
    "pending reviews are listed first",
    "Pending review requests are listed first",
    '"Pending" appears beside each unpaid order',
    "Pending-state badge is grey",
    "pendingCount is 3 after a submit",
    "TODO items are sorted by date",
    "seen",
]
EMPTY_MESSAGES = [
    "pending",
    "Pending.",
    "**pending**",
    "pending review",
    "pending manual review",
    "pending review by the design team",
    "pending until the deploy is done",
    "pending, see note",
    "Pending: will look at it tomorrow",
    "pending - will look at it tomorrow",
    "pending (will look at it tomorrow)",
    "TODO",
    "tbd: later",
    "...",
    "<what you observed>",
    "<!-- pending orders go in here -->",
    "",
    "   ",
]


@pytest.mark.parametrize("message", OBSERVATIONS)
def test_an_observation_says_something(message):
    assert not line_format.says_nothing(message)


@pytest.mark.parametrize("message", EMPTY_MESSAGES)
def test_a_note_to_do_it_later_says_nothing(message):
    assert line_format.says_nothing(message)


def test_a_sentence_that_starts_with_pending_attests_the_gate(repo):
    repo.ledger(gate("G1"))
    repo.run("attest", "G1", "-m", "Pending orders are shown in grey").exits(0)
    assert repo.states() == ["attested"]


def test_a_message_that_says_nothing_is_refused(repo):
    repo.ledger(gate("G1"))
    refusal = repo.run("attest", "G1", "-m", "pending review").exits(2)
    assert "does not say what was observed" in refusal.err
    assert repo.states() == ["open"]


def test_the_same_sentence_written_by_hand_is_still_pending(repo):
    repo.ledger(gate("G1", EVIDENCE="Pending orders are shown in grey"))
    repo.edit("[ ]", "[x]")
    assert repo.states() == ["open"]
