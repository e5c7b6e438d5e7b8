"""What a Codex session's transcript says, and its hooks' payloads do not."""

import mmap
import os
from collections.abc import Iterator

from gate_check.base import json_input
from gate_check.hosts.protocol import Json

_MOST_BYTES = 32 << 20  # from the end
_MOST_LINES = 50


def is_planning(path: str, turn: str) -> bool:
    for event in _events_that_hold(path, b'"task_started"'):
        if event.get("type") == "task_started" and event.get("turn_id") == turn:
            return event.get("collaboration_mode_kind") == "plan"
    return False


def last_plan(path: str) -> str | None:
    for event in _events_that_hold(path, b'"Plan"'):
        is_a_plan = json_input.dig(event, "item", "type") == "Plan"
        text = json_input.dig(event, "item", "text")
        if event.get("type") == "item_completed" and is_a_plan and isinstance(text, str):
            return text
    return None


def _events_that_hold(path: str, word: bytes) -> Iterator[Json]:
    """Newest first. A transcript can be huge, so only the lines that hold the word are parsed."""
    try:
        if not os.path.isfile(path):
            return
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end = len(data)
            for _ in range(_MOST_LINES):
                found = data.rfind(word, max(len(data) - _MOST_BYTES, 0), end)
                if found < 0:
                    return
                end = data.rfind(b"\n", 0, found) + 1
                data.seek(end)
                event = json_input.dig(json_input.parse_object(data.readline()), "payload")
                if isinstance(event, dict):
                    yield event
    except (OSError, ValueError):  # an empty file cannot be mapped
        return
