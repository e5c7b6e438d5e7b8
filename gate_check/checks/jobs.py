"""From gates to the jobs that may run."""

from collections.abc import Iterable

from gate_check.checks import resolve
from gate_check.checks.approvals import ApprovalStore
from gate_check.checks.options import RunListener, RunOptions
from gate_check.checks.pool import Job
from gate_check.evidence.state import GateStatus


def jobs_for(statuses: Iterable[GateStatus], options: RunOptions) -> list[Job]:
    """A job for every gate among these that can be run."""
    shell = resolve.shell(options.shell)
    jobs = []
    for ledger, gate, _, _ in statuses:
        if gate.check and not gate.handoff and not gate.placeholder:
            resolved = resolve.check(ledger, gate, shell, options.cwd)
            jobs.append(Job(ledger, gate, resolved, gate.timeout or options.timeout))
    return jobs


def obtain_approval(
    approvals: ApprovalStore, jobs: list[Job], listener: RunListener, *, approve: bool
) -> list[Job]:
    """Approve the jobs, or ask the listener to. Returns those that must not run."""
    lacking = [job for job in jobs if not approvals.holds(job.ledger.path, job.resolved)]
    if not lacking:
        return []
    if not approve and not listener.ask(lacking):
        return lacking
    for job in lacking:
        approvals.grant(job.ledger.path, job.gate.id, job.resolved)
    if approve:
        listener.approved(lacking)
    return []
