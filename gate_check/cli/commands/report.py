"""`gate-check report`."""

import io
import sys

import click

from gate_check.cli import options, output
from gate_check.contract import from_git
from gate_check.evidence.state import State
from gate_check.ledger import discovery
from gate_check.render import json_fields, markdown, report_facts
from gate_check.status import verdict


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
    """Write the final report, as Markdown, from measured state.

    Runs no check and writes no file. The exit code is the checker's.
    """
    status = verdict.measure(
        discovery.find(files, root, scope), strict=strict, allow_all_closed=True
    )
    if base:
        status.disclosures = from_git.disclosures(status.project, status.files, base)
    report = report_facts.gather(status, base)
    if as_json:
        output.print_json(_as_json(report))
    else:
        print_markdown(report)
    return verdict.EXIT_CODES[status.verdict]


def print_markdown(report: report_facts.Report) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    output.write(markdown.render(report), sys.stdout)


def _as_json(report: report_facts.Report) -> dict[str, object]:
    gates = [
        json_fields.of_gate(one.status)
        | {"evidence": one.status.gate.evidence}
        | {k: v for k, v in vars(one).items() if k != "status"}
        for one in report.gates
    ]
    return json_fields.of_status(report.status) | {
        "gates": gates,
        "counts": {state: report.status.counts[state] for state in State},
        "nodes": list(map(json_fields.of_node, report.nodes.values())),
        "unobserved": [one._asdict() for one in report.unobserved],
        "base": report.base,
    }
