"""`gate-check report`."""

import io
import sys

import click

from gate_check.cli import options, output
from gate_check.evidence import since
from gate_check.evidence.state import State
from gate_check.ledger import project as projects
from gate_check.reports import facts, markdown
from gate_check.tree import as_json as public
from gate_check.tree import verdict


@options.command("report")
@click.option("--base", metavar="REF", help="Take the disclosures from git, since REF. For CI, which has no history.")
@options.strict
@options.project
@options.as_json
@options.files
def command(
    base: str | None, strict: bool, root: str | None, scope: str | None, as_json: bool, files: tuple[str, ...]
) -> int:
    """Write the final report, as Markdown, from measured state.

    Runs no check and writes no file. The exit code is the checker's.
    """
    status = verdict.measure(projects.find(files, root, scope), strict=strict, closed_will_do=True)
    if base:
        status.disclosures = since.disclosures(status.project, status.files, base)
    report = facts.gather(status, base)
    if as_json:
        output.print_json(_as_json(report))
    else:
        print_markdown(report)
    return verdict.EXIT_CODES[status.verdict]


def print_markdown(report: facts.Report) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    output.write(markdown.render(report), sys.stdout)


def _as_json(report: facts.Report) -> dict[str, object]:
    gates = [
        public.of_gate(one.status)
        | {"evidence": one.status.gate.evidence}
        | {k: v for k, v in vars(one).items() if k != "status"}
        for one in report.gates
    ]
    return public.of_status(report.status) | {
        "gates": gates,
        "counts": {state: report.status.counts[state] for state in State},
        "nodes": list(map(public.of_node, report.nodes.values())),
        "unobserved": [one._asdict() for one in report.unobserved],
        "base": report.base,
    }
