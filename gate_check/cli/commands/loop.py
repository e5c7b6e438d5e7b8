"""`gate-check loop`."""

from typing import Any

import click

from gate_check.cli import options, output
from gate_check.cli.loop_view import LoopReporter
from gate_check.ledger import discovery
from gate_check.loop import preconditions, supervisor
from gate_check.loop.context import LoopListener
from gate_check.loop.decide import Decision
from gate_check.loop.settings import LoopOptions, Settings
from gate_check.render import json_fields


@options.command("loop")
@click.argument("task", required=False)
@click.option(
    "--approve",
    is_flag=True,
    help="Approve the checks present now and the planner's, never a builder's.",
)
@options.backends
@click.option(
    "--workers",
    type=options.Number(64),
    default=1,
    help="Work up to N leaves with disjoint OWNS: at once.",
)
@click.option(
    "--budget", type=options.DURATION, help="The time that each worker gets. Default: 30m."
)
@click.option(
    "--max-launches",
    type=options.Number(10**6),
    help="Hand off after this many workers. Default: 60.",
)
@options.stall
@click.option(
    "--completion-promise",
    metavar="TEXT",
    help="Add a gate to the root that a reviewer must accept.",
)
@click.option(
    "--strategy",
    type=click.Choice(["continue", "reset"]),
    help="reset starts over. Default: continue.",
)
@click.option(
    "--skip-permissions",
    is_flag=True,
    help="Turn off the host's permission checks and sandbox for builders.",
)
@options.jobs
@options.timeout
@options.shell
@options.project
@options.as_json
def command(
    task: str | None,
    strategy: str | None,
    root: str | None,
    scope: str | None,
    as_json: bool,
    **loop_options: Any,
) -> int:
    """Have agents plan and do a task until its gates are met.

    Each step gets one fresh worker, and then the loop runs the gates itself. With no TASK it goes
    on with the stored one, or with the ledgers that are there. Exits 0 on ORCHESTRATION COMPLETE,
    1 on a handoff, and 3 if another loop is at work.
    """
    preconditions.refuse_nested_loop()
    if task is not None:
        task = task.strip()
        if not task:
            raise click.UsageError("TASK is blank")
    if as_json:
        output.begin_json()
    project = discovery.find((), root, scope)
    preconditions.require_work(project, task)
    settings = Settings.from_options(LoopOptions(**loop_options), project.root)

    reporter = LoopReporter()
    listener = LoopListener() if as_json else reporter
    try:
        result = supervisor.supervise(project, task, settings, listener, reset=strategy == "reset")
    except supervisor.AlreadyRunningError as error:
        output.failure(error.problems, as_json=as_json)
        return 3
    finally:
        reporter.live.clear()

    if as_json:
        _print_json(result)
    else:
        reporter.print_result(result)
    if result.is_complete:
        return 0
    return 1


def _print_json(result: supervisor.LoopResult) -> None:
    fields = json_fields.of_status(result.status)
    fields["verdict"] = result.verdict
    if result.is_complete:
        fields["decision"] = Decision.CLOSEOUT
    else:
        fields["decision"] = Decision.HANDOFF
    fields["reason"] = result.reason
    fields["launches"] = result.state.launches
    fields["archived"] = result.archived
    fields["cost"] = result.state.cost
    output.print_json(fields)
