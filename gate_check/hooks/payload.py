"""Reading what an agent's host sends to a hook. Nothing about it can be relied on."""

import os
import select
import sys
import time
from pathlib import Path

from gate_check.base import json_input
from gate_check.hosts import registry
from gate_check.hosts.protocol import Payload

_LARGEST = 96 << 20  # JSON may spell each byte of a prompt with six
_TIMEOUT_SECONDS = 5
_MOST_EARLY_PARSES = 9  # each one reads all that has come so far


def read_payload(host: str | None) -> Payload | None:
    """The payload on standard input, or None if none comes in time."""
    try:
        if sys.platform == "win32":
            # Windows cannot select on a pipe. Elsewhere a thread is not worth its import.
            from gate_check.system.background import Background

            return Background(lambda: _read(host)).result(_TIMEOUT_SECONDS)
        return _read(host)
    except OSError:  # TimeoutError is one
        return None


def _read(host: str | None) -> Payload | None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    data = bytearray()
    early_parses = 0
    while len(data) <= _LARGEST:
        chunk = _read_chunk(deadline)
        if not chunk:
            break
        data += chunk
        # Standard input may never be closed, so a whole JSON object is enough.
        if chunk.rstrip().endswith(b"}") and early_parses < _MOST_EARLY_PARSES:
            early_parses += 1
            payload = parse_payload(bytes(data), host)
            if payload:
                return payload
    return parse_payload(bytes(data), host)


def _read_chunk(deadline: float) -> bytes:
    if sys.platform != "win32":
        remaining = max(deadline - time.monotonic(), 0)
        readable, _, _ = select.select([0], [], [], remaining)
        if not readable:
            raise TimeoutError
    return os.read(0, 1 << 20)


def parse_payload(data: bytes, host: str | None = None) -> Payload | None:
    text = data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
    sent = json_input.parse_object(text)
    if sent is None:
        return None
    return registry.hooks_of_sender(sent, host).read_payload(sent)


def real_folder(name: str) -> Path | None:
    """The folder that a host named, if there is one."""
    try:
        # A payload is UTF-8, whatever the locale.
        folder = os.fsdecode(name.encode("utf-8", "surrogateescape"))
        if not os.path.isdir(folder):
            return None
        return Path(os.path.realpath(folder))
    except ValueError:
        return None
