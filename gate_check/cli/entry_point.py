"""From the words of a command line to an exit code."""

import os
from pathlib import Path

from gate_check.cli import COMPLETION_VARIABLE
from gate_check.cli.check_options import FAST_PATHS, CheckOptions
from gate_check.cli.guard import guarded
from gate_check.inputs.snapshot import EarlySnapshot
from gate_check.ledger import layout
from gate_check.system import worktree


def main(arguments: list[str]) -> int:
    return guarded(lambda: _dispatch(arguments), as_json="--json" in arguments)


def _dispatch(arguments: list[str]) -> int:
    instruction = os.environ.get(COMPLETION_VARIABLE)
    if instruction:
        from gate_check.cli import completion

        return completion.answer(instruction)
    options = FAST_PATHS.get(tuple(arguments))
    if options is not None:
        return _check_without_click(options)

    from gate_check.cli import command_table

    return command_table.dispatch(arguments)


def _check_without_click(options: CheckOptions) -> int:
    """git lists the files while the rest of the program loads."""
    early = None
    root = layout.find_root(Path.cwd())
    if root:
        top = worktree.find_top(root)
        if top:
            early = EarlySnapshot(top)

    from gate_check.cli import checker

    return checker.check(options, early)
