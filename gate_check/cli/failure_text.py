"""What a run shows of a failed check, and whether that is the failure that it showed before."""

import re
import tempfile
from typing import NamedTuple

from gate_check.base.text import plural
from gate_check.checks import judge
from gate_check.checks.pool import Result
from gate_check.evidence.run_history import Outcome
from gate_check.runners import failed_tests
from gate_check.runners.failed_tests import FailedTest
from gate_check.storage import store

_MOST_TESTS = 3
_MOST_LINES_READ = 1000
_ADDRESS = r"\b0x[0-9a-fA-F]{6,}"
_LINE_NUMBER = r"(?<=[A-Za-z]):\d+(?::\d+)?(?=[):]|$)"
_TIMING = r"\b\d+(?:\.\d+)? ?(?:m?s|secs?|seconds)\b|duration_ms:? [\d.]+|\b\d+:\d\d:\d\d[.\d]*"


class FailureText(NamedTuple):
    excerpt: list[str]
    gist: list[str]  # without what differs between two runs of the same failure


def of(result: Result) -> FailureText:
    tests = _failed_tests(result)
    if not tests:
        excerpt = list(result.judgement.excerpt)
        return FailureText(excerpt, [re.sub(_TIMING, "", _steady(line)) for line in excerpt])

    excerpt = [line for test in tests[:_MOST_TESTS] for line in test.lines]
    if len(tests) > _MOST_TESTS:
        excerpt.append(f"and {plural(len(tests) - _MOST_TESTS, 'more failure')}")
    # A duration in an assertion is a value, so here it counts.
    return FailureText(excerpt, [_steady(line) for test in tests for line in test.lines])


def _failed_tests(result: Result) -> list[FailedTest]:
    if result.judgement.outcome is not Outcome.NONZERO_EXIT:
        return []
    output = store.load_blob(result.job.ledger.root, result.output_sha256)
    if not output:
        return []
    return failed_tests.find(judge.excerpt(output, _MOST_LINES_READ))


def _steady(line: str) -> str:
    """The line without addresses, temporary paths, and line numbers, which any edit moves."""
    temporary = rf"(?:{re.escape(tempfile.gettempdir())}|/tmp)[/\\][^\s'\"]*"
    return re.sub(f"{_ADDRESS}|{temporary}|{_LINE_NUMBER}", "", line)
