"""Which of the product's constant answers are the very ones that a test asks for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gate_check.review import examples, languages, literals
from gate_check.review.answers import Answer
from gate_check.review.examples import Example
from gate_check.review.source import Source

# An assertion may hold a message or a name, and a branch may look at only some arguments.
_SPARE_GIVEN = 2
_SPARE_EXPECTED = 1
_MOST_ALIKE = 20
# `module.exports = function` has whatever name a test imports it under.
_UNNAMED_EXPORT = "exports"
_DEFAULT_IMPORT = r"""\b(\w++)(?: = require\(| from )['"]\."""


class Suspect(NamedTuple):
    file: str
    language: languages.Language
    answer: Answer
    function: str  # the one that holds it
    functions: frozenset[str]  # all of its file's


def confirm(suspects: Sequence[Suspect], tests: Iterable[tuple[str, str, bool]]) -> dict[int, str]:
    """The place of a matching assertion, by the index of each suspect that has one.

    `tests` gives a file's name, its text, and whether all of it is tests.
    """
    if not suspects:
        return {}
    by_literals = defaultdict(list)
    for index, suspect in enumerate(suspects):
        by_literals[_longest(suspect.answer.given)].append(index)
    functions = set[str]().union(*{suspect.functions for suspect in suspects})
    places: dict[int, str] = {}
    for name, text, is_test in tests:
        language = languages.of(name)
        if not language:
            continue
        aliases = set()
        if _UNNAMED_EXPORT in functions:
            aliases = set(re.findall(_DEFAULT_IMPORT, text)) - functions
        called = (functions | aliases).intersection(re.findall(r"\b\w++(?=\()", text))
        if not called:
            continue
        source = Source(text, language, is_test)
        for example in examples.find(source, called):
            if example.function in aliases:
                example = example._replace(function=_UNNAMED_EXPORT)
            for literal in example.given:
                for index in by_literals.get(literal, [])[:_MOST_ALIKE]:
                    suspect = suspects[index]
                    if suspect.language is language and _matches(suspect, example, called):
                        places.setdefault(index, f"{name}:{source.line_number(example.position)}")
    return _without_true_tables(suspects, places)


def _longest(values: literals.Literals) -> str:
    return max(sorted(values), key=len)


def _matches(suspect: Suspect, example: Example, called: set[str]) -> bool:
    answer = suspect.answer
    if not answer.given <= example.given or not answer.result <= example.expected:
        return False
    is_whole_answer = len(answer.result) > 1 and answer.result == example.expected
    if len(example.given - answer.given) > _SPARE_GIVEN and not is_whole_answer:
        return False
    if len(example.expected - answer.result) > _SPARE_EXPECTED:
        return False
    if answer.result <= literals.TRUTH_VALUES:
        # There are only two such answers, so all else must agree.
        return example.function == suspect.function and example.given == answer.given
    if example.function:
        return example.function in suspect.functions
    if answer.table is None:
        return suspect.function in called
    # One pair that is in two tables is more often shared data than an answer.
    return answer.rows > 1 and not called.isdisjoint(suspect.functions)


def _without_true_tables(suspects: Sequence[Suspect], places: dict[int, str]) -> dict[int, str]:
    """A table that mostly holds what no test asks for is there for its own sake."""
    matched = defaultdict(set)
    for index in places:
        suspect = suspects[index]
        matched[suspect.file, suspect.answer.table].add(suspect.answer.given)
    kept = {}
    for index, place in places.items():
        suspect = suspects[index]
        if len(matched[suspect.file, suspect.answer.table]) * 2 > suspect.answer.rows:
            kept[index] = place
    return kept
