"""`gate-check dispatch`: unlazy's dispatch-check."""

from pathlib import Path

import click

from gate_check.base import clock
from gate_check.base.errors import GateCheckError
from gate_check.cli import options, output
from gate_check.coordination import status_log, waves
from gate_check.coordination.waves import Wave
from gate_check.ledger import discovery

_TAKES = {
    "open": {"leaf"},
    "start": {"leaf", "handle"},
    "seal": set(),
    "return": {"leaf"},
    "abandon": {"reason"},
    "status": set(),
}


@options.command("dispatch")
@click.argument("step", type=click.Choice(list(_TAKES)))
@click.option("--scope", metavar="ID", required=True, help="The scope that keeps the wave.")
@click.option("--wave", "wave_id", metavar="ID", required=True, help="The wave.")
@click.option(
    "--leaf",
    "leaves",
    metavar="NAME",
    multiple=True,
    help="Several for open; one for start and return.",
)
@click.option(
    "--handle", metavar="TEXT", help="For start: the host's id for the agent that was launched."
)
@click.option("--reason", metavar="TEXT", help="For abandon.")
@options.root
@options.as_json
def command(
    step: str,
    scope: str,
    wave_id: str,
    leaves: tuple[str, ...],
    handle: str | None,
    reason: str | None,
    root: str | None,
    as_json: bool,
) -> int:
    """Record a wave of agents that work side by side.

    Open it, start each leaf, seal it, and only then wait; return each leaf as it comes back. Until then the wave
    holds back ALL MET and the Stop hook. `status` exits 0 only for a complete wave.
    """
    given = {
        name for name, value in (("leaf", leaves), ("handle", handle), ("reason", reason)) if value
    }
    for name in sorted(given ^ _TAKES[step]):
        raise click.UsageError(f"{step} {'does not take' if name in given else 'needs'} --{name}")
    if step != "open" and len(leaves) > 1:
        raise click.UsageError(f"{step} takes exactly one --leaf")
    place = (discovery.find_root(root), scope, wave_id)
    wave, logged = _take_step(step, place, list(leaves), handle or "", reason or "")
    if logged:
        try:
            status_log.append(place[0], scope, f"{clock.now()} dispatch {wave_id} {logged}")
        except GateCheckError as error:
            output.complain(
                f"warning: state transition committed; audit status append was skipped: {error}"
            )
    if as_json:
        output.print_json({"wave": wave_id, "scope": scope, **wave.data})
    else:
        output.say(_marker(step, wave, "".join(leaves)))
    return int(step == "status" and wave.state != "complete")


def _take_step(
    step: str, place: tuple[Path, str, str], leaves: list[str], handle: str, reason: str
) -> tuple[Wave, str]:
    if step == "open":
        return waves.open_wave(*place, leaves), f"opened: {', '.join(leaves)}"
    if step == "start":
        return waves.start(*place, leaves[0], handle), f"started {leaves[0]} as {handle.strip()}"
    if step == "seal":
        return waves.seal(*place), "sealed"
    if step == "return":
        return waves.return_leaf(*place, leaves[0]), f"returned {leaves[0]}"
    if step == "abandon":
        return waves.abandon(*place, reason), f"abandoned: {reason.strip()}"
    return waves.get(*place), ""


def _marker(step: str, wave: Wave, leaf: str) -> str:
    started, returned = wave.progress("started"), wave.progress("returned")
    if wave.state == "complete":
        return f"COMPLETE {wave.id} ({returned})"
    if wave.state == "abandoned":
        return f"ABANDONED {wave.id} ({started}, {returned}): {wave.data['reason']}"
    return {
        "start": f"STARTED {wave.id} {leaf} ({started})",
        "seal": f"SEALED {wave.id} ({started})",
        "return": f"RETURNED {wave.id} {leaf} ({returned})",
    }.get(step, f"{wave.state.upper()} {wave.id} ({started}, {returned})")
