"""How test files have changed, in lines that a person can read."""

from functools import cached_property

from gate_check.base import line_diff
from gate_check.base.text import shorten
from gate_check.contract import agreed_tests
from gate_check.contract.agreed_tests import TestSet
from gate_check.contract.work import Work
from gate_check.runners.file_roles import Role

_MOST_LINES_OF_A_HUNK = 8
_MOST_LINES_OF_A_FILE = 14
_MOST_FILES = 4
_LONGEST_LINE = 200
_NOT_TEXT = ["-(its bytes)", "+(other bytes)"]


class Changes:
    """Some files, from how `then` has them to the present."""

    def __init__(self, then: TestSet, names: list[str], work: Work) -> None:
        self.names = names
        self._then = then
        self._work = work
        self._hunks: dict[str, list[list[str]]] = {}

    @cached_property
    def _at_base(self) -> dict[str, bytes]:
        return self._work.contents_at_base([name for name in self.names if name not in self._then])

    def hunks(self, name: str) -> list[list[str]]:
        """Less what a formatter could have done."""
        if name not in self._hunks:
            self._hunks[name] = self._compare(name)
        return self._hunks[name]

    def _compare(self, name: str) -> list[list[str]]:
        if name in self._then:
            old = line_diff.as_text(agreed_tests.content_in(self._then, name, self._work))
        else:
            old = line_diff.as_text(self._at_base.get(name))
        new = line_diff.as_text(self._work.content_now(name))
        if old is None or new is None:
            return [_NOT_TEXT]
        return [hunk for hunk in line_diff.hunks(old, new) if not line_diff.is_only_layout(hunk)]

    def removes_code(self, name: str) -> bool:
        return any(map(line_diff.removed_code, self.hunks(name)))

    def may_ask_less(self, name: str) -> bool:
        """False for a formatter's work, and for tests that were only added to."""
        if self._work.role_of(name) is Role.TEST:
            return self.removes_code(name)
        return bool(self.hunks(name))

    def likeliest_lines(self, failed_names: tuple[str, ...] = ()) -> list[str]:
        """Those of the files that most likely matter, each under its name."""
        failures = " ".join(failed_names)

        def rank(name: str) -> int:
            if name.rpartition("/")[2].partition(".")[0] in failures:
                return 0
            if self._work.role_of(name) is not Role.TEST:
                return 1
            return 2

        names = [name for name in sorted(self.names, key=rank) if self.hunks(name)]
        # Tests that were merely added to explain no failure in some other file.
        names = [name for name in names if self.may_ask_less(name) or rank(name) == 0] or names
        lines = []
        for name in names[:_MOST_FILES]:
            lines.append(f"@@ {self._work.project_files.from_root(name)}")
            lines += shown(self.hunks(name))
        return lines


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
