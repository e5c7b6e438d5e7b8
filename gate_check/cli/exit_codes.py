"""The checker's exit codes."""

from gate_check.status.model import Verdict

LEASE_CONFLICT = 3
INTERRUPTED = 130


def for_verdict(verdict: Verdict) -> int:
    if verdict is Verdict.ERROR:
        return 2
    if verdict in (Verdict.UNMET, Verdict.HANDOFF):
        return 1
    return 0
