"""`gate-check dispatch`: unlazy's dispatch-check."""

from pathlib import Path

import click

from gate_check.base import clock
from gate_check.base.errors import GateCheckError
from gate_check.cli import options, output
from gate_check.coordination import status_log, waves
from gate_check.coordination.wave_format import WaveState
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

    Open it, start each leaf, seal it, and only then wait; return each leaf as it comes back. Until
    then the wave holds back ALL MET and the Stop hook. `status` exits 0 only for a complete wave.
    """
    _check_options(step, leaves, handle, reason)
    folder = discovery.find_root(root)
    if step == "status":
        wave = waves.get(folder, scope, wave_id)
    else:
        wave, event = _take_step(step, folder, scope, wave_id, leaves, handle or "", reason or "")
        try:
            status_log.append(folder, scope, f"{clock.now()} dispatch {wave_id} {event}")
        except GateCheckError as error:
            warning = "warning: state transition committed; audit status append was skipped"
            output.complain(f"{warning}: {error}")
    if as_json:
        output.print_json({"wave": wave_id, "scope": scope, **wave.data})
    else:
        output.say(_marker(step, wave, leaves))
    if step == "status" and wave.state is not WaveState.COMPLETE:
        return 1
    return 0


def _check_options(
    step: str, leaves: tuple[str, ...], handle: str | None, reason: str | None
) -> None:
    for name, value in (("handle", handle), ("leaf", leaves), ("reason", reason)):
        if value and name not in _TAKES[step]:
            raise click.UsageError(f"{step} does not take --{name}")
        if not value and name in _TAKES[step]:
            raise click.UsageError(f"{step} needs --{name}")
    if step != "open" and len(leaves) > 1:
        raise click.UsageError(f"{step} takes exactly one --leaf")


def _take_step(
    step: str,
    root: Path,
    scope: str,
    wave_id: str,
    leaves: tuple[str, ...],
    handle: str,
    reason: str,
) -> tuple[Wave, str]:
    """Returns the wave afterwards, and the words for status.log."""
    if step == "open":
        wave = waves.open_wave(root, scope, wave_id, list(leaves))
        return wave, f"opened: {', '.join(leaves)}"
    if step == "start":
        wave = waves.start(root, scope, wave_id, leaves[0], handle)
        return wave, f"started {leaves[0]} as {handle.strip()}"
    if step == "seal":
        return waves.seal(root, scope, wave_id), "sealed"
    if step == "return":
        return waves.return_leaf(root, scope, wave_id, leaves[0]), f"returned {leaves[0]}"
    return waves.abandon(root, scope, wave_id, reason), f"abandoned: {reason.strip()}"


def _marker(step: str, wave: Wave, leaves: tuple[str, ...]) -> str:
    started = wave.progress("started")
    returned = wave.progress("returned")
    if wave.state is WaveState.COMPLETE:
        return f"COMPLETE {wave.id} ({returned})"
    if wave.state is WaveState.ABANDONED:
        return f"ABANDONED {wave.id} ({started}, {returned}): {wave.data['reason']}"
    if step == "start":
        return f"STARTED {wave.id} {leaves[0]} ({started})"
    if step == "seal":
        return f"SEALED {wave.id} ({started})"
    if step == "return":
        return f"RETURNED {wave.id} {leaves[0]} ({returned})"
    return f"{wave.state.upper()} {wave.id} ({started}, {returned})"
