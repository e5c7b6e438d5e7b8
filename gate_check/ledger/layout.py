"""Where ledgers live. The hooks use this before anything slow to import."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.ledger import retired
from gate_check.system import fs, worktree

ROOT_LEDGER = "GATES.md"
PLAN = "PLAN.md"
LEDGER_FOLDER = retired.PARENT[0]
ARCHIVE_FOLDER = retired.PARENT[1]  # inside LEDGER_FOLDER
STANDING_LEDGER = f"{LEDGER_FOLDER}/standing.md"  # from the root
STANDING_RECORDS = "standing"  # a folder in local history
FINISHED_RECORD = "finished.json"  # in local history, until the last finished task is released
WRITTEN_RECORD = "requests-written.json"  # in local history, until a request is first run
SCOPES_FOLDER = ".unlazy"
LEASES_FOLDER = "locks"  # inside SCOPES_FOLDER
STATUS_LOG = "status.log"
WAVES_FILE = "dispatch.json"
CONTRACT_RECORDS = "contracts"  # a folder in local history
LEDGER_PATTERN = r"(?:GATES\.md|gates/(?!\.[#_])[^/]*\.md)"  # from the root, or from a scope
_ID = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


def valid_id(kind: str, value: str) -> str:
    """Return the id of a scope, a leaf or a wave, or raise if it is not valid."""
    if not re.fullmatch(_ID, value) or (kind == "scope" and value == LEASES_FOLDER):
        raise GateCheckError(
            f'{kind} must match {_ID} (and a scope is not named locks), but it is "{value}"'
        )
    return value


def is_key(key: str) -> bool:
    path = Path(key)
    return bool(path.parts) and not path.anchor and ".." not in path.parts and "\0" not in key


def ledgers_in(folder: Path) -> list[Path]:
    """`GATES.md`, then `gates/*.md`."""
    paths = []
    if os.path.lexists(folder / ROOT_LEDGER):
        paths.append(folder / ROOT_LEDGER)
    ledger_folder = folder / LEDGER_FOLDER
    names = [name for name in fs.names_in(ledger_folder) if name.endswith(".md")]
    if names and os.path.islink(ledger_folder):
        # The link itself is listed, so that it is refused like any ledger that is a link.
        return [*paths, ledger_folder]
    for name in names:
        if not name.startswith((".#", "._")):  # left by Emacs and macOS
            paths.append(ledger_folder / name)
    return paths


def ledgers_with_scopes(root: Path) -> list[Path]:
    """A project's own ledgers, then those of each of its scopes."""
    paths = ledgers_in(root)
    for scope in scopes(root):
        paths += ledgers_in(root / SCOPES_FOLDER / scope)
    return paths


def ledgers_among(names: Iterable[str], root: str) -> list[str]:
    """The ledgers, scopes included, in a listing from git. `root` is the project's path in it."""
    prefix = ""
    if root:
        prefix = re.escape(f"{root}/")
    ledger_name = re.compile(rf"{prefix}(?:\.unlazy/{_ID}/)?{LEDGER_PATTERN}")
    return list(filter(ledger_name.fullmatch, names))


def ledgers_in_any_case(names: Iterable[str], root: str) -> list[str]:
    """As `ledgers_among`, for a disk that ignores case. They are spelt as `ledgers_in` would."""
    prefix = ""
    if root:
        prefix = f"{root}/"
    place = re.compile(
        rf"(?i:{re.escape(prefix)})(?P<scope>\.unlazy/{_ID}/)?"
        r"(?i:GATES\.md|gates/(?P<file>[^/]*))"
    )
    respelt = []
    for match in filter(None, map(place.fullmatch, names)):
        home = prefix + (match["scope"] or "")
        if match["file"]:
            respelt.append(f"{home}{LEDGER_FOLDER}/{match['file']}")
        else:
            respelt.append(f"{home}{ROOT_LEDGER}")
    return ledgers_among(respelt, root)


def scope_folder(root: Path, scope: str, *, create: bool = False) -> Path:
    return fs.real_folder(root, SCOPES_FOLDER, valid_id("scope", scope), create=create)


def waves_file(scope: str) -> str:
    """From the project's root."""
    return f"{SCOPES_FOLDER}/{scope}/{WAVES_FILE}"


def scopes(root: Path) -> list[str]:
    """The folders of `.unlazy/` that hold a ledger or waves."""
    parent = root / SCOPES_FOLDER
    names = []
    for name in fs.names_in(parent):
        if name == LEASES_FOLDER or not re.fullmatch(_ID, name):
            continue
        if ledgers_in(parent / name) or os.path.lexists(parent / name / WAVES_FILE):
            names.append(name)
    return names


def home_of(ledger: Path) -> Path:
    """The folder that holds a ledger's `gates/`, or else the ledger itself."""
    if ledger.parent.name == LEDGER_FOLDER:
        return ledger.parent.parent
    return ledger.parent


def scope_of(ledger: Path) -> str | None:
    folder = home_of(retired.origin_of(ledger))
    if folder.parent.name == SCOPES_FOLDER:
        return folder.name
    return None


def base_of(ledger: Path) -> Path:
    """Where a ledger's checks run: the folder that holds its `gates/` or `.unlazy/`, or its own."""
    ledger = retired.origin_of(ledger)
    folder = ledger.parent
    # A project may itself be called `gates`.
    if (
        folder.name == LEDGER_FOLDER
        and ledger.name != ROOT_LEDGER
        and not os.path.lexists(folder / ".git")
    ):
        folder = folder.parent
    if folder.parent.name == SCOPES_FOLDER:
        return folder.parent.parent
    if folder.name == SCOPES_FOLDER:
        return folder.parent
    return folder


def root_of(ledger: Path) -> Path:
    """The project that a ledger belongs to, wherever it was named from."""
    retired_folder = retired.folder_of(ledger)
    if retired_folder:
        return retired.root_of(retired_folder)
    base = base_of(ledger)
    if base != ledger.parent or ledger.name == ROOT_LEDGER:
        return base
    for folder in _possible_roots(base):
        if _holds_ledgers(folder):
            return folder
    return worktree.find_top(base) or base


def is_standing(ledger: Path) -> bool:
    return ledger == root_of(ledger) / STANDING_LEDGER


def find_root(start: Path) -> Path | None:
    """The nearest folder upward that holds ledgers, or else the contracts of deleted ones."""
    folders = _possible_roots(start)
    for folder in folders:
        if _holds_ledgers(folder):
            return folder
    for folder in folders:
        history = folder / ".gate-check"
        for name in (CONTRACT_RECORDS, WRITTEN_RECORD, STANDING_RECORDS):
            if os.path.lexists(history / name):
                return folder
    return None


def find_root_of_retired(start: Path) -> Path | None:
    """The nearest folder upward that holds finished tasks, which is all that a clone may have."""
    for folder in _possible_roots(start):
        if retired.folders_in(folder):
            return folder
    return None


def _holds_ledgers(folder: Path) -> bool:
    """Those of a task that has just been finished count, as closed ones do."""
    if ledgers_in(folder) or scopes(folder):
        return True
    return os.path.lexists(folder / ".gate-check" / FINISHED_RECORD)


def _possible_roots(start: Path) -> list[Path]:
    """The folders from `start` up to the top of its worktree. Outside git there is only one."""
    start = retired.outside(start)
    if SCOPES_FOLDER in start.parts:
        start = Path(*start.parts[: start.parts.index(SCOPES_FOLDER)])
    top = worktree.find_top(start)
    if top is None:
        if start.name == LEDGER_FOLDER and _holds_ledgers(start.parent):
            return [start.parent]
        return [start]
    folders = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
    return [folder for folder in folders if folder == top or folder.name != LEDGER_FOLDER]
