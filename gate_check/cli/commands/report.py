"""`gate-check report`."""

from functools import partial

import click

from gate_check.cli import options, output, report_output
from gate_check.cli.exit_codes import for_verdict
from gate_check.contract import from_git
from gate_check.ledger import discovery
from gate_check.render import report
from gate_check.status.measure import Needs, measure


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
    disclose = None
    if base:
        disclose = partial(from_git.disclosures, base=base)
    project = discovery.find(files, root, scope)
    status = measure(project, strict=strict, needs=Needs.ANY_LEDGER, disclose=disclose)
    gathered = report.gather(status, base)
    gathered.finished = report.last_finished_task(project)
    if as_json:
        output.print_json(report.as_json(gathered))
    else:
        report_output.print_report(gathered)
    return for_verdict(status.verdict)
