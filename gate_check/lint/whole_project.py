"""Linting every ledger of a project, and the tree that they form."""

from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.ledger import discovery, edit
from gate_check.ledger.project import Project
from gate_check.lint import fix, rules
from gate_check.lint.rules import Finding
from gate_check.tree import shape


class Linted(NamedTuple):
    fixed: dict[str, list[str]]  # what was done, by file
    findings: list[Finding]


def lint_project(project: Project, *, fixing: bool) -> Linted:
    if not project.ledgers:
        raise GateCheckError.of([project.nothing_found()])
    fixed = {}
    if fixing:
        for ledger in project.ledgers:
            fixes = fix.fix(edit.as_written(ledger))
            if fixes:
                fixed[ledger.file] = fixes
        project = discovery.reread(project)
    findings = [finding for ledger in project.ledgers for finding in rules.lint(ledger)]
    if not project.named:  # named ledgers are only a part of their tree
        for error in shape.build(project).errors:
            findings.append(
                Finding(error.file or "", "error", None, "tree", error.message, error.line)
            )
    return Linted(fixed, findings)
