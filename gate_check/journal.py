"""The append-only account of what happened in a project: one JSON object a line."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate_check import files, local

_CURRENT, _PREVIOUS = "journal.jsonl", "journal.previous.jsonl"
ROTATE_AT = 16 << 20


def now() -> str:
    """UTC with milliseconds, as JavaScript writes it."""
    moment = time.time()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1000):03d}Z"


def add(root: Path, event: str, **details: object) -> bool:
    """Record one event. By convention `gate` or `ledger` says what it is about, and `text` says it in words."""
    return add_all(root, [{"event": event, **details}])


def add_all(root: Path, events: Sequence[Mapping[str, object]]) -> bool:
    """Takes the local lock itself."""
    lines = "\n".join(json.dumps({"version": local.VERSION, "at": now(), **event}) for event in events)
    with local.locked(root), local.tolerated():
        file = local.path(root, _CURRENT, create=True)
        if os.path.lexists(file) and os.lstat(file).st_size > ROTATE_AT:
            os.replace(file, local.path(root, _PREVIOUS))
        files.append_line(file, lines.encode())
        return True
    return False


def newest_first(root: Path) -> Iterator[dict[str, Any]]:
    """Every whole event, each with a text `event` and `at`. Its other fields are unchecked."""
    for name in (_CURRENT, _PREVIOUS):
        data = b""
        with local.tolerated():
            if os.path.lexists(file := local.path(root, name)):
                data = files.read(file, 4 * ROTATE_AT, allow_hard_links=True)
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if event := _parse(data[start:end]):
                yield event
            elif start < end:
                local.warn(f"{local.FOLDER}/{name} has a damaged line, which is skipped; no verdict depends on it")
            end = start - 1


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        event = json.loads(line, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    whole = isinstance(event, dict) and isinstance(event.get("event"), str) and isinstance(event.get("at"), str)
    return event if whole else None
