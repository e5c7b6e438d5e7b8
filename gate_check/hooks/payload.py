"""What an agent's host sends to a hook. Nothing about it can be relied on."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from gate_check.system.background import Background

_LARGEST = 32 << 20
_PATIENCE = 5


class Payload(NamedTuple):
    host: str
    cwd: str
    session: str
    turn: str
    continuing: (
        bool | None
    )  # whether a Stop hook has already blocked in this turn, if the host says
    source: str
    planning: bool
    awaiting_agents: bool


def read_payload() -> Payload | None:
    """Standard input may never be closed, so a whole JSON object is enough."""
    with suppress(TimeoutError, OSError):
        return Background(_read).result(_PATIENCE)
    return None


def _read() -> Payload | None:
    data, attempts = bytearray(), 0
    while len(data) <= _LARGEST and (chunk := os.read(0, 1 << 20)):
        data += chunk
        if (
            chunk.rstrip().endswith(b"}")
            and (attempts := attempts + 1) < 10
            and (payload := parse_payload(bytes(data)))
        ):
            return payload
    return parse_payload(bytes(data))


def parse_payload(data: bytes) -> Payload | None:
    try:
        sent = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(sent, dict):
        return None

    def text(*keys: str) -> str:
        return next((sent[key] for key in keys if isinstance(sent.get(key), str)), "")

    active, tasks = sent.get("stop_hook_active"), sent.get("background_tasks")
    return Payload(
        host="codex" if "turn_id" in sent else "claude",
        cwd=text("cwd"),
        session=text("session_id", "sessionId") or "anonymous",
        turn=text("prompt_id", "turn_id")[:100],
        continuing=active if isinstance(active, bool) else None,
        source=text("source"),
        planning=text("permission_mode") == "plan",
        awaiting_agents=isinstance(tasks, list) and any(map(_is_running_agent, tasks)),
    )


def _is_running_agent(task: object) -> bool:
    """A background shell, such as a dev server, may never end, so it is no reason to let a session go."""
    if not isinstance(task, dict) or task.get("status", "running") not in ("running", "pending"):
        return False
    kind = str(task.get("type"))
    return "agent" in kind or "workflow" in kind or "teammate" in kind
