"""From the words of a command line to an exit code."""

import io
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem, cause
from gate_check.cli import output
from gate_check.inputs import snapshot
from gate_check.ledger import layout
from gate_check.storage import store
from gate_check.system import interrupts, worktree

COMPLETION_VARIABLE = "_GATE_CHECK_COMPLETE"
# The calls that agents make all day. They have nothing to parse, so they need not wait for click to load.
_COMMONEST = {
    (): "run",
    ("--reverify",): "reverify",
    ("--approve",): "approve",
    ("--status",): "status",
    ("status",): "status",
}


def main(arguments: list[str]) -> int:
    return guarded(lambda: _dispatch(arguments), as_json="--json" in arguments)


def _dispatch(arguments: list[str]) -> int:
    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from gate_check.cli.commands import completion

        return completion.answer(instruction)
    if mode := _COMMONEST.get(tuple(arguments)):
        root = layout.find_root(Path.cwd())
        with snapshot.begun_early(root and worktree.find_top(root)):
            from gate_check.cli import checker

            return checker.check(
                defaultdict(lambda: None, {mode: True}), read_only=mode == "status"
            )
    from gate_check.cli import command_table

    return command_table.dispatch(arguments)


def guarded(command: Callable[[], int], *, as_json: bool) -> int:
    """Turn whatever goes wrong into a message and exit code 2."""
    sys.stdout, sys.stderr = (
        stream or io.StringIO() for stream in (sys.stdout, sys.stderr)
    )  # None if it is closed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with interrupts.calling(interrupts.raise_keyboard_interrupt):
            return command()
    except GateCheckError as error:
        problems = error.problems
    except OSError as error:
        is_adrift = isinstance(error, FileNotFoundError) and not error.filename
        remedy = "cd to a folder that exists" if is_adrift else "check permissions and free space"
        problems = [Problem(f"{cause(error)}; {remedy}", error.filename and str(error.filename))]
    except Exception as error:
        if os.environ.get("GATE_CHECK_DEBUG") or isinstance(error, ImportError):
            raise
        problems = [
            Problem(
                f"internal error ({error!r}); run again with GATE_CHECK_DEBUG=1 and report what it prints"
            )
        ]
    finally:
        for warning in store.take_warnings():
            output.complain(f"warning: {warning}")
    output.failure(problems, as_json=as_json)
    return 2
