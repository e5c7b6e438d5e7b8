"""`gate-check prove`."""

from collections import Counter

import click

from gate_check.checks.approvals import ApprovalStore
from gate_check.checks.jobs import obtain_approval
from gate_check.checks.options import DEFAULT_TIMEOUT, RunListener, RunOptions
from gate_check.cli import options, output, reporter
from gate_check.cli.output import Styled, say
from gate_check.ledger import discovery
from gate_check.proof import prove
from gate_check.status.measure import measure
from gate_check.tree import gate_filter


@options.command("prove")
@click.option(
    "--base",
    metavar="REF",
    help="The commit before the work. Default: the task's base.",
)
@click.option(
    "--each-file",
    is_flag=True,
    help="Also take out one file at a time, and list those no gate notices.",
)
@options.only
@options.approve
@options.timeout
@options.shell
@options.project
@options.as_json
@options.files
def command(
    base: str | None,
    each_file: bool,
    only: tuple[str, ...],
    approve: bool,
    timeout: int | None,
    shell: str | None,
    root: str | None,
    scope: str | None,
    as_json: bool,
    files: tuple[str, ...],
) -> int:
    """Show that each gate fails without the work.

    In a scratch copy, each check must pass with the work, and fail once the work is taken out while
    the tests stay. Your files are not touched. Exits 1 for INCONCLUSIVE, and for VACUOUS without a
    REGRESSION: line.
    """
    if as_json:
        output.begin_json()
    project = discovery.find(files, root, scope).require_sound()
    status = measure(project, gate_filter=gate_filter.build(project, only))
    jobs = prove.jobs_to_prove(status, RunOptions(timeout=timeout or DEFAULT_TIMEOUT, shell=shell))
    run_reporter = reporter.RunReporter()
    listener = RunListener() if as_json else run_reporter
    unapproved = obtain_approval(ApprovalStore(project.root), jobs, listener, approve=approve)
    if unapproved:
        if as_json:
            ids = [job.id for job in unapproved]
            output.print_json({"ok": False, "proofs": [], "unwatched": [], "unapproved": ids})
        else:
            reporter.print_unapproved(unapproved)
        return 1

    def progress(step: str) -> None:
        if not as_json:
            run_reporter.step(step)

    try:
        proved = prove.prove(jobs, status, base, each_file=each_file, progress=progress)
    finally:
        run_reporter.live.clear()
    is_ok = all(proof.is_acceptable for proof in proved.proofs)
    if as_json:
        fields = {
            "ok": is_ok,
            "proofs": [_as_json(proof) for proof in proved.proofs],
            "unwatched": proved.unwatched,
            "unapproved": [],
            "notes": proved.notes,
        }
        output.print_json(fields)
    else:
        _print(proved)
    return 0 if is_ok else 1


def _as_json(proof: prove.Proof) -> dict[str, object]:
    return {
        "id": proof.job.id,
        "verdict": proof.verdict,
        "detail": proof.detail,
        "ok": proof.is_acceptable,
    }


def _print(proved: prove.ProofResults) -> None:
    for proof in proved.proofs:
        marker = Styled(proof.verdict, "green" if proof.is_acceptable else "red")
        say("  ", marker, f" {proof.job.id}: {proof.detail}")
        reporter.print_excerpt(proof.excerpt)
    for name in proved.unwatched:
        why = "no gate notices when this change is taken out"
        say("  ", Styled("UNWATCHED", "yellow"), f" {name}: {why}")
    for note in proved.notes:
        say(f"note: {note}")
    counts = Counter(proof.verdict for proof in proved.proofs)
    say(", ".join(f"{number} {verdict.lower()}" for verdict, number in counts.items()))
