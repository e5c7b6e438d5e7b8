"""`gate-check init`."""

from pathlib import Path

import click

from gate_check.base.text import join_limited
from gate_check.cli import options, output
from gate_check.contract import task_base
from gate_check.ledger import discovery
from gate_check.storage import store
from gate_check.system import fs, installation
from gate_check.tasks import start


@options.command("init")
@click.option(
    "--from",
    "plan",
    metavar="PLAN",
    help="A nested outline, or a Laizy or LazyCodex plan, to build a tree from.",
)
@options.project
@options.as_json
@click.argument("file", required=False, type=click.Path())
def command(
    plan: str | None, root: str | None, scope: str | None, as_json: bool, file: str | None
) -> int:
    """Write a new ledger, or a tree of them from a plan.

    FILE defaults to GATES.md. A name such as gates/node-1.md gets the branch template, and PLAN.md
    the plan's. An open ledger is never overwritten; a closed one moves to gates/closed/.
    """
    if file and (plan or scope):
        raise click.UsageError("FILE cannot be combined with --from or --scope")
    folder = discovery.find_root(root)
    if plan:
        started = start.from_plan(Path(plan), folder, scope)
        advice = "Give each manual gate a CHECK where a command can judge it"
    else:
        path = None
        if file:
            path = discovery.ledger_path(file, folder if root else Path.cwd())
        started = start.from_template(path, folder, scope)
        advice = "Replace each <placeholder>"
    with store.tolerated():  # the ledger is written, and its first run can still set the base
        task_base.begin(folder, started.written)

    written = [fs.label(path, Path.cwd()) for path in started.written]
    if as_json:
        warnings = [warning.as_json() for warning in started.warnings]
        output.print_json({"written": written, "warnings": warnings})
        return 0
    output.problems(started.warnings, warnings=True)
    output.say(f"Wrote {join_limited(written, 12)}")
    approve = installation.command("--approve", *_words_that_find(file, root, scope))
    output.say(f"{advice}, then run: {approve}")
    return 0


def _words_that_find(file: str | None, root: str | None, scope: str | None) -> list[str]:
    words = []
    if root:
        words += ["--root", root]
    if scope:
        words += ["--scope", scope]
    if file:
        path = Path(file)
        is_discovered = path == Path("GATES.md") or path.parent == Path("gates")
        if not is_discovered and path.name != "PLAN.md":
            words.append(file)
    return words
