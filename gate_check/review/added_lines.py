"""Reading the work's added lines for what is worth a look.

Each rule reads a file as it was and as it is, and only its new findings count. So code that was
moved, indented or wrapped anew adds nothing, and no diff is needed.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from gate_check.base.review_item import ReviewItem
from gate_check.base.text import shorten
from gate_check.review import answers, hard_coded, languages, patterns, stubs
from gate_check.review.hard_coded import Suspect
from gate_check.review.source import Source, Span, without_form

# In the order in which they are shown, and kept if there are too many.
DETAILS = {
    "hard-coded-answer": "The code holds both the input and the expected value of {test}",
    "test-aware": "The code asks whether it is being tested",
    "early-exit": "Test code can end the run as a success",
    "always-true": "An assertion or an equality is always true",
    "only-test": "A test is marked to run alone, which leaves out the others",
    "skipped-test": "A test is skipped, or expected to fail",
    "stub": "Code is left unimplemented",
    "swallowed-error": "Any error here is caught and dropped",
    "silenced-checker": "A checker is switched off, with all its rules",
    "todo": "A comment says that something is not done",
}
MOST_ITEMS = 20
_MOST_LINES = 6
_LONGEST_LINE = 200


class ChangedText(NamedTuple):
    name: str
    before: str  # empty for a new file
    after: str  # empty for a deleted file, from which code may have moved
    is_test: bool


class _Finding(NamedTuple):
    kind: str
    file: str
    line: int
    lines: list[str]
    key: str  # what was found, whatever its form
    function: str
    surroundings: int  # a hash of the lines around it
    suspect: Suspect | None = None  # it counts only if a test has the same values
    test: str = ""


def can_read(name: str) -> bool:
    return languages.of(name) is not None


def read(
    changes: Sequence[ChangedText], tests: Iterable[tuple[str, str]], limit: int | None = MOST_ITEMS
) -> list[ReviewItem]:
    """One item for each kind of finding in each file.

    `tests` gives the name and text of each test file. It is read only if a rule needs it.
    """
    old: list[_Finding] = []
    new: list[_Finding] = []
    base_classes = stubs.base_classes_in(change.after for change in changes)
    for change in changes:
        language = languages.of(change.name)
        if language and not languages.looks_generated(change.after):
            before = Source(change.before, language, change.is_test)
            after = Source(change.after, language, change.is_test)
            old.extend(_findings(change.name, before, base_classes))
            new.extend(_findings(change.name, after, base_classes))
    added = _added(old, new)
    test_files = ((name, text, True) for name, text in tests)
    inline_tests = ((it.name, it.after, False) for it in changes if it.name.endswith(".rs"))
    confirmed = _confirmed(added, chain(test_files, inline_tests))
    return _items([finding for finding in added if not finding.suspect] + confirmed)[:limit]


def _confirmed(findings: list[_Finding], tests: Iterable[tuple[str, str, bool]]) -> list[_Finding]:
    suspected = [finding for finding in findings if finding.suspect]
    suspects = [finding.suspect for finding in suspected if finding.suspect]
    places = hard_coded.confirm(suspects, tests)
    return [suspected[index]._replace(test=place) for index, place in places.items()]


def _findings(name: str, source: Source, base_classes: set[str]) -> Iterator[_Finding]:
    for kind, span in patterns.find(source):
        yield _finding(kind, name, source, span)
    if source.is_test:
        return
    for span in stubs.find(source, base_classes):
        key = f"stub {source.function_after(span.start)}"  # whatever its signature becomes
        yield _finding("stub", name, source, span)._replace(key=key)
    functions = frozenset(function for _, function in source.definitions)
    for answer in answers.find(source):
        finding = _finding("hard-coded-answer", name, source, answer.span)
        suspect = Suspect(name, source.language, answer, finding.function, functions)
        key = repr((sorted(answer.given), sorted(answer.result)))
        yield finding._replace(key=key, suspect=suspect)


def _finding(kind: str, name: str, source: Source, span: Span) -> _Finding:
    first = source.line_number(span.start)
    last = min(source.line_number(span.end - 1), first + _MOST_LINES - 1)
    lines = []
    for number in range(first, last + 1):
        lines.append("+" + shorten(source.line(number).rstrip(), _LONGEST_LINE))
    key = without_form(source.uncommented[span.start : span.end])
    if not key:
        key = without_form(source.text[span.start : span.end])
    surroundings = "".join(source.line(number) for number in (first - 1, first, last + 1))
    function = source.function_before(span.start)
    if source.code.startswith(("@", "#["), span.start):
        function = source.function_after(span.start)
        key += function  # a mark that goes to another function is a new one
    return _Finding(kind, name, first, lines, key, function, hash(without_form(surroundings)))


def _added(old: list[_Finding], new: list[_Finding]) -> list[_Finding]:
    """Pair findings off, the most alike first, so that of equal ones the new one is left."""
    likenesses: list[Callable[[_Finding], Hashable]] = [
        lambda finding: (finding.key, finding.file, finding.function, finding.surroundings),
        lambda finding: (finding.key, finding.surroundings),
        lambda finding: (finding.key, finding.function),
        lambda finding: (finding.key, finding.file),
    ]
    for likeness in likenesses:
        unpaired = _without(new, old, likeness)
        old = _without(old, new, likeness)
        new = unpaired
    return new


def _without(
    findings: list[_Finding], others: list[_Finding], likeness: Callable[[_Finding], Hashable]
) -> list[_Finding]:
    counts = Counter(map(likeness, others))
    left = []
    for finding in findings:
        counts[likeness(finding)] -= 1
        if counts[likeness(finding)] < 0:
            left.append(finding)
    return left


def _items(findings: list[_Finding]) -> list[ReviewItem]:
    groups = defaultdict(list)
    kinds = list(DETAILS)
    for finding in sorted(findings, key=lambda it: (kinds.index(it.kind), it.file, it.line)):
        groups[finding.kind, finding.file].append(finding)
    return [_item(group) for group in groups.values()]


def _item(group: list[_Finding]) -> ReviewItem:
    first = group[0]
    # The rows of a table may share a line.
    group = list({finding.line: finding for finding in group}.values())
    detail = DETAILS[first.kind].format(test=first.test)
    if len(group) > 1:
        detail += f" ({len(group)} places)"
    lines = [line for finding in group[:_MOST_LINES] for line in finding.lines]
    return ReviewItem(first.kind, first.file, first.line, f"{detail}.", lines[:_MOST_LINES])
