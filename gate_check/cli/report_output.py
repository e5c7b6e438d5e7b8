"""Printing the final report: drawn on a terminal, and as Markdown anywhere else."""

import shutil
import sys

from gate_check.cli import output
from gate_check.render import markdown, message, terminal
from gate_check.render.report import Report

_NARROWEST = 30
_WIDEST = 110


def begin(as_json: bool) -> None:
    """Call this before anything is measured, so that a saved report is never an input."""
    if as_json:
        output.begin_json()
    else:
        output.begin_markdown()


def print_report(report: Report) -> None:
    document = message.compose(report)
    if not sys.stdout.isatty():
        output.print_document(markdown.render(document))
        return
    width = min(max(shutil.get_terminal_size().columns - 1, _NARROWEST), _WIDEST)
    for line in terminal.render(document, width):
        output.say(*map(_part, line))


def _part(piece: terminal.Piece) -> str | output.Styled:
    if piece.style:
        return output.Styled(piece.text, piece.style)
    return piece.text
