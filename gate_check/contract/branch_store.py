"""Where local history keeps baselines: a file for each ledger, in a folder for each branch."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from gate_check.contract.baseline import Baseline
from gate_check.ledger import layout
from gate_check.storage import store
from gate_check.system import fs, git, worktree

_FOLDER = layout.CONTRACT_RECORDS
DETACHED = f"{_FOLDER}/detached"


class BranchStore:
    """It asks git for a project's branch once, so it is for one moment."""

    def __init__(self) -> None:
        self.own_folder = cache(_own_folder)

    def load(self, root: Path, ledger_key: str) -> Baseline | None:
        """What this very branch has. `following.py` also looks where the work came from."""
        if not has_any(root):
            return None
        baseline = load_from(root, self.own_folder(root), ledger_key)
        if baseline is None or baseline.is_over:
            return None
        return baseline

    def load_others(self, root: Path, known_keys: list[str]) -> list[Baseline]:
        if not has_any(root):
            return []
        return others_in(root, self.own_folder(root), known_keys)

    def save(self, root: Path, baseline: Baseline) -> None:
        store.save(root, _name(self.own_folder(root), baseline.ledger_key), baseline)


def has_any(root: Path) -> bool:
    return store.has_folder(root, _FOLDER)


def folder_of(branch: str | None) -> str:
    if branch is None:
        return DETACHED
    return f"{_FOLDER}/{store.key(branch)}"


def folders(root: Path) -> list[str]:
    with store.tolerated():
        return [f"{_FOLDER}/{name}" for name in fs.names_in(store.path(root, _FOLDER))]
    return []


def folders_that_hold(root: Path, ledger_key: str) -> list[str]:
    """The one that was written last comes first."""
    written = {}
    for folder in folders(root):
        with suppress(OSError):
            written[folder] = os.lstat(root / store.FOLDER / _name(folder, ledger_key)).st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)


def load_from(root: Path, folder: str, ledger_key: str) -> Baseline | None:
    baseline = store.load(root, _name(folder, ledger_key), Baseline)
    if baseline is None or baseline.ledger_key != ledger_key:
        return None
    return baseline


def is_unfinished_anywhere(root: Path, ledger_key: str) -> bool:
    for folder in folders_that_hold(root, ledger_key):
        baseline = load_from(root, folder, ledger_key)
        if baseline and not baseline.finished and not baseline.closed:
            return True
    return False


def remove_everywhere(root: Path, ledger_key: str) -> None:
    for folder in folders_that_hold(root, ledger_key):
        store.remove(root, _name(folder, ledger_key))


def others_in(root: Path, folder: str, known_keys: list[str]) -> list[Baseline]:
    """A folder's baselines, except those of the given ledgers and of tasks that have ended."""
    known = {_name(folder, key) for key in known_keys}
    baselines = []
    for name in store.names(root, folder):
        if name in known:
            continue
        baseline = store.load(root, name, Baseline)
        if baseline and not baseline.is_in_archive and not baseline.is_over:
            baselines.append(baseline)
    return baselines


def _name(folder: str, ledger_key: str) -> str:
    return f"{folder}/{store.key(ledger_key)}.json"


def _own_folder(root: Path) -> str:
    top = worktree.find_top(root)
    if not top:
        return folder_of("")
    return folder_of(git.branch(top))
