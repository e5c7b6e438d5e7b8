"""Finding and keeping the baselines of this checkout."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gate_check.base.errors import GateCheckError
from gate_check.contract import branch_store, upstream
from gate_check.contract.baseline import Baseline
from gate_check.contract.branch_store import BranchStore
from gate_check.contract.following import Trail
from gate_check.contract.ledger_in_git import LedgerInGit
from gate_check.contract.start import Start
from gate_check.contract.upstream import Arrivals
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import layout, parse
from gate_check.ledger.model import Ledger
from gate_check.system import git, worktree

if TYPE_CHECKING:
    from gate_check.contract.stand_in import StandIns


class LocalBaselines:
    """It asks git each thing once, so it is for one moment. The records are read every time."""

    def __init__(self) -> None:
        self._stored = BranchStore()
        self._top_of = cache(worktree.find_top)
        self._head_of = cache(git.head)
        self._trail_of = cache(Trail)
        self._file_of = cache(LedgerInGit)
        self._stand_ins_of = cache(_stand_ins)
        self._ended_in = cache(self._find_ended)
        self._arrivals: dict[tuple[Path, str | None, str | None, float], Arrivals] = {}

    def find(self, root: Path, key: str, ledger: Ledger | None) -> Baseline | None:
        """The baseline of a file that now holds `ledger`. It has not yet caught up."""
        baseline = self._find_even_if_over(root, key, ledger)
        if baseline is None or baseline.is_over:
            return None
        return baseline

    def _find_even_if_over(self, root: Path, key: str, ledger: Ledger | None) -> Baseline | None:
        file = self.file(root, key)
        if file is None:
            return self._stored.load(root, key)
        if branch_store.has_any(root) and branch_store.folders_that_hold(root, key):
            return self._trail(file.top, root).baseline(file, ledger)
        if _may_have_a_stand_in(root, file, ledger):
            return self._stand_ins_of(file.top, root).baseline(file)
        return None

    def taken_up_by(self, ledger: Ledger) -> Baseline | None:
        """For a ledger with no baseline in force: the ended task whose work it goes on with."""
        root = ledger.root
        ended = [self._find_even_if_over(root, ledger.key, ledger)]
        for other in self._ended_in(root):
            key = other.ledger_key
            if key != ledger.key and layout.scope_of(root / key) == ledger.scope:
                ended.append(other)
        return next((one for one in ended if one and one.is_taken_up_by(ledger)), None)

    def _find_ended(self, root: Path) -> list[Baseline]:
        """Those that some other ledger could take up. Only local history knows of any."""
        if not branch_store.has_any(root):
            return []
        ended = []
        for key in self.other_keys(root, []):
            ledger = read(root, key)
            baseline = self.find(root, key, ledger)
            if baseline and baseline.is_unsettled:
                if baseline.closed or baseline.is_ended_by(ledger):
                    ended.append(baseline)
        return ended

    def find_by_key(self, root: Path, key: str) -> Baseline | None:
        return self.find(root, key, read(root, key))

    def file(self, root: Path, key: str) -> LedgerInGit | None:
        """None outside git, and for a stored key that leads out of the project."""
        top = self._top_of(root)
        if not top or not layout.is_key(key):
            return None
        return self._file_of(top, root, key)

    def other_keys(self, root: Path, known_keys: list[str]) -> list[str]:
        """The ledgers besides these that may have a baseline, deleted ones too."""
        top = self._top_of(root)
        if not top:
            return [other.ledger_key for other in self._stored.load_others(root, known_keys)]
        if not branch_store.has_any(root):
            committed = self._stand_ins_of(top, root).keys()
            return [key for key in committed if key not in known_keys]
        keys: list[str] = []
        for folder in self._trail(top, root).folders():
            others = branch_store.others_in(root, folder, [*known_keys, *keys])
            keys += [other.ledger_key for other in others]
        return keys

    def has_head_moved(self, root: Path, baseline: Baseline) -> bool:
        """Whether it may have, since the baseline was saved. This starts no git."""
        top = self._top_of(root)
        return top is not None and baseline.log_size != self._trail(top, root).log_size

    def arrivals(self, root: Path, base: str | None, start: Start) -> Arrivals:
        top = self._top_of(root)
        if not top:
            return Arrivals(None)
        key = (top, base, start.head, start.time)
        if key not in self._arrivals:
            self._arrivals[key] = upstream.since(top, base, start, self._head_of(top))
        return self._arrivals[key]

    def head(self, root: Path) -> str | None:
        top = self._top_of(root)
        if not top:
            return None
        return self._head_of(top)

    def catch_up(
        self, root: Path, baseline: Baseline, ledger: Ledger | None, files: InputIndex
    ) -> None:
        """Move the base to where it now is, and take in what upstream changed on the way."""
        file = self.file(root, baseline.ledger_key)
        if file is None:
            return
        steps = self.arrivals(root, baseline.base, baseline.known_start).steps
        if steps:
            from gate_check.contract import catch_up

            protected: Listing = {}
            if ledger:
                protected = files.protected(ledger)
            try:
                catch_up.take_in(baseline, steps, file, ledger, protected)
            except GateCheckError:
                return  # a partial clone may lack the trees
        self.move_base(root, baseline)

    def move_base(self, root: Path, baseline: Baseline) -> None:
        top = self._top_of(root)
        if not top:
            return
        start = baseline.known_start
        baseline.base = self.arrivals(root, baseline.base, start).base
        baseline.start = start._replace(head=self.head(root))
        baseline.log_size = self._trail(top, root).log_size

    def save(self, root: Path, baseline: Baseline) -> None:
        if not branch_store.has_any(root):
            # From now on, deleted ledgers are looked for in local history alone.
            gone = [key for key in self.other_keys(root, []) if not os.path.lexists(root / key)]
            for stand_in in filter(None, [self.find(root, key, None) for key in gone]):
                self._stored.save(root, stand_in)
        self._stored.save(root, baseline)

    def end(self, root: Path, baseline: Baseline) -> None:
        """A record of the end stays, or an older copy or a stand-in would take its place."""
        if baseline.is_in_archive:
            # No later task has this key, and every status would read these records as they pile up.
            branch_store.remove_everywhere(root, baseline.ledger_key)
            return
        baseline.end()
        baseline.start = Start(head=self.head(root))
        self.save(root, baseline)

    def end_without_finish(self, root: Path, baseline: Baseline) -> None:
        """What `finish` would have had to judge is kept, for a task that takes up its gates."""
        if baseline.is_unsettled and not baseline.closed and not baseline.is_in_archive:
            self.save(root, baseline._replace(finished=True, is_over=True))
        else:
            self.end(root, baseline)

    def _trail(self, top: Path, root: Path) -> Trail:
        return self._trail_of(top, root, self._stored.own_folder(root))


def _may_have_a_stand_in(root: Path, file: LedgerInGit, ledger: Ledger | None) -> bool:
    """A quick test, which spares a ledger that has not yet been run any call of git."""
    if ledger is None:
        return True
    if branch_store.has_any(root):
        if ledger.closed or not any(gate.ticked for gate in ledger.gates):
            return False
    return worktree.index_may_hold(file.top, file.name)


def _stand_ins(top: Path, root: Path) -> "StandIns":
    from gate_check.contract.stand_in import StandIns

    return StandIns(top, root)


def read(root: Path, key: str) -> Ledger | None:
    if not os.path.lexists(root / key):
        return None
    return parse.load(root / key)
