"""The Depth Tree's shape, from file names and NEEDS: lines."""

import heapq
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from gate_check.base.errors import Problem
from gate_check.base.structs import Struct, field
from gate_check.base.text import join_limited
from gate_check.ledger.model import Ledger, stem
from gate_check.ledger.project import Project
from gate_check.tree import names


class Node(Struct):
    """A ledger in its place in the tree."""

    ledger: Ledger
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    needs: list["Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.ledger.name

    def lineage(self) -> Iterator["Node"]:
        """The node, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def subtree(self) -> Iterator["Node"]:
        """The node, then its descendants."""
        yield self
        for child in self.children:
            yield from child.subtree()

    def outside_needs(self) -> list["Node"]:
        """Its needs, less its own descendants, which a branch waits for anyway."""
        return [need for need in self.needs if need is self or self not in need.lineage()]

    def inherited_needs(self) -> list["Node"]:
        """The outside needs of the node and of its ancestors."""
        return [need for node in self.lineage() for need in node.outside_needs()]


class Tree(NamedTuple):
    nodes: list[Node]  # in drawing order: each parent before its children
    work_order: list[Node]  # each after all that it waits for; empty if there is a cycle
    errors: list[Problem]


_Place = tuple[str | None, names.Number]  # a scope, and a number in it
_Event = tuple[Node, bool]  # a node's start (False) or its end (True)
_START = False
_END = True


def build(project: Project) -> Tree:
    nodes = sorted((Node(ledger) for ledger in project.task_ledgers), key=_sort_key)
    if project.base:
        return Tree(nodes, nodes, [])  # a branch may hold several tasks, which form no one tree
    errors = _link_parents(nodes)
    errors += _link_needs(nodes, project)

    drawing_order: list[Node] = []
    for node in nodes:
        if not node.parent:
            drawing_order.extend(node.subtree())
    try:
        work_order = _work_order(drawing_order)
    except CycleError as error:
        work_order = []
        errors.append(_cycle_problem(error.args[1]))
    return Tree(drawing_order, work_order, errors)


def _sort_key(node: Node) -> tuple[str, bool, names.Number, str]:
    number = names.ledger_number(node.ledger)
    return node.ledger.scope or "", number is None, number or (), node.name


def _link_parents(nodes: list[Node]) -> list[Problem]:
    """Give each node its parent and children. Returns an error for each repeated number.

    `leaf-2.1` and `node-2.1` repeat nothing: the leaf hangs from that node.
    """
    errors = []
    leaf_at: dict[_Place, Node] = {}
    branch_at: dict[_Place, Node] = {}
    for node in nodes:
        number = names.ledger_number(node.ledger)
        if number is None:
            continue
        same_kind_at = leaf_at if names.is_named_leaf(node.ledger) else branch_at
        first = same_kind_at.setdefault((node.ledger.scope, number), node)
        if first is not node and first.ledger.root == node.ledger.root:
            message = f"has the same number as {first.ledger.file}; renumber one"
            errors.append(Problem(message, node.ledger.file))

    node_at = leaf_at | branch_at
    for node in nodes:
        node.parent = _find_parent(node.ledger, node_at)
        if node.parent:
            node.parent.children.append(node)
    return errors


def _find_parent(ledger: Ledger, node_at: dict[_Place, Node]) -> Node | None:
    """The nearest node above a ledger: in its own scope, or else the project's root."""
    scope = ledger.scope
    own_place = (scope, names.ledger_number(ledger))
    number = names.leading_number(stem(ledger.path))
    places: list[_Place] = [(scope, number[:depth]) for depth in range(len(number), -1, -1)]
    places.append((None, ()))
    for place in places:
        if place not in node_at:
            continue
        node = node_at[place]
        if place != own_place:
            return node
        if names.is_named_leaf(ledger) and not names.is_named_leaf(node.ledger):
            return node
    return None


def _link_needs(nodes: list[Node], project: Project) -> list[Problem]:
    """Give each node its needs. Returns an error for each need that names no ledger."""
    if not any(node.ledger.needs for node in nodes):
        return []

    # A closed ledger can be named, but has no node, and so holds nothing up.
    known: dict[tuple[str | None, names.Alias], Node | None] = {}
    for ledger in project.closed:
        for alias in names.aliases(ledger):
            known[ledger.scope, alias] = None
    for node in nodes:
        scope = node.ledger.scope
        for alias in names.aliases(node.ledger):
            known[scope, alias] = node

    errors = []
    for node in nodes:
        ledger = node.ledger
        for need in ledger.needs:
            aliases = names.aliases_in_need(need, ledger.scope)
            candidates = [(scope, alias) for scope in (ledger.scope, None) for alias in aliases]
            matches = [known[candidate] for candidate in candidates if candidate in known]
            if matches:
                needed = matches[0]
                if needed and needed not in node.needs:
                    node.needs.append(needed)
            elif not project.named:  # named ledgers are only a part of their tree
                choices = join_limited(other.name for other in nodes[:200])
                message = f"NEEDS {need}, which is no ledger here; name one of {choices}"
                errors.append(Problem(message, ledger.file, ledger.header_line("NEEDS")))
    return errors


def _work_order(nodes: list[Node]) -> list[Node]:
    """Order the nodes so that each follows all that it waits for. Raises CycleError.

    Each node is two events, its start and its end. A leaf starts after its branch does, so a
    branch's NEEDS reach its leaves with no extra edges.
    """
    waits_for: dict[_Event, list[_Event]] = {}
    for node in nodes:
        waits_for[node, _START] = [(need, _END) for need in node.outside_needs()]
        if node.parent:
            waits_for[node, _START].append((node.parent, _START))
        waits_for[node, _END] = [(node, _START)] + [(child, _END) for child in node.children]
    sorter = TopologicalSorter(waits_for)
    sorter.prepare()

    # Of the events that are ready, the first in drawing order goes first.
    position = {node: index for index, node in enumerate(nodes)}
    ready: list[tuple[int, bool]] = []
    order = []
    while sorter.is_active():
        for node, is_end in sorter.get_ready():
            heapq.heappush(ready, (position[node], is_end))
        index, is_end = heapq.heappop(ready)
        sorter.done((nodes[index], is_end))
        if is_end:
            order.append(nodes[index])
    return order


def _cycle_problem(events: list[_Event]) -> Problem:
    """Describe a cycle, at the NEEDS: line of its first node that needs another in it."""
    cycle = list(dict.fromkeys(node for node, _ in reversed(events)))
    needing = [node for node in cycle if not set(node.needs).isdisjoint(cycle)]
    ledger = needing[0].ledger
    path = " -> ".join(node.name for node in [*cycle[:20], cycle[0]])
    message = (
        f"NEEDS forms a cycle: {path} (a branch waits for its leaves); remove one of these needs"
    )
    return Problem(message, ledger.file, ledger.header_line("NEEDS"))
