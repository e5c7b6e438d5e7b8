"""`gate-check hook EVENT`: plumbing for agent hosts and git.

It does without click, which with no ledger in sight would cost more than everything else put together.
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from gate_check.agents import caller
from gate_check.hooks.payload import read_payload
from gate_check.ledger import layout
from gate_check.system import environment

_USAGE = """\
Usage: gate-check hook stop|session-start [--scope ID]   (the host's JSON on standard input)
       gate-check hook pre-commit [--allow-unmet] [--root DIR]

Hosts and git call these. `gate-check install` sets them up.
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
        from gate_check.cli.main import guarded

        return guarded(
            lambda: command_table.invoke(pre_commit.command, ["hook"], arguments[1:]), as_json=False
        )
    if event not in ("stop", "session-start"):
        sys.stderr.write(_USAGE)
        return 1  # a host would read the usual 2 as "block"
    try:
        said = _answer(event, _scope(arguments[1:]), provide_libraries)
    except Exception as error:
        message = f"gate-check: the hook failed, so it is not blocking ({str(error)[:400]}); run `gate-check doctor`"
        said = {"systemMessage": message}
    if said:
        text = said if isinstance(said, str) else json.dumps(said, separators=(",", ":"))
        sys.stdout.buffer.write(text.encode("utf-8", "replace") + b"\n")
    return 0


def _scope(arguments: list[str]) -> str | None:
    words = [part for word in arguments for part in word.split("=", 1)]
    given = words[words.index("--scope") + 1 :] if "--scope" in words else []
    return given[0] if given else environment.setting("SCOPE")


def _answer(
    event: str, scope: str | None, provide_libraries: Callable[[], None]
) -> dict[str, str] | str | None:
    payload = read_payload()
    if not payload or caller.worker_role():
        return None
    if (
        payload.source not in ("resume", "compact")
        if event == "session-start"
        else payload.planning
    ):
        return None
    starts = (payload.cwd or ".", os.environ.get("CLAUDE_PROJECT_DIR"))
    roots = list(dict.fromkeys(root for start in starts if start and (root := _root_from(start))))
    if not roots:
        return None
    provide_libraries()
    from gate_check.hooks import stop

    return (
        stop.answer(payload, roots, scope)
        if event == "stop"
        else stop.reminder(payload, roots, scope)
    )


def _root_from(start: str) -> Path | None:
    try:
        folder = os.fsdecode(start.encode("utf-8", "surrogateescape"))
        return layout.find_root(Path(os.path.realpath(folder))) if os.path.isdir(folder) else None
    except ValueError:
        return None
