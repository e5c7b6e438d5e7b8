"""`gate-check loop`."""

import time
from typing import Any

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.checks import resolve, runner
from gate_check.cli import options, output, reporter
from gate_check.cli.commands import report
from gate_check.cli.output import Styled, say
from gate_check.ledger import discovery
from gate_check.ledger.project import Project
from gate_check.loop import backends, context, liveness, loop_state, situation, supervisor
from gate_check.loop.loop_state import LoopState
from gate_check.render import drawing, json_fields, report_facts
from gate_check.status.verdict import ProjectStatus
from gate_check.storage import store
from gate_check.system import installation
from gate_check.tree import progress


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
    "--budget", type=options.DURATION, help="The time that each worker gets, whole. Default: 30m."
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
def command(task: str | None, **given: Any) -> int:
    """Have agents plan and do a task until its gates are met.

    Each step gets one fresh worker, and then the loop runs the gates itself. With no TASK it goes on with the stored
    one, or with the ledgers that are there. Exits 0 on ORCHESTRATION COMPLETE, 1 on a handoff, and 3 if another loop
    is at work.
    """
    if caller.worker_role():
        raise GateCheckError(
            "a worker of the loop cannot start another loop; do the work in your brief"
        )
    if task is not None and not task.strip():
        raise click.UsageError("TASK is blank")
    project = discovery.find((), given["root"], given["scope"])
    remembered = loop_state.load(project)
    if not (task or remembered.task or remembered.baselines or project.ledgers):
        raise GateCheckError(
            f'there is no task and no ledger; give one: {installation.command("loop")} "<the task>"'
        )
    if project.errors and not (remembered.task or remembered.workers):
        raise GateCheckError.of(project.errors)
    settings = _settings(project, given)
    view = _View()
    try:
        watcher = context.Watcher() if given["as_json"] else view
        ending = supervisor.supervise(
            project, task and task.strip(), settings, watcher, reset=given["strategy"] == "reset"
        )
    except supervisor.AlreadyRunningError as error:
        output.failure(error.problems, as_json=given["as_json"])
        return 3
    finally:
        view.live.clear()
    if given["as_json"]:
        totals = {"launches": ending.memory.launches, "cost": ending.memory.cost}
        outcome = {
            "decision": "closeout" if ending.is_complete else "handoff",
            "reason": ending.reason,
            **totals,
        }
        verdict = (
            {} if ending.is_complete or ending.status.verdict != "met" else {"verdict": "handoff"}
        )
        output.print_json(json_fields.of_status(ending.status) | outcome | verdict)
    else:
        _print_ending(ending, view)
    return 0 if ending.is_complete else 1


def _settings(project: Project, given: dict[str, Any]) -> context.Settings:
    """Everything is checked here, before anything is written."""
    chosen = backends.configure(given["backend"], given["backend_command"], given["backend_config"])
    for backend in dict.fromkeys(chosen.values()):
        if fault := backends.probe(backend, project.root):
            raise GateCheckError(fault)
    shell = resolve.shell(given["shell"])
    launches = given["max_launches"] or situation.DEFAULT_LAUNCHES
    timeout = given["timeout"] or runner.DEFAULT_TIMEOUT
    return context.Settings(
        chosen,
        situation.Limits(
            given["workers"], given["stall"] or situation.DEFAULT_STALL, launches, shell
        ),
        runner.RunOptions(
            approve=given["approve"],
            jobs=given["jobs"] or 1,
            timeout=timeout,
            shell=shell,
            fail_on_missing_cwd=True,
        ),
        given["budget"] or context.DEFAULT_BUDGET,
        given["completion_promise"],
        given["skip_permissions"],
    )


def _print_ending(ending: supervisor.Ending, view: "_View") -> None:
    if ending.is_complete or (ending.status.gates and ending.status.verdict != "met"):
        say()
        report.print_markdown(report_facts.gather(ending.status))
        say()
    say(f"{view.totals(ending.memory)}; transcripts are in {store.FOLDER}/{liveness.TRANSCRIPTS}/")
    if ending.is_complete:
        say(Styled("ORCHESTRATION COMPLETE", "green"))
    else:
        say(Styled("HANDOFF REQUIRED:", "yellow"), f" {ending.reason}")
        say(
            f'  To lift a limit, edit the ledger or run `{installation.command("log")} -m "<advice>"`; then loop again.'
        )


class _View(reporter.RunReporter, context.Watcher):
    def __init__(self) -> None:
        super().__init__()
        self._began = time.monotonic()
        self._drawn_for: ProjectStatus | None = None
        self._rows: list[drawing.Row] = []

    def event(self, text: str) -> None:
        self.live.clear()
        say(Styled(f"[{self._clock()}] ", "dim"), text)

    def waiting(self, status: ProjectStatus, memory: LoopState) -> None:
        if status is not self._drawn_for:
            nodes = {} if status.errors else progress.compute(status.tree, status.gates, [])
            self._drawn_for, self._rows = status, drawing.outline(nodes, most=16)
        at_work = {
            worker.ledger: f"{worker.role} {time.time() - worker.started:.0f}s"
            for worker in memory.workers
        }
        lines = []
        for label, one, _ in self._rows:
            key = one.node.ledger.key if one else ""
            attempts = (
                f", attempt {memory.tallies[key].attempts}"
                if key in memory.tallies and memory.tallies[key].attempts
                else ""
            )
            lines.append(
                f"{label}  {at_work.get(key, one.state)} {one.met}/{one.total}{attempts}"
                if one
                else label
            )
        self.live.show([*lines, f"{at_work.get(None, '')} {self.totals(memory)}".strip()])

    def totals(self, memory: LoopState) -> str:
        return f"{self._clock()}, launches: {memory.launches}" + (
            f", cost: ${memory.cost:.2f}" if memory.cost else ""
        )

    def _clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        return f"{minutes}:{seconds:02d}"
