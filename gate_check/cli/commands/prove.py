"""`gate-check prove`."""

import sys
from collections import Counter
from typing import Any

import click

from gate_check.base.errors import GateCheckError
from gate_check.checks import approvals, child_environment, runner
from gate_check.cli import options, output, reporter
from gate_check.cli.output import Styled, say
from gate_check.ledger import discovery
from gate_check.proof import prove
from gate_check.status import verdict
from gate_check.tree import gate_filter


@options.command("prove")
@click.option(
    "--base",
    metavar="REF",
    help="The commit before the work. Default: where the gates were first run.",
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
def command(**given: Any) -> int:
    """Show that each gate fails without the work.

    In a scratch copy, each check must pass with the work, and fail once the work is taken out while the tests stay.
    Your files are not touched. Exits 1 for INCONCLUSIVE, and for VACUOUS without a REGRESSION: line.
    """
    project = discovery.find(given["files"], given["root"], given["scope"]).require_sound()
    status = verdict.measure(project, choice=gate_filter.build(project, given["only"]))
    child_environment.refuse_recursion({one.ledger for one in status.gates})
    settings = runner.RunOptions(
        timeout=given["timeout"] or runner.DEFAULT_TIMEOUT, shell=given["shell"]
    )
    jobs = runner.jobs_for(status.gates, settings)
    if not jobs:
        raise GateCheckError("there is no runnable gate to prove; give one a CHECK")
    teller = reporter.RunReporter()
    listener = runner.RunListener() if given["as_json"] else teller
    if refused := runner.obtain_consent(
        approvals.ApprovalStore(project.root), jobs, jobs, listener, approve=given["approve"]
    ):
        if given["as_json"]:
            output.print_json(
                {
                    "ok": False,
                    "proofs": [],
                    "unwatched": [],
                    "unapproved": [job.id for job in refused],
                }
            )
        else:
            reporter.not_run(refused)
        return 1

    def progress(step: str) -> None:
        if output.is_live(sys.stderr):
            teller.live.show([step])
        elif not given["as_json"]:
            output.complain(step)

    try:
        found = prove.prove(
            jobs,
            status.files,
            status.contracts,
            given["base"],
            each_file=given["each_file"],
            progress=progress,
        )
    finally:
        teller.live.clear()
    is_ok = all(proof.is_acceptable for proof in found.proofs)
    if given["as_json"]:
        proofs = [
            {"id": p.job.id, "verdict": p.verdict, "detail": p.detail, "ok": p.is_acceptable}
            for p in found.proofs
        ]
        output.print_json(
            {
                "ok": is_ok,
                "proofs": proofs,
                "unwatched": found.unwatched,
                "unapproved": [],
                "notes": found.notes,
            }
        )
    else:
        _print(found)
    return 0 if is_ok else 1


def _print(found: prove.Findings) -> None:
    for proof in found.proofs:
        say(
            "  ",
            Styled(proof.verdict, "green" if proof.is_acceptable else "red"),
            f" {proof.job.id}: {proof.detail}",
        )
        reporter.quote(proof.excerpt)
    for name in found.unwatched:
        say(
            "  ",
            Styled("UNWATCHED", "yellow"),
            f" {name}: no gate notices when this change is taken out",
        )
    for note in found.notes:
        say(f"note: {note}")
    say(
        ", ".join(
            f"{number} {kind.lower()}"
            for kind, number in Counter(p.verdict for p in found.proofs).items()
        )
    )
