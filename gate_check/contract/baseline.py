"""One ledger as it was agreed. Local history, git and the loop each supply these."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from gate_check.base.records import Stored
from gate_check.contract.amendments import Amendments
from gate_check.contract.measurements import Measurements
from gate_check.contract.terms import Terms
from gate_check.ledger import layout
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.term_values import gate_terms, header_terms


@dataclass(eq=False, repr=False)
class Member:
    """What is known of a gate in the contract, besides its terms."""

    title: Annotated[str, Stored("title")]
    # A time, or a commit's position. It only orders the members of one source.
    joined: Annotated[float, Stored("joined")]
    # The test files at its last failure, until it passes.
    failing_tests_blob: Annotated[str, Stored("failing_tests_blob")] = ""
    tests_changed: Annotated[list[str], Stored("tests_changed")] = field(default_factory=list)
    # Its check passed before any work, or in a copy without the work.
    passed_without_work: Annotated[bool, Stored("passed_without_work")] = False


class GivenUp(NamedTuple):
    """A gate of an earlier ledger in the same file, which was closed unfinished.

    It is stored as a list, so the fields must keep their order.
    """

    gate_id: str
    detail: str
    reason: str


@dataclass(eq=False, repr=False)
class Baseline:
    """Its terms as agreed, and how far its task has come."""

    ledger_key: Annotated[str, Stored("ledger")]
    title: Annotated[str, Stored("title")]
    # The commit at which it began.
    base: Annotated[str | None, Stored("base")]
    terms: Annotated[Terms, Stored("terms")]
    members: Annotated[dict[str, Member], Stored("members")] = field(default_factory=dict)
    amendments: Annotated[Amendments, Stored("amendments")] = field(default_factory=Amendments)
    # Whether the ledger was finished, with no stale gate, when it was last seen.
    finished: Annotated[bool, Stored("finished")] = False
    # Why it was closed unfinished, if it was.
    closed: Annotated[str | None, Stored("closed")] = None
    given_up: Annotated[list[GivenUp], Stored("inherited")] = field(default_factory=list)
    measured: Annotated[Measurements, Stored("measured")] = field(default_factory=Measurements)

    @classmethod
    def begin(cls, ledger: Ledger, base: str | None) -> "Baseline":
        """With the ledger's header, and no gates yet."""
        terms = Terms(header_terms(ledger))
        return cls(ledger.key, ledger.title, base, terms, amendments=Amendments.at_start(ledger))

    @property
    def is_retired(self) -> bool:
        """Whether it went with its ledger into the archive, and so is part of no open task."""
        return f"/{layout.LEDGER_FOLDER}/{layout.ARCHIVE_FOLDER}/" in f"/{self.ledger_key}"

    def join(self, gate: Gate, when: float) -> None:
        """A gate keeps the terms that it first joined with. A placeholder promises nothing."""
        if gate.id in self.members or gate.placeholder:
            return
        self.terms.gates[gate.id] = gate_terms(gate)
        self.members[gate.id] = Member(gate.title, when)
        self.finished = False

    def is_ended_by(self, ledger: Ledger | None) -> bool:
        """A finished task ends when its ledger is deleted, closed or given a new title."""
        if not self.finished:
            return False
        return ledger is None or ledger.closed is not None or ledger.title != self.title
