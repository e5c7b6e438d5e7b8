"""`gate-check lint`."""

import click

from gate_check.base.errors import GateCheckError
from gate_check.base.text import shorten
from gate_check.cli import options, output
from gate_check.cli.output import Styled, say
from gate_check.ledger import discovery
from gate_check.lint import fix, rules
from gate_check.tree import shape

_MOST_FINDINGS = 64


@options.command("lint")
@click.option("--strict", is_flag=True, help="Exit 1 if there is any warning.")
@click.option(
    "--fix", "fixing", is_flag=True, help="First rewrite what has one reading to the usual form."
)
@options.project
@options.as_json
@options.files
def command(
    strict: bool,
    fixing: bool,
    root: str | None,
    scope: str | None,
    as_json: bool,
    files: tuple[str, ...],
) -> int:
    """Find gates that cannot fail, or cannot pass.

    Runs no check. --fix changes form and never meaning: it numbers gates, heals merge conflicts in boxes and
    evidence, and rewrites calls of unlazy's scripts.
    """
    project = discovery.find(files, root, scope)
    if not project.ledgers:
        raise GateCheckError.of([project.nothing_found()])
    fixed = {
        ledger.file: done for ledger in project.ledgers if fixing and (done := fix.fix(ledger))
    }
    project = discovery.reread(project)
    findings = [finding for ledger in project.ledgers for finding in rules.lint(ledger)]
    for problem in [] if project.named else shape.build(project).errors:
        findings.append(
            rules.Finding(problem.file or "", "error", None, "tree", problem.message, problem.line)
        )
    errors = sum(finding.level == "error" for finding in findings)
    warnings = len(findings) - errors
    code = 2 if errors else int(strict and warnings > 0)
    shown = [
        _shortened(one) for one in sorted(findings, key=lambda one: one.level)[:_MOST_FINDINGS]
    ]
    omitted = len(findings) - len(shown)
    if as_json:
        counts = {
            "ok": code == 0,
            "errors": errors,
            "warnings": warnings,
            "findings": [one._asdict() for one in shown],
        }
        output.print_json(
            counts | {"truncated": omitted > 0, "omittedFindings": omitted, "fixed": fixed},
            indent=2,
        )
        return code
    for file, done in fixed.items():
        say(f"FIXED {file}: {'; '.join(done)}")
    _print(shown)
    if omitted:
        say(f"... [report truncated: {omitted} finding(s) omitted]")
    if code:
        say(Styled("LINT FINDINGS:", "red"), f" {errors} error(s), {warnings} warning(s)")
    else:
        say(Styled("LINT OK", "green"), f" ({warnings} warning(s))" if warnings else "")
    return code


def _shortened(finding: rules.Finding) -> rules.Finding:
    gate, better = (
        text and shorten(text, limit)
        for text, limit in ((finding.gate, 128), (finding.better, 1024))
    )
    return finding._replace(gate=gate, message=shorten(finding.message, 1024), better=better)


def _print(findings: list[rules.Finding]) -> None:
    file = None
    for one in findings:
        if one.file != file:
            say(file := one.file)
        level = Styled("ERROR", "red") if one.level == "error" else Styled("WARN ", "yellow")
        subject = f"{one.gate}: " if one.gate else f"line {one.line}: " if one.line else ""
        say("  ", level, f" {subject}{one.message}  [{one.rule}]")
        if one.better:
            say(
                Styled(f"        better{f' (line {one.line})' if one.gate else ''}: ", "dim"),
                one.better,
            )
