"""`--completion-promise`, as a manual gate of the root ledger."""

import os

from gate_check.ledger import archive, edit, markup, syntax
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.source import Splice
from gate_check.system import fs
from gate_check.tasks import imported_text


def add_gate(project: Project, promise: str) -> None:
    """Add the gate, unless it is there already. Start a root ledger if none is open."""
    title = imported_text.as_title(promise)
    path = project.root_ledger_path
    for ledger in project.ledgers:
        if ledger.path == path:
            edit.update(ledger, lambda current: _append_gate(current, title))
            return
    if os.path.lexists(path):
        archive.archive(path)  # it is a closed ledger
    lines = ["# Gates: the whole task", "", *_gate_lines(title, set())]
    fs.replace(path, "\n".join(lines).encode())


def _append_gate(ledger: Ledger, title: str) -> list[Splice]:
    as_read = markup.wording(syntax.plain(title))
    if any(markup.wording(gate.title) == as_read for gate in ledger.gates):
        return []
    lines = _gate_lines(title, {gate.id for gate in ledger.gates})
    if ledger.source.lines[-1]:
        lines.insert(0, "")
    end = len(ledger.source.lines)
    return [Splice(end, end, lines)]


def _gate_lines(title: str, taken_ids: set[str]) -> list[str]:
    gate_id = "PROMISE"
    number = 1
    while gate_id in taken_ids:
        number += 1
        gate_id = f"PROMISE{number}"
    return [f"- [ ] {gate_id}: {title}", "  BY: verifier", "  EVIDENCE: pending", ""]
