"""A loop on the terminal: its events, the tree while it waits, and how it ended."""

import sys
import time

from gate_check.base.text import shorten
from gate_check.checks.pool import Result
from gate_check.cli import report_output, reporter
from gate_check.cli.output import Styled, say
from gate_check.loop import situation, transcripts
from gate_check.loop.context import LoopListener
from gate_check.loop.loop_state import LoopState
from gate_check.loop.supervisor import LoopResult
from gate_check.render import drawing, report
from gate_check.status.model import ProjectStatus, Verdict
from gate_check.storage import store
from gate_check.tree import progress

_MOST_ROWS = 16


class LoopReporter(reporter.RunReporter, LoopListener):
    def __init__(self) -> None:
        super().__init__()
        self._loop_started = time.monotonic()
        # The tree is laid out once for each status, since it is drawn many times a second.
        self._drawn_status: ProjectStatus | None = None
        self._rows: list[drawing.Row] = []

    def event(self, text: str) -> None:
        self.live.clear()
        say(Styled(f"[{self._elapsed()}] ", "dim"), text)

    def first_failure(self, result: Result) -> None:
        self.live.clear()
        title = shorten(result.job.gate.title, 200)
        say("  ", Styled("FAIL", "dim"), f" {result.job.id}: {title} (before the work)")

    def waiting(self, status: ProjectStatus, state: LoopState) -> None:
        if status is not self._drawn_status:
            nodes = {}
            if not status.errors:
                nodes = progress.compute(status.tree, status.gates, [])
            self._rows = drawing.outline(nodes, most=_MOST_ROWS)
            self._drawn_status = status

        # The planner and the critic have no ledger, so they are under None.
        activities = {}
        for worker in state.workers:
            activities[worker.ledger_key] = f"{worker.role} {time.time() - worker.started:.0f}s"
        lines = []
        for label, node, _ in self._rows:
            if not node:
                lines.append(label)
                continue
            key = node.node.ledger.key
            line = f"{label}  {activities.get(key, node.state)} {node.met}/{node.total}"
            if key in state.counters and state.counters[key].attempts:
                line += f", attempt {state.counters[key].attempts}"
            lines.append(line)
        lines.append(f"{activities.get(None, '')} {self._totals(state)}".strip())
        self.live.show(lines)

    def print_result(self, result: LoopResult) -> None:
        status = result.status
        # A handoff never shows a report that says that all is met.
        if result.is_complete or (status.gates and status.verdict is not Verdict.MET):
            say()
            gathered = report.gather(status)
            if not sys.stdout.isatty():
                gathered.nodes = {}  # there the tree is Mermaid source, which a watcher cannot read
            report_output.print_report(gathered)
            say()
        folder = f"{store.FOLDER}/{transcripts.FOLDER}/"
        say(f"{self._totals(result.state)}; transcripts are in {folder}")
        if result.is_complete:
            say(Styled("ORCHESTRATION COMPLETE", "green"))
        else:
            say(Styled("HANDOFF REQUIRED:", "yellow"), f" {result.reason}")
            if result.is_at_a_limit:
                add_note = situation.note_command(status.project, "<advice>")
                say(f"  To lift the limit, run `{add_note}`.")
            say("  Then run the loop again.")

    def _totals(self, state: LoopState) -> str:
        totals = f"{self._elapsed()}, launches: {state.launches}"
        if state.cost:
            totals += f", cost: ${state.cost:.2f}"
        return totals

    def _elapsed(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._loop_started), 60)
        return f"{minutes}:{seconds:02d}"
