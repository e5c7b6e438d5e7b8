"""`gate-check hook pre-commit`."""

import os
from pathlib import Path

import click

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, plural, shorten
from gate_check.cli import options, output
from gate_check.cli.output import complain
from gate_check.hooks import commit
from gate_check.ledger import layout
from gate_check.system import installation, worktree


@options.command("pre-commit")
@click.option("--allow-unmet", is_flag=True)
@options.root
def command(allow_unmet: bool, root: str | None) -> int:
    top = worktree.find_top(Path.cwd())
    if not top:
        raise GateCheckError(
            "is not in a git worktree; this command is for git's pre-commit hook", Path.cwd()
        )
    starts = (top / (root or ""), Path.cwd() / os.environ.get("GIT_PREFIX", ""))
    roots = {top, *filter(None, (layout.find_root(start.resolve()) for start in starts))}
    index = (
        Path(os.environ["GIT_INDEX_FILE"]).absolute() if os.environ.get("GIT_INDEX_FILE") else None
    )
    found = commit.examine(
        top, sorted(folder for folder in roots if folder.is_relative_to(top)), index
    )

    refused = [one for one in found.unmet if one.is_false_tick or not allow_unmet]
    output.problems(found.errors)
    for one in refused[:20]:
        complain(f"UNMET {one.id} ({one.reason}): {shorten(one.gate.title, 200)}")
    for one in found.handoffs[:20]:
        complain(f"HANDOFF REQUIRED: {one.id} is {one.state}: {shorten(one.reason, 200)}")
    if found.left_out:
        complain(
            f"warning: the gates passed with files that this commit leaves out: {join_limited(sorted(found.left_out))}"
        )
    if refused or found.errors:
        remedy = f"Run `{installation.command()}` and stage the result, or hand a gate off with BLOCKED: or ABANDON:"
        complain(f"commit refused. {remedy}. To commit regardless: git commit --no-verify")
        return 1
    if found.unmet:
        complain(
            f"{plural(len(found.unmet), 'gate')} still unmet: {join_limited(one.id for one in found.unmet)}"
        )
    return 0
