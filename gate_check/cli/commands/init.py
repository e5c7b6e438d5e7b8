"""`gate-check init`."""

from pathlib import Path

import click

from gate_check.base.text import join_limited
from gate_check.cli import options, output
from gate_check.ledger import discovery, layout
from gate_check.system import fs, installation
from gate_check.tasks import drafts, importers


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

    FILE defaults to GATES.md. A name such as gates/node-1.md gets the branch template, and PLAN.md the plan's.
    An open ledger is never overwritten; a closed one moves to gates/closed/.
    """
    if file and (plan or scope):
        raise click.UsageError("FILE cannot be combined with --from or --scope")
    folder = discovery.find_root(root)
    home = layout.scope_folder(folder, scope) if scope else folder
    if plan:
        draft, warnings = importers.read(Path(plan))
        texts = drafts.render(draft, home)
    else:
        path = (
            discovery.ledger_path(file, folder if root else Path.cwd())
            if file
            else home / layout.ROOT_LEDGER
        )
        template = (
            "PLAN"
            if path.name == "PLAN.md"
            else "gates-node"
            if path.name.startswith("node-")
            else "gates-leaf"
        )
        texts, warnings = (
            {path: installation.asset(f"templates/{template}.md").read_text(encoding="utf-8")},
            [],
        )
    drafts.write(texts, folder, scope, validate=bool(plan))
    written = [fs.label(path, Path.cwd()) for path in texts]
    if as_json:
        output.print_json(
            {"written": written, "warnings": [warning.as_json() for warning in warnings]}
        )
        return 0
    output.problems(warnings, warnings=True)
    output.say(f"Wrote {join_limited(written, 12)}")
    step = (
        "Give each manual gate a CHECK where a command can judge it"
        if plan
        else "Replace each <placeholder>"
    )
    output.say(
        f"{step}, then run `{installation.command('lint')}` and `{installation.command('--status')}`."
    )
    return 0
