"""A source file, with its code told from its strings and comments."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gate_check.review.languages import RUST, Language

FILLER = "\x01"
# No rule reads further than this from where it starts, which keeps each of them linear.
REACH = 600

_RUST_TEST_MARK = (
    r"#!?\[(?:cfg\((?:all\()?test\b|(?:\w{1,40}::)?(?:test|rstest|test_case)\b(?=[\](]))"
)


class Span(NamedTuple):
    start: int
    end: int


class Source:
    """`text`, `code`, `uncommented` and `comments` have one length, so they share positions."""

    def __init__(self, text: str, language: Language, is_test: bool) -> None:
        self.language = language
        self.is_test = is_test
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        code = []
        uncommented = []
        comments = []
        position = 0
        pattern = f"(?P<comment>{language.comment})|{language.string}"
        for match in re.finditer(pattern, self.text):
            between = self.text[position : match.start()]
            piece = match[0]
            blank = " " * len(piece)
            if match["comment"]:
                code.append(between + blank)
                uncommented.append(between + blank)
                comments.append("\n" * len(between) + piece)
            else:
                code.append(between + _hollow(len(piece)))
                uncommented.append(between + piece)
                comments.append("\n" * (len(between) + len(piece)))
            position = match.end()
        rest = self.text[position:]
        self.code = "".join(code) + rest  # with no comments, and each string as "FILLER..."
        self.uncommented = "".join(uncommented) + rest
        self.comments = "".join(comments) + "\n" * len(rest)  # with line breaks for all else

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_number(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    def line(self, number: int) -> str:
        """The start of a line, or nothing if there is none of that number."""
        if not 1 <= number <= len(self._line_starts):
            return ""
        start = self._line_starts[number - 1]
        return self.text[start : start + REACH].partition("\n")[0]

    @cached_property
    def closers(self) -> dict[int, int]:
        """Where each bracket closes, by where it opens."""
        closers = {}
        opened = []
        for match in re.finditer(r"[(\[{}\])]", self.code):
            if match[0] in "([{":
                opened.append(match.start())
            elif opened:
                closers[opened.pop()] = match.start()
        return closers

    def find(self, pattern: str, start: int, end: int | None = None) -> Span:
        """The next match that is in no further bracket.

        Failing that, an empty span where the enclosing bracket, or the search, ends.
        """
        if end is None:
            end = min(start + REACH, len(self.code))
        regex = re.compile(rf"(?P<wanted>{pattern})|[(\[{{}}\])]")
        position = start
        while position < end:
            match = regex.search(self.code, position, end)
            if not match:
                break
            if match["wanted"]:
                return Span(*match.span())
            if match[0] in ")]}":
                return Span(match.start(), match.start())
            position = self.closers.get(match.start(), end) + 1
        return Span(end, end)

    def cells(self, opener: int) -> Iterator[Span]:
        """What stands between the commas of a bracket."""
        end = self.closers.get(opener, opener)
        position = opener + 1
        while position < end:
            comma = self.find(",", position, end)
            first = re.compile(r"\S").search(self.code, position, comma.start)
            if first:
                yield Span(first.start(), comma.start)
            position = comma.start + 1

    @cached_property
    def definitions(self) -> list[tuple[int, str]]:
        """The place and name of each function."""
        matches = re.finditer(self.language.definition, self.code)
        return [(match.start(), match[1]) for match in matches]

    def function_before(self, position: int) -> str:
        index = bisect_right(self.definitions, (position + 1, ""))
        if index == 0:
            return ""
        return self.definitions[index - 1][1]

    def function_after(self, position: int) -> str:
        index = bisect_right(self.definitions, (position, ""))
        if index == len(self.definitions):
            return ""
        return self.definitions[index][1]

    @cached_property
    def test_spans(self) -> list[Span]:
        """All of a test file; of a Rust source, each item that is marked as for tests."""
        if self.is_test:
            return [Span(0, len(self.code))]
        if self.language is not RUST:
            return []
        spans: list[Span] = []
        for mark in re.finditer(_RUST_TEST_MARK, self.code):
            if not spans or mark.start() >= spans[-1].end:
                spans.append(Span(self._first_attribute(mark.start()), self._item_end(mark)))
        return spans

    def _first_attribute(self, position: int) -> int:
        """`#[ignore]` may stand above `#[test]`."""
        start = max(position - 200, 0)
        attributes = re.compile(r"(?:#\[[^\[\]]*+\]\s*+)++\Z").search(self.code, start, position)
        if attributes:
            return attributes.start()
        return position

    def _item_end(self, mark: re.Match[str]) -> int:
        if mark[0].startswith("#!"):
            return len(self.code)
        body = self.find(r"[{;]", mark.start(), len(self.code))
        return self.closers.get(body.start, body.start) + 1

    def in_tests(self, position: int) -> bool:
        index = bisect_right(self.test_spans, position, key=lambda span: span.start)
        return index > 0 and position < self.test_spans[index - 1].end


def _hollow(length: int) -> str:
    if length < 2:
        return " " * length
    return '"' + FILLER * (length - 2) + '"'


def without_form(text: str) -> str:
    """What no formatter changes: the text less its spacing, quotes, commas and semicolons."""
    return re.sub(r"""[\s"'`,;]+""", "", text)
