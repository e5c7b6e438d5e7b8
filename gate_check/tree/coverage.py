"""PLAN.md's table of what the request requires, and of the gate that observes each part."""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.ledger import blocks, layout, source, syntax
from gate_check.ledger.model import Gate, is_placeholder
from gate_check.ledger.project import Project
from gate_check.system import fs
from gate_check.tree import names

_LEDGER_NAME = re.compile(r"(?:leaf|node)-[\w.-]*\w|GATES|[\w.-]+(?=:\w)")
_GateName = tuple[names.Alias | None, str]  # a ledger's alias, or None for any, and a gate's id


class UnobservedRequirement(NamedTuple):
    id: str
    outcome: str
    file: str
    line: int
    why: str


class _Requirement(NamedTuple):
    """A row of the table."""

    line: int
    id: str
    outcome: str
    observing_gates: str
    disposition: str

    @property
    def is_active(self) -> bool:
        return not self.disposition or self.disposition.upper().startswith("ACTIVE")


class ActiveRow(NamedTuple):
    id: str
    outcome: str
    file: str
    line: int
    gates: list[Gate]


def unobserved(project: Project) -> list[UnobservedRequirement]:
    """The requirements in the project's plans that no gate observes."""
    gates = _gates_by_name(project)
    missing = []
    for file, row in _rows(project):
        why = _why_unobserved(row, gates)
        if why:
            missing.append(UnobservedRequirement(row.id, row.outcome, file, row.line, why))
    return missing


def active_rows(project: Project) -> list[ActiveRow]:
    """A row that is still the template's asks for nothing."""
    by_name = _gates_by_name(project)
    rows = []
    for file, row in _rows(project):
        if row.is_active and not is_placeholder(row.outcome):
            names_given = _gates_named_in(row.observing_gates)
            gates = dict.fromkeys(gate for name in names_given for gate in by_name.get(name, ()))
            rows.append(
                ActiveRow(row.id or f"line-{row.line}", row.outcome, file, row.line, [*gates])
            )
    return rows


def _rows(project: Project) -> Iterator[tuple[str, _Requirement]]:
    """Each with the file that it is in."""
    home = project.retired_folder or project.root
    for folder in (home, *(layout.scope_folder(home, scope) for scope in project.scopes)):
        plan = folder / layout.PLAN
        file = fs.label(plan, project.root)
        for row in _requirements(plan, file):
            yield file, row


def has_inventory(plan: Path) -> bool:
    """Plenty of projects have a PLAN.md that is about something else."""
    try:
        return bool(_requirements(plan, plan.name))
    except GateCheckError:
        return False


def _gates_by_name(project: Project) -> dict[_GateName, list[Gate]]:
    """Every way to name a gate of the project, in an open ledger or a closed one."""
    by_name: dict[_GateName, list[Gate]] = {}
    for ledger in (*project.ledgers, *project.closed):
        gates = [gate for gate in ledger.gates if not gate.placeholder]
        for alias in (None, *names.aliases(ledger)):
            for gate in gates:
                by_name.setdefault((alias, gate.id), []).append(gate)
    return by_name


def _why_unobserved(requirement: _Requirement, gates: Container[_GateName]) -> str | None:
    disposition = requirement.disposition.upper()
    if disposition.startswith("REMOVED_BY_USER"):
        return None
    if not requirement.is_active:
        return f"it is {disposition}"
    cell = requirement.observing_gates
    if any(name in gates for name in _gates_named_in(cell)):
        return None
    if cell.strip("-"):
        return f"there is no gate {cell}"
    return "it names no gate"


def _gates_named_in(cell: str) -> list[_GateName]:
    """Each gate id in a cell, paired with each ledger that the cell names."""
    aliases = [_ledger_alias(name) for name in _LEDGER_NAME.findall(cell)]
    if not aliases:
        aliases = [None]
    words = re.findall(syntax.ID, _LEDGER_NAME.sub(" ", cell))
    gate_ids = [word.rstrip(".") for word in words]
    return [(alias, gate_id) for alias in aliases for gate_id in gate_ids]


def _ledger_alias(name: str) -> names.Alias | None:
    file_stem = name.removesuffix(".md").rpartition("/")[2]
    return names.number_meant_by(file_stem) or file_stem or None


def _requirements(plan: Path, file: str) -> list[_Requirement]:
    """The rows of each table that has unlazy's columns, known by their headings' first words."""
    if not os.path.isfile(plan):
        return []
    text = source.decode(fs.read_through_links(plan, source.LARGEST), file)
    lines = [source.readable(syntax.plain(line)) for line in text.lines]
    hidden_rows = blocks.scan(lines, file).hidden_rows()

    requirements = []
    columns: list[str] = []  # empty outside such a table
    for row, line in enumerate(lines):
        if "|" not in line or row in hidden_rows:
            columns = []
            continue
        cells = _cells(line)
        if not columns:
            headings = [cell.lower().partition(" ")[0] for cell in cells]
            if "required" in headings and "observing" in headings:
                columns = headings
        elif "".join(cells).strip("-: "):  # neither blank nor the rule under the headings
            by_column = dict(zip(columns, cells, strict=False))
            requirement = _Requirement(
                line=row + 1,
                id=by_column.get("id", ""),
                outcome=by_column.get("required", ""),
                observing_gates=by_column.get("observing", ""),
                disposition=by_column.get("disposition", ""),
            )
            requirements.append(requirement)
    return requirements


def _cells(line: str) -> list[str]:
    inside = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip(" \t*`") for cell in re.split(r"(?<!\\)\|", inside)]
