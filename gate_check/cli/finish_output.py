"""`finish`, once its options are known."""

from contextlib import closing
from pathlib import Path

from gate_check.base.errors import Problem
from gate_check.checks.options import RunListener
from gate_check.cli import checker, output, report_output, reporter, run_output
from gate_check.cli.check_options import CheckOptions
from gate_check.cli.exit_codes import INTERRUPTED, for_verdict
from gate_check.finishing import finish as finishing
from gate_check.finishing import task
from gate_check.ledger import last_finished
from gate_check.ledger.project import Project
from gate_check.render import junit, report
from gate_check.status.model import Verdict
from gate_check.system import fs, installation


def finish(options: CheckOptions, note: str | None) -> int:
    report_output.begin(options.as_json)
    if options.junit:
        junit.refuse_to_overwrite(Path(options.junit))
    project = task.find(options.files, options.root, options.scope)
    if not options.as_json:
        output.problems(project.warnings, warnings=True)
    # Standard output is for the report alone, so that it can be saved or pasted as it is.
    try:
        with output.saying_on_stderr():
            measured = _measure(project, options)
    except KeyboardInterrupt:
        return interrupted(options)
    if measured.run and measured.run.interrupted:
        return interrupted(options)
    status = measured.status
    if options.junit:
        junit.write(Path(options.junit), status)

    # It is gathered first, since nothing may fail once the ledgers have moved.
    gathered = report.gather(status, note=note)
    notes = list(measured.notes)
    if not project.task_ledgers and not project.named:
        finished = last_finished.find(project.root, options.scope)
        if finished:
            again = installation.command("--reverify", finished.ledgers[0].file)
            notes.append(f"the last finished task is another session's; `{again}` checks it")
    if status.verdict is Verdict.MET and project.task_ledgers:
        retired = finishing.end(status)
        gathered.retired_to = fs.label(retired.folder, project.root)
        notes += retired.notes
    print_report(gathered, measured, notes, options)
    return for_verdict(status.verdict)


def print_report(
    gathered: report.Report, measured: finishing.Measured, notes: list[str], options: CheckOptions
) -> None:
    if options.as_json:
        fields = report.as_json(gathered)
        if measured.run:
            fields = run_output.as_json(measured.run) | fields
            notes += run_output.remarks(measured.run)
        output.print_json(fields | {"notes": notes + report.notes(gathered)})
    else:
        for text in notes:
            output.complain(f"note: {text}")
        report_output.print_report(gathered)


def interrupted(options: CheckOptions) -> int:
    """There is no verdict, since the gates may look met before the replay has spoken."""
    problem = Problem("INTERRUPTED: what had finished is saved; run it again to go on")
    if options.as_json:
        output.print_json(output.failure_as_json([problem]) | {"interrupted": True})
    else:
        output.problems([problem])
    return INTERRUPTED


def _measure(project: Project, options: CheckOptions) -> finishing.Measured:
    run_options = checker.run_options(project, options)
    if options.as_json:
        return finishing.measure_all(project, run_options, RunListener(), lambda _: None)
    with closing(reporter.RunReporter(project)) as run_reporter:
        measured = finishing.measure_all(project, run_options, run_reporter, run_reporter.step)
        run_reporter.live.clear()
        if measured.run:
            run_output.print_remarks(measured.run, run_reporter.said)
    return measured
