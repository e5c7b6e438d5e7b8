"""Checks that call unlazy's Node scripts, and the same calls made to gate-check."""

import math
import re

from gate_check.ledger.values import LONGEST_TIMEOUT
from gate_check.system import shells

_COMMANDS = {
    "gate-check": "gate-check",
    "gate-lint": "gate-check lint",
    "dispatch-check": "gate-check dispatch",
}
_SCRIPT = r"(?:scripts|unlazy)[/\\](gate-check|gate-lint|dispatch-check)\.mjs"
_COMMAND_START = r"(?:^|(?<=[;&|(])|(?<=[;&|(] ))"
_SCRIPT_PATH = (
    rf'"(?:[^"]*[/\\])?{_SCRIPT}"'
    rf"|'(?:[^']*[/\\])?{_SCRIPT}'"
    rf"|(?:[^\s;&|]*[/\\])?{_SCRIPT}"
)
_SPACE = r"(?:[ \t]|\\\n)"
_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()<>`"'\\]|\\.)++"""
_CALL_OR_QUOTE = (
    rf"(?m){_COMMAND_START}node +(?:{_SCRIPT_PATH})(?![^\s;&|)`])"
    rf"(?P<arguments>(?:{_SPACE}+{_WORD})*+)|{shells.QUOTED}"
)
_OWN_CALL_OR_QUOTE = (
    rf"(?m){_COMMAND_START}gate-check(?: run)*(?![^\s;&|)`])"
    rf"(?P<arguments>(?:{_SPACE}+{_WORD})*+)|{shells.QUOTED}"
)
_STATUS_OPTION = r"(?<!\S)--status(?!\S)"
_TIMEOUT_OPTION = rf"[ \t]*(?<!\S)--timeout(?:=|{_SPACE}+)(?P<seconds>{_WORD})"


def modernised(check: str) -> str:
    """The check, with each call of an unlazy script replaced by the gate-check command.

    It has as many lines as before.
    """
    if ".mjs" not in check:
        return check
    return re.sub(_CALL_OR_QUOTE, _replacement, check)


def comparable(check: str) -> str:
    """A form of a modernised check that is the same whether or not its arguments were rewritten.

    A stored contract may hold a call in which only the script's name was replaced.
    """
    if "gate-check" not in check:
        return check
    return re.sub(_OWN_CALL_OR_QUOTE, _comparable_call, check)


def _comparable_call(match: re.Match[str]) -> str:
    if match["arguments"] is None:
        return match[0]  # quoted text
    return "gate-check" + _checker_arguments(match["arguments"])


def _replacement(match: re.Match[str]) -> str:
    script = match[1] or match[2] or match[3]
    if not script:
        return match[0]  # quoted text, which is matched only to be skipped
    arguments = match["arguments"]
    if script == "gate-check":
        arguments = _checker_arguments(arguments)
    return _COMMANDS[script] + arguments


def _checker_arguments(arguments: str) -> str:
    """Rewrite what unlazy 2.0 accepted, and is a usage error here."""
    if re.search(_STATUS_OPTION, arguments):
        arguments = re.sub(_TIMEOUT_OPTION, _only_line_breaks, arguments)
    else:
        arguments = re.sub(_TIMEOUT_OPTION, _timeout_in_range, arguments)
    words = arguments.split()
    if words and words[0].isalpha():
        return f" run{arguments}"  # a file named `report` must not be taken for that command
    return arguments


def _only_line_breaks(option: re.Match[str]) -> str:
    return " \\\n" * option[0].count("\n")


def _timeout_in_range(option: re.Match[str]) -> str:
    if not re.fullmatch(r"\d+(?:\.\d+)?", option["seconds"]):
        return option[0]
    seconds = min(float(option["seconds"]), LONGEST_TIMEOUT)
    if seconds == 0:
        seconds = LONGEST_TIMEOUT  # to Node, 0 is no limit
    return option[0].removesuffix(option["seconds"]) + str(math.ceil(seconds))
