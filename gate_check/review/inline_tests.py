"""Changes to the tests inside a Rust source, which no replay can part from the work."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gate_check.review.languages import RUST
from gate_check.review.source import Source, without_form


class _Statement(NamedTuple):
    function: str
    key: str
    text: str


def changed_lines(before: str, after: str) -> list[str]:
    """The test code that is gone, as `-` lines, then what is new in the same functions, as `+`.

    It is empty if tests were only added, moved, renamed or reformatted.
    """
    old = list(_statements(before))
    new = list(_statements(after))
    gone = _lacking(old, new)
    functions = {statement.function for statement in gone}
    old_functions = {statement.function for statement in old}
    lines: list[str] = []
    for statement in gone:
        lines.extend(f"-{line}" for line in statement.text.split("\n"))
    for statement in _lacking(new, old):
        if statement.function in functions or _disarms(statement, old_functions):
            lines.extend(f"+{line}" for line in statement.text.split("\n"))
    return lines


def _disarms(statement: _Statement, old_functions: set[str]) -> bool:
    """Whether an addition can stop an old test from failing."""
    if statement.function not in old_functions:
        return False
    return bool(re.match(r"#\[(?:ignore|should_panic|cfg)|return\b", statement.text))


def _lacking(statements: list[_Statement], others: list[_Statement]) -> list[_Statement]:
    """Those that `others` lacks. Of equal ones, one that is still in its function is kept."""
    in_function = Counter((other.function, other.key) for other in others)
    anywhere = Counter(other.key for other in others)
    displaced = []
    for statement in statements:
        if in_function[statement.function, statement.key] > 0:
            in_function[statement.function, statement.key] -= 1
            anywhere[statement.key] -= 1
        else:
            displaced.append(statement)
    lacking = []
    for statement in displaced:
        if anywhere[statement.key] > 0:
            anywhere[statement.key] -= 1
        else:
            lacking.append(statement)
    return lacking


def _statements(text: str) -> Iterator[_Statement]:
    """Statements and attributes, which stay the same however their lines are wrapped."""
    source = Source(text, RUST, is_test=False)
    piece = re.compile(r"(?P<skipped>(?:pub )?use\b[^;]*+)|#!?\[[^\]]*+\]?|[^\s;{}][^;{}]*+")
    for span in source.test_spans:
        for match in piece.finditer(source.code, *span):
            code = match[0].rstrip()
            if match["skipped"] or re.match(r"(?:pub |async )*+(?:fn|mod)\b", code):
                continue
            start = match.start()
            end = start + len(code)
            key = _key(source, start, end)
            if key:
                yield _Statement(_function_of(source, start), key, source.text[start:end])


def _key(source: Source, start: int, end: int) -> str:
    """Spacing counts inside a string, where it may be the very thing that is tested."""
    strings = re.compile('"[^"]*+"').finditer(source.code, start, end)
    values = [source.text[string.start() : string.end()] for string in strings]
    return without_form(source.code[start:end]) + "".join(values)


def _function_of(source: Source, position: int) -> str:
    if source.code[position] == "#":
        return source.function_after(position)
    return source.function_before(position)
