"""The reasons that were given for changes. None is lost on its way to the reader."""

from gate_check.contract.disclosure import Disclosure
from gate_check.status.model import ProjectStatus


def given_for(disclosure: Disclosure, status: ProjectStatus) -> list[str]:
    """Every reason for its subject, once each. The one that explains it, if any, is last."""
    given = list(disclosure.earlier_reasons)
    for ledger, statement in status.amended_lines:
        if ledger.file == disclosure.file and statement.id == disclosure.change.subject:
            given.append(statement.reason)
    given = [reason for reason in dict.fromkeys(given) if reason != disclosure.explanation]
    if disclosure.explanation:
        given.append(disclosure.explanation)
    return given
