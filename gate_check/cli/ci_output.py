"""`ci`, once its options are known."""

import os
import sys
from contextlib import closing
from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem, cause
from gate_check.checks.options import RunListener
from gate_check.ci import commits, plan, verdict
from gate_check.ci.plan import Plan
from gate_check.cli import checker, finish_output, output, report_output, reporter, run_output
from gate_check.cli.check_options import CheckOptions
from gate_check.cli.exit_codes import for_verdict
from gate_check.finishing.finish import Measured
from gate_check.ledger import discovery
from gate_check.render import github, junit, markdown, message, report
from gate_check.render.document import Document
from gate_check.system import environment, worktree


def ci(options: CheckOptions, base: str, *, require_ledger: bool) -> int:
    report_output.begin(options.as_json)
    # A check must not write above the verdict.
    summary_file = os.environ.pop("GITHUB_STEP_SUMMARY", None)
    try:
        with verdict.own_history():
            return _ci(options, base, summary_file, require_ledger=require_ledger)
    except GateCheckError as error:
        _annotate(github.of_failure(error.problems))
        _write_summary(summary_file, message.of_failure(error.problems))
        raise


def _ci(options: CheckOptions, base: str, summary_file: str | None, *, require_ledger: bool) -> int:
    if options.junit:
        junit.refuse_to_overwrite(Path(options.junit))
    root = discovery.find_root(options.root)
    if not options.root:
        root = worktree.find_top(root) or root
    its_plan = plan.make(root, commits.find(root, base))
    try:
        with output.saying_on_stderr():
            measured = _measure(its_plan, options)
    except KeyboardInterrupt:
        return finish_output.interrupted(options)
    if measured.run and measured.run.interrupted:
        return finish_output.interrupted(options)

    status = measured.status
    if require_ledger:
        status = verdict.requiring_a_ledger(status)
    if options.junit:
        junit.write(Path(options.junit), status)
    gathered = report.gather(status, base)
    gathered.branch = report.Branch(its_plan, ran=0)
    if measured.run:
        gathered.branch.ran = sum(result.was_run for result in measured.run.results)
    _annotate(github.annotations(status, gathered.review))
    _write_summary(summary_file, message.compose(gathered))
    finish_output.print_report(gathered, measured, [*measured.notes], options)
    return for_verdict(status.verdict)


def _measure(its_plan: Plan, options: CheckOptions) -> Measured:
    project = its_plan.project
    run_options = checker.run_options(project, options)._replace(take_ownership=False)
    if options.as_json:
        quiet = RunListener()
        return verdict.measure_branch(its_plan, options.shard, run_options, quiet, lambda _: None)
    with closing(reporter.RunReporter()) as listener:
        measured = verdict.measure_branch(
            its_plan, options.shard, run_options, listener, listener.step
        )
        listener.live.clear()
        if measured.run:
            run_output.print_remarks(measured.run, listener.said)
    return measured


def _annotate(lines: list[str]) -> None:
    """The runner reads both streams, and standard output is for the report alone."""
    if environment.is_in_github_actions():
        output.write("".join(f"{line}\n" for line in lines), sys.stderr)


def _write_summary(file: str | None, document: Document) -> None:
    if not file:
        return
    try:
        with open(file, "ab") as summary:
            summary.write(github.summary(markdown.render(document)))
    except OSError as error:
        problem = Problem(f"the job summary cannot be written ({cause(error)})", file)
        output.problems([problem], warnings=True)
