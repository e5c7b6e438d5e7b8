"""Each node's state, computed from its gates, its children, its needs and the leases."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from gate_check.base import globs
from gate_check.base.errors import Problem
from gate_check.coordination import leases
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger.model import Ledger
from gate_check.tree.shape import Node, Tree


class NodeState(StrEnum):
    WAITING = "WAITING"
    READY = "READY"
    IN_FLIGHT = "IN-FLIGHT"
    VERIFIED = "VERIFIED"
    STALE = "STALE"
    BLOCKED = "BLOCKED"
    ABANDONED = "ABANDONED"

    @property
    def releases_dependants(self) -> bool:
        return self in (NodeState.VERIFIED, NodeState.STALE)


class Progress(NamedTuple):
    node: Node
    state: NodeState
    gates: list[GateStatus]  # its own
    met: int  # these two count its descendants as well
    total: int
    waits_for: list[Node]


def compute(tree: Tree, gates: list[GateStatus], held: list[leases.Lease]) -> dict[Node, Progress]:
    """In drawing order. The tree must have no errors."""
    own: dict[Ledger, list[GateStatus]] = defaultdict(list)
    for status in gates:
        own[status.ledger].append(status)
    holders = {lease.holder for lease in held}
    done: dict[Node, Progress] = {}
    finished: dict[Node, bool] = {}
    for node in tree.work_order:
        children = [done[child] for child in node.children]
        statuses = own[node.ledger]
        waits_for = [need for need in node.inherited_needs() if not finished[need]]
        state = _state(
            {status.state for status in statuses},
            {child.state for child in children},
            bool(waits_for),
        )
        finished[node] = state.releases_dependants
        if state is not NodeState.VERIFIED and leases.wanted_by(node.ledger).holder in holders:
            state = NodeState.IN_FLIGHT
        met = sum(status.state.is_met for status in statuses) + sum(child.met for child in children)
        done[node] = Progress(
            node, state, statuses, met, len(statuses) + sum(c.total for c in children), waits_for
        )
    return {node: done[node] for node in tree.nodes}


def _state(own: set[State], children: set[NodeState], has_unfinished_needs: bool) -> NodeState:
    if not own or children & {NodeState.WAITING, NodeState.READY, NodeState.IN_FLIGHT}:
        return NodeState.WAITING
    for handoff in (NodeState.ABANDONED, NodeState.BLOCKED):
        if handoff in children:
            return handoff
    if State.OPEN in own:
        return NodeState.WAITING if has_unfinished_needs else NodeState.READY
    if State.ABANDONED in own:
        return NodeState.ABANDONED
    if State.BLOCKED in own:
        return NodeState.BLOCKED
    return (
        NodeState.STALE if State.STALE in own or NodeState.STALE in children else NodeState.VERIFIED
    )


def overlap_warnings(
    tree: Tree, progress: dict[Node, Progress], most: int = 10
) -> Iterator[Problem]:
    """Unfinished leaves that nothing keeps apart in time, and that own overlapping paths."""
    leaves = [
        node
        for node, one in progress.items()
        if not node.children and not one.state.releases_dependants
    ]
    # Two globs overlap just when one's plain leading segments start the other's, and sorting brings those together.
    claims = sorted(
        (
            (globs.plain_start(glob), glob, index)
            for index, leaf in enumerate(leaves)
            for glob in leases.claimed_globs(leaf.ledger)
        ),
    )
    bit = {node: 1 << index for index, node in enumerate(tree.nodes)}
    before = _predecessors(tree, bit)
    enclosing: list[tuple[tuple[str, ...], list[tuple[str, Node]]]] = []
    warned: set[frozenset[Node]] = set()
    for start, glob, index in claims:
        node = leaves[index]
        while enclosing and start[: len(enclosing[-1][0])] != enclosing[-1][0]:
            enclosing.pop()
        for their_glob, other in (claim for _, group in enclosing for claim in group):
            in_sequence = before[node] & bit[other] or before[other] & bit[node]
            if (
                other is not node
                and not in_sequence
                and (pair := frozenset((node, other))) not in warned
            ):
                warned.add(pair)
                message = f"{node.name} ({glob}) and {other.name} ({their_glob}) could run side by side but overlap"
                remedy = "split the paths, or order them with NEEDS:"
                yield Problem(
                    f"{message}; {remedy}", node.ledger.file, node.ledger.header_line("OWNS")
                )
                if len(warned) == most:
                    return
        if not enclosing or enclosing[-1][0] != start:
            enclosing.append((start, []))
        enclosing[-1][1].append((glob, node))


def _predecessors(tree: Tree, bit: dict[Node, int]) -> dict[Node, int]:
    """For each node, a bit for every node that must finish before it can."""
    before = dict.fromkeys(tree.nodes, 0)
    for node in tree.work_order:
        for earlier in (*node.children, *node.inherited_needs()):
            before[node] |= before[earlier] | bit[earlier]
    return before
