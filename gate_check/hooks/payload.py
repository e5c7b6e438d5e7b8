"""Reading what an agent's host sends to a hook. Nothing about it can be relied on."""

import os

from gate_check.base import json_input
from gate_check.hosts import registry
from gate_check.hosts.protocol import Payload
from gate_check.system.background import Background

_LARGEST = 32 << 20
_TIMEOUT_SECONDS = 5
_MOST_EARLY_PARSES = 9  # each one reads all that has come so far


def read_payload() -> Payload | None:
    """The payload on standard input, or None if none comes in time."""
    try:
        return Background(_read).result(_TIMEOUT_SECONDS)
    except OSError:  # TimeoutError is one
        return None


def _read() -> Payload | None:
    data = bytearray()
    early_parses = 0
    while len(data) <= _LARGEST:
        chunk = os.read(0, 1 << 20)
        if not chunk:
            break
        data += chunk
        # Standard input may never be closed, so a whole JSON object is enough.
        if chunk.rstrip().endswith(b"}") and early_parses < _MOST_EARLY_PARSES:
            early_parses += 1
            payload = parse_payload(bytes(data))
            if payload:
                return payload
    return parse_payload(bytes(data))


def parse_payload(data: bytes) -> Payload | None:
    sent = json_input.parse_object(data.decode("utf-8-sig", "surrogateescape"))
    if sent is None:
        return None
    return registry.hooks_of_sender(sent).read_payload(sent)
