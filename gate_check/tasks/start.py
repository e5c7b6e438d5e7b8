"""Starting a task: a ledger from a template, or a tree of them from a plan, with its request."""

import re
from pathlib import Path
from typing import NamedTuple

from gate_check.agents import caller
from gate_check.base.errors import Problem
from gate_check.contract import task_base
from gate_check.contract.start import Start
from gate_check.inputs import snapshot
from gate_check.ledger import discovery, keys, layout, parse
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import fs, installation, worktree
from gate_check.tasks import drafts, importers, request
from gate_check.tasks.imported_text import as_title
from gate_check.tasks.request import Passage

_TEMPLATE_TITLE = r"(?<=\A# Gates: )<.*>"
_TEMPLATE_GATE = r"(?m)^- \[ \] .*\n"


class Started(NamedTuple):
    written: list[Path]  # the first holds the request
    warnings: list[Problem]
    added: list[Passage]
    users_edits: list[str]  # the tracked files that had uncommitted edits when the prompt came


def from_template(
    path: Path | None, root: Path, scope: str | None, passages: list[Passage], title: str = ""
) -> Started:
    """The file's name chooses the template. The default is the root ledger."""
    path = path or _home(root, scope) / layout.ROOT_LEDGER
    if path.name == layout.PLAN:
        template = "PLAN.md"
        passages = []
    elif path.name.startswith("node-"):
        template = "gates-node.md"
    else:
        template = "gates-leaf.md"
    text = installation.asset(f"templates/{template}").read_text(encoding="utf-8")
    if title:
        text = re.sub(_TEMPLATE_TITLE, lambda _: as_title(title), text)
    if passages:
        text = re.sub(_TEMPLATE_GATE, rf"\g<0>  {keys.COVERS}: <the requirements it shows>\n", text)
    return _begin({path: text}, root, scope, passages, validate=False)


def from_plan(plan: Path, root: Path, scope: str | None, passages: list[Passage]) -> Started:
    draft, warnings = importers.read(plan)
    texts = drafts.render(draft, _home(root, scope))
    return _begin(texts, root, scope, passages, validate=True)._replace(warnings=warnings)


def _begin(
    texts: dict[Path, str],
    root: Path,
    scope: str | None,
    passages: list[Passage],
    *,
    validate: bool,
) -> Started:
    path, text = next(iter(texts.items()))
    start = at_the_prompt(parse.parse(text.encode(), path))
    drafts.write(texts, root, scope, validate=validate)
    holder = parse.load(path, fs.label(path, root))
    with store.tolerated():  # the ledger is written, and its first run can still set the base
        task_base.begin(root, list(texts), start)
    started = Started(list(texts), [], [], _tracked_among_earlier_work(holder.root, start))
    if not passages:
        return started
    project = discovery.discover(holder.root, [holder.scope] if holder.scope else [])
    if not any(ledger.path == path for ledger in project.ledgers):
        project = project._replace(ledgers=[holder], named=True)
    return started._replace(added=request.add(project, holder, passages))


def _tracked_among_earlier_work(root: Path, start: Start | None) -> list[str]:
    top = worktree.find_top(root)
    if not top or not start or not start.head or not start.earlier_work:
        return []
    return sorted(start.earlier_work.keys() & snapshot.tree_entries(top, start.head).keys())


def at_the_prompt(ledger: Ledger) -> Start | None:
    """How the repository stood when the caller's prompt arrived, if the hook kept one."""
    prompts = caller.prompts_to_answer()
    if prompts:
        with store.tolerated():
            return Start.at_prompt(ledger, prompts[-1])
    return None


def _home(root: Path, scope: str | None) -> Path:
    if scope:
        return layout.scope_folder(root, scope)
    return root
