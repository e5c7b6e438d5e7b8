"""Lint rules for an EXPECT that accepts too much, or can never match."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gate_check.base import js_regex
from gate_check.ledger import syntax
from gate_check.ledger.model import Gate
from gate_check.ledger.shell_syntax import commands
from gate_check.lint.check_rules import TEST_RUNNER, Advice

_NO_FAILURES = re.compile(
    r"(?i)(?:# |ℹ )?(?:fail(?:ed|ures?)?[:= ]+0|0 (?:tests? )?fail(?:ed|ures?|ing)?)"
)
_ANY_NUMBER_PASSED = re.compile(
    r"(?i)(?:\\d[+*]|\[0-9\][+*])? ?(?:tests? )?pass(?:ed|ing)?(?: \\d\+)?"
)
_SUMMARIES = {
    "pytest": r"[1-9]\d* passed",
    "unittest": r"Ran [1-9]\d* test",
    "node .*--test|fail 0": r"pass [1-9]\d*",
    "go test": r"ok\s+\S+\s+(\d|\(cached)",
    "mocha": r"[1-9]\d* passing",
    "rspec": r"[1-9]\d* examples?, 0 failures",
}
_UNRELATED_OUTPUTS = (b"qz\n", b"Error: 1 of 7 jobs broke\n")


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", text)


def sharper(gate: Gate) -> str:
    """What the check's test runner prints when at least one test has run."""
    summary = next(
        (
            line
            for sign, line in _SUMMARIES.items()
            if re.search(sign, f"{gate.check} {gate.expect}")
        ),
        None,
    )
    if summary or _runs_tests(gate) or _NO_FAILURES.fullmatch(gate.expect or ""):
        return f"EXPECT: /{summary or _SUMMARIES['pytest']}/"
    return f"EXPECT: /^{escaped(gate.expect or '')}$/m"


def _runs_tests(gate: Gate) -> bool:
    return any(TEST_RUNNER.match(one.bare) for one in commands(gate.check or ""))


def advice(gate: Gate) -> Iterator[Advice]:
    expect = gate.expect or ""
    regex = js_regex.parse(expect)
    text = regex.pattern if regex else expect
    if regex and _matches_anything(regex):
        yield Advice(
            "matches-anything",
            "the regex matches any output",
            "EXPECT: <text that only success prints>",
        )
    core = re.sub(r"^(?:\^|\\b)|(?:\$|\\b)$", "", text) if regex else text
    if _NO_FAILURES.fullmatch(core) or (_ANY_NUMBER_PASSED.fullmatch(core) and _runs_tests(gate)):
        yield Advice(
            "no-tests-run",
            "this is also printed when no test ran, or when only some passed",
            sharper(gate),
        )
    elif re.fullmatch(r"\d+|\d [A-Za-z ]+", text):
        better = rf"EXPECT: /^\s*{text}$/m" if text.isdigit() else rf"EXPECT: /\b{text}/"
        yield Advice("count-as-substring", f'"{text}" is also found in "1{text}"', better)
    if (
        not regex
        and syntax.is_description(expect)
        and expect not in (gate.check or "")
        and "$?" not in (gate.check or "")
    ):
        message = "EXPECT is text that must be printed, not a description; left blank, the exit status decides"
        yield Advice("prose-expect", message, "EXPECT:")
    if (
        regex
        and "m" not in regex.flags
        and re.search(r"(?<!\\)(?<!\\n)(?<!\\[ns][*+?])(?<!\^)\$(?:$|[|)])", text)
    ):
        message = "without the m flag, $ does not match before the line feed that ends most output"
        yield Advice("dollar-without-m", message, f"EXPECT: {expect}m")


def _matches_anything(regex: js_regex.Regex) -> bool:
    with suppress(js_regex.TooSlowError):
        return all(js_regex.search(regex, output) is not None for output in _UNRELATED_OUTPUTS)
    return False
