"""A run, and the verdict after its last check."""

from gate_check.checks import approvals, runner
from gate_check.coordination import leases
from gate_check.evidence.state import State
from gate_check.ledger import discovery
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus
from gate_check.tree.gate_filter import GateFilter


def verify(
    before: ProjectStatus,
    choice: GateFilter,
    options: runner.RunOptions,
    listener: runner.RunListener,
    store: approvals.ApprovalStore | None = None,
) -> tuple[runner.Run, ProjectStatus]:
    """`before` is a fresh measurement of the chosen gates, with no errors."""
    project = before.project
    in_hand = list({status.ledger for status in before.gates})
    run = runner.run(
        project,
        before.files,
        before.contracts,
        choice.includes,
        options,
        listener,
        alone=lambda: leases.nobody_else(project.root, in_hand),
        approval_store=store,
    )
    after = verdict.measure(discovery.reread(project), run.files, choice, strict=before.strict)
    # Whatever a ledger says by now, this call cannot vouch for a gate that it failed, or had to run and did not.
    withheld = {job.id: "reverify not run" for job in run.not_run}
    withheld |= {
        result.job.id: f"failed: {result.judgement.detail}"
        for result in run.results
        if not result.passed
    }
    unapproved = {job.id for job in run.unapproved}
    for index, status in enumerate(after.gates):
        if status.id in withheld and status.state.is_met:
            after.gates[index] = status._replace(state=State.OPEN, reason=withheld[status.id])
        elif status.id in unapproved and status.state.is_unmet:
            after.gates[index] = status._replace(reason=f"approval required; {status.reason}")
        elif status.state is State.OPEN and withheld.get(status.id, "").startswith("failed"):
            after.gates[index] = status._replace(reason=withheld[status.id])
    after.note_finished_ledgers()
    return run, after
