"""The tree as rows that fit on a screen, and as a Mermaid diagram."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gate_check.tree.progress import NodeState, Progress
from gate_check.tree.shape import Node

MOST_ROWS = 60
_MOST_SIBLINGS = 24


class Row(NamedTuple):
    label: str  # with the branches that lead to it
    progress: Progress | None  # None for a row that stands for several siblings
    folded: int = 0  # how many nodes it hides


def outline(nodes: dict[Node, Progress], most: int = MOST_ROWS) -> list[Row]:
    """Every node if they fit. Else verified branches are folded, and then the deepest layers."""
    tops = [node for node in nodes if node.parent not in nodes]
    if len(nodes) <= most:
        return list(_rows(nodes, tops, None, len(nodes), fold=False))
    rows: list[Row] = []
    for depth in range(1, most):
        deeper = list(islice(_rows(nodes, tops, None, depth, fold=True), most + 1))
        if rows and len(deeper) > most:
            break
        rows = deeper
    return rows


def _rows(
    nodes: dict[Node, Progress], siblings: list[Node], margin: str | None, depth: int, *, fold: bool
) -> Iterator[Row]:
    by_urgency = sorted(siblings, key=lambda node: nodes[node].state is NodeState.VERIFIED)
    hidden = set(by_urgency[_MOST_SIBLINGS:]) if fold else set()
    shown = [node for node in siblings if node not in hidden]
    for node in shown:
        is_last = node is shown[-1] and not hidden
        branch, below = (
            ("", "")
            if margin is None
            else (margin + "`- ", margin + "   ")
            if is_last
            else (margin + "|- ", margin + "|  ")
        )
        is_folded = fold and (
            depth == 0 or (nodes[node].state is NodeState.VERIFIED and margin is not None)
        )
        yield Row(
            branch + node.name, nodes[node], sum(1 for _ in node.subtree()) - 1 if is_folded else 0
        )
        if not is_folded:
            yield from _rows(
                nodes,
                [child for child in node.children if child in nodes],
                below,
                depth - 1,
                fold=fold,
            )
    if hidden:
        states = Counter(nodes[node].state for node in siblings if node in hidden)
        summary = ", ".join(f"{number} {state}" for state, number in states.items())
        yield Row(
            f"{'' if margin is None else margin + '`- '}and {len(hidden)} more: {summary}",
            None,
            len(hidden),
        )


def mermaid(rows: list[Row]) -> Iterator[str]:
    drawn = {row.progress.node: row for row in rows if row.progress}
    ids = {node: f"n{index}" for index, node in enumerate(drawn)}
    yield "flowchart LR"
    for node, row in drawn.items():
        assert row.progress
        name = re.sub(r"[^A-Za-z0-9 ./-]", lambda found: f"#{ord(found[0])};", node.name)
        more = f", {row.folded} more below" if row.folded else ""
        yield f'  {ids[node]}["{name}: {row.progress.state} {row.progress.met}/{row.progress.total}{more}"]'
    for node in drawn:
        if node.parent in ids:
            yield f"  {ids[node.parent]} --> {ids[node]}"
        yield from (f"  {ids[node]} -. needs .-> {ids[need]}" for need in node.needs if need in ids)
