"""Which of the processes that checks left running must end, so that none answers for new code."""

from collections.abc import Callable

from gate_check.checks import child_environment
from gate_check.checks.left_running import Origin, Tracker
from gate_check.checks.pool import Job, Result
from gate_check.evidence.state import GateStatus
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system.process_table import Process


def end_for(tracker: Tracker, jobs: list[Job]) -> None:
    """End what the earlier runs of these jobs left."""
    tracker.end(_is_run_again_by(jobs))


def end_outdated(tracker: Tracker, jobs: list[Job], status: ProjectStatus) -> list[str]:
    """End what the earlier runs of these jobs left, and what any gate left that is not met now.

    Otherwise a client that is run alone could pass against a server of the old code.
    Returns the ids of the gates that had something ended, and that are not about to run.
    """
    is_run_again = _is_run_again_by(jobs)
    ledger_keys = {child_environment.key_of(ledger) for ledger in status.project.ledgers}

    def is_outdated(origin: Origin) -> bool:
        if is_run_again(origin):
            return True
        if origin.ledger not in ledger_keys:
            return False
        gate = _gate_of(origin, status)
        return gate is None or not gate.state.is_met

    ended_origins = dict.fromkeys(left.origin for left in tracker.end(is_outdated))
    gates = [_gate_of(origin, status) for origin in ended_origins if not is_run_again(origin)]
    return [gate.id for gate in gates if gate]


def _is_run_again_by(jobs: list[Job]) -> Callable[[Origin], bool]:
    """A test for these jobs' gates, even if since edited, and for any that share their commands."""
    gates = {(job.origin.ledger, job.origin.gate) for job in jobs}
    commands = {job.origin.command for job in jobs}
    return lambda origin: (origin.ledger, origin.gate) in gates or origin.command in commands


def _gate_of(origin: Origin, status: ProjectStatus) -> GateStatus | None:
    for gate_status in status.every_gate:
        if store.key(gate_status.gate.id) != origin.gate:
            continue
        if child_environment.key_of(gate_status.ledger) == origin.ledger:
            return gate_status
    return None


def left_by_gate(tracker: Tracker, results: list[Result]) -> dict[str, list[Process]]:
    """What this call's checks have left running, by gate id."""
    id_by_origin = {result.job.origin: result.job.id for result in results}
    processes_by_id: dict[str, list[Process]] = {}
    for left in tracker.left_by_this_call():
        if left.origin in id_by_origin:
            processes_by_id.setdefault(id_by_origin[left.origin], []).append(left.process)
    return processes_by_id
