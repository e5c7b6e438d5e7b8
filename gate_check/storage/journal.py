"""The append-only account of what happened in a project: one JSON object a line."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate_check.base import clock
from gate_check.storage import store
from gate_check.system import fs

_CURRENT, _PREVIOUS = "journal.jsonl", "journal.previous.jsonl"
ROTATE_AT = 16 << 20


def add(root: Path, event: str, **details: object) -> bool:
    """Record one event. By convention `gate` or `ledger` says what it is about, and `text` says it in words."""
    return add_all(root, [{"event": event, **details}])


def add_all(root: Path, events: Sequence[Mapping[str, object]]) -> bool:
    """Takes the local lock itself."""
    lines = "\n".join(
        json.dumps({"version": store.VERSION, "at": clock.now(), **event}) for event in events
    )
    with store.locked(root), store.tolerated():
        file = store.path(root, _CURRENT, create=True)
        if os.path.lexists(file) and os.lstat(file).st_size > ROTATE_AT:
            os.replace(file, store.path(root, _PREVIOUS))
        fs.append_line(file, lines.encode())
        return True
    return False


def newest_first(root: Path) -> Iterator[dict[str, Any]]:
    """Every whole event, each with a text `event` and `at`. Its other fields are unchecked."""
    for name in (_CURRENT, _PREVIOUS):
        data = b""
        with store.tolerated():
            if os.path.lexists(file := store.path(root, name)):
                data = fs.read(file, 4 * ROTATE_AT, allow_hard_links=True)
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if event := _parse(data[start:end]):
                yield event
            elif start < end:
                store.warn(
                    f"{store.FOLDER}/{name} has a damaged line, which is skipped; no verdict depends on it"
                )
            end = start - 1


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        event = json.loads(line, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    whole = (
        isinstance(event, dict)
        and isinstance(event.get("event"), str)
        and isinstance(event.get("at"), str)
    )
    return event if whole else None
