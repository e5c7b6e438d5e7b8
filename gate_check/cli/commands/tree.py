"""`gate-check tree`."""

import click

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, shorten
from gate_check.cli import options, output, status_text
from gate_check.cli.output import Styled, say
from gate_check.coordination import leases
from gate_check.ledger import discovery
from gate_check.render import drawing, json_fields
from gate_check.status.measure import measure
from gate_check.tree import coverage, gate_filter, progress
from gate_check.tree.progress import NodeState, Progress

_STYLES = {
    NodeState.VERIFIED: "green",
    NodeState.READY: "cyan",
    NodeState.IN_FLIGHT: "bold",
    NodeState.WAITING: "dim",
}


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

    File names are the tree: GATES.md, gates/node-1.md, gates/leaf-1.1.md. Runs no check and writes
    nothing.
    """
    if mermaid and as_json:
        raise click.UsageError("--mermaid cannot be combined with --json")
    if as_json:
        output.begin_json()
    project = discovery.find((), root, scope)
    status = measure(project)
    if status.errors:
        raise GateCheckError.of(status.errors)
    every_node = progress.compute(status.tree, status.gates, leases.live(project.root))
    overlaps = list(progress.overlap_warnings(status.tree, every_node))
    chosen = gate_filter.build(project, only)
    nodes = {
        node: its_progress
        for node, its_progress in every_node.items()
        if any(map(chosen.includes, its_progress.gates))
    }
    ready = [node.name for node in nodes if nodes[node].state is NodeState.READY]
    unobserved = coverage.unobserved(project)

    if as_json:
        fields = json_fields.of_status(status) | {
            "nodes": [json_fields.of_node(node) for node in nodes.values()],
            "ready": ready,
            "overlaps": json_fields.of_problems(overlaps),
            "unobserved": [json_fields.of_unobserved(row) for row in unobserved],
        }
        output.print_json(fields)
        return 0
    rows = drawing.outline(nodes, most=len(nodes) if everything else drawing.MOST_ROWS)
    output.problems(overlaps, warnings=True)
    if mermaid:
        for line in drawing.mermaid(rows):
            say(line)
        return 0
    _print_outline(rows)
    say(f"Ready now: {join_limited(ready, 12) or 'nothing'}")
    for row in unobserved:
        place = f"{row.file}:{row.line}"
        say(Styled("UNOBSERVED", "yellow"), f" {row.id}: {row.outcome} ({place}: {row.why})")
    status_text.print_handoffs_and_notes(status)
    return 0


def _print_outline(rows: list[drawing.Row]) -> None:
    width = min(max((len(row.label) for row in rows), default=0), 60)
    for row in rows:
        if not row.progress:
            say(row.label)
            continue
        state = row.progress.state
        summary = _summary(row.progress)
        if row.folded:
            summary += f" (+{row.folded} below)"
        say(f"{row.label:{width}}  ", Styled(f"{state:9}", _STYLES.get(state, "yellow")), summary)
    if any(row.folded for row in rows):
        say(Styled("Some nodes are folded; see them with --only NAME or --all.", "dim"))


def _summary(node: Progress) -> str:
    bar = "#" * (10 * node.met // max(node.total, 1))
    title = shorten(node.node.ledger.subject, 50)
    summary = f" [{bar:.<10}] {node.met}/{node.total} {title}"
    if node.waits_for and node.state is NodeState.WAITING:
        summary += f" (needs {join_limited((need.name for need in node.waits_for), 3)})"
    return summary
