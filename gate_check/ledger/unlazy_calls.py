"""Checks that call unlazy's Node scripts, and the same calls made to gate-check."""

import re

_COMMANDS = {
    "gate-check": "gate-check",
    "gate-lint": "gate-check lint",
    "dispatch-check": "gate-check dispatch",
}
_SCRIPT = r"(?:scripts|unlazy)[/\\](gate-check|gate-lint|dispatch-check)\.mjs"
_CALL_OR_QUOTE = (
    r"(?m)(?:^|(?<=[;&|(])|(?<=[;&|(] ))node +"
    rf"""(?:"(?:[^"]*[/\\])?{_SCRIPT}"|'(?:[^']*[/\\])?{_SCRIPT}'|(?:[^\s;&|]*[/\\])?{_SCRIPT})(?!\S)"""
    r"""|"[^"]*"|'[^']*'"""
)


def modernised(check: str) -> str:
    if ".mjs" not in check:
        return check
    return re.sub(
        _CALL_OR_QUOTE,
        lambda found: _COMMANDS.get(found[1] or found[2] or found[3], found[0]),
        check,
    )
