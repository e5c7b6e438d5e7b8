"""Finding the ledgers that a command is about."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.ledger import edit, layout, parse, retired
from gate_check.ledger.model import Ledger, stem
from gate_check.ledger.project import Project
from gate_check.system import environment, fs, precomposed


def find_root(root: str | None = None) -> Path:
    """`--root`, else the nearest folder upward that holds ledgers, else the current one."""
    if root is None:
        here = Path.cwd()
        return layout.find_root(here) or layout.find_root_of_retired(here) or here
    if not os.path.isdir(root):
        raise GateCheckError("--root is not a directory; name the project's folder", root)
    return precomposed.real_path(root)


def choose_scope(root: Path, scope: str | None) -> str | None:
    """`--scope`, else the environment's, else the only one there is."""
    scope = scope or environment.setting("SCOPE")
    present = layout.scopes(root)
    if scope and not layout.scope_folder(root, scope).is_dir() and not _was_retired(root, scope):
        listed = join_limited(present, 12) or "none"
        raise GateCheckError(f'no such scope "{scope}" under .unlazy/ (have: {listed})')
    if scope:
        return scope
    if len(present) > 1:
        raise GateCheckError(
            f"{len(present)} pipelines present ({join_limited(present, 12)}); "
            "choose one with --scope"
        )
    if present:
        return present[0]
    return None


def _was_retired(root: Path, scope: str) -> bool:
    """git keeps no empty folder, so a clone lacks that of a scope whose ledgers have moved."""
    return any(scope in layout.scopes(folder) for folder in retired.folders_in(root))


def find(names: Sequence[str] = (), root: str | None = None, scope: str | None = None) -> Project:
    """The project as the command line describes it."""
    if names and scope:
        raise GateCheckError("files and --scope each choose the ledgers; give one or the other")
    if names:
        project = _load_named(names, root)
    else:
        project = _find_in(find_root(root), scope)
    options = []
    if root:
        options += ["--root", root]
    if scope:
        options += ["--scope", scope]
    return project._replace(arguments=(*options, *names), sessions=tuple(caller.session_ids()))


def find_with_standing(
    names: Sequence[str] = (), root: str | None = None, scope: str | None = None
) -> Project:
    """As `find`. A check that calls gate-check is asking about its own task."""
    project = find(names, root, scope)
    if project.named or environment.is_inside_a_check():
        return project
    return with_standing(project)


def with_standing(project: Project, session_ids: Sequence[str] = ()) -> Project:
    """The project and its standing ledger, which comes last. The default is the caller's ids."""
    sessions = tuple(session_ids or project.sessions or caller.session_ids())
    project = project._replace(takes_in_standing=True, sessions=sessions)
    path = project.root / layout.STANDING_LEDGER
    is_there = os.path.lexists(path) and not os.path.islink(path.parent)
    if not is_there or any(ledger.path == path for ledger in project.ledgers):
        return project
    standing = parse.load(path, layout.STANDING_LEDGER)
    if standing.closed is not None:
        return project._replace(closed=[*project.closed, standing])
    return project._replace(ledgers=named_apart([*project.ledgers, standing]))


def _find_in(root: Path, scope: str | None) -> Project:
    folder = _folder_of_running_task(root)
    if folder:
        scopes = tuple(layout.scopes(folder))
        paths = [_without_links(path) for path in layout.ledgers_with_scopes(folder)]
        ledgers = [parse.load(path, fs.label(path, root)) for path in paths]
        return Project(root, named_apart(ledgers), discover(root, scopes).closed, scopes)
    chosen_scope = choose_scope(root, scope)
    if chosen_scope:
        return discover(root, [chosen_scope])
    return discover(root)


def _folder_of_running_task(root: Path) -> Path | None:
    """Inside a check of a retired ledger, its task's folder: such a check means its own ledgers."""
    name = os.environ.get(environment.RETIRED_VARIABLE, "")
    if not retired.is_folder_name(name):
        return None
    folder = retired.folder_in(root, name)
    if not folder.is_dir():
        return None
    return folder


def _load_named(names: Sequence[str], root: str | None) -> Project:
    start = find_root(root) if root else Path.cwd()
    paths = list(dict.fromkeys(ledger_path(name, start) for name in names))
    for path in paths:
        if not os.path.lexists(path):
            raise GateCheckError(
                f"no such gate file: {fs.label(path, start)}; check the name, or see --help"
            )
    ledgers = named_apart([parse.load(path, fs.label(path, start)) for path in paths])
    if root:
        return Project(start, ledgers, [], named=True)
    return Project(ledgers[0].root, ledgers, [], named=True)


def ledger_path(name: str, start: Path) -> Path:
    """The absolute path of a ledger that the user named.

    Links are resolved up to the ledger's base. Below it they could have been planted, so they are
    refused.
    """
    path = _without_links(Path(os.path.abspath(start / name)))
    if environment.RETIRED_VARIABLE not in os.environ:
        return path
    for root in path.parents:
        folder = _folder_of_running_task(root)
        if folder and os.path.lexists(folder / path.relative_to(root)):
            return _without_links(folder / path.relative_to(root))
    return path


def _without_links(path: Path) -> Path:
    base = layout.base_of(path)
    if retired.folder_of(path):
        base = layout.root_of(path)
    real_base = precomposed.real_path(base)
    folder = fs.real_folder(real_base, *path.parent.relative_to(base).parts)
    return folder / path.name


def discover(root: Path, scopes: Sequence[str] = (), known: Sequence[Ledger] = ()) -> Project:
    """Load the task's ledgers, in the root and in `scopes`. One in `known` may be reused."""
    scope_folders = [layout.scope_folder(root, scope) for scope in scopes]
    known_by_path = {ledger.path: ledger for ledger in known}
    open_ledgers = []
    closed_ledgers = []
    for folder in (root, *scope_folders):
        for path in layout.ledgers_in(folder):
            if path == root / layout.STANDING_LEDGER:
                continue
            if path in known_by_path:
                ledger = edit.reread(known_by_path[path])
            else:
                ledger = parse.load(path, fs.label(path, root))
            if ledger.closed is None:
                open_ledgers.append(ledger)
            else:
                closed_ledgers.append(ledger)
    return Project(root, named_apart(open_ledgers), closed_ledgers, tuple(scopes))


def in_every_scope(root: Path, known: Sequence[Ledger] = ()) -> Project:
    return discover(root, layout.scopes(root), known)


def reread(project: Project) -> Project:
    """The same ledgers as they are now, with any that have appeared since."""
    if project.named or project.retired_folder:
        return project._replace(ledgers=[edit.reread(ledger) for ledger in project.ledgers])
    current = discover(project.root, project.scopes, [*project.ledgers, *project.closed])
    current = project._replace(ledgers=current.ledgers, closed=current.closed)
    if project.takes_in_standing:
        return with_standing(current)
    return current


def named_apart(ledgers: list[Ledger]) -> list[Ledger]:
    """Rename ledgers that share a file name after their folders, as in `api/GATES`."""
    uses = Counter(stem(ledger.path) for ledger in ledgers)
    origins = Counter(ledger.origin for ledger in ledgers)
    for ledger in ledgers:
        if uses[stem(ledger.path)] == 1:
            continue
        file = ledger.file
        if origins[ledger.origin] == 1:
            file = retired.origin_of_name(file)
        ledger.name = file.removeprefix(f"{layout.SCOPES_FOLDER}/").removesuffix(".md")
    return ledgers
