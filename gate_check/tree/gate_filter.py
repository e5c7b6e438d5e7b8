"""`--only` and `--shard`: the part of a project that a command is asked about."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.evidence.state import GateStatus
from gate_check.ledger.model import stem
from gate_check.ledger.project import Project
from gate_check.tree import shape


class GateFilter(NamedTuple):
    """Ledgers and gates by path and id, so that a choice outlives a fresh reading of the ledgers."""

    parts: frozenset[tuple[Path, str | None]] | None = None  # None for everything

    @property
    def is_partial(self) -> bool:
        return self.parts is not None

    def includes(self, status: GateStatus) -> bool:
        path = status.ledger.path
        return (
            self.parts is None or (path, None) in self.parts or (path, status.gate.id) in self.parts
        )


EVERYTHING = GateFilter()


def build(
    project: Project, only: Sequence[str] = (), shard: tuple[int, int] | None = None
) -> GateFilter:
    if not shard and not (only and project.ledgers):
        return EVERYTHING
    parts = {part for name in only for part in _called(project, name)}
    parts = parts or {(ledger.path, None) for ledger in project.ledgers}
    if shard:
        paths = sorted((ledger.path for ledger in project.ledgers), key=Path.as_posix)
        mine = set(paths[shard[0] - 1 :: shard[1]])
        parts = {part for part in parts if part[0] in mine}
    return GateFilter(frozenset(parts))


def _called(project: Project, name: str) -> list[tuple[Path, str | None]]:
    ledgers = project.ledgers_called(name)
    if not ledgers and (gates := project.gates_called(name)):
        return [(ledger.path, gate.id) for ledger, gate in gates]
    if not ledgers and (number := shape.number_of(name) or shape.number_of(f"leaf-{name}")):
        ledgers = [
            ledger for ledger in project.ledgers if shape.number_of(stem(ledger.path)) == number
        ]
    if not ledgers:
        known = join_limited(
            (ledger.qualified(gate) for ledger in project.ledgers for gate in ledger.gates), 8
        )
        raise GateCheckError(f"--only {name} names no gate and no ledger; the gates are {known}")
    nodes = (node for node in shape.build(project).nodes if node.ledger in ledgers)
    return [(below.ledger.path, None) for node in nodes for below in node.subtree()]
