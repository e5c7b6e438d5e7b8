"""Lint rules for a CHECK and an EXPECT that cannot both be satisfied."""

import re

from gate_check.base.shell_syntax import Command, commands
from gate_check.ledger.model import Gate
from gate_check.lint.advice import Advice
from gate_check.lint.hidden_failures import would_match
from gate_check.system import shells

# Short options that take no value. After any other, as in `rg -tsql`, the letters are its value.
_GREP_FLAGS = r"[^\W_efmdABCDO]*"
_RG_FLAGS = r"[^\W_efmdgjrtABCEMT]*"
_COUNTS = (
    rf"(?:[ef]?grep\b.* -{_GREP_FLAGS}c|rg\b.* -{_RG_FLAGS}c)[a-zA-Z]*(?= |$)"
    r"|(?:[ef]?grep|rg)\b.* --count(?= |$)"
)
# Behind a wrapper or a folder, as in `uv run test`, the name may be the project's own program.
_ALWAYS_SILENT = r"(?:!\s+)?(?:test|\[\[?|true|:)(?:\s|$)"
_SILENT_WITH_OPTION = (
    rf"(?:(?:[ef]?|git )grep\b.* -{_GREP_FLAGS}q|rg\b.* -{_RG_FLAGS}q)[a-zA-Z]*(?= |$)"
    r"|(?:[ef]?grep|git grep|rg)\b.* (?:--quiet|--silent)(?= |$)"
    r"|cmp\b.* (?:-s|--silent|--quiet)(?= |$)"
    r"|git diff\b.* --quiet(?= |$)"
    r"|cd [^-]"
)
_DISCARDS_OUTPUT = r"(?<!\d)> ?/dev/null 2>&1$"
# When one of these succeeds, it has written nothing to its standard error.
_ONLY_STANDARD_OUTPUT = (
    r"(?:[ef]?grep|rg|cat|echo|printf|ls|find|head|tail|sed|sort|uniq|cut|tr|wc|jq)\b"
    r"|git (?:status|log|diff|ls-files|show|grep)\b"
)


def advise(gate: Gate) -> list[Advice]:
    check = gate.check
    expect = gate.expect
    if not check or not expect:
        return []
    steps = commands(check)
    if _prints_nothing(check, steps) and not would_match(expect, "", ending=""):
        message = "can never pass, since the check prints nothing; let its exit status decide"
        return [Advice("never-passes", message, "EXPECT:")]
    count = _count_that_must_succeed(steps)
    if count and "\n" not in check and _asks_for_zero(expect):
        message = f"can never pass on a count of 0, since `{count.program}` then exits 1"
        finds_nothing = f"{{ {count.text}; test $? -eq 1; }}"
        if count.program == "rg":
            finds_nothing += " && echo 0"  # it prints no count of 0
        better = check[: count.start] + finds_nothing + check[count.stop :]
        return [Advice("never-passes", message, f"CHECK: {better}")]
    return []


def _prints_nothing(check: str, steps: list[Command]) -> bool:
    if not steps or re.search(r">&2|/dev/stderr|\b\w+=\S*\$\(| & ", check):
        return False
    for index, step in enumerate(steps):
        if _is_piped(steps, index):
            if not step.text.endswith("2>&1") and not re.match(_ONLY_STANDARD_OUTPUT, step.bare):
                return False
        elif not _is_silent(step):
            return False
    return True


def _is_piped(steps: list[Command], index: int) -> bool:
    return index + 1 < len(steps) and steps[index + 1].before == "|"


def _is_silent(step: Command) -> bool:
    if re.match(_ALWAYS_SILENT, step.text):
        return True
    words = _unquoted_words(step)
    return bool(re.match(_SILENT_WITH_OPTION, words) or re.search(_DISCARDS_OUTPUT, words))


def _unquoted_words(step: Command) -> str:
    """The command without any text that could be mistaken for an option."""
    words = re.sub(shells.QUOTED, "x", step.bare).partition(" -- ")[0]
    return re.sub(r" -e \S+", "", words)


def _count_that_must_succeed(steps: list[Command]) -> Command | None:
    """The `grep -c` that ends a check, or that only `&& echo` and silent steps follow."""
    for index, step in reversed(list(enumerate(steps))):
        if step.before == "||" or step.text.startswith("!") or _is_piped(steps, index):
            return None
        if re.match(_COUNTS, _unquoted_words(step)):
            return step
        prints_no_count = step.program == "echo" and not re.search("[0$`]", step.text)
        if step.before != "&&" or not (prints_no_count or _is_silent(step)):
            return None
    return None


def _asks_for_zero(expect: str) -> bool:
    return would_match(expect, "0") and not any(would_match(expect, digit) for digit in "123456789")
