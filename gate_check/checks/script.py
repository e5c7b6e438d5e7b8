"""A fenced check, rewritten so that it stops at its first failing line."""

import re

from gate_check.ledger.shell_syntax import commands


def stopping_at_failure(script: str) -> str:
    """`sh -e` carries on after a failing `a && b` or `! a`, so such a line is followed by a test of its status.

    That is done only up to the first compound command or here-document, where a line could mean anything.
    """
    ends, is_exempt = [], False
    for command in commands(script):
        if (
            re.match(r"(?:if|for|while|until|case|select)\b|set \+e", command.text)
            or "<<" in command.text
        ):
            break
        if command.before == "\n" and is_exempt:
            ends.append(script.rindex("\n", 0, command.start) + 1)
        is_exempt = (
            (is_exempt and command.before != "\n")
            or command.before == "&&"
            or command.text.startswith("!")
        )
    pieces = (script[start:stop] for start, stop in zip([0, *ends], [*ends, None], strict=True))
    return "case $? in 0) ;; *) exit ;; esac\n".join(pieces)
