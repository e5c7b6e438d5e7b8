"""The blocks of a text in the few forms that `init` writes, found without markdown-it.

markdown-it stays the authority: tests/test_plain_blocks.py requires the same answer from both. If
a form needs any thought, leave it to markdown-it.
"""

import re

from gate_check.ledger import limits
from gate_check.ledger.blocks.model import Blocks, ListItem, Span

# Text that can open no block: it starts with no mark, or with a code span or bold words.
_TEXT = r"(?:[^-+*_#>`~<\d\s]|`[^`]|\*\*\w)"
_ROW = re.compile(
    r"(?P<blank> *$)"
    rf"|(?P<bullet>- {_TEXT})"
    rf"|(?P<indented>  +{_TEXT})"
    rf"|(?P<text>{_TEXT})"
    r"|(?P<heading>#{1,6} )"
    r"|(?P<comment><!--)"
    r"|(?P<fence>```+)[^`]*$"
)


def scan(lines: list[str]) -> Blocks | None:
    """None if some row is of another form."""
    if len(lines) > limits.BLOCKS:
        return None
    blocks = Blocks({}, {}, {}, set())
    open_item = None
    previous_kind = None
    row = 0
    while row < len(lines):
        match = _ROW.match(lines[row])
        if not match:
            return None
        kind = match.lastgroup
        if kind == "bullet":
            open_item = row
        elif not _stays_in_an_item(kind, previous_kind):
            open_item = None

        stop = _stop_of(match, lines, row)
        if stop is None:
            return None
        if open_item is not None:
            blocks.items[open_item] = ListItem(stop, nested=False)
        elif kind == "heading":
            blocks.dividers.add(row)
        elif kind == "comment":
            blocks.comments[row] = Span(stop, closed=True)
        elif kind == "fence":
            blocks.fences[row] = Span(stop, closed=True)
        previous_kind = kind
        row = stop
    return blocks


def _stays_in_an_item(kind: str | None, previous_kind: str | None) -> bool:
    if kind == "text":
        return previous_kind != "blank"  # a wrapped line needs no indent
    return kind in ("blank", "indented")


def _stop_of(match: re.Match[str], lines: list[str], start: int) -> int | None:
    """The row after what begins on this one, or None if that is never closed."""
    if match["comment"]:
        for row in range(start, len(lines)):
            if "-->" in lines[row]:
                return row + 1
        return None
    if match["fence"]:
        for row in range(start + 1, len(lines)):
            text = lines[row].strip(" \t")
            if text.startswith(match["fence"]) and not text.strip("`"):
                return row + 1
        return None
    return start + 1
