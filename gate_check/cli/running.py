"""The half of the checker that runs checks. `--status` never imports it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.checks import child_environment, runner, verify
from gate_check.cli import output, reporter, status_text
from gate_check.cli.output import Styled, say
from gate_check.coordination import sessions
from gate_check.ledger import unlazy_calls
from gate_check.render import json_fields
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus
from gate_check.system import installation
from gate_check.tree.gate_filter import GateFilter


def run(before: ProjectStatus, chosen: GateFilter, given: dict[str, Any]) -> int:
    project = before.project
    options = runner.RunOptions(
        reverify=bool(given["reverify"]),
        approve=bool(given["approve"]),
        jobs=given["jobs"] or 1,
        timeout=given["timeout"] or runner.DEFAULT_TIMEOUT,
        shell=given["shell"],
        cwd=_base_directory(
            given["cwd"], Path.cwd() if project.named and not given["root"] else project.root
        ),
    )
    teller = reporter.RunReporter()
    try:
        done, status = verify.verify(
            before, chosen, options, runner.RunListener() if given["as_json"] else teller
        )
    finally:
        teller.live.clear()
    sessions.note_run(
        {job.ledger for job in (*done.not_run, *(result.job for result in done.results))}
    )
    if given["junit"]:
        from gate_check.render import junit

        junit.write(Path(given["junit"]), status)
    if given["as_json"]:
        _print_json(done, status)
    else:
        _print_text(done, status, options)
    return 130 if done.interrupted else verdict.EXIT_CODES[status.verdict]


def _base_directory(cwd: str | None, start: Path) -> Path | None:
    if cwd and not os.path.isdir(start / cwd):
        raise GateCheckError(
            "--cwd is not a directory; name one, relative to the root", start / cwd
        )
    return Path(os.path.realpath(start / cwd)) if cwd else None


def _print_json(done: runner.Run, status: ProjectStatus) -> None:
    results = [
        {"id": one.job.id, "exit": one.code, "seconds": round(one.seconds, 3), "shared": one.shared}
        | {key: getattr(one.judgement, key) for key in ("outcome", "detail", "excerpt", "hint")}
        for one in done.results
    ]
    unapproved = [
        {"id": job.id, **job.resolved._asdict(), "cwd": str(job.resolved.cwd)}
        for job in done.unapproved
    ]
    extra = {"results": results, "unapproved": unapproved, "interrupted": done.interrupted}
    output.print_json(
        json_fields.of_status(status) | extra | {"notes": [*_notes(done), *status.notes()]}
    )


def _print_text(done: runner.Run, status: ProjectStatus, options: runner.RunOptions) -> None:
    for gate_id in done.discarded:
        say(
            "  ",
            Styled("STALE", "yellow"),
            f" {gate_id}: its definition changed while it ran; result not written",
        )
    explained = {result.job.id for result in done.results if not result.passed} | {
        job.id for job in done.not_run
    }
    remaining = [gate for gate in status.gates if gate.id not in explained and gate.state.is_unmet]
    for gate in remaining:
        say("  ", Styled("UNMET", "red"), f" {gate.id} ({gate.reason}): {gate.gate.title}")
    if manual := next(
        (gate for gate in remaining if not gate.gate.check and not gate.gate.placeholder), None
    ):
        say(
            f'    look at it yourself, then: {status.project.command("attest", manual.id)} -m "<what you saw>"'
        )
    reporter.not_run(done.unapproved)
    for note in _notes(done):
        say(Styled(f"note: {note}", "dim"))
    status_text.print_handoffs_and_notes(status)
    if status.errors:
        output.problems(status.errors)
    elif done.interrupted:
        say(
            Styled("INTERRUPTED:", "yellow"),
            f" {len(done.results)} finished and saved, {len(done.not_run)} not run",
        )
    else:
        was_met = {gate.id for gate in done.before if gate.state.is_met}
        again = sum(result.job.id in was_met for result in done.results)
        status_text.ledger_counts(status)
        reran = (
            f", reran: {len(done.results)}, previously met reverified: {again}"
            if options.reverify
            else ""
        )
        status_text.verdict_lines(status, reran)
        if status.verdict == "met" and not child_environment.is_nested():
            say(
                Styled(
                    f"When the task is over, retire its gates: {status.project.command('close')}",
                    "dim",
                )
            )


def _notes(done: runner.Run) -> Iterator[str]:
    yield from done.notes
    aftermath = done.aftermath
    if aftermath.litter:
        yield f"the checks left files behind: {join_limited(sorted(aftermath.litter))}; add them to .gitignore"
    if aftermath.spoiled:
        edited = sorted(aftermath.edited)
        excluded = ", ".join(f"!{name}" for name in edited[:5])
        remedy = f"Run again; or, if that is a check's own output, add `INPUTS: {excluded}` and `AMENDED: <id> <why>`"
        yield f"{join_limited(edited)} changed during the run, which leaves {join_limited(aftermath.spoiled)} stale. {remedy}"
    checks = (
        (job, job.resolved.check)
        for job in (*done.not_run, *(result.job for result in done.results))
    )
    if legacy := [job.id for job, check in checks if unlazy_calls.modernised(check) != check]:
        yield f"{join_limited(legacy)} call unlazy's Node scripts; `{installation.command('lint', '--fix')}` rewrites that"
