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
    """A row for each node, if they fit. Else fold verified branches, then the deepest layers."""
    tops = [node for node in nodes if node.parent not in nodes]
    if len(nodes) <= most:
        return list(_rows(nodes, tops, margin=None, depth=len(nodes), fold=False))
    rows: list[Row] = []
    for depth in range(1, most):
        all_rows = _rows(nodes, tops, margin=None, depth=depth, fold=True)
        deeper_rows = list(islice(all_rows, most + 1))
        if rows and len(deeper_rows) > most:
            break
        rows = deeper_rows
    return rows


def _rows(
    nodes: dict[Node, Progress], siblings: list[Node], *, margin: str | None, depth: int, fold: bool
) -> Iterator[Row]:
    """The rows for some siblings and their descendants.

    `margin` is what stands left of their branches, or None at the top, which has no branches.
    With `fold`, at most `depth` more layers are shown.
    """
    hidden: set[Node] = set()
    if fold:
        verified_last = sorted(siblings, key=lambda node: nodes[node].state is NodeState.VERIFIED)
        hidden = set(verified_last[_MOST_SIBLINGS:])
    shown = [node for node in siblings if node not in hidden]

    for node in shown:
        is_last = node is shown[-1] and not hidden
        branch, child_margin = _branch(margin, is_last=is_last)
        label = branch + node.name
        is_verified_branch = margin is not None and nodes[node].state is NodeState.VERIFIED
        if fold and (depth == 0 or is_verified_branch):
            descendants = len(list(node.subtree())) - 1
            yield Row(label, nodes[node], folded=descendants)
        else:
            yield Row(label, nodes[node])
            children = [child for child in node.children if child in nodes]
            yield from _rows(nodes, children, margin=child_margin, depth=depth - 1, fold=fold)

    if hidden:
        states = Counter(nodes[node].state for node in siblings if node in hidden)
        summary = ", ".join(f"{count} {state}" for state, count in states.items())
        branch, _ = _branch(margin, is_last=True)
        yield Row(f"{branch}and {len(hidden)} more: {summary}", None, folded=len(hidden))


def _branch(margin: str | None, *, is_last: bool) -> tuple[str, str]:
    """What stands before a node's name, and the margin for its children."""
    if margin is None:
        return "", ""
    if is_last:
        return margin + "`- ", margin + "   "
    return margin + "|- ", margin + "|  "


def mermaid(rows: list[Row]) -> list[str]:
    """The lines of a flowchart of the rows' nodes, their children and their needs."""
    lines = ["flowchart LR"]
    ids: dict[Node, str] = {}
    for row in rows:
        progress = row.progress
        if not progress:
            continue
        node_id = f"n{len(ids)}"
        ids[progress.node] = node_id
        name = _mermaid_escaped(progress.node.name)
        label = f"{name}: {progress.state} {progress.met}/{progress.total}"
        if row.folded:
            label += f", {row.folded} more below"
        lines.append(f'  {node_id}["{label}"]')

    for node, node_id in ids.items():
        if node.parent in ids:
            lines.append(f"  {ids[node.parent]} --> {node_id}")
        for need in node.needs:
            if need in ids:
                lines.append(f"  {node_id} -. needs .-> {ids[need]}")
    return lines


def _mermaid_escaped(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ./-]", lambda match: f"#{ord(match[0])};", text)
