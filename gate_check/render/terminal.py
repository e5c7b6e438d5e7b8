"""A document as wrapped lines of styled text, for a person at a terminal."""

import re
import unicodedata
from typing import NamedTuple

from gate_check.render.document import Code, Command, Document, Item, Label, Line, Section, Words
from gate_check.render.drawing import Row

_DIFF_STYLES = {"+": "green", "-": "red"}


class Piece(NamedTuple):
    text: str
    style: str | None = None  # one of those that `cli/output.py` knows


Drawn = list[Piece]  # one line of the screen


def render(document: Document, width: int) -> list[Drawn]:
    headline = _pieces([document.verdict]) + _styled(_pieces([": ", *document.summary]), "bold")
    lines = _wrapped(headline, "", "  ", width)
    for paragraph in document.paragraphs:
        lines += _wrapped(_pieces(paragraph), "", "", width)
    for section in document.sections:
        lines.append([])
        if section.is_folded:
            lines += _folded(section, width)
        else:
            lines += _section(section, width)
    return lines


def _section(section: Section, width: int) -> list[Drawn]:
    lines = _wrapped(_styled(_pieces(section.heading), "bold"), "", "", width)
    for item in section.items:
        lines += _item(item, width)
    for paragraph in section.paragraphs:
        lines += _wrapped(_styled(_pieces(paragraph), "dim"), "  ", "  ", width)
    for words in section.quotation:
        lines += _wrapped(_pieces([words]), "  | ", "  | ", width)
    lines += [_tree_row(row) for row in section.tree]
    return lines


def _folded(section: Section, width: int) -> list[Drawn]:
    """Dimmed, and cut to a line for each item."""
    texts = [_plain(section.heading)]
    texts += [f"  {_plain(item.line)}" for item in section.items]
    return [[Piece(_cut(text, width), "dim")] for text in texts]


def _item(item: Item, width: int) -> list[Drawn]:
    lines = _wrapped(_pieces(item.line), "  - ", "    ", width)
    for line in item.source:
        lines.append([Piece("    | ", "dim"), Piece(line, _DIFF_STYLES.get(line[:1]))])
    for detail in item.details:
        last = detail[-1]
        if isinstance(last, Command):
            lines += _wrapped(_pieces(detail[:-1]), "    ", "      ", width)
            lines.append([Piece("      "), Piece(last.shown, "cyan")])
        else:
            lines += _wrapped(_pieces(detail), "    ", "      ", width)
    return lines


def _tree_row(row: Row) -> Drawn:
    text = f"  {row.label}"
    if row.progress:
        text += f"  {row.progress.state} {row.progress.met}/{row.progress.total}"
        if row.folded:
            text += f", {row.folded} more below"
    return [Piece(text)]


def _pieces(line: Line) -> list[Piece]:
    pieces = []
    for span in line:
        if isinstance(span, Label):
            pieces.append(Piece(span.text, span.tone.value))
        elif isinstance(span, Code):
            pieces.append(Piece(span.shown, "cyan"))
        elif isinstance(span, Words):
            for index, text in enumerate(re.split(r"`([^`]+)`", span.shown)):
                is_code = index % 2 == 1
                pieces.append(Piece(text, "cyan" if is_code else None))
        else:
            pieces.append(Piece(span))
    return pieces


def _styled(pieces: list[Piece], style: str) -> list[Piece]:
    return [Piece(piece.text, piece.style or style) for piece in pieces]


def _plain(line: Line) -> str:
    return "".join(piece.text for piece in _pieces(line))


def _wrapped(pieces: list[Piece], first_margin: str, margin: str, width: int) -> list[Drawn]:
    """A word that is too long is left for the terminal to wrap, so that it can still be copied."""
    lines = [[Piece(first_margin)]]
    used = len(first_margin)
    for index, word in enumerate(_words(pieces)):
        size = sum(_columns(piece.text) for piece in word)
        if index and used + 1 + size > width:
            lines.append([Piece(margin)])
            used = len(margin)
        elif index:
            word[0] = word[0]._replace(text=f" {word[0].text}")
            used += 1
        for piece in word:
            _append(lines[-1], piece)
        used += size
    return lines


def _append(line: Drawn, piece: Piece) -> None:
    """Text of one style stays in one piece, so that no escape sequence splits a phrase."""
    if line[-1].style == piece.style:
        line[-1] = Piece(line[-1].text + piece.text, piece.style)
    else:
        line.append(piece)


def _words(pieces: list[Piece]) -> list[list[Piece]]:
    """What stands between the places where a line may break. Code has no such place."""
    words: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece.style == "cyan":
            words[-1].append(piece)
            continue
        for index, text in enumerate(piece.text.split(" ")):
            if index:
                words.append([])
            if text:
                words[-1].append(Piece(text, piece.style))
    return [word for word in words if word]


def _cut(text: str, width: int) -> str:
    if _columns(text) <= width:
        return text
    text = text[:width]
    while _columns(text) > width - 3:
        text = text[:-1]
    return text + "..."


def _columns(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in ("W", "F") for character in text)
    return len(text) + wide
