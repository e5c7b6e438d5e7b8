"""SHA-256 of bytes and of JSON values."""

import hashlib
import json

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def of_text(text: str) -> str:
    return of_bytes(text.encode("utf-8", "surrogatepass"))


def of_values(*values: object) -> str:
    """Hash the values as one compact JSON array, written as JavaScript writes it."""
    return of_text(_COMPACT.encode(values))
