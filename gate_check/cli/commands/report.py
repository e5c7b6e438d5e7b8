"""`gate-check report`."""

from functools import partial

import click

from gate_check.cli import options, output, report_output
from gate_check.cli.exit_codes import for_verdict
from gate_check.contract import from_git, merged_branch
from gate_check.ledger import discovery
from gate_check.ledger.project import Project
from gate_check.render import report
from gate_check.status import last_shard
from gate_check.status.measure import Needs, measure
from gate_check.status.model import ProjectStatus


@options.command("report")
@click.option(
    "--base",
    metavar="REF",
    help="Take the disclosures from git, since REF. For CI, which has no history.",
)
@options.strict
@options.project
@options.as_json
@options.files
def command(
    base: str | None,
    strict: bool,
    root: str | None,
    scope: str | None,
    as_json: bool,
    files: tuple[str, ...],
) -> int:
    """Write the final report, from measured state.

    It is drawn on a terminal, and is Markdown anywhere else. Runs no check and writes no file.
    The exit code is the checker's. With no open task, it also shows the last finished one.
    """
    report_output.begin(as_json)
    project = discovery.find_with_standing(files, root, scope)
    if base:
        status = _status_in_ci(merged_branch.with_tips(project, base), base, strict=strict)
    else:
        status = measure(project, strict=strict, needs=Needs.ANY_LEDGER)
    gathered = report.gather(status, base)
    gathered.finished = report.last_finished_task(project)
    if as_json:
        output.print_json(report.as_json(gathered))
    else:
        report_output.print_report(gathered)
    return for_verdict(status.verdict)


def _status_in_ci(project: Project, base: str, *, strict: bool) -> ProjectStatus:
    disclose = partial(from_git.disclosures, base=base)
    needs = Needs.NOTHING
    if not project.ledgers and from_git.had_ledgers(project, base):
        needs = Needs.ANY_LEDGER  # the branch has deleted them
    measure_part = partial(measure, project, strict=strict, needs=needs, disclose=disclose)
    status = measure_part()
    chosen = last_shard.what_to_report(status)
    if chosen.is_partial:
        return measure_part(status.files, chosen)
    return status
