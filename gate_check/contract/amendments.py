"""`AMENDED:` lines. Each explains one change, and is then spent."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from gate_check.base.records import Stored
from gate_check.contract.diff import Change
from gate_check.contract.disclosure import Disclosure
from gate_check.ledger.model import Ledger


class Grant(NamedTuple):
    """Stored as a list, so the fields must keep their order."""

    fingerprint: str  # of the change that was explained
    reason: str


@dataclass(eq=False, repr=False)
class Amendments:
    """Which of one ledger's lines have been used, and for what."""

    # By the subject of the change.
    granted: Annotated[dict[str, Grant], Stored("granted")] = field(default_factory=dict)
    # Each line as `<subject> <reason>`.
    spent: Annotated[list[str], Stored("spent")] = field(default_factory=list)

    @classmethod
    def at_start(cls, ledger: Ledger) -> "Amendments":
        """Lines that are there from the start explain nothing."""
        return cls(spent=_lines_of(ledger))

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
        for disclosure in disclosures:
            if not disclosure.explanation:
                continue
            subject = disclosure.change.subject
            grant = Grant(disclosure.change.fingerprint, disclosure.explanation)
            if self.granted.get(subject) == grant:
                continue
            self.granted[subject] = grant
            for line in self._unspent(ledger).elements():
                if line.startswith(f"{subject} "):
                    self.spent.append(line)

    def _unspent(self, ledger: Ledger) -> Counter[str]:
        return Counter(_lines_of(ledger)) - Counter(self.spent)


def _lines_of(ledger: Ledger) -> list[str]:
    return [
        f"{statement.id} {statement.reason}"
        for statement in ledger.statements
        if statement.key == "AMENDED"
    ]
