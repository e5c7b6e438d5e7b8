"""Finding the ledgers that a command is about."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.ledger import edit, layout, parse
from gate_check.ledger.model import Ledger, stem
from gate_check.ledger.project import Project
from gate_check.system import environment, fs


def find_root(root: str | None = None) -> Path:
    """`--root`, else the nearest folder upward that holds ledgers, else the current one."""
    if root is None:
        return layout.find_root(Path.cwd()) or Path.cwd()
    if not os.path.isdir(root):
        raise GateCheckError("--root is not a directory; name the project's folder", root)
    return Path(os.path.realpath(root))


def choose_scope(root: Path, scope: str | None) -> str | None:
    """`--scope`, else the environment's, else the only one there is."""
    scope = scope or environment.setting("SCOPE")
    present = layout.scopes(root)
    if scope and not layout.scope_folder(root, scope).is_dir():
        raise GateCheckError(
            f'no such scope "{scope}" under .unlazy/ (have: {join_limited(present, 12) or "none"})'
        )
    if not scope and len(present) > 1:
        raise GateCheckError(
            f"{len(present)} pipelines present ({join_limited(present, 12)}); choose one with --scope"
        )
    return scope or next(iter(present), None)


def find(names: Sequence[str] = (), root: str | None = None, scope: str | None = None) -> Project:
    """The project as the command line describes it."""
    arguments = (
        *(("--root", root) if root else ()),
        *(("--scope", scope) if scope else ()),
        *names,
    )
    if not names:
        folder = find_root(root)
        chosen = choose_scope(folder, scope)
        return replace(discover(folder, [chosen] if chosen else []), arguments=arguments)
    if scope:
        raise GateCheckError("files and --scope each choose the ledgers; give one or the other")
    start = find_root(root) if root else Path.cwd()
    paths = list(dict.fromkeys(ledger_path(name, start) for name in names))
    for path in paths:
        if not os.path.lexists(path):
            raise GateCheckError(
                f"no such gate file: {fs.label(path, start)}; check the name, or see --help"
            )
    ledgers = named_apart([parse.load(path, fs.label(path, start)) for path in paths])
    return Project(start if root else ledgers[0].root, ledgers, [], named=True, arguments=arguments)


def ledger_path(name: str, start: Path) -> Path:
    """Links are resolved up to the ledger's base. Below it they could have been planted, so they are refused."""
    path = Path(os.path.abspath(start / name))
    base = layout.base_of(path)
    return (
        fs.real_folder(Path(os.path.realpath(base)), *path.parent.relative_to(base).parts)
        / path.name
    )


def discover(root: Path, scopes: Sequence[str] = (), known: Sequence[Ledger] = ()) -> Project:
    """The root's own ledgers and those of `scopes`. One in `known` is parsed again only if it has changed."""
    folders = [root, *(layout.scope_folder(root, scope) for scope in scopes)]
    parsed = {ledger.path: ledger for ledger in known}
    ledgers = [
        edit.reread(parsed[path]) if path in parsed else parse.load(path, fs.label(path, root))
        for folder in folders
        for path in layout.ledgers_in(folder)
    ]
    still_open = named_apart([ledger for ledger in ledgers if ledger.closed is None])
    return Project(
        root, still_open, [ledger for ledger in ledgers if ledger.closed is not None], tuple(scopes)
    )


def reread(project: Project) -> Project:
    """The same ledgers as they are now, with any that have appeared since."""
    if project.named:
        return replace(project, ledgers=[edit.reread(ledger) for ledger in project.ledgers])
    current = discover(project.root, project.scopes, [*project.ledgers, *project.closed])
    return replace(current, arguments=project.arguments)


def named_apart(ledgers: list[Ledger]) -> list[Ledger]:
    """Ledgers with the same file name are told apart by their folders, as in `api/GATES`."""
    uses = Counter(stem(ledger.path) for ledger in ledgers)
    for ledger in ledgers:
        if uses[stem(ledger.path)] > 1:
            ledger.name = ledger.file.removeprefix(f"{layout.SCOPES_FOLDER}/").removesuffix(".md")
    return ledgers
