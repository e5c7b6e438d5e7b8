"""Telling local history how the ledgers stand."""

from gate_check.contract.amendments import lines_in
from gate_check.contract.from_history import LocalContract
from gate_check.ledger.model import Gate, Ledger
from gate_check.status.model import Blocker, ProjectStatus

_MOST_REASONS_AT_ONE_STOP = 20


def note_stop(status: ProjectStatus, told: list[Blocker], blocked_on: list[Blocker]) -> None:
    """The gates of the ledgers that the Stop hook has listed join the contract."""
    contract = LocalContract(status.project, status.files)
    blocked: dict[str | None, list[Gate]] = {blocker.file: [] for blocker in blocked_on}
    for blocker in blocked_on:
        if blocker.gate_status:
            blocked[blocker.file].append(blocker.gate_status.gate)
    listed = {blocker.file for blocker in told} | blocked.keys()
    for ledger in status.project.ledgers:
        if ledger.file in listed and not ledger.errors:
            contract.note_listed(ledger, blocked.get(ledger.file))


def take_untold_reasons(status: ProjectStatus, ledgers: list[Ledger]) -> list[str]:
    """`AMENDED:` lines, as in `GATES:G1 <why>`. Each is returned once."""
    contract = LocalContract(status.project, status.files)
    lines: list[str] = []
    for ledger in ledgers:
        has_reasons = bool(lines_in(ledger))
        has_changes = any(disclosure.file == ledger.file for disclosure in status.disclosures)
        if (has_reasons or has_changes) and not ledger.errors:
            untold = contract.take_untold_reasons(ledger, _MOST_REASONS_AT_ONE_STOP - len(lines))
            lines += [f"{ledger.name}:{line}" for line in untold]
    return lines


def note_outcome(status: ProjectStatus) -> None:
    """For after a run or an attestation. Every gate joins the contract, unselected ones too."""
    contract = LocalContract(status.project, status.files)
    disclosures_of = status.disclosures_by_file()
    asked_about = {gate.ledger for gate in status.gates}
    for ledger, gates in status.gates_by_ledger().items():
        if ledger in asked_about:
            contract.note_outcome(ledger, gates, disclosures_of[ledger.file])
        else:
            contract.note_listed(ledger)
