"""Reviews of manual gates and of plans: who reviews what, and how a verdict is given."""

import re
from enum import StrEnum

from gate_check.agents import roles
from gate_check.ledger.model import Gate, Ledger
from gate_check.status.model import ProjectStatus

HOW_TO_ANSWER = (
    "End your answer with one line: `REVIEW: accept`, or your findings and then `REVIEW: reject`."
)
# A model may put Markdown emphasis around either word.
_VERDICT_LINE = r"[*`_]*REVIEW:[*`_]* *[*`_]*(?i:(accept|reject))[*`_.]*"


class ReviewVerdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"


def review_verdict(answer: str) -> ReviewVerdict | None:
    """The verdict on the last line of a reviewer's answer, if there is one."""
    last_line = answer.strip().rpartition("\n")[2].strip()
    match = re.fullmatch(_VERDICT_LINE, last_line)
    if not match:
        return None
    return ReviewVerdict(match[1].lower())


def reviewer_of(gate: Gate) -> str | None:
    """The role that reviews a gate. None if it has a check, is a placeholder or needs a person."""
    if gate.check or gate.placeholder:
        return None
    role = (gate.by or "verifier").lower()
    if role not in roles.READERS:
        return None
    return role


def gate_to_review(ledger: Ledger, status: ProjectStatus) -> Gate:
    """The first unmet gate that has a reviewer. Only for a ledger that has such a gate."""
    for gate_status in status.gates:
        if gate_status.ledger is ledger and gate_status.state.is_unmet:
            if reviewer_of(gate_status.gate):
                return gate_status.gate
    raise AssertionError(f"{ledger.name} has no gate to review")
