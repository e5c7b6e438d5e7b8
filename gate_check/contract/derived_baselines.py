"""The baselines that last only for one piece of work, and so follow no branch.

The standing ledger's is that file as the task, the turn or else the last commit found it. In `ci`,
git has the contract, so a baseline only holds what is measured.
"""

import time
from functools import cached_property
from pathlib import Path

from gate_check.base import digests
from gate_check.contract import task_base
from gate_check.contract.amendments import Amendments
from gate_check.contract.baseline import Baseline
from gate_check.contract.kept_files import DELETED
from gate_check.contract.local_baselines import LocalBaselines
from gate_check.contract.start import NO_STANDING_LEDGER, Start
from gate_check.contract.task_base import Origin
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import layout, parse
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.storage import store
from gate_check.system import worktree

_FOLDER = f"{layout.STANDING_RECORDS}/contracts"
_MOST_KEPT = 20


class ProjectBaselines(LocalBaselines):
    """Any other ledger's baseline is found and kept as usual."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._standing: dict[Path, _StandingBaseline] = {}

    def _is_derived(self, key: str) -> bool:
        return key == layout.STANDING_LEDGER or self._project.base is not None

    def _standing_in(self, root: Path) -> "_StandingBaseline":
        if root not in self._standing:
            self._standing[root] = _StandingBaseline(self._project, root)
        return self._standing[root]

    def _name(self, root: Path, key: str) -> str:
        if self._project.base:
            return f"{_FOLDER}/{store.key(key)}.json"
        return f"{_FOLDER}/{self._standing_in(root).work_id}.json"

    def find(self, root: Path, key: str, ledger: Ledger | None) -> Baseline | None:
        if not self._is_derived(key):
            return super().find(root, key, ledger)
        stored = store.load(root, self._name(root, key), Baseline)
        if stored:
            return stored
        if not self._project.base:
            return self._standing_in(root).begin(ledger)
        if ledger is None:
            return None
        return _for_measurements(ledger, self._project.base)

    def save(self, root: Path, baseline: Baseline) -> None:
        if not self._is_derived(baseline.ledger_key):
            super().save(root, baseline)
            return
        store.save(root, self._name(root, baseline.ledger_key), baseline)
        if not self._project.base:
            store.prune(root, _FOLDER, most_files=_MOST_KEPT)

    def end(self, root: Path, baseline: Baseline) -> None:
        if not self._is_derived(baseline.ledger_key):
            super().end(root, baseline)

    def other_keys(self, root: Path, known_keys: list[str]) -> list[str]:
        if self._project.base:
            return []
        keys = super().other_keys(root, [*known_keys, layout.STANDING_LEDGER])
        if self._project.takes_in_standing and layout.STANDING_LEDGER not in known_keys:
            if _may_have_had_standing_gates(root):
                keys.append(layout.STANDING_LEDGER)
        return keys

    def has_head_moved(self, root: Path, baseline: Baseline) -> bool:
        return not self._is_derived(baseline.ledger_key) and super().has_head_moved(root, baseline)

    def catch_up(
        self, root: Path, baseline: Baseline, ledger: Ledger | None, files: InputIndex
    ) -> None:
        if not self._is_derived(baseline.ledger_key):
            super().catch_up(root, baseline, ledger, files)


def _may_have_had_standing_gates(root: Path) -> bool:
    """A quick test, which spares every other project a call of git."""
    if store.has_folder(root, layout.STANDING_RECORDS):
        return True
    top = worktree.find_top(root)
    return top is not None and worktree.index_may_hold(top, layout.STANDING_LEDGER)


def _for_measurements(ledger: Ledger, base: str) -> Baseline:
    baseline = Baseline.begin(ledger, base)
    baseline.amendments = Amendments()
    baseline.start = Start(time.time(), first_base=base, is_base_known=not ledger.began_earlier)
    return baseline


class _StandingBaseline:
    """For one project, at one moment."""

    def __init__(self, project: Project, root: Path) -> None:
        self._project = project
        self._root = root
        self._baselines = LocalBaselines()

    @cached_property
    def _origin(self) -> Origin | None:
        return task_base.origin_of_work(self._project, self._root, self._baselines)

    @cached_property
    def _start(self) -> Start:
        if self._origin:
            return self._origin.start
        head = self._baselines.head(self._root)
        return Start(time.time(), head=head, first_base=head, is_base_known=True)

    @cached_property
    def _base(self) -> str | None:
        if self._origin is None:
            return self._start.head
        return self._baselines.arrivals(self._root, self._origin.base, self._start).base

    @cached_property
    def _agreed_text(self) -> bytes | None:
        at_first, at_base = map(self._committed, (self._start.first_base, self._base))
        kept = self._start.standing
        if kept is None or at_first != at_base:  # what has arrived since is nobody's weakening
            return at_base
        if kept == NO_STANDING_LEDGER:
            return None
        return store.load_blob(self._root, kept) or at_base

    def _committed(self, commit: str | None) -> bytes | None:
        file = self._baselines.file(self._root, layout.STANDING_LEDGER)
        if file is None or not commit or not commit.isalnum():
            return None
        return file.contents([commit])[0]

    @cached_property
    def work_id(self) -> str:
        """The record's name. It changes when the work does, or what was agreed for it."""
        text = self._agreed_text
        work: list[str] = list(self._project.sessions)
        if self._origin:
            work = [str(self._start.time)]
        elif text is None and not work:
            # A person's first draft promises nothing until it is committed.
            text = parse.load(self._root / layout.STANDING_LEDGER).source.data
        return store.key(digests.of_bytes(text or b""), *work)

    def begin(self, ledger: Ledger | None) -> Baseline | None:
        """If the work found no standing gates, they join as they are first run."""
        agreed = self._agreed_ledger()
        first = agreed or ledger
        if first is None or first.closed:
            return None
        baseline = Baseline.begin(first, self._base)
        baseline.start = self._start._replace(first_base=self._base, tips=[], earlier_work={})
        if agreed:
            baseline.terms.protected = self._protected_at_base(agreed)
            for gate in agreed.gates:
                baseline.join(gate, self._start.time)
        return baseline

    def _agreed_ledger(self) -> Ledger | None:
        if self._agreed_text is None:
            return None
        path = self._root / layout.STANDING_LEDGER
        agreed = parse.parse(self._agreed_text, path, layout.STANDING_LEDGER)
        if agreed.errors or agreed.closed:
            return None
        return agreed

    def _protected_at_base(self, agreed: Ledger) -> Listing:
        top = worktree.find_top(self._root)
        if not top or not agreed.protect:
            return {}
        protected = {}
        for name, committed in InputIndex.of_commit(top, self._base).protected(agreed).items():
            its_entry = self._start.earlier_work.get(name, committed)
            if its_entry != DELETED:
                protected[name] = its_entry
        return protected
