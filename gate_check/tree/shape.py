"""The Depth Tree's shape, from file names and NEEDS: lines."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from gate_check.base.errors import Problem
from gate_check.base.text import join_limited
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger, stem
from gate_check.ledger.project import Project

_NUMBERED = re.compile(r"(?:(?:leaf|node)-)(\d{1,9}(?:\.\d{1,9})*)(?P<rest>.*)", re.IGNORECASE)
Number = tuple[int, ...]


@dataclass(eq=False, repr=False)
class Node:
    ledger: Ledger
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    needs: list["Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.ledger.name

    def lineage(self) -> Iterator["Node"]:
        """Itself, then its ancestors."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def subtree(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.subtree()

    def outside_needs(self) -> list["Node"]:
        """What the whole subtree waits for. A branch waits for its own descendants anyway."""
        return [need for need in self.needs if need is self or self not in need.lineage()]

    def inherited_needs(self) -> list["Node"]:
        return [need for above in self.lineage() for need in above.outside_needs()]


class Tree(NamedTuple):
    nodes: list[Node]  # in drawing order: each parent before its children
    work_order: list[Node]  # each after all that it waits for; empty if there is a cycle
    errors: list[Problem]


def number_of(name: str) -> Number | None:
    """(1, 2) for `leaf-1.2-types`, and () for the root."""
    found = _NUMBERED.fullmatch(name)
    if found and found["rest"][:1] in ("", "-", "_", " "):
        return tuple(map(int, found[1].split(".")))
    return () if f"{name}.md" == layout.ROOT_LEDGER else None


def build(project: Project) -> Tree:
    errors: list[Problem] = []
    nodes = sorted((Node(ledger) for ledger in project.ledgers), key=_position)
    numbered: dict[tuple[str | None, Number], Node] = {}
    for node in nodes:
        number = number_of(stem(node.ledger.path))
        first = node if number is None else numbered.setdefault((node.ledger.scope, number), node)
        if first is not node and first.ledger.root == node.ledger.root:
            errors.append(
                Problem(
                    f"has the same number as {first.ledger.file}; renumber one", node.ledger.file
                )
            )
    for node in nodes:
        # Even a name such as `leaf-1.2a`, which has no number of its own, says whose it is.
        leading, scope = _NUMBERED.fullmatch(stem(node.ledger.path)), node.ledger.scope
        number = tuple(map(int, leading[1].split("."))) if leading else ()
        above = [(scope, number[:depth]) for depth in range(len(number), 0, -1)] + [
            (scope, ()),
            (None, ()),
        ]
        own_place = (scope, number_of(stem(node.ledger.path)))
        node.parent = next(
            (numbered[place] for place in above if place in numbered and place != own_place), None
        )
        if node.parent:
            node.parent.children.append(node)
    errors += _link_needs(nodes, project)
    ordered = [one for node in nodes if not node.parent for one in node.subtree()]
    return Tree(ordered, _work_order(ordered, errors), errors)


def _position(node: Node) -> tuple[str, bool, Number, str]:
    number = number_of(stem(node.ledger.path))
    return node.ledger.scope or "", number is None, number or (), node.name


def _aliases(ledger: Ledger) -> list[object]:
    return [ledger.name, stem(ledger.path), number_of(stem(ledger.path))]


def _link_needs(nodes: list[Node], project: Project) -> Iterator[Problem]:
    """A need is a ledger's name, its file or its number. A closed ledger holds nothing up."""
    if not any(node.ledger.needs for node in nodes):
        return
    known: dict[tuple[str | None, object], Node | None] = {}
    for ledger, found in [
        *((one, None) for one in project.closed),
        *((node.ledger, node) for node in nodes),
    ]:
        known |= {(ledger.scope, alias): found for alias in _aliases(ledger) if alias is not None}
    for node in nodes:
        for need in node.ledger.needs:
            name = re.sub(
                rf"^(?:\./)?(?:(?:\.unlazy/)?{re.escape(node.ledger.scope or '/')}/)?(?:gates/)?|\.md$",
                "",
                need,
            )
            by_number = re.fullmatch(r"(?:(?:leaf|node)-)?([\d.]+)", name)
            aliases = (need, name, number_of(f"leaf-{by_number[1]}") if by_number else None)
            keys = [
                (scope, alias)
                for scope in (node.ledger.scope, None)
                for alias in aliases
                if (scope, alias) in known
            ]
            if not keys and not project.named:  # named ledgers are only a part of their tree
                message = f"NEEDS {need}, which is no ledger here; name one of {join_limited(one.name for one in nodes[:200])}"
                yield Problem(message, node.ledger.file, node.ledger.header_line("NEEDS"))
            elif keys and (target := known[keys[0]]) and target not in node.needs:
                node.needs.append(target)


def _work_order(nodes: list[Node], errors: list[Problem]) -> list[Node]:
    """Each node is two events, its start and its end, so that a branch's NEEDS reach its leaves at no extra cost."""
    graph: dict[tuple[Node, str], list[tuple[Node, str]]] = {}
    for node in nodes:
        graph[node, "start"] = [(need, "end") for need in node.outside_needs()]
        graph[node, "start"] += [(node.parent, "start")] if node.parent else []
        graph[node, "end"] = [(node, "start"), *((child, "end") for child in node.children)]
    sorter = TopologicalSorter(graph)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = list(dict.fromkeys(node for node, _ in reversed(error.args[1])))
        culprit = next(node for node in cycle if not set(node.needs).isdisjoint(cycle)).ledger
        path = " -> ".join(node.name for node in [*cycle[:20], cycle[0]])
        message = f"NEEDS forms a cycle: {path} (a branch waits for its leaves); remove one of these needs"
        errors.append(Problem(message, culprit.file, culprit.header_line("NEEDS")))
        return []
    position = {node: index for index, node in enumerate(nodes)}
    ready: list[tuple[int, str]] = []
    order: list[Node] = []
    while sorter.is_active():  # among those that can go, the first in drawing order goes first
        for node, event in sorter.get_ready():
            heapq.heappush(ready, (position[node], event))
        index, event = heapq.heappop(ready)
        sorter.done((nodes[index], event))
        order += [nodes[index]] if event == "end" else []
    return order
