"""What a person's notes and edits do to the loop's limits."""

from gate_check.agents.notes import PERSONS_NOTE
from gate_check.contract.from_history import LocalContract
from gate_check.ledger.project import Project
from gate_check.loop import baselines, file_audit
from gate_check.loop.loop_state import LoopState
from gate_check.status.model import ProjectStatus
from gate_check.storage import journal

_MOST_NOTES = 5


def apply(status: ProjectStatus, state: LoopState) -> None:
    """Reset every ledger's limits after a note, and one ledger's after an edit to it.

    Only an edit forgives tampering, since a note may be asking for it to be undone.
    """
    project = status.project
    file_audit.forgive_what_was_undone(status, state)
    notes = _read_new_notes(project, state)
    state.notes = [*state.notes, *notes][-_MOST_NOTES:]
    edited = _edited_ledgers(project, state)
    if notes:
        state.reset_limits(list({*state.counters, *state.baselines}))
    elif edited:
        state.reset_limits(edited)
    for key in edited:
        del state.baselines[key]  # it is taken afresh before the next launch


def record_pardons(status: ProjectStatus, state: LoopState) -> None:
    """So that every report of the task tells of them."""
    for ledger in status.project.ledgers:
        if ledger.key in state.pardons and not ledger.errors:
            with LocalContract(status.project, status.files).editing(ledger) as baseline:
                baseline.measured.pardoned.append(state.pardons.pop(ledger.key))


def _read_new_notes(project: Project, state: LoopState) -> list[str]:
    """Return the journal's unread notes, oldest first, and mark them as read."""
    events = []
    for event in journal.newest_first(project.root):
        if event["at"] <= state.notes_read_at:
            break
        events.append(event)
    if events:
        state.notes_read_at = events[0]["at"]
    return [str(event.get("text")) for event in reversed(events) if event["event"] == PERSONS_NOTE]


def _edited_ledgers(project: Project, state: LoopState) -> list[str]:
    """The keys of the ledgers that a person has edited. While a worker runs, no edit counts."""
    if state.workers:
        return []
    ledgers = {ledger.key: ledger for ledger in project.ledgers}
    return [
        key
        for key, baseline in state.baselines.items()
        if baseline.text_digest != baselines.text_digest(ledgers.get(key))
    ]
