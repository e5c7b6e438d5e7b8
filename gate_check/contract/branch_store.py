"""Where local history keeps baselines: a file for each ledger, in a folder for each branch."""

import os
from functools import cache
from pathlib import Path

from gate_check.contract.baseline import Baseline
from gate_check.storage import store
from gate_check.system import git, worktree

_FOLDER = "contracts"
_DETACHED = f"{_FOLDER}/detached"


class BranchStore:
    """It asks git for a project's branch once, so it is for one moment."""

    def __init__(self) -> None:
        self._folder_of = cache(_branch_folder)

    def load(self, root: Path, ledger_key: str) -> Baseline | None:
        if not _has_any(root):
            return None
        baseline = store.load(root, self._name(root, ledger_key), Baseline)
        if baseline is None or baseline.ledger_key != ledger_key:
            return None
        return baseline

    def load_others(self, root: Path, known_keys: list[str]) -> list[Baseline]:
        """This branch's baselines, except those of the given ledgers and of retired ones."""
        if not _has_any(root):
            return []
        known = {self._name(root, key) for key in known_keys}
        baselines = []
        for name in store.names(root, self._folder_of(root)):
            if name in known:
                continue
            baseline = store.load(root, name, Baseline)
            if baseline and not baseline.is_retired:
                baselines.append(baseline)
        return baselines

    def save(self, root: Path, baseline: Baseline) -> None:
        store.save(root, self._name(root, baseline.ledger_key), baseline)

    def remove(self, root: Path, ledger_key: str) -> None:
        store.remove(root, self._name(root, ledger_key))

    def applies_to_checkout(self, root: Path, baseline: Baseline, *, is_ledger_gone: bool) -> bool:
        """False if moving about in git explains why the ledger differs from the baseline."""
        top = worktree.find_top(root)
        base = baseline.base
        if not top or not base or not base.isalnum():
            return True
        # Every detached HEAD shares one folder, and this may be a visit to an older commit.
        if self._folder_of(root) == _DETACHED:
            if git.line(top, "merge-base", base, "HEAD", allow=(1, 128)) != base:
                return False
        return not (is_ledger_gone and _went_to_another_branch(top, root, baseline, base))

    def _name(self, root: Path, ledger_key: str) -> str:
        return f"{self._folder_of(root)}/{store.key(ledger_key)}.json"


def _has_any(root: Path) -> bool:
    return os.path.isdir(root / store.FOLDER / _FOLDER)


def _branch_folder(root: Path) -> str:
    top = worktree.find_top(root)
    if not top:
        return f"{_FOLDER}/{store.key('')}"
    branch = git.branch(top)
    if branch is None:
        return _DETACHED
    return f"{_FOLDER}/{store.key(branch)}"


def _went_to_another_branch(top: Path, root: Path, baseline: Baseline, base: str) -> bool:
    """A ledger that was begun here, uncommitted, may have gone with its work to a new branch."""

    def ask(*arguments: str) -> str:
        return git.line(top, "--literal-pathspecs", *arguments, allow=(128,))

    pathspec = os.path.normpath(root.relative_to(top) / baseline.ledger_key)
    if ask("rev-list", "-1", f"{base}..HEAD", "--", pathspec):
        return False
    if ask("ls-tree", base, "--", pathspec):
        return False
    began = min((member.joined for member in baseline.members.values()), default=0)
    since = f"--since=@{int(began)} +0000"
    return bool(ask("rev-list", "-1", since, "--branches", "--not", "HEAD", "--", pathspec))
