"""The failed tests in a runner's output, each with the few lines that say why.

This only shortens what is shown. It knows pytest, unittest, jest, vitest, tape and `node --test`.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

_MOST_REASONS = 4

_PYTEST_HEADING = re.compile(r"_+ ([^_ ].*) _+$")
_OTHER_HEADINGS = (
    re.compile(r"(?:FAIL|ERROR): (\S+) \("),  # unittest
    re.compile(r"● (?!Console$)(.+)"),  # jest
    re.compile(r"FAIL {2}(.+)"),  # vitest
    re.compile(r"not ok \d+ - (.+)"),  # node, as TAP
    re.compile(r"✖ (.+) \([\d.]+ms\)$"),  # node, as a spec
)
_TAPE_HEADING = re.compile(r"not ok \d+ (?!- )(.+)")
_PYTEST_REASON = re.compile(r"E {2,}(\S.*)")
_PYTEST_PLACE = re.compile(r"([^\s:]+\.py:\d+):")
_OTHER_REASON = re.compile(
    r"[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)"
    r"|(?:Expected|Received)(?: [a-z ]+)?: |Cannot find |thrown: |error: ['\"]"
    r"|expect\((?:received|jest\.fn\(\))\)"
    r"|[-+] +(?!Expected|Received|actual - expected)\S"
    r"|\S+ !==? \S+$"
)
_TAP_MESSAGE_FOLLOWS = "error: |-"


class FailedTest(NamedTuple):
    name: str
    reasons: list[str]

    @property
    def lines(self) -> list[str]:
        first, *rest = self.reasons
        return [f"{self.name}: {first}", *(f"  {reason}" for reason in rest)]


def find(lines: Iterable[str]) -> list[FailedTest]:
    """`lines` have no colour codes. A test for which no reason is printed is left out."""
    failures = {}
    for heading, comment, body in _sections(lines):
        if heading.re is _PYTEST_HEADING:
            failure = _from_pytest(heading[1], body)
        elif heading.re is _TAPE_HEADING:
            failure = _from_tape(comment, heading[1], body)
        else:
            failure = FailedTest(heading[1], _reasons(body))
        # jest and node print their failures a second time, as a summary.
        if failure.reasons:
            failures[failure.name, *failure.reasons] = failure
    return list(failures.values())


class _Section(NamedTuple):
    heading: re.Match[str]  # it names a failed test
    comment: str  # the last one above it
    body: list[str]  # the lines up to the next


def _sections(lines: Iterable[str]) -> list[_Section]:
    sections = []
    comment = ""
    for line in map(str.strip, lines):
        if line.startswith("# "):
            comment = line.removeprefix("# ")
        heading = _heading(line)
        if heading:
            sections.append(_Section(heading, comment, []))
        elif sections:
            sections[-1].body.append(line)
    return sections


def _heading(line: str) -> re.Match[str] | None:
    for pattern in (_PYTEST_HEADING, _TAPE_HEADING, *_OTHER_HEADINGS):
        match = pattern.match(line)
        if match:
            return match
    return None


def _from_pytest(name: str, body: list[str]) -> FailedTest:
    reasons = [match[1] for match in map(_PYTEST_REASON.match, body) if match]
    if not reasons:
        return FailedTest(name, [])
    first = re.sub(r"^AssertionError: (?=assert )", "", reasons[0])
    is_assertion = first.startswith("assert ")
    if is_assertion and " == " in first and "..." not in first:
        return FailedTest(name, [first])  # both values are whole, so a diff adds nothing

    places = [match[1] for match in map(_PYTEST_PLACE.match, body) if match]
    if places and not is_assertion:
        name += f" ({places[-1]})"
    return FailedTest(name, [first, *reasons[1:_MOST_REASONS]])


def _from_tape(title: str, message: str, body: list[str]) -> FailedTest:
    if not any(line.startswith("operator: ") for line in body[:2]):
        return FailedTest(message, [])  # some other runner's TAP
    values = []
    for line, following in pairwise(body[2:7]):
        if line.startswith(("expected:", "actual:")):
            label, _, value = line.partition(":")
            if value == " |-":
                value = following
            values.append(f"{label}: {value.strip()}")
    return FailedTest(title or message, [message, *values])


def _reasons(body: list[str]) -> list[str]:
    reasons = []
    previous = ""
    for line in body:
        if previous == _TAP_MESSAGE_FOLLOWS or _OTHER_REASON.match(line):
            reasons.append(" ".join(line.split(maxsplit=1)))
        previous = line
    return reasons[:_MOST_REASONS]
