"""Which stored baseline belongs to a ledger's file, after any moving about in git.

A baseline goes where its ledger goes: along with a checkout that leaves the file alone, and into
any branch that takes in its commits. While git keeps the ledger elsewhere, the baseline waits.
"""

from functools import cached_property
from pathlib import Path

from gate_check.contract import branch_store, reflog, upstream
from gate_check.contract.baseline import Baseline
from gate_check.contract.ledger_in_git import LedgerInGit
from gate_check.contract.reflog import Move
from gate_check.ledger.model import Ledger
from gate_check.system import worktree


class Trail:
    """The way by which one project's checkout came to be where it is."""

    def __init__(self, top: Path, root: Path, own_folder: str) -> None:
        self._top = top
        self._root = root
        self._own_folder = own_folder
        self.log_size = worktree.reflog_size(top)

    @cached_property
    def _moves(self) -> list[Move]:
        if reflog.is_rebasing(self._top):
            return []  # the files are on their way, and say nothing yet
        return reflog.moves(self._top)

    def folders(self) -> list[str]:
        """Those whose baselines may have come along."""
        others = set(branch_store.folders(self._root)) - {self._own_folder}
        if others:
            others &= {branch_store.folder_of(move.source) for move in self._moves}
        return [self._own_folder, *sorted(others)]

    def baseline(self, file: LedgerInGit, ledger: Ledger | None) -> Baseline | None:
        """`ledger` is what the file holds now. The baseline may be one that is over."""
        own = branch_store.load_from(self._root, self._own_folder, file.key)
        for folder in branch_store.folders_that_hold(self._root, file.key):
            if folder == self._own_folder:
                break
            newer = branch_store.load_from(self._root, folder, file.key)
            if newer and self._takes_over(newer, folder, own, file, ledger):
                return newer
        if own is None or self._waits(own, file, ledger):
            return None
        if self._own_folder == branch_store.DETACHED and self._is_another_visit(own, file):
            return None
        return own

    def _takes_over(
        self,
        newer: Baseline,
        folder: str,
        own: Baseline | None,
        file: LedgerInGit,
        ledger: Ledger | None,
    ) -> bool:
        if own and own.title == newer.title and newer.is_ended_by(ledger):
            return True  # the task was finished there, and has come back
        if own and not own.is_over and ledger and own.title == ledger.title != newer.title:
            return False
        if not (self._came_along(folder, file) or self._came_in_commits(newer, file, ledger)):
            return False
        return not self._waits(newer, file, ledger)

    def _came_along(self, folder: str, file: LedgerInGit) -> bool:
        """Trace the file back. Where git swapped it in, it is as that branch was last left."""
        if all(branch_store.folder_of(move.source) != folder for move in self._moves):
            return False
        swaps = _swaps(self._moves, file)
        place = self._own_folder
        is_away = False
        for move in self._moves:
            source = branch_store.folder_of(move.source)
            if is_away:
                is_away = source != place
            elif move in swaps:
                is_away = True
            elif source == folder:
                return True
            else:
                place = source
        return False

    def _came_in_commits(
        self, baseline: Baseline, file: LedgerInGit, ledger: Ledger | None
    ) -> bool:
        if ledger is None or ledger.title != baseline.title or reflog.is_rebasing(self._top):
            return False
        if not upstream.is_ancestor(self._top, baseline.last_head, "HEAD"):
            return False
        if self.log_size and not file.has_title("HEAD", baseline.title):
            return False
        return not file.any_has_title(on_other_branches(file, baseline.began), baseline.title)

    def _is_another_visit(self, baseline: Baseline, file: LedgerInGit) -> bool:
        """Every detached HEAD shares one folder."""
        if baseline.log_size and not self._swaps_since(baseline, file):
            return False
        if not baseline.last_head:
            return False
        return not upstream.is_ancestor(self._top, baseline.last_head, "HEAD")

    def _swaps_since(self, baseline: Baseline, file: LedgerInGit) -> list[Move]:
        if baseline.log_size == self.log_size:
            return []
        return _swaps([move for move in self._moves if move.offset >= baseline.log_size], file)

    def _waits(self, baseline: Baseline, file: LedgerInGit, ledger: Ledger | None) -> bool:
        """Whether its ledger was never committed here, and is in a stash or on another branch."""
        if baseline.is_ended_by(ledger) or baseline.closed or baseline.is_kept_by(ledger):
            return False
        swaps = self._swaps_since(baseline, file)
        if ledger and ledger.title == baseline.title and not swaps:
            return False
        elsewhere = on_other_branches(file, baseline.began)
        if ledger is None or ledger.title != baseline.title:
            elsewhere += in_stashes(self._top, baseline.began)
        if not file.any_has_title(elsewhere, baseline.title):
            return False
        tip = swaps[0].new if swaps else "HEAD"
        here = [tip]
        if baseline.base and baseline.base.isalnum():
            here += [baseline.base, *file.commits_that_change_it(f"{baseline.base}..{tip}")]
        return not file.any_has_title(here, baseline.title)


def stashes_since(top: Path, moment: float) -> list[str]:
    return [entry.new for entry in reflog.stashes(top) if entry.time >= int(moment)]


def in_stashes(top: Path, moment: float) -> list[str]:
    """The commits of the stashes since then. Untracked files are in a stash's third parent."""
    commits = []
    for stash in stashes_since(top, moment):
        commits += [stash, f"{stash}^3"]
    return commits


def on_other_branches(file: LedgerInGit, moment: float) -> list[str]:
    since = f"--since=@{int(moment)} +0000"
    return file.commits_that_change_it(since, "--branches", "--not", "HEAD")


def _swaps(moves: list[Move], file: LedgerInGit) -> list[Move]:
    """The moves at which git put another version in the file's place."""
    moves = [move for move in moves if move.old != move.new]
    file.contents([commit for move in moves for commit in (move.old, move.new)])
    return [move for move in moves if file.contents([move.old]) != file.contents([move.new])]
