"""Where ledgers live. The hooks use this before anything slow to import."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.system import fs, worktree

ROOT_LEDGER = "GATES.md"
LEDGER_FOLDER = "gates"
ARCHIVE_FOLDER = "closed"  # inside LEDGER_FOLDER
SCOPES_FOLDER = ".unlazy"
WAVES_FILE = "dispatch.json"
_ID = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


def valid_id(kind: str, value: str) -> str:
    """Scopes, leaves and waves share one rule for their ids."""
    if not re.fullmatch(_ID, value) or (kind == "scope" and value == "locks"):
        raise GateCheckError(
            f'{kind} must match {_ID} (and a scope is not named locks), but it is "{value}"'
        )
    return value


def ledgers_in(folder: Path) -> list[Path]:
    """`GATES.md`, then `gates/*.md`."""
    found = [folder / ROOT_LEDGER] if os.path.lexists(folder / ROOT_LEDGER) else []
    names = [name for name in fs.names_in(folder / LEDGER_FOLDER) if name.endswith(".md")]
    if names and os.path.islink(folder / LEDGER_FOLDER):
        return [
            *found,
            folder / LEDGER_FOLDER,
        ]  # which is then refused, like any ledger that is a link
    found += [
        folder / LEDGER_FOLDER / name for name in names if not name.startswith((".#", "._"))
    ]  # Emacs, macOS
    return found


def strays(root: Path) -> list[str]:
    """Leaves and branches that were put in a folder below `gates/`."""
    folders = (
        name
        for name in fs.names_in(root / LEDGER_FOLDER)
        if name != ARCHIVE_FOLDER and not name.endswith(".md")
    )
    inside = (
        (folder, name) for folder in folders for name in fs.names_in(root / LEDGER_FOLDER / folder)
    )
    return [
        f"{LEDGER_FOLDER}/{folder}/{name}"
        for folder, name in inside
        if re.fullmatch(r"(leaf|node)-\d.*\.md", name)
    ]


def ledgers_among(names: Iterable[str], root: str) -> list[str]:
    """The same places, scopes included, in a listing from git. `root` is the project's path in it."""
    start = f"{root}/" if root else ""
    usual = re.compile(
        rf"{re.escape(start)}(?:\.unlazy/{_ID}/)?(?:GATES\.md|gates/(?!\.[#_])[^/]*\.md)"
    )
    return list(filter(usual.fullmatch, names))


def scope_folder(root: Path, scope: str, *, create: bool = False) -> Path:
    return fs.real_folder(root, SCOPES_FOLDER, valid_id("scope", scope), create=create)


def scopes(root: Path) -> list[str]:
    """The folders of `.unlazy/` that hold a ledger or waves."""
    parent = root / SCOPES_FOLDER
    names = (name for name in fs.names_in(parent) if name != "locks" and re.fullmatch(_ID, name))
    return [
        name
        for name in names
        if ledgers_in(parent / name) or os.path.lexists(parent / name / WAVES_FILE)
    ]


def home_of(ledger: Path) -> Path:
    """The folder that holds a ledger's `gates/`, or else the ledger itself."""
    if ledger.parent.name == LEDGER_FOLDER:
        return ledger.parent.parent
    return ledger.parent


def scope_of(ledger: Path) -> str | None:
    folder = home_of(ledger)
    return folder.name if folder.parent.name == SCOPES_FOLDER else None


def base_of(ledger: Path) -> Path:
    """Where a ledger's checks run: the folder that holds its `gates/` or `.unlazy/`, else its own."""
    folder = ledger.parent
    if (
        folder.name == LEDGER_FOLDER
        and ledger.name != ROOT_LEDGER
        and not os.path.lexists(folder / ".git")
    ):
        folder = folder.parent
    if folder.parent.name == SCOPES_FOLDER:
        return folder.parent.parent
    return folder.parent if folder.name == SCOPES_FOLDER else folder


def root_of(ledger: Path) -> Path:
    """The project that a ledger belongs to, wherever it was named from."""
    base = base_of(ledger)
    if base != ledger.parent or ledger.name == ROOT_LEDGER:
        return base
    return next(filter(_holds_ledgers, _upward(base)), None) or worktree.find_top(base) or base


def find_root(start: Path) -> Path | None:
    """The nearest folder upward that holds ledgers, or else one that remembers having held some."""
    folders = _upward(start)
    remembering = (
        folder for folder in folders if os.path.isdir(folder / ".gate-check" / "contracts")
    )
    return next(filter(_holds_ledgers, folders), None) or next(remembering, None)


def _holds_ledgers(folder: Path) -> bool:
    return bool(ledgers_in(folder) or scopes(folder))


def _upward(start: Path) -> list[Path]:
    if SCOPES_FOLDER in start.parts:
        start = Path(*start.parts[: start.parts.index(SCOPES_FOLDER)])
    top = worktree.find_top(start)
    if top is None:
        return [
            start.parent if start.name == LEDGER_FOLDER and _holds_ledgers(start.parent) else start
        ]
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
    return [folder for folder in folders if folder == top or folder.name != LEDGER_FOLDER]
