"""`AMENDED:` lines. Each explains one change, and is then spent."""

from collections import Counter
from collections.abc import Container, Iterable
from typing import Annotated, NamedTuple

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.contract.diff import Change
from gate_check.contract.disclosure import Disclosure
from gate_check.ledger.keys import TESTS
from gate_check.ledger.model import Ledger, Statement


class Grant(NamedTuple):
    """Stored as a list, so the fields must keep their order."""

    fingerprint: str  # of the change that was explained
    reason: str


class AmendedLine(NamedTuple):
    ledger: Ledger
    statement: Statement

    @property
    def id(self) -> str:
        return f"{self.ledger.name}:{self.statement.id}"

    @property
    def text(self) -> str:
        return f"{self.statement.id} {self.statement.reason}"


def lines_in(ledger: Ledger) -> list[AmendedLine]:
    return [AmendedLine(ledger, one) for one in ledger.statements if one.key == "AMENDED"]


class Amendments(Struct):
    """Which of one ledger's lines have been used, and for what."""

    # By the subject of the change.
    granted: Annotated[dict[str, Grant], Stored("granted")] = field(default_factory=dict)
    # Each line as `<subject> <reason>`.
    spent: Annotated[list[str], Stored("spent")] = field(default_factory=list)
    # Every line that was written during the task, even if it has since been deleted.
    given: Annotated[list[str], Stored("given")] = field(default_factory=list)
    # Those of them that the Stop hook has told to the user.
    told: Annotated[list[str], Stored("told")] = field(default_factory=list)

    @classmethod
    def at_start(cls, ledger: Ledger) -> "Amendments":
        """Lines that are there from the start explain nothing, except of the tests.

        Those were agreed at the base, and may have changed before the first run.
        """
        if ledger.is_standing:
            return cls(spent=_lines_of(ledger))  # they were for earlier work
        return cls(spent=[line for line in _lines_of(ledger) if not line.startswith(f"{TESTS} ")])

    def leave_unspent(self, subjects: Container[str]) -> None:
        """These too were agreed before the first run."""
        self.spent = [line for line in self.spent if line.partition(" ")[0] not in subjects]

    def take_in(self, before: Ledger, after: Ledger) -> None:
        """Lines that came from upstream explain nothing that is done here."""
        arrived = Counter(_lines_of(after)) - Counter(_lines_of(before))
        self.spent += (arrived & self._unspent(after)).elements()

    def all_given(self, ledger: Ledger) -> list[str]:
        """The task's lines, oldest first, each as `<subject> <reason>`."""
        granted = [f"{subject} {grant.reason}" for subject, grant in self.granted.items()]
        return list(dict.fromkeys([*self.given, *granted, *self._unspent(ledger)]))

    def untold(self, ledger: Ledger) -> list[str]:
        return [line for line in self.all_given(ledger) if line not in self.told]

    def earlier_reasons(
        self, subject: str, explanation: str | None, ledger: Ledger
    ) -> tuple[str, ...]:
        """Every other reason that the task has given for this subject."""
        start = f"{subject} "
        lines = [line for line in self.all_given(ledger) if line.startswith(start)]
        reasons = [line.removeprefix(start) for line in lines]
        return tuple(reason for reason in reasons if reason != explanation)

    def reasons(self, changes: list[Change], ledger: Ledger) -> list[str | None]:
        """For each change, the reason that was granted for it, or else that of an unspent line."""
        unspent = dict(line.split(" ", 1) for line in self._unspent(ledger))
        reasons: list[str | None] = []
        for change in changes:
            grant = self.granted.get(change.subject)
            if grant and grant.fingerprint == change.fingerprint:
                reasons.append(grant.reason)
            else:
                reasons.append(unspent.get(change.subject))
        return reasons

    def spend(self, disclosures: Iterable[Disclosure], ledger: Ledger) -> None:
        """Tie each explanation to its change, so that a further change needs a further line."""
        self.given = self.all_given(ledger)
        for disclosure in disclosures:
            if not disclosure.explanation:
                continue
            subject = disclosure.change.subject
            grant = Grant(disclosure.change.fingerprint, disclosure.explanation)
            if self.granted.get(subject) == grant:
                continue
            self.granted[subject] = grant
            self.spend_lines(subject, ledger)

    def spend_lines(self, subject: str, ledger: Ledger) -> None:
        for line in self._unspent(ledger).elements():
            if line.startswith(f"{subject} "):
                self.spent.append(line)

    def _unspent(self, ledger: Ledger) -> Counter[str]:
        return Counter(_lines_of(ledger)) - Counter(self.spent)


def has_line_for(ledger: Ledger, subject: str) -> bool:
    return any(line.startswith(f"{subject} ") for line in _lines_of(ledger))


def _lines_of(ledger: Ledger) -> list[str]:
    return [line.text for line in lines_in(ledger)]
