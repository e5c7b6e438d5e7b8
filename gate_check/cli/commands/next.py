"""`gate-check next`."""

import time

import click

from gate_check.base.errors import GateCheckError
from gate_check.cli import options, output
from gate_check.ledger import discovery
from gate_check.loop import next_step
from gate_check.loop.decide import Decision, Step


@options.command("next")
@click.option(
    "--watch",
    type=options.DURATION,
    help="Look again this often, and print each change, until the end.",
)
@options.stall
@options.shell
@options.project
@options.as_json
def command(
    watch: int | None,
    stall: int | None,
    shell: str | None,
    root: str | None,
    scope: str | None,
    as_json: bool,
) -> int:
    """Say what to do next, and why, with a brief.

    The decision is plan, continue, verify, wait, recover, handoff or closeout. Runs nothing, writes
    nothing, and needs no backend.
    """
    if as_json:
        output.begin_json()
    previous_step = None
    while True:
        try:
            step, brief = next_step.preview(discovery.find((), root, scope), stall, shell)
        except GateCheckError as error:
            if previous_step is None:
                raise
            step = Step(Decision.WAIT, f"the ledgers cannot be read just now: {error}")
            brief = "Mend that, unless someone is editing."
        if step != previous_step:
            _print_step(step, brief, as_json=as_json)
        if not watch or step.decision.is_final:
            return 0
        previous_step = step
        time.sleep(watch)


def _print_step(step: Step, brief: str, *, as_json: bool) -> None:
    if as_json:
        fields = {"decision": step.decision, "reason": step.reason, "ledger": step.ledger}
        output.print_json(fields | {"role": step.role, "brief": brief})
        return
    subject = ""
    if step.ledger:
        subject += f" {step.ledger}"
    if step.role:
        subject += f" ({step.role})"
    output.say(output.Styled(f"NEXT: {step.decision}", "bold"), f"{subject}: {step.reason}")
    for line in brief.rstrip("\n").split("\n"):
        output.say(line)
