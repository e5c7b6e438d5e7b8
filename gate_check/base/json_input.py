"""Reading JSON that nobody vouches for. It imports little, since the hooks start here."""

import json
from typing import Any


def parse(data: str | bytes, **options: Any) -> Any:
    """Like `json.loads`, but every fault is a ValueError. Most have a `lineno`."""
    try:
        return json.loads(data, **options)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_object(data: str | bytes, **options: Any) -> dict[str, Any] | None:
    """None for anything but one whole JSON object."""
    try:
        value = parse(data, **options)
    except ValueError:
        return None
    if not isinstance(value, dict):
        return None
    return value


def line_of(error: Exception) -> int | None:
    """Where parsing failed, if the error says."""
    if isinstance(error, json.JSONDecodeError):
        return error.lineno
    return None


def dig(value: object, *keys: str) -> Any:
    """What nested objects hold under these keys, or None if anything on the way is not there."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value
