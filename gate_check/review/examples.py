"""What a test file gives to a function, and what it expects back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gate_check.review import literals
from gate_check.review.literals import Literals
from gate_check.review.source import REACH, Source, Span

_STATEMENT_START = r"[^\s;{})\]]"
_ASSERTION = (
    r"\b(?:assert|expect|require\.|should|t\.(?:is|equal|same|deepEqual)\b)|^if\b.*(?:!=|!)"
)
_ASSIGNMENT = r"(?:(?!if\b)[\w<>\[\]]++ ++){0,2}(\w++)(?:, \w++)?(?:: [\w<>\[\]&]++)? :?= "
_CALL = r"\b(\w++)\("
_ROW = r"(?<![\w)\]>!])[(\[{]|\b(?:param|of|arguments|case|test_case)\("
_NEGATION = r"\bassert not\b|False\b|Falsy\b|\bassert(?:!|\.ok)?\(!|^if (?!.*!)"
_MOST_CELLS = 6


class Example(NamedTuple):
    function: str  # empty for a row of a table, which does not say
    given: Literals
    expected: Literals
    position: int


def find(source: Source, functions: set[str]) -> Iterator[Example]:
    """The assertions about `functions`, and the rows of any table."""
    for span in source.test_spans:
        yield from _assertions(source, span, functions)
        for match in re.compile(_ROW).finditer(source.code, *span):
            yield from _row(source, match.end() - 1)


def _assertions(source: Source, span: Span, functions: set[str]) -> Iterator[Example]:
    values: dict[str, Span] = {}
    for statement in _statements(source, span):
        code = source.code[statement.start : statement.end]
        assignment = re.match(_ASSIGNMENT, code)
        if assignment:
            values[assignment[1]] = Span(statement.start + assignment.end(), statement.end)
        elif re.search(_ASSERTION, code):
            yield from _calls(source, statement, values, functions)


def _statements(source: Source, span: Span) -> Iterator[Span]:
    """Each statement, including those in the blocks and callbacks of another."""
    position = span.start
    while True:
        start = re.compile(_STATEMENT_START).search(source.code, position, span.end)
        if not start:
            return
        end = source.find(r"\n(?![ \t]*+\.)|;(?! \w++ !=)| \{\s", start.start()).end
        block = re.compile(r"(?:=>|->|\)) \{").search(source.code, start.start(), end - 2)
        if block:
            end = block.end()
        position = max(end, start.end())
        yield Span(start.start(), position)


def _calls(
    source: Source, statement: Span, values: dict[str, Span], functions: set[str]
) -> Iterator[Example]:
    parts = _with_variables(source, statement, values)
    truth = "true"
    if re.search(_NEGATION, source.code[statement.start : statement.end]):
        truth = "false"
    for part in parts:
        for call in re.compile(_CALL).finditer(source.code, *part):
            if call[1] not in functions:
                continue
            arguments = Span(call.end(), source.find(r"\)", call.end()).start)
            inside = _with_variables(source, arguments, values)
            outside = [other for other in parts if other != part and other not in inside]
            outside += [Span(part.start, call.start()), Span(arguments.end, part.end)]
            expected = _literals_in(source, outside) or frozenset([truth])
            yield Example(call[1], _literals_in(source, inside), expected, statement.start)


def _with_variables(source: Source, span: Span, values: dict[str, Span]) -> list[Span]:
    """The span, and what was last assigned to each name in it."""
    names = re.compile(r"(?<![\w.])\w++(?![\w(=])").findall(source.code, *span)
    return [span, *(values[name] for name in dict.fromkeys(names) if name in values)][:_MOST_CELLS]


def _literals_in(source: Source, spans: list[Span]) -> Literals:
    return frozenset().union(*(literals.within(source, span) for span in spans))


def _row(source: Source, opener: int) -> Iterator[Example]:
    """Any cell may be the expected value of those before it."""
    if source.closers.get(opener, opener) - opener > REACH:
        return
    cells = list(source.cells(opener))
    if not 2 <= len(cells) <= _MOST_CELLS:
        return
    given: Literals = frozenset()
    for cell in cells:
        value = literals.within(source, cell)
        if given and value:
            yield Example("", given, value, opener)
        given |= value
