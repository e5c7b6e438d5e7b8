"""Ticking a manual gate on someone's word."""

import os
from collections.abc import Sequence
from pathlib import Path

from gate_check.agents import caller, roles
from gate_check.base import clock
from gate_check.base.errors import GateCheckError
from gate_check.evidence import attachments, line_format, run_history, state
from gate_check.evidence.line_format import Attestation
from gate_check.evidence.run_history import LastRun, Outcome
from gate_check.inputs.index import InputIndex
from gate_check.ledger import edit
from gate_check.ledger.edit import NewEvidence
from gate_check.ledger.model import HUMAN, Gate, Ledger
from gate_check.storage import journal
from gate_check.system import git, installation

_AGENT = "agent"
_UNKNOWN = "unknown"
_LONGEST_NAME = 100
_LONGEST_NOTE = 2000


def name_of_caller(ledger: Ledger, gate: Gate, named: str | None) -> str:
    """The name that an attestation by this process goes under. Raises if it may not attest."""
    if caller.worker_role():
        remedy = "finish the work, and the loop will have it reviewed"
        raise GateCheckError(f"a worker of the loop attests nothing; {remedy}")
    if named:
        return named[:_LONGEST_NAME]
    if caller.is_a_person():
        return HUMAN
    if gate.by:
        reviewer = "a person" if gate.by == HUMAN else gate.by
        remedy = f"have {reviewer} look at it, and name them with --by"
        message = f"{gate.id} is to be attested by {gate.by}; {remedy}"
        raise GateCheckError(message, ledger.file, gate.line)
    if caller.hosts():
        return _AGENT
    return _UNKNOWN


def attest(
    ledger: Ledger, gate: Gate, note: str, by: str, attach: Sequence[Path], files: InputIndex
) -> Attestation:
    """`files` are the files that the attester looked at."""
    selection = files.select(ledger, ledger.inputs_of(gate))
    expires = state.attestation_expires(gate) or by in roles.ALL
    fault = _fault(ledger, gate, note, by)
    if not fault and expires and selection.unmatched:
        fault = state.unmatched_reason(selection)
    if fault:
        raise GateCheckError(f"{gate.id} cannot be attested: {fault}", ledger.file, gate.line)

    contents = dict(map(attachments.examine, attach))
    for attachment, data in contents.items():
        attachments.store(ledger.root, attachment, data)
    if contents:  # a glob may name the copies
        files = InputIndex([ledger])
        selection = files.select(ledger, ledger.inputs_of(gate))

    inputs = line_format.UNBOUND
    if expires:
        inputs = state.inputs_digest(files, ledger, gate)
    definition = line_format.definition(gate)
    attestation = Attestation(by, note, definition, inputs, tuple(contents), _is_relayed(by))
    edit.update_evidence(ledger, lambda current: _tick(current, gate, attestation))

    detail = f"by {by}: {note}"
    run = LastRun(clock.now(), attestation.definition, Outcome.ATTESTED, inputs, detail=detail)
    run.listing_blob = selection.saved_in(ledger.root)
    with run_history.editing(ledger) as history:
        history.note(gate, run)
    journal.add(ledger.root, "attested", gate=ledger.qualified(gate), text=detail)
    return attestation


def is_an_agent(name: str) -> bool:
    return name.lower() in (*roles.ALL, _AGENT)


def _is_relayed(by: str) -> bool:
    """Anyone can give any name, so only a person at a terminal speaks at first hand."""
    return is_an_agent(by) or not caller.is_a_person()


def originals_among_inputs(
    ledger: Ledger, attached: Sequence[Path], files: InputIndex
) -> list[str]:
    """The attached files that are untracked inputs. Making or deleting one stales a pass."""
    project_files = files.project_files(ledger.root)
    originals = []
    for path in attached:
        real_path = Path(os.path.realpath(path))
        if not real_path.is_relative_to(project_files.top):
            continue
        name = git.name_of(real_path, project_files.top)
        if name in files.select(ledger, ()).entries and project_files.is_untracked(name):
            originals.append(project_files.from_root(name))
    return originals


def _tick(current: Ledger, as_read: Gate, attestation: Attestation) -> list[NewEvidence]:
    gate = {gate.id: gate for gate in current.gates}.get(as_read.id)
    if not gate or line_format.definition(gate) != attestation.definition:
        message = f"{as_read.id} was edited just now; read it, then attest it again"
        raise GateCheckError(message, current.file, as_read.line)
    text = line_format.format_attestation(attestation)
    was_prose = line_format.is_hand_written(gate.evidence)
    return [NewEvidence(gate, text, ticked=True, whole=was_prose)]


def _fault(ledger: Ledger, gate: Gate, note: str, by: str) -> str | None:
    if gate.check:
        run = installation.command("--only", ledger.qualified(gate))
        return f"it has a CHECK, so only a run can meet it: `{run}`"
    if gate.handoff:
        return f"line {gate.handoff.line} hands it off; delete that {gate.handoff.key}: line first"
    if gate.placeholder:
        return f"it still holds the placeholder {gate.placeholder}; write the real outcome first"
    if gate.by and is_an_agent(by) and by.lower() != gate.by.lower():
        return f"it is for {gate.by} to attest, not {by}; have them look at it"
    if line_format.says_nothing(note):
        return "the message does not say what was observed; give that with -m"
    if len(note) > _LONGEST_NOTE:
        remedy = "put the detail in a file, and --attach it"
        return f"the message is over {_LONGEST_NOTE} characters; {remedy}"
    return None
