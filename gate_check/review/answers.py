"""Branches and tables in the product that give a constant for a constant."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gate_check.review import literals
from gate_check.review.languages import PYTHON, RUST
from gate_check.review.literals import Literals
from gate_check.review.source import REACH, Source, Span

_COMPARISON = r"==| in |(?i:equal)|matches!|\.includes\("
_RESULT = r"[\s{]*+(?:return\b|yield\b|\w++ = )?\s*+"
_RESULT_END = r"[;\n]| else\b"
_MOST_ROWS = 12


class Answer(NamedTuple):
    given: Literals
    result: Literals
    span: Span
    table: int | None = None  # where its table starts
    rows: int = 1


def find(source: Source) -> Iterator[Answer]:
    for answer in (*_branches(source), *_tables(source)):
        if not answer.given or not answer.result or source.in_tests(answer.span.start):
            continue
        if not literals.are_commonplace(answer.given) and answer.given != answer.result:
            yield answer


def _branches(source: Source) -> Iterator[Answer]:
    for match in re.finditer(r"\b(?:(?:el)?if|case)\b| \?\s| =>\s", source.code):
        word = match[0].strip()
        if word == "case":
            mark = source.find(":|->", match.end())
            yield _answer(source, Span(match.end(), mark.start), mark.end, _RESULT_END)
        elif word == "=>" and source.language is RUST:
            pattern = _back_to(source, match.start(), r"\n|\bmatch\b[^{\n]*+\{")
            yield _answer(source, pattern, match.end(), r"[,;\n]")
        elif word == "?":
            condition = _back_to(source, match.start(), r"[;?]|\breturn\b| =>? |\s: ")
            if _compares(source, condition):
                yield _answer(source, condition, match.end(), r"\s:\s")
        elif word != "=>":
            yield from _if(source, match)


def _if(source: Source, keyword: re.Match[str]) -> Iterator[Answer]:
    if source.language is PYTHON:
        mark = source.find(r":|\belse\b|\n", keyword.end())
    else:
        mark = source.find(r" \{|(?<=\))(?:\{|\s++(?=\w))|;", keyword.end())
    condition = Span(keyword.end(), mark.start)
    if not _compares(source, condition):
        return
    if source.code[mark.start : mark.end] == "else":
        value = _back_to(source, keyword.start(), r"\n|\b(?:return|else)\b| = ")
        result = literals.of_constant(source, value)
        yield Answer(literals.within(source, condition), result, Span(value.start, mark.end))
    else:
        yield _answer(source, condition, mark.end, _RESULT_END)


def _compares(source: Source, condition: Span) -> bool:
    return bool(re.compile(_COMPARISON).search(source.code, *condition))


def _back_to(source: Source, end: int, boundary: str) -> Span:
    """From the last boundary before `end`, less the white space after it."""
    start = max(end - REACH // 3, 0)
    for match in re.compile(rf"(?:{boundary})\s*+(?=\S)").finditer(source.code, start, end):
        start = match.end()
    return Span(start, end)


def _answer(source: Source, condition: Span, after: int, ending: str) -> Answer:
    start = after
    lead = re.compile(_RESULT).match(source.code, after, after + REACH)
    if lead:
        start = lead.end()
    brace = source.code.rfind("{", after, start)
    if source.language is PYTHON and brace != -1:
        start = brace
    value = Span(start, source.find(ending, start).start)
    result = literals.of_constant(source, value)
    return Answer(literals.within(source, condition), result, Span(condition.start, value.end))


def _tables(source: Source) -> Iterator[Answer]:
    """Small ones only: a row in a large table, with a test of it, is ordinary work."""
    for opener, closer in source.closers.items():
        if closer - opener > REACH * 2:
            continue
        rows = list(source.cells(opener))
        if source.code.endswith("Map.of", 0, opener):
            pairs = list(zip(rows[::2], rows[1::2], strict=False))
        elif len(rows) <= _MOST_ROWS:
            pairs = [pair for row in rows for pair in _pair(source, opener, row)]
        else:
            continue
        size = max(len(pairs), len(rows) - len(pairs))
        for key, value in pairs:
            given = literals.of_constant(source, key)
            result = literals.of_constant(source, value)
            yield Answer(given, result, Span(key.start, value.end), opener, size)


def _pair(source: Source, opener: int, row: Span) -> Iterator[tuple[Span, Span]]:
    """A row's key and value, from `key: value`, `(key, value)` or `[key, value]`."""
    colon = source.find(":", *row)
    if colon.end > colon.start and source.code[opener] == "{":
        yield Span(row.start, colon.start), Span(colon.end, row.end)
    elif source.code[opener] == "[" and source.code[row.start] in "([":
        cells = list(source.cells(row.start))
        if len(cells) == 2:
            yield cells[0], cells[1]
