"""What is printed when a run has ended."""

from gate_check.agents import caller
from gate_check.base.text import join_limited
from gate_check.checks import server_notes
from gate_check.checks.pool import Job, Result
from gate_check.checks.run import Run
from gate_check.cli import check_advice, output, reporter, status_text, written_files
from gate_check.cli.output import Styled, say
from gate_check.cli.said import Said
from gate_check.contract import replayed
from gate_check.ledger import unlazy_calls
from gate_check.render import json_fields
from gate_check.render.json_fields import Json
from gate_check.status import advice, prompts_left_out
from gate_check.status.model import ProjectStatus, Verdict
from gate_check.system import environment, installation


def print_json(run: Run) -> None:
    output.print_json(as_json(run))


def as_json(run: Run) -> Json:
    return json_fields.of_status(run.after) | {
        "notes": remarks(run) + advice.notes(run.after),
        "results": [_result_as_json(result) for result in run.results],
        "unapproved": [_job_as_json(job) for job in run.unapproved],
        "interrupted": run.interrupted,
        "left_running": _left_running_as_json(run),
    }


def remarks(run: Run) -> list[str]:
    return run.warnings + _notes(run, Said())


def _result_as_json(result: Result) -> Json:
    return {
        "id": result.job.id,
        "exit": result.code,
        "seconds": round(result.seconds, 3),
        "shared": result.shared,
        "outcome": result.judgement.outcome,
        "detail": result.judgement.detail,
        "excerpt": result.judgement.excerpt,
        "hint": result.judgement.hint,
        "tests_run": result.judgement.tests_run,
    }


def _left_running_as_json(run: Run) -> list[Json]:
    entries: list[Json] = []
    for gate_id, processes in run.left_running.items():
        for process in processes:
            entries.append({"id": gate_id, "pid": process.pid, "name": process.name})
    return entries


def _job_as_json(job: Job) -> Json:
    return {
        "id": job.id,
        "check": job.resolved.check,
        "expect": job.resolved.expect,
        "cwd": str(job.resolved.cwd),
        "shell": job.resolved.shell,
    }


def print_text(run: Run, said: Said | None = None, *, is_reverify: bool) -> None:
    said = said or Said()
    status = run.after
    for gate_id in run.discarded:
        why = "its definition changed while it ran; result not written"
        say("  ", Styled("STALE", "yellow"), f" {gate_id}: {why}")
    _print_other_unmet_gates(run, said)
    print_remarks(run, said)
    status_text.print_handoffs_and_notes(status, said)
    if status.errors:
        output.problems(status.errors)
        return
    if run.interrupted:
        counts = f"{len(run.results)} finished and saved, {len(run.not_run)} not run"
        say(Styled("INTERRUPTED:", "yellow"), f" {counts}")
        return
    status_text.print_verdict(status, _rerun_counts(run) if is_reverify else ())
    next_step = _next_step(status)
    if said.is_news("next step", next_step) and next_step:
        say(Styled(next_step, "dim"))


def print_remarks(run: Run, said: Said) -> None:
    """What only the run knows, and no status would say."""
    reporter.print_unapproved(run.unapproved)
    for warning in run.warnings:
        say(Styled("warning:", "yellow"), f" {warning}")
    for note in _notes(run, said):
        say(Styled(f"note: {note}", "dim"))
    # This is not among the notes, since JSON gets saved and prompts are private.
    left_out = prompts_left_out.sentence(run.after, with_words=True)
    if left_out and said.is_news("prompts left out", left_out):
        say(Styled(f"note: {left_out}", "dim"))


def _next_step(status: ProjectStatus) -> str:
    """Nothing, unless that is `finish`."""
    if status.verdict is not Verdict.MET or environment.is_inside_a_check():
        return ""
    if status_text.needing_a_reason(status) or caller.worker_role():
        return ""
    if not status.project.task_ledgers and not status.due_replays:
        return ""
    step = f"When the work is done: {status.project.command('finish')}"
    if not status.due_replays:
        return step
    replay = "Tests changed, so finish will run the old ones"
    if not replayed.reasons_in(status.amended_lines):
        replay += " (new behaviour that breaks one needs `AMENDED: TESTS <why>`)"
    return f"{replay}. {step}"


def _print_other_unmet_gates(run: Run, said: Said) -> None:
    """Those that no line has yet spoken of."""
    told = {result.job.id for result in run.results if not result.passed}
    told.update(job.id for job in run.not_run)
    manual = []
    for status in run.after.gates:
        if not status.state.is_unmet or status.id in told:
            continue
        if not said.is_news(f"result {status.id}", status.reason, status.gate.title):
            say("  ", Styled("UNMET", "red"), f" {status.id}: (as before)")
            continue
        say("  ", Styled("UNMET", "red"), f" {status.id} ({status.reason}): {status.gate.title}")
        if not status.gate.check and not status.gate.placeholder:
            manual.append(status.id)
    if manual and caller.worker_role():
        say("    a gate with no CHECK is for a reviewer, whom the loop calls after you")
    elif manual:
        attest = run.after.project.command("attest", manual[0])
        say(f'    look at it yourself, then: {attest} -m "<what you saw>"')


def _rerun_counts(run: Run) -> list[str]:
    was_met = {status.id for status in run.before.gates if status.state.is_met}
    again = sum(result.job.id in was_met for result in run.results)
    return [f"reran: {len(run.results)}", f"previously met reverified: {again}"]


def _notes(run: Run, said: Said) -> list[str]:
    """Those on what this run did, or could not do, are given every time. Advice is given once."""
    notes = []
    if run.approval_fault:
        notes.append(run.approval_fault)
    notes += written_files.notes(run.changed_files, said)
    notes += run.server_notes
    for gate_id, processes in run.left_running.items():
        notes.append(server_notes.still_running(gate_id, processes))
    due = [*run.not_run, *(result.job for result in run.results)]
    legacy = [job.id for job in due if _calls_unlazy(job.resolved.check)]
    if legacy and said.is_news("unlazy's scripts", *legacy):
        fix = installation.command("lint", "--fix")
        notes.append(f"{join_limited(legacy)} call unlazy's Node scripts; `{fix}` rewrites that")
    too_soon = check_advice.passed_too_soon(run)
    if too_soon:
        notes.append(too_soon)
    return notes


def _calls_unlazy(check: str) -> bool:
    return unlazy_calls.modernised(check) != check
