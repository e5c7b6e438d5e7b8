"""The checker, once its options are known. It does without click, so that the commonest calls start sooner."""

from pathlib import Path
from typing import Any

from gate_check.cli import output, verdict_text
from gate_check.ledger import project as projects
from gate_check.tree import choice, verdict


def check(given: dict[str, Any], *, read_only: bool) -> int:
    if given["junit"]:
        from gate_check.reports import junit

        junit.refuse_to_overwrite(Path(given["junit"]))
    project = projects.find(given["files"] or (), given["root"], given["scope"])
    chosen = choice.EVERYTHING if project.errors else choice.choose(project, given["only"] or (), given["shard"])
    measured = verdict.measure(
        project, choice=chosen, strict=bool(given["strict"]), closed_will_do=bool(given["shard"])
    )
    if not given["as_json"]:
        verdict_text.warnings(measured)
    if project.ledgers and not read_only and not measured.errors:
        from gate_check.cli import running

        return running.run(measured, chosen, given)
    if given["junit"]:
        junit.write(Path(given["junit"]), measured)
    if given["as_json"]:
        from gate_check.tree import as_json

        output.print_json(as_json.of_status(measured))
    elif measured.errors:
        verdict_text.loose_ends(measured)
        output.problems(measured.errors)
    else:
        verdict_text.unmet_gates(measured.gates)
        verdict_text.loose_ends(measured)
        verdict_text.ledger_counts(measured)
        verdict_text.verdict_lines(measured)
    return verdict.EXIT_CODES[measured.verdict]
