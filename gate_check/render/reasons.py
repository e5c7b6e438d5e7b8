"""The reasons that were given for changes. None is lost on its way to the reader."""

from typing import NamedTuple

from gate_check.contract.disclosure import Disclosure
from gate_check.ledger.model import Ledger, Statement
from gate_check.status.model import ProjectStatus


class Amendment(NamedTuple):
    """An `AMENDED:` line."""

    ledger: Ledger
    statement: Statement

    @property
    def id(self) -> str:
        return f"{self.ledger.name}:{self.statement.id}"


def in_ledgers(status: ProjectStatus) -> list[Amendment]:
    amendments = []
    for ledger in status.project.ledgers:
        amendments += _in_ledger(ledger)
    return amendments


def _in_ledger(ledger: Ledger) -> list[Amendment]:
    return [Amendment(ledger, line) for line in ledger.statements if line.key == "AMENDED"]


def given_for(disclosure: Disclosure, status: ProjectStatus) -> list[str]:
    """Every reason for its subject, once each. The one that explains it, if any, is last."""
    given = list(disclosure.earlier_reasons)
    for ledger in status.project.ledgers:
        if ledger.file != disclosure.file:
            continue
        for amendment in _in_ledger(ledger):
            if amendment.statement.id == disclosure.change.subject:
                given.append(amendment.statement.reason)
    given = [reason for reason in dict.fromkeys(given) if reason != disclosure.explanation]
    if disclosure.explanation:
        given.append(disclosure.explanation)
    return given
