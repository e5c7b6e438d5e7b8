"""A message as sections of items, which `markdown.py` and `terminal.py` each lay out.

A plain `str` in a line is gate-check's own wording. Anyone else's text goes in one of the classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from gate_check.base.text import mask, mask_tokens, one_line, shorten, visible, without_colour
from gate_check.render.drawing import Row

_LONGEST_TEXT = 1000
_LONGEST_SOURCE_LINE = 160
_MOST_SOURCE_LINES = 12


class Tone(Enum):
    GOOD = "green"
    CAUTION = "yellow"
    BAD = "red"


@dataclass(frozen=True)
class Words:
    """Somebody's prose."""

    raw: str
    limit: int = _LONGEST_TEXT

    @property
    def shown(self) -> str:
        return shorten(one_line(mask(self.raw)), self.limit)


class Quotation(Words):
    """A requirement. It is shown word for word, so only what is surely a secret is masked."""

    @property
    def shown(self) -> str:
        return shorten(one_line(mask_tokens(self.raw)), self.limit)


@dataclass(frozen=True)
class Code:
    """A name, a command or some output."""

    raw: str
    limit: int = _LONGEST_TEXT

    @property
    def shown(self) -> str:
        return shorten(visible(mask(self.raw)), self.limit)


class Command(Code):
    """For the reader to type, so it is never broken across lines."""


class Link(Code):
    """The path of an attachment, which holds only characters that are safe in a link."""


class Label(NamedTuple):
    """A state, in gate-check's own words."""

    text: str
    tone: Tone


Span = str | Words | Code | Label
Line = list[Span]


@dataclass
class Item:
    line: Line
    details: list[Line] = field(default_factory=list)
    source: list[str] = field(default_factory=list)  # from `source_lines`


@dataclass
class Section:
    heading: Line
    items: list[Item] = field(default_factory=list)
    paragraphs: list[Line] = field(default_factory=list)  # after the items
    quotation: list[Words] = field(default_factory=list)
    tree: list[Row] = field(default_factory=list)
    is_folded: bool = False  # few readers want it

    @property
    def is_empty(self) -> bool:
        return not (self.items or self.paragraphs or self.quotation or self.tree)


class Document(NamedTuple):
    verdict: Label
    summary: Line  # the rest of the verdict's line
    paragraphs: list[Line]
    sections: list[Section]


def source_lines(lines: Sequence[str]) -> list[str]:
    """The first lines of some code or of a diff, safe to show."""
    shown = []
    for line in lines[:_MOST_SOURCE_LINES]:
        plain = without_colour(line).rstrip().expandtabs(4)
        shown.append(shorten(visible(mask(plain)), _LONGEST_SOURCE_LINE))
    if len(lines) > _MOST_SOURCE_LINES:
        shown.append(f"... and {len(lines) - _MOST_SOURCE_LINES} more")
    return shown


def joined(parts: Sequence[Line], separator: str) -> Line:
    line: Line = []
    for part in parts:
        if line:
            line.append(separator)
        line += part
    return line
