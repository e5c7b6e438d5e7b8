"""`--only` and `--shard`: the part of a project that a command is asked about."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.evidence.state import GateStatus
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.tree import names, shape

_Part = tuple[Path, str | None]  # a ledger's path, and a gate's id or None for all its gates


class GateFilter(NamedTuple):
    """Some ledgers and gates. They are held by path and id, to outlive a fresh reading."""

    parts: frozenset[_Part] | None = None  # None for everything
    is_a_ci_job: bool = False  # other jobs run the rest, and each answers for the request

    @property
    def is_partial(self) -> bool:
        return self.parts is not None

    def includes_all_of(self, ledger: Ledger) -> bool:
        return self.parts is None or (ledger.path, None) in self.parts

    def includes(self, status: GateStatus) -> bool:
        if self.parts is None:
            return True
        path = status.ledger.path
        return (path, None) in self.parts or (path, status.gate.id) in self.parts


EVERYTHING = GateFilter()


def build(
    project: Project, only: Sequence[str] = (), shard: tuple[int, int] | None = None
) -> GateFilter:
    """`shard` is a number from 1, and the count of shards."""
    if not shard and not (only and project.ledgers):
        return EVERYTHING
    parts: set[_Part] = set()
    for name in only:
        parts.update(_parts_called(project, name))
    if not parts:
        parts = {(ledger.path, None) for ledger in project.ledgers}
    if shard:
        number, count = shard
        paths = sorted({ledger.path for ledger in project.ledgers}, key=Path.as_posix)
        in_shard = set(paths[number - 1 :: count])
        parts = {(path, gate_id) for path, gate_id in parts if path in in_shard}
    return GateFilter(frozenset(parts))


def _parts_called(project: Project, name: str) -> list[_Part]:
    """A name is tried as a ledger's, then as a gate's, then as a ledger's number.

    A ledger brings its whole subtree.
    """
    ledgers = project.ledgers_called(name)
    if not ledgers:
        gates = project.gates_called(name)
        if gates:
            return [(ledger.path, gate.id) for ledger, gate in gates]
        number = names.number_meant_by(name)
        if number:
            ledgers = [
                ledger for ledger in project.ledgers if names.ledger_number(ledger) == number
            ]
    if not ledgers:
        gate_ids = [ledger.qualified(gate) for ledger in project.ledgers for gate in ledger.gates]
        known = join_limited(gate_ids, 8)
        raise GateCheckError(f"--only {name} names no gate and no ledger; the gates are {known}")

    parts: list[_Part] = [(ledger.path, None) for ledger in ledgers]
    for node in shape.build(project).nodes:
        if node.ledger in ledgers:
            parts.extend((member.ledger.path, None) for member in node.subtree())
    return parts
