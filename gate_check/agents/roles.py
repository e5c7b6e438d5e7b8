"""The roles that an agent can be given. Each has a prompt in `agents/`."""

from typing import NamedTuple

from gate_check.system import installation

BUILDERS = ("implementer", "recovery")
WRITERS = ("planner", *BUILDERS)
READERS = (
    "verifier",
    "explorer",
    "librarian",
    "gap-finder",
    "plan-critic",
    "code-reviewer",
    "qa",
    "gate-reviewer",
    "fidelity-reviewer",
)
ALL = (*WRITERS, *READERS)


class Prompt(NamedTuple):
    description: str
    body: str


def prompt(role: str) -> Prompt:
    """Read a role's file: a one-line description, a blank line, and the prompt."""
    # Not `.md`: a host would list each such file as an agent of the plugin.
    text = installation.asset(f"agents/{role}.txt").read_text(encoding="utf-8")
    description, _, body = text.partition("\n\n")
    return Prompt(description, body.strip())
