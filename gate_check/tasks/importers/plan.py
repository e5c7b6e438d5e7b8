"""A plan's lines, and what the importers share."""

import re
from functools import cached_property
from pathlib import PurePath

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import shorten, visible
from gate_check.ledger import blocks, source, syntax
from gate_check.tasks import imported_text

HEADING = re.compile(r" {0,3}(?P<hashes>#{1,6})[ \t]+(?P<text>.*)")
_RUNNERS = (
    "npm|npx|pnpm|yarn|bun|node|deno|python3?|pytest|uv|tox|make|just|cargo|go|mvn|gradle|dotnet"
    "|bash|sh|ruff|mypy|tsc"
)
_KNOWN_PROGRAM = rf"(?:\S*/)?(?:{_RUNNERS})(?:\s|$)|\./\S"
_SUCCEEDING_CODE_SPAN = r"(?i)(?:run )?`([^`]+)`(?: (?:passes|succeeds|exits (?:with )?0))?\.?"


class Plan:
    def __init__(self, data: bytes, file: str) -> None:
        self.file = file
        self.raw = [source.readable(line) for line in source.decode(data, file).lines]
        self.lines = [syntax.plain(line) for line in self.raw]
        self.warnings: list[Problem] = []
        self._blocks = blocks.scan(self.lines, file)
        self.hidden = self._blocks.hidden_rows()

    @cached_property
    def in_comments(self) -> set[int]:
        return {
            row for start, span in self._blocks.comments.items() for row in range(start, span.stop)
        }

    def shown_lines(self) -> list[str]:
        """The lines outside fences and comments."""
        return [line for row, line in enumerate(self.lines) if row not in self.hidden]

    def refuse_unclosed(self) -> None:
        for row, span in (self._blocks.fences | self._blocks.comments).items():
            if not span.closed:
                message = "unclosed fence or comment, which hides what follows; close it"
                raise self.error(row, message)

    @property
    def title(self) -> str:
        """The first top-level heading, or else the file's name."""
        file_stem = PurePath(self.file).stem
        for row, line in enumerate(self.lines):
            heading = HEADING.match(line)
            if heading and heading["hashes"] == "#" and row not in self.hidden:
                return self.as_written(row, heading["text"].strip()) or file_stem
        return file_stem

    def as_written(self, row: int, text: str) -> str:
        """The last `text` in one of `lines`, with the spaces and colons that the file has."""
        start = self.lines[row].rindex(text)
        return self.raw[row][start : start + len(text)]

    def exact(self, row: int | None, value: str) -> str:
        """Return a command or another value that must not be altered, or raise if it is harmful."""
        character = imported_text.harmful_character(value.replace("\n", ""))
        if not character:
            return value
        message = (
            f'"{shorten(visible(value), 60)}" holds the control character {visible(character)}; '
            "remove it, or write it as an escape that the command understands"
        )
        if row is None:
            raise GateCheckError(message, self.file)
        raise self.error(row, message)

    def command_on(self, row: int, text: str, *, any_program: bool = False) -> str | None:
        """As `command_in`, for text from one of `lines`. The command is as the file has it."""
        command = command_in(text, any_program=any_program)
        if not command:
            return None
        start = self.lines[row].rindex(text) + text.index(command, text.index("`"))
        return self.exact(row, self.raw[row][start : start + len(command)])

    def error(self, row: int, message: str) -> GateCheckError:
        return GateCheckError(message, self.file, row + 1)

    def warn_not_taken(self, row: int, remedy: str) -> None:
        excerpt = shorten(self.lines[row].strip(), 60)
        message = f'"{excerpt}" looks like a task but was not taken; {remedy}'
        self.warnings.append(Problem(message, self.file, row + 1))


def after_label(line: str, label_pattern: str) -> str | None:
    """What follows `Label:`, whether bare, bulleted or bold. None if the line has no such label."""
    text = syntax.without_bullet(line).strip()
    match = re.match(rf"(?i)\**(?:{label_pattern})(?: \([^)]*\))?\**:\**\s*(.*)", text)
    if not match:
        return None
    return match[1].strip()


def command_in(text: str, *, any_program: bool = False) -> str | None:
    """The command, if the text is one code span that is plainly meant to succeed.

    Backticks also mark names and paths, so the program has to be a known one unless `any_program`.
    """
    match = re.fullmatch(_SUCCEEDING_CODE_SPAN, text.strip())
    if not match:
        return None
    if not any_program and not re.match(_KNOWN_PROGRAM, match[1]):
        return None
    return match[1].strip() or None
