"""Checks that call unlazy's Node scripts, and the same calls made to gate-check."""

import re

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
_CALL_OR_QUOTE = rf"""(?m){_COMMAND_START}node +(?:{_SCRIPT_PATH})(?!\S)|"[^"]*"|'[^']*'"""


def modernised(check: str) -> str:
    """The check, with each call of an unlazy script replaced by the gate-check command."""
    if ".mjs" not in check:
        return check
    return re.sub(_CALL_OR_QUOTE, _replacement, check)


def _replacement(match: re.Match[str]) -> str:
    script = match[1] or match[2] or match[3]
    if not script:
        return match[0]  # quoted text, which is matched only to be skipped
    return _COMMANDS[script]
