"""What a run says of the checks themselves: lint's findings, and passes that came too soon."""

from collections import defaultdict

from gate_check.base.text import join_limited, plural, shorten
from gate_check.checks.pool import Job
from gate_check.checks.run import Run
from gate_check.cli.output import Styled, say
from gate_check.cli.said import Said
from gate_check.contract import work
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.ledger import exposed
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.lint import formatters, rules
from gate_check.system import git, installation

_MOST_FINDINGS = 8


def print_findings(jobs: list[Job], said: Said) -> None:
    news = []
    for ledger, own_jobs in _by_ledger(jobs).items():
        job_of = {job.gate.id: job for job in own_jobs}
        for finding in rules.that_matter(ledger):
            job = job_of.get(finding.gate or "")
            if job and said.is_news(f"lint {job.id} {finding.message}", job.resolved.check):
                news.append((job, finding))
    for job, finding in news[:_MOST_FINDINGS]:
        message = shorten(finding.message, 300)
        say(Styled("lint:", "yellow"), f" {job.id}: {message} [{finding.rule}]")
        if finding.better:
            say(Styled("    better: ", "dim"), shorten(finding.better, 1024))
    if len(news) > _MOST_FINDINGS:
        more = plural(len(news) - _MOST_FINDINGS, "more finding")
        say(Styled("lint:", "yellow"), f" {more}; `lint` lists them")
    for ledger in _by_ledger(jobs):
        _print_exposed_values(ledger, said)


def _print_exposed_values(ledger: Ledger, said: Said) -> None:
    """One line for a whole ledger, since one command mends them all."""
    names = []
    for value in exposed.find(ledger):
        if value.gate:
            names.append(f"{value.gate.id}'s {value.field.key}")
        else:
            names.append(value.field.key)
    if names and said.is_news(f"lint {ledger.key} {formatters.RULE}", *names):
        fix = installation.command("lint", "--fix")
        message = f"a Markdown formatter would change {join_limited(names)}; run `{fix}`"
        say(Styled("lint:", "yellow"), f" {ledger.file}: {message} [{formatters.RULE}]")


def passed_too_soon(run: Run) -> str | None:
    """A note on the gates that passed on their first run, before there was any work to observe."""
    project = run.before.project
    names = _first_time_passes(run)
    if not names:
        return None
    the_work = work.of(project, run.before.files)
    if the_work is None or the_work.product_changes:
        return None
    if all(result.passed for result in run.results) and _may_be_done(the_work):
        return None
    return f"{join_limited(names)} passed before any work; sharpen the check, or add REGRESSION:"


def _may_be_done(the_work: Work) -> bool:
    """New tests may be the whole task, and a committed ledger may have come with its work."""
    if the_work.changed:
        return True
    names = [git.name_of(ledger.path, the_work.top) for ledger in the_work.ledgers]
    return not all(the_work.project_files.is_untracked(name) for name in names)


def _first_time_passes(run: Run) -> list[str]:
    passed = [result.job for result in run.results if result.passed]
    unticked = [job for job in passed if not job.gate.ticked and not job.gate.regression]
    names = []
    for ledger, jobs in _by_ledger(unticked).items():
        history = run_history.load(ledger)
        already_told = {finding.gate for finding in rules.cannot_fail(ledger)}
        for job in jobs:
            last = history.last_run(job.gate)
            if not last or last.failed_at or job.gate.id in already_told:
                continue
            if ledger.inputs_of(job.gate) != NO_INPUTS:  # or else its work is not in the files
                names.append(job.id)
    return names


def _by_ledger(jobs: list[Job]) -> dict[Ledger, list[Job]]:
    grouped = defaultdict(list)
    for job in jobs:
        grouped[job.ledger].append(job)
    return grouped
