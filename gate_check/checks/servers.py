"""Which of the processes that checks left running must end, so that none answers for new code."""

from collections.abc import Callable
from pathlib import Path

from gate_check.checks.left_running import Origin, Tracker
from gate_check.checks.pool import Job, Result
from gate_check.evidence import line_format, state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import edit, layout, parse
from gate_check.ledger.edit import NewEvidence
from gate_check.ledger.model import Ledger
from gate_check.status.model import ProjectStatus
from gate_check.system import fs
from gate_check.system.process_table import Process


class _ProjectLedgers:
    """All of a project's ledgers. One that the call is not about is loaded when first asked for."""

    def __init__(self, status: ProjectStatus) -> None:
        self._root = status.project.root
        self._roots = {ledger.root for ledger in status.project.ledgers}
        self._by_path = {ledger.path: ledger for ledger in status.project.ledgers}
        self._is_in_ci = status.project.base is not None
        self._statuses = list(status.every_gate)

    def load(self, path: Path) -> Ledger | None:
        """None for another project's. A deleted ledger comes back with an error and no gates."""
        if path not in self._by_path:
            if not path.is_absolute() or layout.root_of(path) not in self._roots:
                return None
            ledger = parse.load(path, fs.label(path, self._root))
            ledger.is_pinned = self._is_in_ci
            self._by_path[path] = ledger
            self._statuses += state.assess([ledger], InputIndex([ledger]))
        return self._by_path[path]

    def is_outdated(self, origin: Origin) -> bool:
        """Whether the gate is this project's, and is now unmet or gone."""
        ledger = self.load(origin.ledger)
        if ledger is None:
            return False
        for status in self._statuses:
            if status.ledger is ledger and status.gate.id == origin.gate:
                return not status.state.is_met
        return True


def end_for(tracker: Tracker, jobs: list[Job]) -> None:
    """End what the earlier runs of these jobs left."""
    tracker.end(_is_run_again_by(jobs))


def end_outdated(tracker: Tracker, jobs: list[Job], status: ProjectStatus) -> None:
    """End what the earlier runs of these jobs left, and what any gate left that is not met now.

    Otherwise a client that is run alone could pass against a server of the old code. A gate whose
    server no job will start again loses its pass, which undoing an edit would bring back to life.
    """
    is_run_again = _is_run_again_by(jobs)
    ledgers = _ProjectLedgers(status)
    ended = tracker.end(lambda origin: is_run_again(origin) or ledgers.is_outdated(origin))
    for origin in {left.origin for left in ended}:
        if is_run_again(origin):
            continue
        ledger = ledgers.load(origin.ledger)
        if ledger:
            _void_pass(ledger, origin.gate)


def void_unstarted(tracker: Tracker, not_run: list[Job]) -> None:
    """Void the passes of the jobs whose servers were ended for a run that never reached them."""
    ended_commands = {left.origin.command for left in tracker.ended}
    for job in not_run:
        if job.origin.command in ended_commands:
            _void_pass(job.ledger, job.gate.id)


def _void_pass(ledger: Ledger, gate_id: str) -> None:
    """Make the gate due on the next run. A closed or broken ledger is not written to."""
    if ledger.errors or ledger.closed is not None:
        return

    def plan(current: Ledger) -> list[NewEvidence]:
        for gate in current.gates:
            if gate.id == gate_id and line_format.parse_pass(gate.evidence):
                text = edit.first_line_of_evidence(current, gate)
                text = line_format.rebound(text, line_format.SERVER_ENDED)
                return [NewEvidence(gate, text, gate.ticked)]
        return []

    edit.update_evidence(ledger, plan)


def _is_run_again_by(jobs: list[Job]) -> Callable[[Origin], bool]:
    """A test for these jobs' gates, even if since edited, and for any that share their commands."""
    gates = {(job.origin.ledger, job.origin.gate) for job in jobs}
    commands = {job.origin.command for job in jobs}
    return lambda origin: (origin.ledger, origin.gate) in gates or origin.command in commands


def left_by_gate(tracker: Tracker, results: list[Result]) -> dict[str, list[Process]]:
    """What this call's checks have left running, by gate id."""
    id_by_origin = {result.job.origin: result.job.id for result in results}
    processes_by_id: dict[str, list[Process]] = {}
    for left in tracker.left_by_this_call():
        if left.origin in id_by_origin:
            processes_by_id.setdefault(id_by_origin[left.origin], []).append(left.process)
    return processes_by_id
