"""The append-only account of what happened in a project: one JSON object a line."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gate_check.base import clock, json_input
from gate_check.storage import store
from gate_check.system import fs

_CURRENT = "journal.jsonl"
_PREVIOUS = "journal.previous.jsonl"
ROTATE_AT = 16 << 20


def current_file(root: Path) -> Path:
    return root / store.FOLDER / _CURRENT


def add(root: Path, event: str, **details: object) -> bool:
    """Record one event, and return whether it was written.

    By convention `gate` or `ledger` says what it is about, and `text` says it in words.
    """
    return add_all(root, [{"event": event, **details}])


def add_all(root: Path, events: Sequence[Mapping[str, object]]) -> bool:
    """Record several events in one write. The caller must not hold the store's lock."""
    lines = []
    for event in events:
        lines.append(json.dumps({"version": store.VERSION, "at": clock.now(), **event}))
    with store.locked(root), store.tolerated():
        file = store.path(root, _CURRENT, create=True)
        if os.path.lexists(file) and os.lstat(file).st_size > ROTATE_AT:
            os.replace(file, store.path(root, _PREVIOUS))
        fs.append_line(file, "\n".join(lines).encode())
        return True
    return False


def newest_first(root: Path) -> Iterator[dict[str, Any]]:
    """Every whole event. Its `event` and `at` are strings; its other fields are unchecked."""
    for name in (_CURRENT, _PREVIOUS):
        for line in _lines_backwards(_read(root, name)):
            event = _parse(line)
            if event:
                yield event
            elif line:
                store.warn(
                    f"{store.FOLDER}/{name} has a damaged line, which is skipped; "
                    "no verdict depends on it"
                )


def _read(root: Path, name: str) -> bytes:
    with store.tolerated():
        file = store.path(root, name)
        if os.path.lexists(file):
            return fs.read(file, 4 * ROTATE_AT, allow_hard_links=True)
    return b""


def _lines_backwards(data: bytes) -> Iterator[bytes]:
    """The lines from last to first. Most readers stop early, so the data is not split at once."""
    end = len(data)
    while end > 0:
        start = data.rfind(b"\n", 0, end) + 1
        yield data[start:end]
        end = start - 1


def _parse(line: bytes) -> dict[str, Any] | None:
    # NaN and Infinity become strings, so that an event can be printed as valid JSON.
    event = json_input.parse_object(line, parse_constant=str)
    if event and isinstance(event.get("event"), str) and isinstance(event.get("at"), str):
        return event
    return None
