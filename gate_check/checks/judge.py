"""Whether an execution meets an expectation and, if not, what a person needs to see."""

import re
import sys
from typing import NamedTuple

from gate_check.base import js_regex
from gate_check.base.text import mask_secrets, shorten, visible, without_colour
from gate_check.checks.execute import LARGEST_OUTPUT, EndReason, Execution
from gate_check.evidence.run_history import Outcome
from gate_check.ledger import syntax
from gate_check.runners import commands, summaries
from gate_check.runners.summaries import TestRun

_WINDOW = 256 << 10  # how much of each end of a long output is looked at for people
_LONGEST_LINE = 4096
_LINES_FOR_SUMMARY = 3
# A POSIX shell's "not executable" and "not found", and cmd.exe's "not found".
_COULD_NOT_RUN_CODES = (126, 127, 9009)
_FROM_A_WHOLE_RUN = (Outcome.PASSED, Outcome.WRONG_OUTPUT, Outcome.NONZERO_EXIT)
_TROUBLE = re.compile(
    r"^E {2}|^not ok|^\s*[✗✕✖×●]"
    r"|\b(?:FAIL(?:ED|URE)?|ERROR|[A-Za-z]*(?:Error|Exception)|panic(?:ked)?|fatal)\b"
    r"|(?i:\berror[:\[ ]|\bassert|\bexpected\b|not found|no such)"
)


class Judgement(NamedTuple):
    outcome: Outcome
    detail: str
    printed: str = ""  # of a pass: the matching line, else the last
    excerpt: tuple[str, ...] = ()
    hint: str = ""
    test_run: TestRun | None = None  # if a runner's summary was recognised

    @property
    def tests_run(self) -> int | None:
        if self.test_run is None:
            return None
        return self.test_run.ran


def judge(execution: Execution, output: bytes, check: str, expect: str | None) -> Judgement:
    if execution.end_reason is not EndReason.EXITED:
        outcome, detail = _why_it_did_not_exit(execution)
        return Judgement(outcome, detail, excerpt=excerpt(output))
    judgement = _by_exit_and_expectation(execution, output, expect)
    test_run = summaries.read(output, check)
    if test_run is None or commands.asks_for_no_tests(check):
        return judgement
    # If its tests cannot be loaded, a check that fails already says the more useful thing.
    cannot_load = test_run.unloadable and judgement.outcome is not Outcome.PASSED
    if test_run.ran or cannot_load or judgement.outcome not in _FROM_A_WHOLE_RUN:
        return judgement._replace(test_run=test_run)
    if commands.selection_varies(check):
        return judgement  # as with --onlyChanged, there may rightly be none to run
    detail = f"no test ran; {judgement.detail}"
    if test_run.skipped:
        detail = f"no test ran ({test_run.skipped} skipped); {judgement.detail}"
    return Judgement(Outcome.NO_TESTS, detail, excerpt=excerpt(output), test_run=test_run)


def _by_exit_and_expectation(execution: Execution, output: bytes, expect: str | None) -> Judgement:
    if not expect:
        printed: str | None = _last_line(output)
    else:
        try:
            printed = _matching_line(execution, output, expect)
        except js_regex.TooSlowError:
            remedy = r"simplify it, and drop any leading .* or [\s\S]*"
            detail = f"EXPECT regex exceeded {js_regex.SECONDS}s; {remedy}"
            return Judgement(Outcome.TIMEOUT, detail, excerpt=excerpt(output))

    code = execution.code or 0
    if code >= 0:
        detail = f"exit={code}"
    else:
        detail = f"exit=none signal={-code}"
    if printed is None:
        detail += "; EXPECT=not matched"
    elif expect:
        detail += "; EXPECT=matched"

    if code in _COULD_NOT_RUN_CODES:
        detail = f"could not run the command; {detail}"
        return Judgement(Outcome.COULD_NOT_RUN, detail, excerpt=excerpt(output))
    if code:
        return Judgement(Outcome.NONZERO_EXIT, detail, excerpt=excerpt(output))
    if printed is None:
        hint = _hint(expect or "", output)
        return Judgement(Outcome.WRONG_OUTPUT, detail, excerpt=excerpt(output), hint=hint)
    return Judgement(Outcome.PASSED, detail, printed)


def _why_it_did_not_exit(execution: Execution) -> tuple[Outcome, str]:
    if execution.end_reason is EndReason.TIMED_OUT:
        remedy = "if it needs longer, give --timeout or TIMEOUT:"
        return Outcome.TIMEOUT, f"timed out after {execution.timeout}s; {remedy}"
    if execution.end_reason is EndReason.OVERFLOWED:
        detail = f"output exceeded {LARGEST_OUTPUT} bytes; make the check quieter"
    elif execution.end_reason is EndReason.DISTURBED:
        detail = "met gate-check's temporary files twice; have it leave out *.gate-check-tmp"
    else:
        detail = f"could not start the shell ({execution.fault}); check --shell and CWD:"
    return Outcome.COULD_NOT_RUN, detail


def _find(expect: str, output: bytes) -> int | None:
    """The offset at which the output first meets the expectation."""
    regex = js_regex.parse(expect)
    if regex:
        return js_regex.search(regex, output)
    start = output.find(expect.encode())
    if start < 0:
        return None
    return start


def _matching_line(execution: Execution, output: bytes, expect: str) -> str | None:
    """The line at which the output first meets the expectation."""
    start = _find(expect, output)
    if start is not None:
        return _line_at(output, start)
    if sys.platform == "win32" and "\ufffd".encode() in output:
        # It was not UTF-8. cmd.exe prints in the first code page, and most programs in the second.
        for codec in ("oem", "mbcs"):
            recoded = execution.output(codec)
            start = _find(expect, recoded)
            if start is not None:
                return _line_at(recoded, start)
    return None


def _last_line(output: bytes) -> str:
    tail = output[-_WINDOW:].rstrip()
    return _line_at(tail, tail.rfind(b"\n") + 1)


def _line_at(output: bytes, offset: int) -> str:
    """The line that holds `offset`. For a line break, the next line that is not empty."""
    while output[offset : offset + 1] == b"\n":
        offset += 1
    start = output.rfind(b"\n", 0, offset) + 1
    line, _, _ = output[start : start + _LONGEST_LINE].partition(b"\n")
    return line.decode("utf-8", "replace")


def excerpt(output: bytes, most: int = 8) -> tuple[str, ...]:
    """The lines that matter: the first that speak of trouble, and the last, which sum up."""
    lines = _displayed_lines(output)
    if not lines:
        return ("(no output)",)

    chosen = set(_trouble_indexes(lines)[: most - _LINES_FOR_SUMMARY])
    for index in reversed(range(len(lines))):
        if len(chosen) >= most:
            break
        chosen.add(index)

    shown = []
    for index in sorted(chosen):
        if index > 0 and index - 1 not in chosen:
            shown.append("...")
        line = mask_secrets(lines[index]).expandtabs(4)
        shown.append(shorten(visible(line), 200))
    return tuple(shown)


def _displayed_lines(output: bytes) -> list[str]:
    """The lines that are not blank, as a terminal shows them. A long output loses its middle."""
    if len(output) > 2 * _WINDOW:
        _, _, whole_last_lines = output[-_WINDOW:].partition(b"\n")
        output = output[:_WINDOW] + b"\n" + whole_last_lines
    lines = []
    for raw_line in without_colour(output.decode("utf-8", "replace")).split("\n"):
        _, _, after_last_return = raw_line.rstrip().rpartition("\r")
        line = after_last_return[:_LONGEST_LINE]
        if line.strip():
            lines.append(line)
    return lines


def _trouble_indexes(lines: list[str]) -> list[int]:
    """The lines that speak of trouble, and those that such a line introduces."""
    indexes = []
    is_introduced = False
    for index, line in enumerate(lines):
        is_trouble = bool(_TROUBLE.search(line[:300]))
        if is_trouble or is_introduced:
            indexes.append(index)
        is_introduced = is_trouble and line.endswith((":", "|-"))
    return indexes


def _hint(expect: str, output: bytes) -> str:
    """Why the output only just missed the expectation, or nothing if it was not close."""
    tail = output[-_WINDOW:]
    text = tail.decode("utf-8", "replace")
    uncoloured = without_colour(text).encode()
    regex = js_regex.parse(expect)
    try:
        if uncoloured != tail and _find(expect, uncoloured) is not None:
            remedy = "turn colour off in the CHECK, as with NO_COLOR=1"
            return f"colour codes break up the text; {remedy}"
        if regex and "m" not in regex.flags and _find(f"{expect}m", tail) is not None:
            remedy = f"write EXPECT: {expect}m"
            return f"without the m flag, ^ and $ mean the ends of the whole output; {remedy}"
        if regex and "i" not in regex.flags and _find(f"{expect}i", tail) is not None:
            return f"only the letter case differs; write EXPECT: {expect}i"
    except js_regex.TooSlowError:
        pass

    if not regex and expect.lower().encode() in text.lower().encode():
        return "only the letter case differs; copy the text as it is printed"
    is_quoted = len(expect) > 2 and expect[0] in "\"'" and expect[-1] == expect[0]
    if is_quoted and expect[1:-1].encode() in tail:
        return f"the quotes are part of the text; write EXPECT: {expect[1:-1]}"
    if not regex and syntax.is_description(expect):
        remedy = "delete it to let the exit status decide"
        return f"EXPECT is text that must be printed, not a description; {remedy}"
    return ""
