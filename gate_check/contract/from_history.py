"""The contract: the gates that were really tried on this branch, remembered so that weakening them shows."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.text import join_limited
from gate_check.contract import terms
from gate_check.contract.terms import Amendments, Change, Disclosure, Terms
from gate_check.evidence import run_history
from gate_check.evidence.state import GateStatus
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Gate, Ledger, stem
from gate_check.ledger.project import Project
from gate_check.storage import store
from gate_check.system import git, worktree


@dataclass(eq=False, repr=False)
class Member:
    title: Annotated[str, Stored("title")]
    joined: Annotated[float, Stored("joined")]
    failing_tests_blob: Annotated[str, Stored("failing_tests_blob")] = (
        ""  # the test files at its last failure, until it passes
    )
    tests_changed: Annotated[list[str], Stored("tests_changed")] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Contract:
    """One ledger's, on one branch."""

    ledger: Annotated[str, Stored("ledger")]
    title: Annotated[str, Stored("title")]
    base: Annotated[str | None, Stored("base")]  # the commit at which it began
    terms: Annotated[Terms, Stored("terms")]
    members: Annotated[dict[str, Member], Stored("members")] = field(default_factory=dict)
    amendments: Annotated[Amendments, Stored("amendments")] = field(default_factory=Amendments)
    finished: Annotated[bool, Stored("finished")] = False
    closed: Annotated[str | None, Stored("closed")] = None  # why `close` retired it unfinished
    inherited: Annotated[list[list[str]], Stored("inherited")] = field(
        default_factory=list
    )  # id, detail and reason, from a closed forerunner


class Contracts:
    """The contracts of a project, against its ledgers and files as they are at one moment."""

    def __init__(self, project: Project, files: InputIndex) -> None:
        self._project, self._files = project, files
        self._ledgers = {ledger.path: ledger for ledger in (*project.ledgers, *project.closed)}
        self._folder, self._head = cache(_branch_folder), cache(_head)

    def of(self, ledger: Ledger) -> Contract | None:
        """The ledger's contract, unless it has moved on to a new task."""
        contract = self._load(ledger.root, ledger.key)
        return (
            None if contract and contract.finished and contract.title != ledger.title else contract
        )

    def disclosures(self) -> list[Disclosure]:
        found: list[Disclosure] = []
        for root, contract in self._relevant():
            ledger = self._ledgers.get(root / contract.ledger)
            own = list(self._disclose(contract, ledger, root))
            found += (
                own
                if own
                and _belongs_here(
                    root, contract, is_detached=self._folder(root) == _DETACHED, is_gone=not ledger
                )
                else []
            )
        return found

    def _relevant(self) -> Iterator[tuple[Path, Contract]]:
        for ledger in self._ledgers.values():
            if not ledger.errors or ledger.closed:
                yield from ((ledger.root, contract) for contract in [self.of(ledger)] if contract)
        root = self._project.root
        if not self._project.named and os.path.isdir(root / store.FOLDER / "contracts"):
            known = {self._name(root, ledger.key) for ledger in self._ledgers.values()}
            for name in store.names(root, self._folder(root)):
                contract = None if name in known else store.load(root, name, Contract)
                if contract and not os.path.lexists(root / contract.ledger):
                    yield root, contract

    def _disclose(
        self, contract: Contract, ledger: Ledger | None, root: Path
    ) -> Iterator[Disclosure]:
        name, file = (
            (ledger.name, ledger.file) if ledger else (stem(Path(contract.ledger)), contract.ledger)
        )
        if ledger is None or ledger.closed or contract.closed:
            reason = contract.closed or (ledger.closed if ledger else None)
            how = "its ledger was closed unfinished" if reason else "its ledger was deleted"
            reopened = terms.of_ledger(ledger, {}).gates if ledger and not ledger.closed else {}
            # It may have been finished elsewhere, and have come here by a merge.
            is_finished = contract.finished or (
                ledger and not contract.closed and terms.is_completed(contract.terms, ledger)
            )
            for gate_id, keys in () if is_finished else contract.terms.gates.items():
                if reopened.get(gate_id) != keys and not self._has_moved(root, contract, gate_id):
                    yield Disclosure(
                        terms.REMOVED,
                        f"{name}:{gate_id}",
                        f"{how}; {terms.describe(keys)}",
                        file,
                        reason,
                    )
            return
        for gate_id, detail, reason in (row for row in contract.inherited if len(row) == 3):
            yield Disclosure(terms.REMOVED, f"{name}:{gate_id}", detail, file, reason)
        for change, reason in self._explained_changes(contract, ledger):
            yield Disclosure(change.kind, f"{name}:{change.id}", change.detail, file, reason)
        for gate_id, member in contract.members.items():
            if member.tests_changed:
                detail = f"changed between its failure and its pass: {join_limited(member.tests_changed)}"
                yield Disclosure(terms.TESTS_CHANGED, f"{name}:{gate_id}", detail, file)

    def _explained_changes(
        self, contract: Contract, ledger: Ledger
    ) -> list[tuple[Change, str | None]]:
        changes = terms.changes(
            contract.terms, terms.of_ledger(ledger, self._files.protected(ledger))
        )
        real = (
            one
            for one in changes
            if one.kind != terms.REMOVED or not self._has_moved(ledger.root, contract, one.id)
        )
        return contract.amendments.explain(real, ledger)

    def _has_moved(self, root: Path, contract: Contract, gate_id: str) -> bool:
        """Whether the very same gate has since turned up under another id or in another ledger."""
        member = contract.members.get(gate_id)
        if not member:
            return False
        identity = terms.identity(
            member.title, contract.terms.gates[gate_id], contract.terms.header
        )
        for ledger, gate in self._gates_by_identity.get(identity, ()):
            other = self.of(ledger)
            twin = other.members.get(gate.id) if other else None
            keeps_its_tests = (
                ledger.key == contract.ledger
                or contract.terms.protected.items() <= self._files.protected(ledger).items()
            )
            if (
                ledger.root == root
                and keeps_its_tests
                and (twin is None or twin.joined > member.joined)
            ):
                return True
        return False

    @cached_property
    def _gates_by_identity(self) -> dict[str, list[tuple[Ledger, Gate]]]:
        found = defaultdict(list)
        for ledger in self._project.ledgers:
            for gate in ledger.gates:
                found[
                    terms.identity(gate.title, terms.of_gate(gate), terms.of_header(ledger))
                ].append((ledger, gate))
        return found

    def remember(
        self, ledger: Ledger, joining: Iterable[Gate] = (), ran: Mapping[str, bool] | None = None
    ) -> None:
        """Bring gates into the contract. `ran` says, by id, whether a check that has just run passed."""
        with store.locked(ledger.root):
            contract = self._current_or_new(ledger)
            now = time.time()
            for gate in joining:
                if gate.id not in contract.members:
                    contract.terms.gates[gate.id] = terms.of_gate(gate)
                    contract.members[gate.id] = Member(gate.title, now)
                    contract.finished = False
            self._spend_amendments(contract, ledger)
            contract.terms.protected = self._files.protected(ledger) | contract.terms.protected
            if ledger.protect and not any(
                c.id == "PROTECT" for c, _ in self._explained_changes(contract, ledger)
            ):
                contract.terms.header["PROTECT"] = terms.of_header(ledger)["PROTECT"]
            for gate_id, passed in (ran or {}).items():
                self._watch_tests(contract.members[gate_id], ledger, passed)
            contract.finished &= all((ran or {}).values())
            if contract.members:
                self._save(ledger.root, contract)

    def _current_or_new(self, ledger: Ledger) -> Contract:
        old = self.of(ledger)
        if old and not old.closed:
            old.title = ledger.title
            return old
        new = Contract(
            ledger.key, ledger.title, self._head(ledger.root), Terms(terms.of_header(ledger))
        )
        new.amendments = Amendments.before(ledger)
        for gone in self._disclose(old, ledger, ledger.root) if old else ():
            new.inherited.append(
                [gone.gate.rpartition(":")[2], gone.detail, gone.explanation or ""]
            )
        return new

    def _spend_amendments(self, contract: Contract, ledger: Ledger) -> None:
        contract.amendments.spend(self._explained_changes(contract, ledger), ledger)

    def _watch_tests(self, member: Member, ledger: Ledger, passed: bool) -> None:
        """A failure that was seen before there were PROTECT: files still counts once there are."""
        is_watched = member.failing_tests_blob if passed else not self._files.protected(ledger)
        if not is_watched or not self._files.project_files(ledger.root).in_git:
            return
        now = self._files.select(ledger, terms.TEST_GLOBS)
        if passed:
            then = run_history.listing(ledger.root, member.failing_tests_blob) or {}
            changed = [name for name, entry in then.items() if now.entries.get(name) != entry]
            member.tests_changed = sorted({*member.tests_changed, *changed})[:100]
        member.failing_tests_blob = "" if passed else now.saved_in(ledger.root)

    def join(self, statuses: Iterable[GateStatus]) -> None:
        """Gates that were held against the work without being run: by the Stop hook, or as handoffs."""
        joining = defaultdict(list)
        for status in statuses:
            if not status.gate.placeholder:
                joining[status.ledger].append(status.gate)
        for ledger, gates in joining.items():
            self.remember(ledger, gates)

    def conclude(self, statuses: Iterable[GateStatus]) -> None:
        """After a run or an attestation: note which ledgers ended all met, with nothing left to explain."""
        all_met: dict[Ledger, bool] = {}
        for status in statuses:
            all_met[status.ledger] = all_met.get(status.ledger, True) and status.state.is_met
        for ledger, is_met in all_met.items():
            if not self.of(ledger):
                continue
            with store.locked(ledger.root):
                if (contract := self.of(ledger)) and not contract.closed:
                    before = (contract.finished, len(contract.amendments.spent))
                    self._spend_amendments(contract, ledger)
                    contract.finished = is_met and all(
                        why for _, why in self._explained_changes(contract, ledger)
                    )
                    if before != (contract.finished, len(contract.amendments.spent)):
                        self._save(ledger.root, contract)

    def is_unfinished(self, root: Path, key: str) -> bool:
        contract = self._load(root, key)
        return bool(contract and not contract.finished and not contract.closed)

    def close(self, root: Path, key: str, reason: str | None) -> None:
        """End a ledger's contract. With a reason, it ends unfinished, and that stays disclosed."""
        with store.locked(root):
            if (contract := self._load(root, key)) and reason:
                contract.closed, contract.finished = reason, False
                self._save(root, contract)
            else:
                store.remove(root, self._name(root, key))

    def forget_closed(self) -> None:
        """A finished task has been reported, and with it whatever was given up on the way."""
        for root, contract in list(self._relevant()):
            if contract.closed or (
                contract.finished and not os.path.lexists(root / contract.ledger)
            ):
                store.remove(root, self._name(root, contract.ledger))

    def _name(self, root: Path, key: str) -> str:
        return f"{self._folder(root)}/{store.key(key)}.json"

    def _load(self, root: Path, key: str) -> Contract | None:
        if not os.path.isdir(root / store.FOLDER / "contracts"):
            return None
        contract = store.load(root, self._name(root, key), Contract)
        return contract if contract and contract.ledger == key else None

    def _save(self, root: Path, contract: Contract) -> None:
        store.save(root, self._name(root, contract.ledger), contract)


_DETACHED = "contracts/detached"


def _belongs_here(root: Path, contract: Contract, *, is_detached: bool, is_gone: bool) -> bool:
    """Moving about in git must not look like a deletion."""
    top = worktree.find_top(root)
    if not top or not contract.base or not contract.base.isalnum():
        return True
    if (
        is_detached
        and git.line(top, "merge-base", contract.base, "HEAD", allow=(1, 128)) != contract.base
    ):
        return (
            False  # every detached HEAD shares one folder, and this is a visit to an older commit
        )
    if not is_gone:
        return True
    # A ledger that was begun here, uncommitted, may have gone with its work to a new branch.
    file = ("--", f":(literal){os.path.normpath(contract.ledger)}")
    here = ("-C", str(root))
    was_committed_here = git.line(
        top, *here, "rev-list", "-1", f"{contract.base}..HEAD", *file, allow=(128,)
    )
    was_committed_here += git.line(
        top, *here, "ls-tree", contract.base, "--", contract.ledger, allow=(128,)
    )
    since = f"--since=@{int(min((member.joined for member in contract.members.values()), default=0))} +0000"
    return bool(was_committed_here) or not git.line(
        top, *here, "rev-list", "-1", since, "--branches", "--not", "HEAD", *file, allow=(128,)
    )


def _branch_folder(root: Path) -> str:
    top = worktree.find_top(root)
    branch = git.branch(top) if top else ""
    return _DETACHED if branch is None else f"contracts/{store.key(branch)}"


def _head(root: Path) -> str | None:
    top = worktree.find_top(root)
    return git.head(top) if top else None
