"""Lint rules for an EXPECT that accepts too much, or can never match."""

import re

from gate_check.base import js_regex
from gate_check.base.shell_syntax import commands
from gate_check.evidence import line_format
from gate_check.ledger import syntax
from gate_check.ledger.model import Gate
from gate_check.lint.advice import Advice
from gate_check.lint.hidden_failures import TEST_RUNNER

_NO_FAILURES = re.compile(
    r"(?i)(?:# |ℹ )?(?:fail(?:ed|ures?)?[:= ]+0|0 (?:tests? )?fail(?:ed|ures?|ing)?)"
)
_ANY_NUMBER_PASSED = re.compile(
    r"(?i)(?:\\d[+*]|\[0-9\][+*])? ?(?:tests? )?pass(?:ed|ing)?(?: \\d\+)?"
)
# A regex that tells which test runner is used, and one for its summary once a test has passed.
_SUMMARIES = {
    "pytest": r"[1-9]\d* passed",
    "unittest": r"Ran [1-9]\d* test",
    "node .*--test|fail 0": r"pass [1-9]\d*",
    "go test": r"ok\s+\S+\s+(\d|\(cached)",
    "mocha": r"[1-9]\d* passing",
    "rspec": r"[1-9]\d* examples?, 0 failures",
}
_ANCHORS = r"^(?:\^|\\b)|(?:\$|\\b)$"
# A `$` that ends the regex or a branch of it, with nothing before it that takes a line feed.
_BARE_DOLLAR = r"(?<!\\)(?<!\\n)(?<!\\[ns][*+?])(?<!\^)\$(?:$|[|)])"
_ASKS_A_SERVER = r"\b(?:curl|wget|http_code|status_?[cC]ode)\b"
# These print `Test Suites: 1 passed` or `Test Files  1 passed` too.
_ALSO_COUNTS_FILES = r"\b(?:jest|vitest|(?:npm|pnpm|yarn)(?: run)? test)\b"
_COUNTS = r"\bwc\b|\blength\b|grep -\w*c"
_UNRELATED_OUTPUTS = (b"qz\n", b"Error: 1 of 7 jobs broke\n")


def escaped(text: str) -> str:
    """A JavaScript regex that matches just this text."""
    return re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", text)


def stricter_expect(gate: Gate) -> str:
    """A better EXPECT line: the test runner's summary, or else the same text as a whole line."""
    for runner, summary in _SUMMARIES.items():
        if re.search(runner, f"{gate.check} {gate.expect}"):
            return f"EXPECT: /{summary}/"
    expect = gate.expect or ""
    if _runs_tests(gate) or _NO_FAILURES.fullmatch(expect):
        return f"EXPECT: /{_SUMMARIES['pytest']}/"
    return f"EXPECT: /^{escaped(expect)}$/m"


def _runs_tests(gate: Gate) -> bool:
    return any(TEST_RUNNER.match(command.bare) for command in commands(gate.check or ""))


def advise(gate: Gate) -> list[Advice]:
    check = gate.check or ""
    expect = gate.expect or ""
    regex = js_regex.parse(expect)
    if regex:
        text = regex.pattern
        unanchored = re.sub(_ANCHORS, "", text)
    else:
        text = expect
        unanchored = expect

    advice = []
    if regex and _matches_anything(regex):
        better = "EXPECT: <text that only success prints>"
        advice.append(Advice("matches-anything", "the regex matches any output", better))

    accepts_any_count = _ANY_NUMBER_PASSED.fullmatch(unanchored) and _runs_tests(gate)
    if accepts_any_count or _NO_FAILURES.fullmatch(unanchored):
        message = "this is also printed when no test ran, or when only some passed"
        advice.append(Advice("no-tests-run", message, stricter_expect(gate)))
    elif re.fullmatch(r"\d+|\d [A-Za-z ]+", text) and not _is_http_status(check, text):
        if text.isdigit():
            better = rf"EXPECT: /^\s*{text}$/m"
        elif text.endswith(" passed") and re.search(_ALSO_COUNTS_FILES, check):
            better = rf"EXPECT: /Tests.*\b{text}/"
        else:
            better = rf"EXPECT: /\b{text}/"
        advice.append(Advice("count-as-substring", f'"{text}" is also found in "1{text}"', better))

    check_may_print_it = expect in check or "$?" in check
    was_printed = gate.ticked and line_format.is_automatic(gate.evidence)
    if not regex and syntax.is_description(expect) and not check_may_print_it and not was_printed:
        message = (
            "EXPECT is text that must be printed, not a description; "
            "left blank, the exit status decides"
        )
        advice.append(Advice("prose-expect", message, "EXPECT:"))

    if regex and "m" not in regex.flags and re.search(_BARE_DOLLAR, text):
        message = "without the m flag, $ does not match before the line feed that ends most output"
        advice.append(Advice("dollar-without-m", message, f"EXPECT: {expect}m"))
    return advice


def _is_http_status(check: str, expect: str) -> bool:
    """A status always has three digits, so no longer one holds it."""
    if not re.fullmatch(r"[1-5]\d\d", expect) or re.search(_COUNTS, check):
        return False
    return bool(re.search(_ASKS_A_SERVER, check))


def _matches_anything(regex: js_regex.Regex) -> bool:
    try:
        return all(js_regex.search(regex, output) is not None for output in _UNRELATED_OUTPUTS)
    except js_regex.TooSlowError:
        return False
