"""A plan's lines, and what the importers share."""

import re
from pathlib import PurePath

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import shorten
from gate_check.ledger import blocks, source, syntax

HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_RUNNERS = "npm|npx|pnpm|yarn|bun|node|deno|python3?|pytest|uv|tox|make|just|cargo|go|mvn|gradle|dotnet|bash|sh|ruff|mypy|tsc"


class Plan:
    def __init__(self, data: bytes, file: str) -> None:
        self.file = file
        self.raw = [source.readable(line) for line in source.decode(data, file).lines]
        self.lines = [syntax.plain(line) for line in self.raw]
        self.warnings: list[Problem] = []
        found = blocks.scan(self.lines)
        self.hidden = found.hidden_rows()
        self._unclosed = [
            row for row, span in (found.fences | found.comments).items() if not span.closed
        ]

    def rows(self) -> list[tuple[int, str]]:
        """The lines outside fences and comments."""
        return [(row, line) for row, line in enumerate(self.lines) if row not in self.hidden]

    def refuse_unclosed(self) -> None:
        for row in self._unclosed:
            raise self.error(row, "unclosed fence or comment, which hides what follows; close it")

    @property
    def title(self) -> str:
        first = next(
            (
                found[2]
                for _, line in self.rows()
                if (found := HEADING.match(line)) and found[1] == "#"
            ),
            "",
        )
        return first.strip() or PurePath(self.file).stem

    def error(self, row: int, message: str) -> GateCheckError:
        return GateCheckError(message, self.file, row + 1)

    def not_taken(self, row: int, form: str) -> None:
        message = (
            f'"{shorten(self.lines[row].strip(), 60)}" looks like a task but was not taken; {form}'
        )
        self.warnings.append(Problem(message, self.file, row + 1))


def labelled(line: str, label: str) -> str | None:
    """What follows `Label:`, whether bare, bulleted or bold."""
    found = re.match(
        rf"(?i)\**(?:{label})(?: \([^)]*\))?\**:\**\s*(.*)",
        line[syntax.bullet_width(line) :].strip(),
    )
    return found[1].strip() if found else None


def one_command(text: str, *, any_program: bool = False) -> str | None:
    """The command, if the text is one code span that is plainly meant to succeed. A backtick alone proves nothing."""
    found = re.fullmatch(
        r"(?i)(?:run )?`([^`]+)`(?: (?:passes|succeeds|exits (?:with )?0))?\.?", text.strip()
    )
    is_command = found and (
        any_program or re.match(rf"(?:\S*/)?(?:{_RUNNERS})(?: |$)|\./\S", found[1])
    )
    return found[1].strip() or None if found and is_command else None
