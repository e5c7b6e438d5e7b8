"""`gate-check lint`."""

from itertools import groupby

import click

from gate_check.base.text import shorten
from gate_check.cli import options, output
from gate_check.cli.output import Styled, say
from gate_check.ledger import discovery
from gate_check.lint.rules import Finding
from gate_check.lint.whole_project import lint_project

_MOST_FINDINGS = 64
_LEVELS = {
    "error": Styled("ERROR", "red"),
    "warn": Styled("WARN ", "yellow"),
    "note": Styled("NOTE ", "cyan"),
}


@options.command("lint")
@click.option("--strict", is_flag=True, help="Exit 1 if there is any warning. A note is none.")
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

    Runs no check. --fix changes form and never meaning: it numbers gates, heals merge conflicts in
    boxes and evidence, rewrites calls of unlazy's scripts, and puts in a code span each value that
    a Markdown formatter would change.
    """
    project = discovery.find_with_standing(files, root, scope)
    fixed, findings = lint_project(project, fixing=fixing)
    errors = [finding for finding in findings if finding.level == "error"]
    warnings = [finding for finding in findings if finding.level == "warn"]
    notes = [finding for finding in findings if finding.level == "note"]
    if errors:
        code = 2
    elif strict and warnings:
        code = 1
    else:
        code = 0
    shown = [_shortened(finding) for finding in (errors + warnings + notes)[:_MOST_FINDINGS]]
    omitted = len(findings) - len(shown)

    if as_json:
        fields = {
            "ok": code == 0,
            "errors": len(errors),
            "warnings": len(warnings),
            "findings": [_as_json(finding) for finding in shown],
            "truncated": omitted > 0,
            "omittedFindings": omitted,
            "fixed": fixed,
        }
        output.print_json(fields, indent=2)
        return code
    for file, fixes in fixed.items():
        say(f"FIXED {file}: {'; '.join(fixes)}")
    for file, own_findings in groupby(shown, key=lambda finding: finding.file):
        say(file)
        for finding in own_findings:
            _print_finding(finding)
    if omitted:
        say(f"... [report truncated: {omitted} finding(s) omitted]")
    if code:
        counts = f"{len(errors)} error(s), {len(warnings)} warning(s)"
        say(Styled("LINT FINDINGS:", "red"), f" {counts}")
    elif warnings:
        say(Styled("LINT OK", "green"), f" ({len(warnings)} warning(s))")
    else:
        say(Styled("LINT OK", "green"))
    return code


def _shortened(finding: Finding) -> Finding:
    finding = finding._replace(message=shorten(finding.message, 1024))
    if finding.gate:
        finding = finding._replace(gate=shorten(finding.gate, 128))
    if finding.better:
        finding = finding._replace(better=shorten(finding.better, 1024))
    return finding


def _as_json(finding: Finding) -> dict[str, object]:
    return {
        "file": finding.file,
        "level": finding.level,
        "gate": finding.gate,
        "rule": finding.rule,
        "message": finding.message,
        "line": finding.line,
        "better": finding.better,
    }


def _print_finding(finding: Finding) -> None:
    subject = ""
    better = "better"
    if finding.gate:
        subject = f"{finding.gate}: "
        better = f"better (line {finding.line})"
    elif finding.line:
        subject = f"line {finding.line}: "
    say("  ", _LEVELS[finding.level], f" {subject}{finding.message}  [{finding.rule}]")
    if finding.better:
        say(Styled(f"        {better}: ", "dim"), finding.better)
