"""How test files have changed, in lines that a person can read."""

from gate_check.base import line_diff
from gate_check.base.text import shorten
from gate_check.contract import agreed_tests
from gate_check.contract.agreed_tests import TestSet
from gate_check.contract.work import Work

_MOST_LINES_OF_A_HUNK = 8
_MOST_LINES_OF_A_FILE = 14
_LONGEST_LINE = 200
_NOT_TEXT = ["-(its bytes)", "+(other bytes)"]


def hunks(then: TestSet, name: str, work: Work) -> list[list[str]]:
    """From `then` to the present, less what a formatter could have done."""
    old = line_diff.as_text(agreed_tests.content_in(then, name, work))
    new = line_diff.as_text(work.content_now(name))
    if old is None or new is None:
        return [_NOT_TEXT]
    return [hunk for hunk in line_diff.hunks(old, new) if not line_diff.is_only_layout(hunk)]


def shown(file_hunks: list[list[str]]) -> list[str]:
    """A few lines. What was removed says more than what was added, so it comes first."""
    lines = []
    for hunk in sorted(file_hunks, key=lambda hunk: not line_diff.removed_lines(hunk)):
        lines += _cut(hunk, _MOST_LINES_OF_A_HUNK)
    return [shorten(line, _LONGEST_LINE) for line in _cut(lines, _MOST_LINES_OF_A_FILE)]


def _cut(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], "..."]
