"""Baselines from local history: the gates that were really tried on this branch."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from gate_check.contract import agreed_tests, carried_over, compare
from gate_check.contract.baseline import Baseline, GivenUp, Member
from gate_check.contract.branch_store import BranchStore
from gate_check.contract.compare import Present
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.finished import is_finished_and_fresh
from gate_check.evidence import run_history
from gate_check.evidence.run_history import Outcome
from gate_check.evidence.state import GateStatus
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.storage import store
from gate_check.system import git, worktree

_MOST_CHANGED_TESTS = 100


class _Entry(NamedTuple):
    root: Path
    baseline: Baseline
    ledger: Ledger | None  # None if it was deleted


def disclosures(project: Project, files: InputIndex) -> list[Disclosure]:
    return LocalContract(project, files).disclosures()


class LocalContract:
    """A project's stored baselines, against its ledgers and files as they are at one moment."""

    def __init__(self, project: Project, files: InputIndex) -> None:
        self._project = project
        self._files = files
        self._present = Present(project.ledgers, files, self.baseline_of)
        self._stored = BranchStore()
        self._head_of = cache(_head)

    def baseline_of(self, ledger: Ledger) -> Baseline | None:
        """None also when the ledger has moved on to a new task."""
        baseline = self._stored.load(ledger.root, ledger.key)
        if baseline is None or (baseline.finished and baseline.title != ledger.title):
            return None
        return baseline

    def disclosures(self) -> list[Disclosure]:
        disclosures = []
        for root, baseline, ledger in self._entries():
            own = self._disclose(root, baseline, ledger)
            is_gone = ledger is None
            if own and self._stored.applies_to_checkout(root, baseline, is_ledger_gone=is_gone):
                disclosures += own
        return disclosures

    def _disclose(self, root: Path, baseline: Baseline, ledger: Ledger | None) -> list[Disclosure]:
        from_unlazy = carried_over.NOTHING
        if ledger and ledger.closed == carried_over.CLOSED_TEXT:
            from_unlazy = self._carried_over  # it may have been closed on another branch
        return compare.disclose(baseline, root, ledger, self._present, from_unlazy)

    @cached_property
    def _carried_over(self) -> carried_over.CarriedOver:
        return carried_over.in_checkout([*self._project.ledgers, *self._project.closed])

    def _entries(self) -> list[_Entry]:
        project = self._project
        ledgers = [*project.ledgers, *project.closed]
        entries = []
        for ledger in ledgers:
            if ledger.errors and not ledger.closed:
                continue
            baseline = self.baseline_of(ledger)
            if baseline:
                entries.append(_Entry(ledger.root, baseline, ledger))
        if not project.named:
            keys = [ledger.key for ledger in ledgers]
            for baseline in self._stored.load_others(project.root, keys):
                if not os.path.lexists(project.root / baseline.ledger_key):
                    entries.append(_Entry(project.root, baseline, None))
        return entries

    def note_runs(
        self, ledger: Ledger, outcomes: Mapping[Gate, Outcome], *, is_before_work: bool
    ) -> None:
        """Gates join the contract when their checks run."""
        with store.locked(ledger.root):
            baseline = self._with_members(ledger, outcomes)
            for gate, outcome in outcomes.items():
                if outcome.is_success:
                    baseline.members[gate.id].passed_without_work |= is_before_work
                    self._note_pass(baseline.members[gate.id], ledger)
                else:
                    self._note_failure(baseline.members[gate.id], ledger)
                    baseline.finished = False
            if baseline.members:
                self._stored.save(ledger.root, baseline)

    def note_passed_without_work(self, ledger: Ledger, gates: Iterable[Gate]) -> None:
        """A proof has shown that these guard what already worked, so `REGRESSION:` is true."""
        with self.editing(ledger) as baseline:
            for gate in gates:
                if gate.id in baseline.members:
                    baseline.members[gate.id].passed_without_work = True

    def move(self, root: Path, old_key: str, new_key: str) -> None:
        """Send a baseline after its retired ledger. Doing it again changes nothing."""
        with store.locked(root):
            baseline = self._stored.load(root, old_key)
            if baseline is None or old_key == new_key:
                return
            baseline.ledger_key = new_key
            baseline.finished = True
            self._stored.save(root, baseline)
            self._stored.remove(root, old_key)

    @contextmanager
    def editing(self, ledger: Ledger) -> Iterator[Baseline]:
        """The ledger's baseline, which is begun if need be, and saved afterwards."""
        with store.locked(ledger.root):
            baseline = self._with_members(ledger, ())
            yield baseline
            self._stored.save(ledger.root, baseline)

    def note_reported(self, statuses: Iterable[GateStatus]) -> None:
        """Gates also join when the Stop hook blocks on them, or when they are told as handoffs."""
        gates = defaultdict(list)
        for status in statuses:
            if not status.gate.placeholder:
                gates[status.ledger].append(status.gate)
        for ledger, joining in gates.items():
            with store.locked(ledger.root):
                self._stored.save(ledger.root, self._with_members(ledger, joining))

    def _with_members(self, ledger: Ledger, joining: Iterable[Gate]) -> Baseline:
        baseline = self.baseline_of(ledger)
        if baseline is None or baseline.closed:
            baseline = self._successor(baseline, ledger)
        now = time.time()
        for gate in joining:
            baseline.join(gate, now)
        compare.update(baseline, ledger, self._present)
        return baseline

    def _successor(self, closed: Baseline | None, ledger: Ledger) -> Baseline:
        """A new baseline, which goes on disclosing what a closed one gave up."""
        baseline = Baseline.begin(ledger, self._head_of(ledger.root))
        if closed:
            for lost in compare.disclose(closed, ledger.root, ledger, self._present):
                gate = GivenUp(lost.change.subject, lost.change.detail, lost.explanation or "")
                baseline.given_up.append(gate)
        return baseline

    def _note_failure(self, member: Member, ledger: Ledger) -> None:
        """Keep the tests as they were, to see at the next pass whether they are what changed."""
        if self._files.protected(ledger) or not self._files.project_files(ledger.root).in_git:
            return
        tests = self._files.to_compare(ledger, agreed_tests.DEFAULT_GLOBS)
        member.failing_tests_blob = tests.saved_in(ledger.root)

    def _note_pass(self, member: Member, ledger: Ledger) -> None:
        """A failure that was seen before there were PROTECT: files still counts once there are."""
        if not member.failing_tests_blob or not self._files.project_files(ledger.root).in_git:
            return
        then = run_history.listing(ledger.root, member.failing_tests_blob) or {}
        now = self._files.to_compare(ledger, agreed_tests.DEFAULT_GLOBS).entries
        changed = {name for name, entry in then.items() if now.get(name) != entry}
        member.tests_changed = sorted(changed.union(member.tests_changed))[:_MOST_CHANGED_TESTS]
        member.failing_tests_blob = ""

    def note_outcome(self, ledger: Ledger, gates: list[GateStatus]) -> None:
        """After a run or an attestation, note whether the ledger is finished."""
        if not self.baseline_of(ledger):
            return
        with store.locked(ledger.root):
            baseline = self.baseline_of(ledger)
            if baseline is None or baseline.closed:
                return
            before = (baseline.finished, len(baseline.amendments.spent))
            edits = compare.spend_reasons(baseline, ledger, self._present)
            baseline.finished = is_finished_and_fresh(ledger, gates, edits)
            if before != (baseline.finished, len(baseline.amendments.spent)):
                self._stored.save(ledger.root, baseline)

    def is_in_force(self, root: Path, ledger_key: str) -> bool:
        """Whether there is a baseline that has been neither finished nor closed."""
        baseline = self._stored.load(root, ledger_key)
        return baseline is not None and not baseline.finished and not baseline.closed

    def end(self, root: Path, ledger_key: str, reason: str | None) -> None:
        """End a ledger's contract. With a reason it ends unfinished, and that stays disclosed."""
        with store.locked(root):
            baseline = self._stored.load(root, ledger_key)
            if baseline and reason:
                baseline.closed = reason
                baseline.finished = False
                self._stored.save(root, baseline)
            else:
                self._stored.remove(root, ledger_key)

    def forget_closed_elsewhere(self) -> None:
        """End the contracts of ledgers that came back closed, with nothing to disclose."""
        for root, baseline, ledger in self._entries():
            if ledger and ledger.closed and not self._disclose(root, baseline, ledger):
                self._stored.remove(root, baseline.ledger_key)

    def forget_ended(self) -> None:
        """A finished task has been reported, and with it whatever was given up on the way."""
        for root, baseline, ledger in self._entries():
            if baseline.is_retired:
                continue
            has_handed_on = ledger is None and not self._disclose(root, baseline, ledger)
            if baseline.closed or baseline.is_ended_by(ledger) or has_handed_on:
                self._stored.remove(root, baseline.ledger_key)


def _head(root: Path) -> str | None:
    top = worktree.find_top(root)
    if not top:
        return None
    return git.head(top)
