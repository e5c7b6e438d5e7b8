"""Who is calling: a person, an agent in a session, or a worker of the loop."""

import os

ROLE_VARIABLE = "GATE_CHECK_ROLE"


def session_ids() -> list[str]:
    """The agent sessions that this process runs under: two when one host started the other.

    A Codex subagent has a thread of its own, but the Stop hook knows it by its parent's session.
    """
    codex = os.environ.get("CODEX_SESSION_ID") or os.environ.get("CODEX_THREAD_ID")
    return list(filter(None, (os.environ.get("CLAUDE_CODE_SESSION_ID"), codex)))


def worker_role() -> str | None:
    """Set when `loop` started this process or one of its ancestors."""
    return os.environ.get(ROLE_VARIABLE) or None
