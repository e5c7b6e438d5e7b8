"""Whether an execution meets an expectation and, if not, what a person needs to see."""

import re
import sys
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from gate_check.base import js_regex
from gate_check.base.text import mask_secrets, shorten, visible, without_colour
from gate_check.checks.execute import LARGEST_OUTPUT, Ending, Execution
from gate_check.ledger import syntax

_WINDOW = 256 << 10
_TROUBLE = re.compile(
    r"^E {2}|^not ok|^\s*[✗✕✖×●]|\b(?:FAIL(?:ED|URE)?|ERROR|[A-Za-z]*(?:Error|Exception)|panic(?:ked)?|fatal)\b"
    r"|(?i:\berror[:\[ ]|\bassert|\bexpected\b|not found|no such)"
)


class Outcome(StrEnum):
    PASSED = "passed"
    WRONG_OUTPUT = "wrong-output"
    NONZERO_EXIT = "nonzero-exit"
    TIMEOUT = "timeout"
    COULD_NOT_RUN = "could-not-run"


class Judgement(NamedTuple):
    outcome: Outcome
    detail: str
    printed: str = ""  # of a pass: the matching line, else the last
    excerpt: tuple[str, ...] = ()
    hint: str = ""


def judge(execution: Execution, output: bytes, expect: str | None) -> Judgement:
    if execution.ending is not Ending.EXITED:
        outcome, detail = _cut_short(execution)
        return Judgement(outcome, detail, excerpt=excerpt(output))
    try:
        text, start = _find_in_any_code_page(execution, output, expect)
    except js_regex.TooSlowError:
        detail = f"EXPECT regex exceeded {js_regex.SECONDS}s; simplify it, and drop any leading .* or [\\s\\S]*"
        return Judgement(Outcome.TIMEOUT, detail, excerpt=excerpt(output))
    code = execution.code or 0
    detail = f"exit={code}" if code >= 0 else f"exit=none signal={-code}"
    if expect:
        detail += f"; EXPECT={'not matched' if start is None else 'matched'}"
    if code in (126, 127, 9009):
        return Judgement(
            Outcome.COULD_NOT_RUN, f"could not run the command; {detail}", excerpt=excerpt(output)
        )
    if code:
        return Judgement(Outcome.NONZERO_EXIT, detail, excerpt=excerpt(output))
    if start is None:
        return Judgement(
            Outcome.WRONG_OUTPUT, detail, excerpt=excerpt(output), hint=_hint(expect or "", output)
        )
    return Judgement(Outcome.PASSED, detail, _line_at(text, start))


def _cut_short(execution: Execution) -> tuple[Outcome, str]:
    if execution.ending is Ending.TIMED_OUT:
        return (
            Outcome.TIMEOUT,
            f"timed out after {execution.timeout}s; if it needs longer, give --timeout or TIMEOUT:",
        )
    if execution.ending is Ending.OVERFLOWED:
        return (
            Outcome.COULD_NOT_RUN,
            f"output exceeded {LARGEST_OUTPUT} bytes; make the check quieter",
        )
    return (
        Outcome.COULD_NOT_RUN,
        f"could not start the shell ({execution.fault}); check --shell and CWD:",
    )


def _find(expect: str, output: bytes) -> int | None:
    if regex := js_regex.parse(expect):
        return js_regex.search(regex, output)
    start = output.find(expect.encode())
    return None if start < 0 else start


def _find_in_any_code_page(
    execution: Execution, output: bytes, expect: str | None
) -> tuple[bytes, int | None]:
    if not expect:
        tail = output[-_WINDOW:].rstrip()
        return tail, tail.rfind(b"\n") + 1
    start = _find(expect, output)
    if start is None and sys.platform == "win32" and "\ufffd".encode() in output:
        for codec in (
            "oem",
            "mbcs",
        ):  # cmd.exe prints in one code page, and most programs in the other
            if (start := _find(expect, text := execution.output(codec))) is not None:
                return text, start
    return output, start


def _line_at(output: bytes, offset: int) -> str:
    while output[offset : offset + 1] == b"\n":
        offset += 1
    start = output.rfind(b"\n", 0, offset) + 1
    return output[start : start + 4096].partition(b"\n")[0].decode("utf-8", "replace")


def excerpt(output: bytes, most: int = 8) -> tuple[str, ...]:
    """The lines that matter: the first that speak of trouble, and the last, where runners sum up."""
    ends = (
        output
        if len(output) <= 2 * _WINDOW
        else output[:_WINDOW] + b"\n" + output[-_WINDOW:].partition(b"\n")[2]
    )
    text = without_colour(ends.decode("utf-8", "replace"))
    lines = [
        line
        for raw in text.split("\n")
        if (line := raw.rstrip().rpartition("\r")[2][:4096]).strip()
    ]
    is_troubled = [bool(_TROUBLE.search(line[:300])) for line in lines]
    is_sequel = [
        False,
        *(bad and line.endswith((":", "|-")) for bad, line in zip(is_troubled, lines, strict=True)),
    ]
    troubled = [index for index, bad in enumerate(is_troubled) if bad or is_sequel[index]][
        : most - 3
    ]
    chosen = set(troubled)
    for index in reversed(range(len(lines))):
        if len(chosen) < most:
            chosen.add(index)
    shown = []
    for index in sorted(chosen):
        shown += ["..."] if index and index - 1 not in chosen else []
        shown.append(shorten(visible(mask_secrets(lines[index]).expandtabs(4)), 200))
    return tuple(shown) or ("(no output)",)


def _hint(expect: str, output: bytes) -> str:
    """Why a near miss missed."""
    tail = output[-_WINDOW:]
    plain = without_colour(tail.decode("utf-8", "replace")).encode()
    regex = js_regex.parse(expect)
    with suppress(js_regex.TooSlowError):
        if plain != tail and _find(expect, plain) is not None:
            return (
                "colour codes break up the text; turn colour off in the CHECK, as with NO_COLOR=1"
            )
        if regex and "m" not in regex.flags and _find(f"{expect}m", tail) is not None:
            return f"without the m flag, ^ and $ mean the ends of the whole output; write EXPECT: {expect}m"
        if regex and "i" not in regex.flags and _find(f"{expect}i", tail) is not None:
            return f"only the letter case differs; write EXPECT: {expect}i"
    if not regex and expect.lower().encode() in tail.decode("utf-8", "replace").lower().encode():
        return "only the letter case differs; copy the text as it is printed"
    if len(expect) > 2 and expect[0] == expect[-1] in "\"'" and expect[1:-1].encode() in tail:
        return f"the quotes are part of the text; write EXPECT: {expect[1:-1]}"
    if not regex and syntax.is_description(expect):
        return "EXPECT is text that must be printed, not a description; delete it to let the exit status decide"
    return ""
