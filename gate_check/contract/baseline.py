"""One ledger as it was agreed. Local history, git and the loop each supply these."""

from typing import Annotated, NamedTuple

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.contract.amendments import Amendments
from gate_check.contract.measurements import Measurements
from gate_check.contract.start import Start
from gate_check.contract.terms import KeyValues, Terms, requirements_of
from gate_check.evidence.run_history import Outcome
from gate_check.ledger import layout
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.term_values import gate_terms, header_terms


class Member(Struct):
    """What is known of a gate in the contract, besides its terms."""

    title: Annotated[str, Stored("title")]
    # A time, or a commit's position. It only orders the members of one source.
    joined: Annotated[float, Stored("joined")]
    # The test files at its last failure, until it passes.
    failing_tests_blob: Annotated[str, Stored("failing_tests_blob")] = ""
    tests_changed: Annotated[list[str], Stored("tests_changed")] = field(default_factory=list)
    # Its check passed before any work, or in a copy without the work.
    passed_without_work: Annotated[bool, Stored("passed_without_work")] = False
    # Whether its check has run. Only local history can say, and old records do not.
    has_run: Annotated[bool | None, Stored("has_run")] = None
    has_failed: Annotated[bool, Stored("has_failed")] = False
    # It was started at least, even if it could not run.
    has_been_tried: Annotated[bool, Stored("has_been_tried")] = False
    # The Stop hook blocked on it, and its check has still not been tried.
    blocked_untried: Annotated[bool, Stored("blocked_untried")] = False
    # Its terms before its check was first corrected.
    corrected_from: Annotated[KeyValues | None, Stored("corrected_from")] = None

    @property
    def is_draft(self) -> bool:
        """Whether its check may still be corrected with no reason."""
        return self.has_run is False and not self.blocked_untried

    def note_run(self, outcome: Outcome, *, is_before_work: bool) -> None:
        self.has_been_tried = True
        if self.has_run is False and outcome is not Outcome.COULD_NOT_RUN:
            self.has_run = True
        if outcome.shows_it_can_fail:
            self.has_failed = True
        if outcome.is_success and is_before_work:
            self.passed_without_work = True


class GivenUp(NamedTuple):
    """A gate of an earlier ledger in the same file, which was closed unfinished.

    It is stored as a list, so the fields must keep their order.
    """

    gate_id: str
    detail: str
    reason: str


class Baseline(Struct):
    """Its terms as agreed, and how far its task has come."""

    ledger_key: Annotated[str, Stored("ledger")]
    title: Annotated[str, Stored("title")]
    # The task's base, as it was last worked out.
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
    start: Annotated[Start | None, Stored("start")] = None
    # The size of HEAD's reflog when it last caught up with git.
    log_size: Annotated[int, Stored("log_size")] = 0
    # Its task has ended, and this only records that.
    is_over: Annotated[bool, Stored("over")] = False
    # The gates of a like task, which waited in a stash or on another branch when this one began.
    waiting: Annotated[dict[str, KeyValues], Stored("waiting")] = field(default_factory=dict)
    # The requirements that have had a gate.
    covered: Annotated[list[str], Stored("covered")] = field(default_factory=list)
    # The task had run before this began, and nothing of that was kept.
    follows_lost_history: Annotated[bool, Stored("lost_history")] = False

    @classmethod
    def begin(cls, ledger: Ledger, base: str | None) -> "Baseline":
        """With the ledger's header and request, and no gates yet."""
        terms = Terms(header_terms(ledger), requirements=requirements_of(ledger))
        return cls(ledger.key, ledger.title, base, terms, amendments=Amendments.at_start(ledger))

    @property
    def is_in_archive(self) -> bool:
        """Whether it went with its ledger into the archive, and so is part of no open task."""
        return f"/{layout.LEDGER_FOLDER}/{layout.ARCHIVE_FOLDER}/" in f"/{self.ledger_key}"

    @property
    def began(self) -> float:
        if self.start:
            return self.start.time
        return min((member.joined for member in self.members.values()), default=0)

    @property
    def known_start(self) -> Start:
        """An old record has only its base, and the times at which its gates joined."""
        return self.start or Start(self.began, head=self.base)

    @property
    def last_head(self) -> str | None:
        return self.known_start.head

    @property
    def is_base_known(self) -> bool:
        """If not, the base may already hold some of the work."""
        return self.known_start.is_base_known

    @property
    def is_unsettled(self) -> bool:
        """Whether it was closed unfinished, or holds something that `finish` has yet to report."""
        if self.follows_lost_history:
            return True
        has_lost_tests = any(count.has_fallen for count in self.measured.counts.values())
        return bool(self.closed or self.measured.changed_tests or has_lost_tests)

    def shares_a_check_with(self, ledger: Ledger) -> bool:
        """Unrelated tasks guard the same things, so `REGRESSION:` gates count only if all are."""
        checked = [gate for gate in self.terms.gates.values() if "CHECK" in gate]
        telling = [gate for gate in checked if "REGRESSION" not in gate] or checked
        checks = {gate_terms(gate).get("CHECK") for gate in ledger.gates}
        return any(gate["CHECK"] in checks for gate in telling)

    def is_taken_up_by(self, ledger: Ledger) -> bool:
        """Whether the ledger goes on with its work, though its task has ended."""
        if not self.is_unsettled or not self.shares_a_check_with(ledger):
            return False
        # Every task may run the same suite, so it must also ask for the same outcome.
        asked = {gate.title for gate in ledger.gates if gate.check and gate.regression is None}
        return not asked.isdisjoint(member.title for member in self.members.values())

    def end(self) -> None:
        self.terms = Terms()
        self.members = {}
        self.amendments = Amendments()
        self.given_up = []
        self.waiting = {}
        self.covered = []
        self.measured = Measurements()
        self.closed = None
        self.finished = True
        self.is_over = True

    def is_kept_by(self, ledger: Ledger | None) -> bool:
        """A quick test that the ledger has its title, and every gate to the letter."""
        if ledger is None or ledger.title != self.title:
            return False
        gates = {gate.id: gate_terms(gate) for gate in ledger.gates}
        return all(gates.get(gate_id) == agreed for gate_id, agreed in self.terms.gates.items())

    def has_given_way_to(self, ledger: Ledger) -> bool:
        """Whether the file has moved on to a new task."""
        return self.is_over or (self.finished and self.title != ledger.title)

    def join(self, gate: Gate, when: float) -> None:
        """A gate keeps the terms that it first joined with. A placeholder promises nothing."""
        if gate.id in self.members or gate.placeholder:
            return
        self.terms.gates[gate.id] = gate_terms(gate)
        self.members[gate.id] = Member(gate.title, when)
        self.finished = False

    def join_request(self, ledger: Ledger) -> None:
        """A requirement keeps the words that it first joined with."""
        for requirement in ledger.requirements:
            if requirement.id not in self.terms.requirements:
                self.terms.requirements[requirement.id] = requirement.text
                self.finished = False

    def is_ended_by(self, ledger: Ledger | None) -> bool:
        """A finished task ends when its ledger is deleted, closed or given a new title."""
        if not self.finished:
            return False
        return ledger is None or ledger.closed is not None or ledger.title != self.title
