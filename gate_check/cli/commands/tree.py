"""`gate-check tree`."""

import click

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, shorten
from gate_check.cli import options, output, status_text
from gate_check.cli.output import Styled, say
from gate_check.coordination import leases
from gate_check.ledger import discovery
from gate_check.render import drawing, json_fields
from gate_check.status import verdict
from gate_check.tree import coverage, gate_filter, progress
from gate_check.tree.progress import NodeState

_STYLES = {"VERIFIED": "green", "READY": "cyan", "IN-FLIGHT": "bold", "WAITING": "dim"}


@options.command("tree")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid diagram.")
@click.option("--all", "everything", is_flag=True, help="Draw every node of a large tree.")
@click.option("--only", metavar="NAME", multiple=True, help="Draw only this branch. Repeatable.")
@options.project
@options.as_json
def command(
    mermaid: bool,
    everything: bool,
    only: tuple[str, ...],
    root: str | None,
    scope: str | None,
    as_json: bool,
) -> int:
    """Draw the Depth Tree, and say what is ready now.

    File names are the tree: GATES.md, gates/node-1.md, gates/leaf-1.1.md. Runs no check and writes nothing.
    """
    if mermaid and as_json:
        raise click.UsageError("--mermaid cannot be combined with --json")
    project = discovery.find((), root, scope)
    status, held = verdict.measure(project), leases.live(project.root)
    if status.errors:
        raise GateCheckError.of(status.errors)
    nodes = progress.compute(status.tree, status.gates, held)
    warnings = list(progress.overlap_warnings(status.tree, nodes))
    chosen = gate_filter.build(project, only)
    nodes = {node: one for node, one in nodes.items() if any(map(chosen.includes, one.gates))}
    ready = [node.name for node, one in nodes.items() if one.state is NodeState.READY]
    unobserved = coverage.unobserved(project)
    if as_json:
        tree = {
            "nodes": list(map(json_fields.of_node, nodes.values())),
            "ready": ready,
            "overlaps": json_fields.of_problems(warnings),
        }
        output.print_json(
            json_fields.of_status(status)
            | tree
            | {"unobserved": [one._asdict() for one in unobserved]}
        )
        return 0
    rows = drawing.outline(nodes, most=len(nodes) if everything else drawing.MOST_ROWS)
    output.problems(warnings, warnings=True)
    for line in drawing.mermaid(rows) if mermaid else ():
        say(line)
    if not mermaid:
        _draw(rows)
        if any(row.folded for row in rows):
            say(Styled("Some nodes are folded; see them with --only NAME or --all.", "dim"))
        say(f"Ready now: {join_limited(ready, 12) or 'nothing'}")
        for one in unobserved:
            say(
                Styled("UNOBSERVED", "yellow"),
                f" {one.id}: {one.outcome} ({one.file}:{one.line}: {one.why})",
            )
        status_text.print_handoffs_and_notes(status)
    return 0


def _draw(rows: list[drawing.Row]) -> None:
    width = min(max((len(row.label) for row in rows), default=0), 60)
    for row in rows:
        if one := row.progress:
            filled = 10 * one.met // max(one.total, 1)
            state = Styled(f"{one.state:9}", _STYLES.get(one.state, "yellow"))
            waits = (
                f" (needs {join_limited((need.name for need in one.waits_for), 3)})"
                if one.waits_for and one.state is NodeState.WAITING
                else ""
            )
            title = shorten(one.node.ledger.title.removeprefix("Gates: "), 50)
            more = f" (+{row.folded} below)" if row.folded else ""
            say(
                f"{row.label:{width}}  ",
                state,
                f" [{'#' * filled:.<10}] {one.met}/{one.total} {title}{waits}{more}",
            )
        else:
            say(row.label)
