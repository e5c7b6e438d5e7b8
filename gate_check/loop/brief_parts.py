"""What the briefs of several roles share."""

from gate_check.base.text import backticks_around, join_limited, mask_secrets, shorten, visible
from gate_check.evidence.state import GateStatus
from gate_check.ledger import keys
from gate_check.ledger.project import Project

_LONGEST_OUTPUT = 8000


def quoted(heading: str, text: str) -> str:
    """Put someone else's words, whole, under a heading, in a fence that they cannot close."""
    body = "\n".join(visible(line.expandtabs(4)) for line in text.split("\n"))
    fence = backticks_around(body, 3)
    return f"{heading}:\n{fence}\n{body}\n{fence}"


def quoted_output(heading: str, text: str) -> str:
    """For what a check or a worker printed, which may be long and may hold a secret."""
    return quoted(heading, shorten(mask_secrets(text), _LONGEST_OUTPUT))


def gate_text(status: GateStatus) -> str:
    gate = status.gate
    lines = [f"{gate.id} ({status.state}): {gate.title}"]
    lines += [f"  {keys.COVERS}: {covers.value}" for covers in gate.covers]
    for key in keys.IN_BRIEF:
        value = gate.value(key)
        if value:
            lines.append(f"  {key}: {value}")
    return "\n".join(lines)


def ledger_files(project: Project) -> str:
    return visible(join_limited((ledger.file for ledger in project.ledgers), 40))
