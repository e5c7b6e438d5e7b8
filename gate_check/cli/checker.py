"""The checker, once its options are known. It needs no click, so that it can start sooner."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from gate_check.base.errors import GateCheckError
from gate_check.cli import output, status_text
from gate_check.cli.check_options import CheckOptions
from gate_check.cli.exit_codes import INTERRUPTED, for_verdict
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import EarlySnapshot
from gate_check.ledger import discovery
from gate_check.ledger.project import Project
from gate_check.status.measure import Needs, measure
from gate_check.status.model import ProjectStatus
from gate_check.tree import gate_filter

if TYPE_CHECKING:
    from gate_check.checks.options import RunListener, RunOptions
    from gate_check.checks.run import Run
    from gate_check.proof.trials import StepListener


def check(options: CheckOptions, early: EarlySnapshot | None = None) -> int:
    if options.as_json:
        output.begin_json()
    if options.junit:
        from gate_check.render import junit

        junit.refuse_to_overwrite(Path(options.junit))
    project = discovery.find_with_standing(options.files, options.root, options.scope)
    if options.shard:
        project = _for_a_ci_job(project, options.shard, is_a_run=not options.status)
    chosen = gate_filter.EVERYTHING
    if not project.errors:
        chosen = gate_filter.build(project, options.only, options.shard)
    status = measure(
        project,
        InputIndex(project.ledgers, early=early),
        chosen,
        strict=options.strict,
        cwd=_cwd_option(project, options),
        shell=options.shell,
        needs=Needs.NOTHING if options.shard else Needs.OPEN_LEDGER,
    )
    if not options.as_json:
        output.problems(project.warnings, warnings=True)
    if options.status or status.errors or not project.ledgers:
        return _show(status, options)
    return _run(status, options)


def _for_a_ci_job(project: Project, shard: tuple[int, int], *, is_a_run: bool) -> Project:
    from gate_check.contract import merged_branch
    from gate_check.status import last_shard

    if is_a_run and project.ledgers:
        last_shard.note(project.root, shard)
    return merged_branch.with_tips(project)


def _show(status: ProjectStatus, options: CheckOptions) -> int:
    _write_junit(status, options)
    if options.as_json:
        from gate_check.render import json_fields

        output.print_json(json_fields.of_status(status))
    else:
        status_text.print_status(status)
    return for_verdict(status.verdict)


def run_options(project: Project, options: CheckOptions) -> "RunOptions":
    from gate_check.checks.options import DEFAULT_TIMEOUT, RunOptions

    return RunOptions(
        reverify=options.reverify,
        approve=options.approve,
        jobs=options.jobs or 1,
        timeout=options.timeout or DEFAULT_TIMEOUT,
        shell=options.shell,
        cwd=_cwd_option(project, options),
        take_ownership=True,
    )


def _run(before: ProjectStatus, options: CheckOptions) -> int:
    # Imported here, so that a call which only reads never loads the code that starts checks.
    from gate_check.checks.options import RunListener
    from gate_check.cli import run_output
    from gate_check.cli.reporter import RunReporter

    if options.as_json:
        run = _run_checks(before, options, RunListener(), lambda _: None)
        _write_junit(run.after, options)
        run_output.print_json(run)
    else:
        with closing(RunReporter(before.project)) as reporter:
            run = _run_checks(before, options, reporter, reporter.step)
            reporter.live.clear()
            _write_junit(run.after, options)
            run_output.print_text(run, reporter.said, is_reverify=options.reverify)
    if run.interrupted:
        return INTERRUPTED
    return for_verdict(run.after.verdict)


def _run_checks(
    before: ProjectStatus, options: CheckOptions, listener: "RunListener", progress: "StepListener"
) -> "Run":
    from gate_check.checks.run import run_checks

    chosen = run_options(before.project, options)
    run = run_checks(before, chosen, listener)
    if any(result.job.ledger.is_standing for result in run.results):
        from gate_check.finishing import red_before

        # Only an agent is held to a failure, so a person is spared the second run.
        red_before.mark_and_remeasure(
            run, chosen, progress, may_use_a_copy=bool(before.project.sessions)
        )
    return run


def _cwd_option(project: Project, options: CheckOptions) -> Path | None:
    """Like a FILE, it is relative to the current folder if files are named with no --root."""
    if not options.cwd:
        return None
    start = project.root
    if project.named and not options.root:
        start = Path.cwd()
    folder = start / options.cwd
    if not os.path.isdir(folder):
        raise GateCheckError("--cwd is not a directory; name one, relative to the root", folder)
    return Path(os.path.realpath(folder))


def _write_junit(status: ProjectStatus, options: CheckOptions) -> None:
    if options.junit:
        from gate_check.render import junit

        junit.write(Path(options.junit), status)
