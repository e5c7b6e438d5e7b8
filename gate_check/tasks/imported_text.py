"""A plan's text on its way into a ledger: as written, unless it could be a key or do harm."""

import re

from gate_check.base.text import visible
from gate_check.ledger import keys, syntax

# These end a line, act on a terminal, reorder the text around them, or cannot be encoded.
_HARMFUL = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def harmful_character(text: str) -> str | None:
    match = re.search(_HARMFUL, text)
    if not match:
        return None
    return match[0]


def harmless(line: str) -> str:
    """The line with each harmful character spelt out. Tabs and wide spaces stay."""
    return re.sub(_HARMFUL, lambda match: visible(match[0]), line)


def as_title(text: str) -> str:
    """Text that a ledger will take as a title and nothing more."""
    lines = [line.strip() for line in text.splitlines()]
    title = harmless(" ".join(line for line in lines if line)).replace("<!--", "&lt;!--")
    if not syntax.inline_key(syntax.plain(title)):
        return title
    return re.sub(rf"({'|'.join(keys.DECIDE_PASS)})\**[:：]", r"\1 -", title)
