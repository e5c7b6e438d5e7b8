"""A fenced check, rewritten so that it stops at its first failing line."""

import re

from gate_check.base.shell_syntax import commands

_EXIT_IF_FAILED = "case $? in 0) ;; *) exit ;; esac\n"
_COMPOUND_OR_UNCHECKED = r"(?:if|for|while|until|case|select)\b|set \+e"


def stopping_at_failure(script: str) -> str:
    """Add a test of the exit status after each line whose failure `sh -e` would ignore.

    Those are lines such as `a && b` and `! a`. Nothing is added after the first compound command,
    here-document or `set +e`, since from there on a line could mean anything.
    """
    pieces = []
    piece_start = 0
    line_needs_test = False
    for command in commands(script):
        if re.match(_COMPOUND_OR_UNCHECKED, command.text) or "<<" in command.text:
            break
        if command.before == "\n":
            if line_needs_test:
                line_start = script.rindex("\n", 0, command.start) + 1
                pieces.append(script[piece_start:line_start])
                piece_start = line_start
            line_needs_test = False
        if command.before == "&&" or command.text.startswith("!"):
            line_needs_test = True
    pieces.append(script[piece_start:])
    return _EXIT_IF_FAILED.join(pieces)
