"""What the readers of all runners share: rules for lines, and a tally."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

MOST_NAMES = 50
_LONGEST_NAME = 200
_ABSOLUTE_FOLDER = r"(?<![\w.:/\\)\]}-])(?:/|[A-Za-z]:[\\/])(?:[^\s/\\]+[/\\])+(?=[^\s/\\]+\.\w)"

_Handler = Callable[..., None]
_Method = TypeVar("_Method", bound=_Handler)
_PATTERNS: dict[_Handler, str] = {}


def on(pattern: str) -> Callable[[_Method], _Method]:
    """Call a reader's method, with the pattern's groups, for each line that matches in full.

    The first rule that matches has the line.
    """

    def register(method: _Method) -> _Method:
        _PATTERNS[method] = pattern
        return method

    return register


class Reader:
    """Reads one stream of lines for one runner. Its tally counts once it `is_recognised`."""

    def __init__(self) -> None:
        self.passed = 0
        self.failed = 0
        self.skipped = 0
        self.unloadable = 0
        self.names: set[str] = set()
        self.is_recognised = False
        self.is_exact = True
        self.may_have_run_more = False  # something ran that prints no count, so zero is unproven
        self.is_quoting = False  # these lines are a test's own output, and not for other readers
        self.previous_line = ""
        self._any_rule, self._rules = self._compiled_rules()

    def feed(self, line: str) -> None:
        found = self._any_rule.fullmatch(line)
        if found:
            method, groups = self._rules[found.lastindex or 0]
            method(self, *found.groups("")[groups])
        self.previous_line = line

    def finish(self) -> None:
        """Settle whatever had to wait for the end of the output."""

    def add(self, *, passed: int = 0, failed: int = 0, skipped: int = 0) -> None:
        self.is_recognised = True
        self.passed += max(passed, 0)
        self.failed += max(failed, 0)
        self.skipped += skipped

    def add_unloadable(self, name: str) -> None:
        self.is_recognised = True
        self.unloadable += 1
        self.add_name(name)

    def add_name(self, name: str) -> None:
        """Keep the first names by the alphabet, which parallel runs cannot reorder."""
        name = re.sub(_ABSOLUTE_FOLDER, "", name.strip())
        if name:
            self.names.add(name.removeprefix("./")[:_LONGEST_NAME])
        if len(self.names) > MOST_NAMES:
            self.names.remove(max(self.names))

    @classmethod
    @cache
    def _compiled_rules(cls) -> tuple[re.Pattern[str], dict[int, tuple[_Handler, slice]]]:
        """One regex for all the rules; and each rule's method and groups, by its own group."""
        patterns = []
        rules = {}
        group = 1
        for method in vars(cls).values():
            if callable(method) and method in _PATTERNS:
                inner_groups = re.compile(_PATTERNS[method]).groups
                patterns.append(f"({_PATTERNS[method]})")
                rules[group] = (method, slice(group, group + inner_groups))
                group += inner_groups + 1
        return re.compile("|".join(patterns)), rules


class Counts(dict[str, int]):
    """The numbers in `2 passed, 1 failed`, by their labels. One that is absent is 0."""

    def __init__(self, text: str) -> None:
        for number, label in re.findall(r"(?<!\d)(\d++) ([a-z]++(?: [a-z]++)*+)", text):
            self[label] = int(number)

    def __missing__(self, label: str) -> int:
        return 0
