"""Baselines from local history: the gates that a run or the Stop hook has listed here."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gate_check.contract import (
    compare,
    diff,
    local_baselines,
    lost_history,
    observations,
    proof_keys,
    task_base,
    waiting,
    written_requests,
)
from gate_check.contract.baseline import Baseline, GivenUp, Member
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.finished import is_finished_and_fresh
from gate_check.contract.observations import Moment, Observation
from gate_check.contract.reader import ContractReader
from gate_check.contract.start import Start
from gate_check.contract.task_base import Origin
from gate_check.contract.terms import Terms
from gate_check.evidence import run_history
from gate_check.evidence.state import GateStatus
from gate_check.inputs.index import InputIndex
from gate_check.ledger import layout
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.ledger.term_values import gate_terms
from gate_check.storage import store

_MOST_CHANGED_TESTS = 100


class LocalContract(ContractReader):
    """It also writes: what runs and stops have shown, and that a task has ended."""

    def __init__(self, project: Project, files: InputIndex) -> None:
        super().__init__(project, files)
        self._origins: dict[Path, Origin] = {}
        self._find = self._load  # the records change under it
        self._written = written_requests.load

    def note_runs(self, ledger: Ledger, moment: Moment, seen: list[Observation]) -> None:
        if not seen:
            return
        outcomes = {observation.gate: observation.outcome for observation in seen}
        is_before_work = moment.is_before_work
        with self.editing(ledger) as baseline:
            observations.note_moment(baseline.measured, moment)
            for observation in seen:
                observations.note(baseline.measured, moment, observation)
            _join(baseline, outcomes)
            corrected = []
            for gate, outcome in outcomes.items():
                member = baseline.members.get(gate.id)
                if member and outcome.shows_it_can_fail and not ledger.only_guards:
                    if is_before_work or member.has_run is False:
                        corrected.append(gate.id)
            compare.accept_corrections(baseline, ledger, self._present, corrected)
            for gate, outcome in outcomes.items():
                member = baseline.members.get(gate.id)
                if member is None:
                    continue
                if diff.ask_the_same(baseline.terms.gates[gate.id], gate_terms(gate)):
                    member.blocked_untried = False
                member.note_run(outcome, is_before_work=is_before_work)
                if outcome.is_success:
                    self._note_pass(member, ledger)
                else:
                    self._note_failure(member, ledger)
                    baseline.finished = False

    def note_passed_without_work(self, ledger: Ledger, gates: Iterable[Gate]) -> None:
        """A proof has shown that these guard what already worked, so `REGRESSION:` is true."""
        with self.editing(ledger) as baseline:
            for gate in gates:
                if gate.id in baseline.members:
                    baseline.members[gate.id].passed_without_work = True

    def withdraw(self, ledger: Ledger, gate_ids: Collection[str]) -> None:
        """These were a draft, which ran only to be judged. Nobody has agreed to them."""
        with store.locked(ledger.root):
            baseline = self._baselines.find(ledger.root, ledger.key, ledger)
            if baseline is None or baseline.closed:
                return
            for gate_id in gate_ids:
                baseline.members.pop(gate_id, None)
                baseline.terms.gates.pop(gate_id, None)
            if baseline.members:
                self._baselines.save(ledger.root, baseline)
            else:
                self._baselines.end(ledger.root, baseline)

    def move(self, root: Path, old_key: str, new_key: str, *, finished: bool = True) -> None:
        """Send a baseline after its retired or reopened ledger. Doing it again changes nothing."""
        with store.locked(root):
            ledger = local_baselines.read(root, old_key) or local_baselines.read(root, new_key)
            baseline = self._baselines.find(root, old_key, ledger)
            if baseline is None or old_key == new_key:
                return
            self._baselines.save(root, baseline._replace(ledger_key=new_key, finished=finished))
            self._baselines.end(root, baseline)

    @contextmanager
    def editing(self, ledger: Ledger) -> Iterator[Baseline]:
        """The ledger's baseline, which is begun if need be, and saved afterwards."""
        with store.locked(ledger.root):
            baseline = self._brought_up_to_date(ledger)
            yield baseline
            # A template agrees to nothing, not even to its header.
            if baseline.members:
                self._baselines.save(ledger.root, baseline)
                task_base.forget_beginning(ledger.root, ledger.key)
                written_requests.forget(ledger.root, ledger.key)

    def note_requirements(self, ledger: Ledger, written: dict[str, str]) -> None:
        """These are agreed from now on. The ledger's gates do not join for that."""
        baseline = self.baseline_of(ledger)
        if baseline is None or baseline.closed:
            written_requests.note(ledger.root, ledger.key, written)
            return
        with self.editing(ledger) as baseline:
            baseline.finished = False

    def note_listed(self, ledger: Ledger, blocked: Collection[Gate] | None = None) -> None:
        """The Stop hook has listed a ledger. If it blocked the stop, `blocked` are its gates."""
        with self.editing(ledger) as baseline:
            _join(baseline, ledger.gates)
            if blocked is None:
                return
            baseline.finished = False
            for gate in blocked:
                member = baseline.members.get(gate.id)
                if member and member.has_run is False and not member.has_been_tried:
                    member.blocked_untried = True

    def take_untold_reasons(self, ledger: Ledger, most: int) -> list[str]:
        """The task's `AMENDED:` lines that the user has not been told, and now will be."""
        known = self.baseline_of(ledger)
        if not known or known.closed or not known.amendments.untold(ledger):
            return []
        with self.editing(ledger) as baseline:
            lines = baseline.amendments.untold(ledger)[:most]
            baseline.amendments.told += lines
        return lines

    def _brought_up_to_date(self, ledger: Ledger) -> Baseline:
        baseline = self.baseline_of(ledger)
        if baseline and not baseline.closed:
            self._baselines.catch_up(ledger.root, baseline, ledger, self._files)
        if baseline is None or baseline.closed or baseline.is_over:
            baseline = self._successor(baseline, ledger)
            _join(baseline, ledger.gates)
        compare.update(baseline, ledger, self._present)
        return baseline

    def _origin(self, root: Path) -> Origin:
        """It is the same for all of the task's ledgers."""
        if root not in self._origins:
            origin = task_base.origin_of(root, self._project.ledgers, self._baselines)
            self._origins[root] = origin or task_base.from_now(root)
        return self._origins[root]

    def _successor(self, closed: Baseline | None, ledger: Ledger) -> Baseline:
        """A new baseline, which goes on disclosing what a closed one gave up."""
        origin = self._origin(ledger.root)
        baseline = Baseline.begin(ledger, origin.base)
        baseline.start = origin.start
        written = self._written(ledger.root).get(ledger.key, {})
        baseline.terms.requirements |= written
        baseline.amendments.leave_unspent(written)
        self._baselines.move_base(ledger.root, baseline)
        if lost_history.ledgers_in(self._project, ledger.root, self.baseline_of):
            baseline.follows_lost_history = True
        self._inherit(baseline, ledger)
        baseline.waiting = waiting.gates_like(ledger)
        if closed:
            for lost in compare.disclose(closed, ledger.root, ledger, self._present):
                gate = GivenUp(lost.change.subject, lost.change.detail, lost.explanation or "")
                baseline.given_up.append(gate)
        return baseline

    def _inherit(self, baseline: Baseline, ledger: Ledger) -> None:
        """Ending a task and beginning it again does not make its changes to tests agreed."""
        earlier = self._baselines.taken_up_by(ledger)
        if earlier is None:
            return
        self._baselines.catch_up(ledger.root, earlier, ledger, self._files)
        baseline.measured = earlier.measured
        baseline.follows_lost_history |= earlier.follows_lost_history
        for name in earlier.terms.protected.keys() & self._files.protected(ledger).keys():
            baseline.terms.protected[name] = earlier.terms.protected[name]

    def _note_failure(self, member: Member, ledger: Ledger) -> None:
        """Keep the tests as they were, to see at the next pass whether they are what changed."""
        if self._files.protected(ledger) or not self._files.project_files(ledger.root).in_git:
            return
        tests = self._files.to_compare(ledger, proof_keys.TEST_LIKE_GLOBS)
        member.failing_tests_blob = tests.saved_in(ledger.root)

    def _note_pass(self, member: Member, ledger: Ledger) -> None:
        """A failure that was seen before there were PROTECT: files still counts once there are."""
        if not member.failing_tests_blob or not self._files.project_files(ledger.root).in_git:
            return
        then = run_history.listing(ledger.root, member.failing_tests_blob) or {}
        now = self._files.to_compare(ledger, proof_keys.TEST_LIKE_GLOBS).entries
        changed = {name for name, entry in then.items() if now.get(name) != entry}
        member.tests_changed = sorted(changed.union(member.tests_changed))[:_MOST_CHANGED_TESTS]
        member.failing_tests_blob = ""

    def note_outcome(
        self, ledger: Ledger, gates: list[GateStatus], disclosures: list[Disclosure]
    ) -> None:
        """After a run or an attestation, the ledger's gates join, and it may be finished."""
        if ledger.closed:
            known = self.baseline_of(ledger)
            if known and known.closed:
                return
        with self.editing(ledger) as baseline:
            _join(baseline, ledger.gates)
            baseline.finished = is_finished_and_fresh(ledger, gates, disclosures)

    def is_in_force(self, root: Path, ledger_key: str) -> bool:
        """Whether there is a baseline that has been neither finished nor closed."""
        if ledger_key in self._written(root):
            return True
        baseline = self._baselines.find_by_key(root, ledger_key)
        return baseline is not None and not baseline.finished and not baseline.closed

    def end(self, root: Path, ledger_key: str, reason: str | None) -> None:
        """End a ledger's contract. With a reason it ends unfinished, and that stays disclosed."""
        with store.locked(root):
            task_base.forget_beginning(root, ledger_key)
            baseline = self._baselines.find_by_key(root, ledger_key)
            written = self._written(root).get(ledger_key)
            written_requests.forget(root, ledger_key)
            if written and reason:
                head = self._baselines.head(root)
                start = Start(time.time(), head=head)
                baseline = baseline or Baseline(ledger_key, "", head, Terms(), start=start)
                baseline.terms.requirements |= written
            if baseline and reason:
                baseline.closed = reason
                baseline.finished = False
                self._baselines.save(root, baseline)
            elif baseline:
                self._baselines.end_without_finish(root, baseline)

    def forget_closed_elsewhere(self) -> None:
        """End the contracts of ledgers that came back closed, with nothing to disclose."""
        for root, baseline, ledger in self._entries():
            if ledger and ledger.closed and not self._disclose(root, baseline, ledger):
                self._baselines.end(root, baseline)

    def forget_ended(self) -> None:
        """A finished task has been reported, and with it whatever was given up on the way."""
        home = self._project.root
        for key in self._written(home):
            ledger = local_baselines.read(home, key)
            is_ours = layout.scope_of(home / key) in (None, *self._project.scopes)
            if is_ours and (ledger is None or ledger.closed):
                with store.locked(home):
                    written_requests.forget(home, key)
        for root, baseline, ledger in self._entries():
            if baseline.is_in_archive:
                continue
            has_handed_on = ledger is None and not self._disclose(root, baseline, ledger)
            if baseline.closed or baseline.is_ended_by(ledger) or has_handed_on:
                self._baselines.end(root, baseline)


def _join(baseline: Baseline, gates: Iterable[Gate]) -> None:
    now = time.time()
    for gate in gates:
        if gate.id in baseline.members:
            continue
        baseline.join(gate, now)
        # A tick is from a run that this history did not see.
        if gate.id in baseline.members and not gate.ticked:
            baseline.members[gate.id].has_run = False
