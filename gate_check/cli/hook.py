"""`gate-check hook EVENT`: plumbing for agent hosts and git.

It does not use click, which takes longer to import than a hook with no ledger takes to run.
"""

import sys
from collections.abc import Callable

from gate_check.hooks import respond
from gate_check.hosts.protocol import Event
from gate_check.system import environment

_USAGE = """\
Usage: gate-check hook stop|session-start|prompt [--scope ID] [--host NAME]
       gate-check hook pre-commit [--allow-unmet] [--root DIR]

Hosts call the first with their JSON on standard input, and git calls the second.
`gate-check install` sets them up.
"""


def main(arguments: list[str], provide_libraries: Callable[[], None]) -> int:
    event = arguments[0] if arguments else ""
    if "--help" in arguments or "-h" in arguments:
        sys.stdout.write(_USAGE)
        return 0
    if event == "pre-commit":
        provide_libraries()
        from gate_check.cli import command_table
        from gate_check.cli.commands import pre_commit
        from gate_check.cli.guard import guarded

        return guarded(
            lambda: command_table.invoke(pre_commit.command, ["hook"], arguments[1:]), as_json=False
        )
    host_event = next((known for known in Event if known.word == event), None)
    if not host_event:
        sys.stderr.write(_USAGE)
        return 1  # a host would read the usual 2 as "block"
    host = _option(arguments, "--host")
    if host_event is Event.PROMPT:
        respond.note_prompt(host, provide_libraries)
        return 0
    scope = _option(arguments, "--scope") or environment.setting("SCOPE")
    answer = respond.answer(host_event, host, scope, provide_libraries)
    if answer:
        sys.stdout.buffer.write(answer.encode("utf-8", "replace") + b"\n")
    return 0


def _option(arguments: list[str], name: str) -> str | None:
    """An option's value. Unknown options are ignored."""
    words = []
    for argument in arguments:
        words += argument.split("=", 1)
    if name in words[:-1]:
        return words[words.index(name) + 1]
    return None
