"""`gate-check attest`."""

from pathlib import Path

import click

from gate_check.base.text import join_limited
from gate_check.cli import options, output
from gate_check.evidence import attachments, attest, line_format
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery
from gate_check.render import json_fields
from gate_check.status import remember
from gate_check.status.measure import measure


@options.command("attest")
@options.gate_id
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
    help="Who observed it. Default: `human` in your own terminal, else `agent` or `unknown`.",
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

    Attachments are copied to gates/evidence/ and bound by hash. Attested gates are counted apart
    from passed ones. In an agent's session, or with no terminal, it is marked as relayed.
    """
    if as_json:
        output.begin_json()
    project = discovery.find_with_standing(files, root, scope).require_sound()
    ledger, gate = project.gate(gate_id)
    attester = attest.name_of_caller(ledger, gate, by)
    paths = [Path(name) for name in attach]
    attestation = attest.attest(ledger, gate, message, attester, paths, InputIndex(project.ledgers))
    status = measure(discovery.reread(project))
    remember.note_outcome(status)

    name = ledger.qualified(gate)
    stored = [attachments.location(attachment) for attachment in attestation.attachments]
    if as_json:
        fields = {"attested": name, "attachments": stored, "relayed": attestation.relayed}
        output.print_json(json_fields.of_status(status) | fields)
        return 0
    line = f" {name} by {attester}"
    if attestation.inputs != line_format.UNBOUND:
        line += ", until its inputs change"
    output.say(output.Styled("ATTESTED", "green"), line)
    if attestation.relayed and not attest.is_an_agent(attester):
        output.say("  marked as relayed, since no person typed it in a terminal of their own")
    for location in stored:
        output.say(f"  attached {location}")
    originals = attest.originals_among_inputs(ledger, paths, status.files)
    if originals:
        output.say(
            f"note: {join_limited(originals)} counts as an input where it lies. "
            "Save captures outside the project, or in gates/evidence/"
        )
    return 0
