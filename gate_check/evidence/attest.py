"""Ticking a manual gate on someone's word."""

from collections.abc import Sequence
from pathlib import Path

from gate_check.agents import roles
from gate_check.base import clock
from gate_check.base.errors import GateCheckError
from gate_check.evidence import attachments, line_format, run_history, state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import edit
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.source import Splice
from gate_check.storage import journal
from gate_check.system import installation

LONGEST_NOTE = 2000


def attest(
    ledger: Ledger, gate: Gate, note: str, by: str, attach: Sequence[Path], files: InputIndex
) -> line_format.Attestation:
    """`files` are the files that the attester looked at."""
    selection = files.select(ledger, ledger.inputs_of(gate))
    expires = state.attestation_expires(gate) or by in roles.ALL
    fault = _fault(ledger, gate, note, by) or (
        expires and selection.unmatched and state.unmatched_reason(selection)
    )
    if fault:
        raise GateCheckError(f"{gate.id} cannot be attested: {fault}", ledger.file, gate.line)
    examined = dict(map(attachments.examine, attach))
    for attachment, data in examined.items():
        attachments.store(ledger.root, attachment, data)
    if examined:  # their originals have just ceased to be inputs
        files = InputIndex([ledger])
        selection = files.select(ledger, ledger.inputs_of(gate))
    inputs = state.inputs_digest(files, ledger, gate) if expires else line_format.UNBOUND
    record = line_format.Attestation(
        by, note, line_format.definition(gate), inputs, tuple(examined)
    )

    def tick(current: Ledger) -> list[Splice]:
        same = next((one for one in current.gates if one.id == gate.id), None)
        if not same or line_format.definition(same) != record.definition:
            raise GateCheckError(
                f"{gate.id} was edited just now; read it, then attest it again",
                ledger.file,
                gate.line,
            )
        was_prose = not line_format.is_pending(same.evidence) and not line_format.is_automatic(
            same.evidence
        )
        return edit.set_evidence(
            current, same, line_format.format_attestation(record), ticked=True, whole=was_prose
        )

    edit.update(ledger, tick)
    listing = selection.saved_in(ledger.root) if expires else ""
    with run_history.editing(ledger) as past:
        past.note(
            gate,
            run_history.LastRun(
                clock.now(), record.definition, "attested", inputs, listing, f"by {by}: {note}"
            ),
        )
    journal.add(ledger.root, "attested", gate=ledger.qualified(gate), text=f"by {by}: {note}")
    return record


def _fault(ledger: Ledger, gate: Gate, note: str, by: str) -> str | None:
    if gate.check:
        return f"it has a CHECK, so only a run can meet it: `{installation.command('--only', ledger.qualified(gate))}`"
    if gate.handoff:
        return f"line {gate.handoff.line} hands it off; delete that {gate.handoff.key}: line first"
    if gate.placeholder:
        return f"it still holds the placeholder {gate.placeholder}; write the real outcome first"
    if gate.by and by.lower() in (*roles.ALL, "agent") and by.lower() != gate.by.lower():
        return f"it is for {gate.by} to attest, not {by}; have them look at it"
    if line_format.says_nothing(note):
        return "the message does not say what was observed; give that with -m"
    if len(note) > LONGEST_NOTE:
        return f"the message is over {LONGEST_NOTE} characters; put the detail in a file, and --attach it"
    return None
