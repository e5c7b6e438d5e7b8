"""What a task's ledgers say of each requirement: its gates, or that it needs none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gate_check.base.structs import Struct, field
from gate_check.ledger.model import Field, Gate, Ledger, Requirement, Statement
from gate_check.ledger.request_keys import REQUIREMENT_ID

# With spaces around it, a dash is a range only before a whole id, and not in `R1 - 2 cases`.
_RANGE = r"(?<=\d)(?:[–—]|\.\.+|(?: (?:[-–—]|\.\.+|to|through) )(?=[A-Za-z-]{1,4}\d|\d+\.\d))"
_BETWEEN_IDS = r"[\s,;&+]+"
_NAME = rf"(?:[\w./-]+:)?(?={REQUIREMENT_ID})[A-Za-z0-9._-]+"


class Coverage(Struct):
    ledger: Ledger  # the one that holds the requirement
    requirement: Requirement
    gates: list[tuple[Ledger, Gate]] = field(default_factory=list)
    is_context: bool = False

    @property
    def id(self) -> str:
        return f"{self.ledger.name}:{self.requirement.id}"

    @property
    def handoff(self) -> Statement | None:
        return self.ledger.requirement_handoffs.get(self.requirement.id)

    @property
    def is_set_aside(self) -> bool:
        """A gate outweighs `CONTEXT:`."""
        return self.is_context and not self.gates and not self.handoff

    @property
    def is_uncovered(self) -> bool:
        return not (self.gates or self.is_context or self.handoff)


class UnknownId(NamedTuple):
    """A name after `COVERS:` or `CONTEXT:` that is not exactly one requirement's."""

    ledger: Ledger
    field: Field
    name: str


class Covering(NamedTuple):
    requirements: list[Coverage]
    unknown: list[UnknownId]


def of(ledgers: Sequence[Ledger]) -> Covering:
    """A gate that is still a placeholder covers nothing."""
    held = {
        ledger: {one.id.upper(): Coverage(ledger, one) for one in ledger.requirements}
        for ledger in ledgers
        if ledger.requirements
    }
    covering = Covering([one for by_id in held.values() for one in by_id.values()], [])
    if not held:
        return covering
    for ledger in ledgers:
        for context in ledger.context:
            for coverage in _named_by(context, ledger, held, covering.unknown):
                coverage.is_context = True
        for gate in ledger.gates:
            named = []
            for covers in gate.covers:
                named += _named_by(covers, ledger, held, covering.unknown)
            if named and not gate.placeholder:
                for coverage in dict.fromkeys(named):
                    coverage.gates.append((ledger, gate))
    return covering


def names_in(value: str) -> list[str]:
    """The ids and ranges that a value begins with. Prose, or a reason, may follow them."""
    text = re.sub(_RANGE, "-", re.sub(r"[*`]", "", value))
    names: list[str] = []
    for word in re.split(_BETWEEN_IDS, text.strip()):
        name = word.rstrip(".:-")
        if word.lower() == "and":
            continue
        if not re.fullmatch(_NAME, name):
            break
        if names and name[0].isdigit() and not names[-1][0].isdigit() and "." not in name:
            break  # the first word of a reason, as in `R1, 2 cases`
        names.append(name)
        if word.endswith(":"):
            break
    return names


def _named_by(
    line: Field, ledger: Ledger, held: dict[Ledger, dict[str, Coverage]], unknown: list[UnknownId]
) -> list[Coverage]:
    named = []
    for name in names_in(line.value):
        found = _find(name, ledger, held)
        if not found:
            unknown.append(UnknownId(ledger, line, name))
        named += found
    return named


def _find(name: str, ledger: Ledger, held: dict[Ledger, dict[str, Coverage]]) -> list[Coverage]:
    """A bare id means the nearest requirement: the ledger's own, its scope's, or the root's."""
    ledger_name, _, ids = name.rpartition(":")
    holders = [holder for holder in held if holder.root == ledger.root]
    if ledger_name:
        circles = [[holder for holder in holders if ledger_name in (holder.name, holder.file)]]
    else:
        circles = [
            [holder for holder in holders if holder is ledger],
            [holder for holder in holders if holder.scope == ledger.scope],
            [holder for holder in holders if holder.scope is None],
        ]
    for circle in circles:
        matches = [_one_or_range(ids.upper(), held[holder]) for holder in circle]
        matches = [match for match in matches if match]
        if len(matches) == 1:
            return matches[0]
        if matches:
            return []
    return []


def _one_or_range(name: str, by_id: dict[str, Coverage]) -> list[Coverage]:
    """An id may itself hold a dash, as in `FR-001-FR-003`. The end may be a bare number."""
    if name in by_id:
        return [by_id[name]]
    for dash in re.finditer("-", name):
        first = name[: dash.start()]
        last = name[dash.end() :]
        if last not in by_id:
            last = first.rstrip("0123456789") + last
        if first in by_id and last in by_id:
            order = list(by_id)
            return [by_id[one] for one in order[order.index(first) : order.index(last) + 1]]
    return []
