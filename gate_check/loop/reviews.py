"""Reviews of manual gates and of plans: who reviews what, and how a verdict is given."""

import re
from enum import StrEnum

from gate_check.agents import roles
from gate_check.ledger.model import Gate, Ledger
from gate_check.status.model import ProjectStatus

# A model may put Markdown around either word.
_VERDICT_LINE = r"(?m)^[ \t#*`_-]*+REVIEW[*`_]*+:[ *`_]*+(.*)"
# A remark may follow it after punctuation. A further word makes it part of a sentence.
_ACCEPT = r"\W*accept(?:ed)?+[ *`_]*+(?!\w)"
_HEDGES = {"reject", "if", "once", "unless", "after", "provided"}
_LAST_REVIEWER = "gate-reviewer"  # it audits what the others have said


class ReviewVerdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"


def review_verdict(answer: str) -> ReviewVerdict | None:
    """The verdict on the last line that starts with `REVIEW:`. One in doubt is none."""
    lines = re.findall(_VERDICT_LINE, answer)
    verdicts = [_verdict_of(line.lower()) for line in lines]
    if not verdicts:
        return None
    if verdicts[-1] is ReviewVerdict.ACCEPT and ReviewVerdict.REJECT in verdicts:
        return None
    return verdicts[-1]


def _verdict_of(line: str) -> ReviewVerdict | None:
    words = re.findall("[a-z]+", line)
    if words[:1] in (["reject"], ["rejected"]):
        return ReviewVerdict.REJECT
    if re.match(_ACCEPT, line) and _HEDGES.isdisjoint(words):
        return ReviewVerdict.ACCEPT
    return None


def remarks(answer: str) -> str:
    """What a reviewer said, less any line that holds only a verdict."""
    only_a_verdict = r"(?im)^\W*+REVIEW\W*+(?:accept|reject)\W*$"
    return re.sub(only_a_verdict, "", answer).strip()


def reviewer_of(gate: Gate) -> str | None:
    """The role that reviews a gate. None if it has a check, is a placeholder or needs a person."""
    if gate.check or gate.placeholder:
        return None
    role = (gate.by or "verifier").lower()
    if role not in roles.READERS:
        return None
    return role


def gate_to_review(ledger: Ledger, status: ProjectStatus) -> Gate:
    """Only for a ledger that has such a gate."""
    unmet = [one.gate for one in status.gates if one.ledger is ledger and one.state.is_unmet]
    gate = next_to_review(unmet)
    assert gate, f"{ledger.name} has no gate to review"
    return gate


def next_to_review(unmet: list[Gate]) -> Gate | None:
    gates = filter(reviewer_of, unmet)
    return min(gates, key=lambda gate: reviewer_of(gate) == _LAST_REVIEWER, default=None)
