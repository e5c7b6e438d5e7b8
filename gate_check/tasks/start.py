"""Starting a task: a ledger from a template, or a tree of them from a plan."""

from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import Problem
from gate_check.ledger import layout
from gate_check.system import installation
from gate_check.tasks import drafts, importers


class Started(NamedTuple):
    written: list[Path]
    warnings: list[Problem]


def from_template(path: Path | None, root: Path, scope: str | None) -> Started:
    """The file's name chooses the template. The default is the root ledger."""
    path = path or _home(root, scope) / layout.ROOT_LEDGER
    if path.name == "PLAN.md":
        template = "PLAN.md"
    elif path.name.startswith("node-"):
        template = "gates-node.md"
    else:
        template = "gates-leaf.md"
    text = installation.asset(f"templates/{template}").read_text(encoding="utf-8")
    drafts.write({path: text}, root, scope, validate=False)
    return Started([path], [])


def from_plan(plan: Path, root: Path, scope: str | None) -> Started:
    home = _home(root, scope)
    draft, warnings = importers.read(plan)
    texts = drafts.render(draft, home)
    drafts.write(texts, root, scope, validate=True)
    return Started(list(texts), warnings)


def _home(root: Path, scope: str | None) -> Path:
    if scope:
        return layout.scope_folder(root, scope)
    return root
