"""The checker, once its options are known. It does without click, so that the commonest calls start sooner."""

from pathlib import Path
from typing import Any

from gate_check.cli import output, status_text
from gate_check.ledger import discovery
from gate_check.status import verdict
from gate_check.tree import gate_filter


def check(given: dict[str, Any], *, read_only: bool) -> int:
    if given["junit"]:
        from gate_check.render import junit

        junit.refuse_to_overwrite(Path(given["junit"]))
    project = discovery.find(given["files"] or (), given["root"], given["scope"])
    chosen = (
        gate_filter.EVERYTHING
        if project.errors
        else gate_filter.build(project, given["only"] or (), given["shard"])
    )
    measured = verdict.measure(
        project, choice=chosen, strict=bool(given["strict"]), allow_all_closed=bool(given["shard"])
    )
    if not given["as_json"]:
        status_text.warnings(measured)
    if project.ledgers and not read_only and not measured.errors:
        from gate_check.cli import running

        return running.run(measured, chosen, given)
    if given["junit"]:
        junit.write(Path(given["junit"]), measured)
    if given["as_json"]:
        from gate_check.render import json_fields

        output.print_json(json_fields.of_status(measured))
    elif measured.errors:
        status_text.print_handoffs_and_notes(measured)
        output.problems(measured.errors)
    else:
        status_text.unmet_gates(measured.gates)
        status_text.print_handoffs_and_notes(measured)
        status_text.ledger_counts(measured)
        status_text.verdict_lines(measured)
    return verdict.EXIT_CODES[measured.verdict]
