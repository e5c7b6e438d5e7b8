"""`gate-check attest`."""

from pathlib import Path

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.cli import options, output
from gate_check.evidence import attachments, attest, line_format
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.ledger.model import HUMAN
from gate_check.render import json_fields
from gate_check.status import verdict


@options.command("attest")
@click.argument("gate_id", metavar="ID")
@click.option("-m", "--message", metavar="TEXT", required=True, help="What was observed, and how.")
@click.option(
    "--attach",
    metavar="PATH",
    multiple=True,
    help="A screenshot, HTTP dump, transcript or diff. Repeatable.",
)
@click.option(
    "--by",
    metavar="NAME",
    help="Who observed it. Default: `agent` in an agent's session, else `human`.",
)
@options.project
@options.as_json
@options.files
def command(
    gate_id: str,
    message: str,
    attach: tuple[str, ...],
    by: str | None,
    root: str | None,
    scope: str | None,
    as_json: bool,
    files: tuple[str, ...],
) -> int:
    """Tick a manual gate, saying what was observed.

    Attachments are copied to gates/evidence/ and bound by hash. Attested gates are counted apart from passed ones.
    """
    project = discovery.find(files, root, scope).require_sound()
    ledger, gate = project.gate(gate_id)
    if caller.worker_role():
        raise GateCheckError(
            "a worker of the loop attests nothing; finish the work, and the loop will have it reviewed"
        )
    is_agent = bool(caller.session_ids())
    if is_agent and gate.by and not by:
        remedy = f"have {'a person' if gate.by == HUMAN else gate.by} look at it, and name them with --by"
        raise GateCheckError(
            f"{gate.id} is to be attested by {gate.by}; {remedy}", ledger.file, gate.line
        )
    who = (by or ("agent" if is_agent else HUMAN))[:100]
    record = attest.attest(
        ledger, gate, message, who, list(map(Path, attach)), InputIndex(project.ledgers)
    )
    status = verdict.measure(discovery.reread(project))
    status.note_finished_ledgers()
    stored = list(map(attachments.location, record.attachments))
    if as_json:
        output.print_json(
            json_fields.of_status(status)
            | {"attested": ledger.qualified(gate), "attachments": stored}
        )
        return 0
    expiry = "" if record.inputs == line_format.UNBOUND else ", until its inputs change"
    output.say(output.Styled("ATTESTED", "green"), f" {ledger.qualified(gate)} by {who}{expiry}")
    for name in stored:
        output.say(f"  attached {name}")
    return 0
