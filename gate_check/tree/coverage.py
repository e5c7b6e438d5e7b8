"""The contract inventory in PLAN.md: what the request requires, and which gate observes each part."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gate_check.ledger import blocks, layout, source, syntax
from gate_check.ledger.model import stem
from gate_check.ledger.project import Project
from gate_check.system import fs
from gate_check.tree import shape

_LEDGER_NAME = re.compile(r"(?:leaf|node)-[\w.-]*\w|GATES|[\w.-]+(?=:\w)")


class UnobservedRequirement(NamedTuple):
    id: str
    outcome: str
    file: str
    line: int
    why: str


def unobserved(project: Project) -> list[UnobservedRequirement]:
    gates = set()
    for ledger in (*project.ledgers, *project.closed):
        names = (None, ledger.name, stem(ledger.path), shape.number_of(stem(ledger.path)))
        gates |= {
            (name, gate.id) for name in names for gate in ledger.gates if not gate.placeholder
        }
    found = []
    for folder in (
        project.root,
        *(layout.scope_folder(project.root, scope) for scope in project.scopes),
    ):
        file = fs.label(folder / "PLAN.md", project.root)
        for line, row in _inventory(folder / "PLAN.md", file):
            disposition = row.get("disposition", "").upper()
            ledgers = [
                _ledger_key(name.removesuffix(".md"))
                for name in _LEDGER_NAME.findall(row["observing"])
            ]
            ids = re.findall(syntax.ID, _LEDGER_NAME.sub(" ", row["observing"]))
            named = [
                (ledger, gate_id.rstrip(".")) for ledger in ledgers or [None] for gate_id in ids
            ]
            if disposition.startswith("REMOVED_BY_USER"):
                continue
            if disposition and not disposition.startswith("ACTIVE"):
                found.append(
                    UnobservedRequirement(
                        row.get("id", ""), row["required"], file, line, f"it is {disposition}"
                    )
                )
            elif gates.isdisjoint(named):
                why = (
                    f"there is no gate {row['observing']}"
                    if row["observing"].strip("-")
                    else "it names no gate"
                )
                found.append(
                    UnobservedRequirement(row.get("id", ""), row["required"], file, line, why)
                )
    return found


def _ledger_key(name: str) -> object:
    base = name.rpartition("/")[2]
    return shape.number_of(base) or shape.number_of(f"leaf-{base}") or base or None


def _inventory(path: Path, file: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of each table that has unlazy's columns, keyed by the first word of each heading."""
    if not os.path.isfile(path):
        return
    data = fs.read_through_links(path, source.LARGEST)
    lines = [source.readable(syntax.plain(line)) for line in source.decode(data, file).lines]
    skipped = blocks.scan(lines).hidden_rows()
    columns: list[str] = []
    for row, line in enumerate(lines):
        cells = [
            cell.strip(" \t*`")
            for cell in re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        ]
        heads = [cell.lower().partition(" ")[0] for cell in cells]
        if "|" not in line or row in skipped:
            columns = []
        elif not columns and {"required", "observing"} <= set(heads):
            columns = heads
        elif columns and "".join(cells).strip("-: "):
            yield row + 1, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
