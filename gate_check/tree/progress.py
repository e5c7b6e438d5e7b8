"""Each node's state, computed from its gates, its children, its needs and the leases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from gate_check.base import globs
from gate_check.base.errors import Problem
from gate_check.coordination import leases
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger.model import Ledger
from gate_check.tree.shape import Node, Tree

_MOST_WARNINGS = 10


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
    met: int  # `met` and `total` count its descendants' gates as well
    total: int
    waits_for: list[Node]


def compute(
    tree: Tree, gates: Sequence[GateStatus], held: list[leases.Lease]
) -> dict[Node, Progress]:
    """The progress of every node, in drawing order. The tree must have no errors."""
    gates_by_ledger: dict[Ledger, list[GateStatus]] = defaultdict(list)
    for status in gates:
        gates_by_ledger[status.ledger].append(status)
    holders = {lease.holder for lease in held}

    progress: dict[Node, Progress] = {}
    finished: set[Node] = set()
    for node in tree.work_order:
        children = [progress[child] for child in node.children]
        own_gates = gates_by_ledger[node.ledger]
        waits_for = [need for need in node.inherited_needs() if need not in finished]
        gate_states = {status.state for status in own_gates}
        child_states = {child.state for child in children}
        state = _state(gate_states, child_states, has_unfinished_needs=bool(waits_for))
        # A stale node releases its dependants even while it is leased.
        if state.releases_dependants:
            finished.add(node)
        if state is not NodeState.VERIFIED and leases.wanted_by(node.ledger).holder in holders:
            state = NodeState.IN_FLIGHT

        met = sum(status.state.is_met for status in own_gates)
        met += sum(child.met for child in children)
        total = len(own_gates) + sum(child.total for child in children)
        progress[node] = Progress(node, state, own_gates, met, total, waits_for)
    return {node: progress[node] for node in tree.nodes}


def _state(gates: set[State], children: set[NodeState], *, has_unfinished_needs: bool) -> NodeState:
    if not gates or children & {NodeState.WAITING, NodeState.READY, NodeState.IN_FLIGHT}:
        return NodeState.WAITING
    if NodeState.ABANDONED in children:
        return NodeState.ABANDONED
    if NodeState.BLOCKED in children:
        return NodeState.BLOCKED
    if State.OPEN in gates and has_unfinished_needs:
        return NodeState.WAITING
    if State.OPEN in gates:
        return NodeState.READY
    if State.ABANDONED in gates:
        return NodeState.ABANDONED
    if State.BLOCKED in gates:
        return NodeState.BLOCKED
    if State.STALE in gates or NodeState.STALE in children:
        return NodeState.STALE
    return NodeState.VERIFIED


class _Claim(NamedTuple):
    """One of the globs that a leaf owns."""

    plain_start: tuple[str, ...]
    glob: str
    leaf: Node


def overlap_warnings(tree: Tree, progress: dict[Node, Progress]) -> list[Problem]:
    """Warn of unfinished leaves that own overlapping paths and could run at the same time."""
    claims = []
    for node, node_progress in progress.items():
        if not node.children and not node_progress.state.releases_dependants:
            for glob in leases.claimed_globs(node.ledger):
                claims.append(_Claim(globs.plain_start(glob), glob, node))

    bit = {node: 1 << index for index, node in enumerate(tree.nodes)}
    predecessors = _predecessors(tree, bit)
    warnings: dict[frozenset[Node], Problem] = {}
    for claim, other in _overlapping_pairs(claims):
        leaf = claim.leaf
        if leaf is other.leaf:
            continue
        if predecessors[leaf] & bit[other.leaf] or predecessors[other.leaf] & bit[leaf]:
            continue
        pair = frozenset((leaf, other.leaf))
        if pair in warnings:
            continue
        message = (
            f"{leaf.name} ({claim.glob}) and {other.leaf.name} ({other.glob}) "
            "could run side by side but overlap; split the paths, or order them with NEEDS:"
        )
        warnings[pair] = Problem(message, leaf.ledger.file, leaf.ledger.header_line("OWNS"))
        if len(warnings) == _MOST_WARNINGS:
            break
    return list(warnings.values())


def _overlapping_pairs(claims: list[_Claim]) -> Iterator[tuple[_Claim, _Claim]]:
    """Each pair of claims whose globs overlap, without comparing every claim with every other.

    Two globs overlap when one's plain start is a prefix of the other's. Sorting puts a prefix
    just before all that it starts, so a stack holds the claims that enclose the current one.
    """
    enclosing: list[_Claim] = []
    for claim in sorted(claims, key=lambda claim: (claim.plain_start, claim.glob)):
        while enclosing and not _is_prefix(enclosing[-1].plain_start, claim.plain_start):
            enclosing.pop()
        for other in enclosing:
            yield claim, other
        enclosing.append(claim)


def _is_prefix(prefix: tuple[str, ...], segments: tuple[str, ...]) -> bool:
    return segments[: len(prefix)] == prefix


def _predecessors(tree: Tree, bit: dict[Node, int]) -> dict[Node, int]:
    """For each node, the bits of all the nodes that must finish before it can."""
    predecessors = dict.fromkeys(tree.nodes, 0)
    for node in tree.work_order:
        for earlier in (*node.children, *node.inherited_needs()):
            predecessors[node] |= predecessors[earlier] | bit[earlier]
    return predecessors
