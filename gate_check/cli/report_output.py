"""Printing the final report."""

from gate_check.cli import output
from gate_check.render import markdown
from gate_check.render.report import Report


def begin(as_json: bool) -> None:
    """Call this before anything is measured, so that a saved report is never an input."""
    if as_json:
        output.begin_json()
    else:
        output.begin_markdown()


def print_report(report: Report) -> None:
    output.print_document(markdown.render(report))
