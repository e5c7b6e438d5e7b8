"""Checks that call unlazy's Node scripts, and the same calls made to gate-check."""

import re

_COMMANDS = {"gate-check": "gate-check", "gate-lint": "gate-check lint", "dispatch-check": "gate-check dispatch"}
_SCRIPT = r"(gate-check|gate-lint|dispatch-check)\.mjs"
_CALL = re.compile(
    rf"""(?:^|(?<=[;&|(])|(?<=[;&|(] ))node +(?:"(?:[^"]*[/\\])?{_SCRIPT}"|'(?:[^']*[/\\])?{_SCRIPT}'"""
    rf"""|(?:[^\s;&|]*[/\\])?{_SCRIPT})(?!\S)""",
    re.MULTILINE,
)


def modernised(check: str) -> str:
    if ".mjs" not in check:
        return check
    return _CALL.sub(lambda found: _COMMANDS[found[1] or found[2] or found[3]], check)
