"""What is printed while checks run."""

import os
import sys
import time
from collections.abc import Iterable

from gate_check.agents import caller
from gate_check.base.text import join_limited, plural, shorten
from gate_check.checks.options import RunListener
from gate_check.checks.pool import Job, Result
from gate_check.cli import check_advice, failure_text, output, said
from gate_check.cli.output import Styled, key_lines, say
from gate_check.evidence.run_history import Outcome
from gate_check.ledger.project import Project
from gate_check.system import installation, shells


class RunReporter(RunListener):
    """Given a project, it adds lint's findings, and leaves out what the caller has just been told.

    Call `close` once the run's last line is printed.
    """

    def __init__(self, project: Project | None = None) -> None:
        self.live = output.LiveLines()
        self.said = said.Said()
        if project:
            self.said = said.to_this_caller(project.root)
        self._project = project
        self._started = time.monotonic()
        self._linted: set[str] = set()  # gate ids
        self._has_said_path = False
        self._has_pointed_to_show = False

    def close(self) -> None:
        self.live.clear()
        self.said.save()

    def approved(self, jobs: list[Job]) -> None:
        for job in jobs:
            say(Styled("APPROVED", "cyan"), f" {job.id}")
            if self._is_new_check(job):
                _print_check(job)
        self._lint(jobs)

    def ask(self, jobs: list[Job]) -> bool:
        is_a_person = caller.is_a_person() and sys.stdout.isatty()
        for job in jobs:
            say(Styled("APPROVAL REQUIRED", "yellow"), f" {job.id}")
            self._is_new_check(job)  # it is shown all the same: nobody should approve it unread
            _print_check(job, in_full=is_a_person)
        self._lint(jobs)
        if not is_a_person:
            return False
        self._say_path_once()
        checks = "this check" if len(jobs) == 1 else f"these {len(jobs)} checks"
        question = f"Approve and run {checks}, with your files and credentials? [y/N] "
        output.write(question, sys.stdout)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def _is_new_check(self, job: Job) -> bool:
        return self.said.is_news(f"check {job.id}", *map(str, job.resolved))

    def _lint(self, jobs: list[Job]) -> None:
        if self._project:
            new_jobs = [job for job in jobs if job.id not in self._linted]
            check_advice.print_findings(new_jobs, self.said)
            self._linted.update(job.id for job in new_jobs)

    def _say_path_once(self) -> None:
        if not self._has_said_path:
            say(Styled(f"PATH: {shorten(os.environ.get('PATH', ''), 800)}", "dim"))
        self._has_said_path = True

    def starting(self, jobs: list[Job]) -> None:
        self._lint([job for job in jobs if not job.gate.ticked])  # the others have run before
        self._started = time.monotonic()

    def rerunning(self, jobs: list[Job], litter: set[str]) -> None:
        self.live.clear()
        names = join_limited(job.id for job in jobs)
        files = join_limited(sorted(litter), 3)
        say(Styled(f"running {names} again, since a check has written {files}", "dim"))

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        if not running:
            self.live.clear()
            return
        seconds = int(time.monotonic() - self._started)
        names = join_limited((job.id for job in running), 3)
        self.live.show([f"[{done}/{total}] {seconds}s running {names}"])

    def step(self, step: str) -> None:
        """Checks are about to run in a copy of the project."""
        if output.is_live(sys.stderr):
            self.live.show([step])
        else:
            output.complain(step)

    def result(self, result: Result) -> None:
        self.live.clear()
        if result.passed:
            self._print_pass(result)
        else:
            self._print_failure(result)

    def _is_new_result(self, result: Result, *content: str) -> bool:
        job = result.job
        definition = map(str, job.resolved)
        return self.said.is_news(f"result {job.id}", job.gate.title, *definition, *content)

    def _print_pass(self, result: Result) -> None:
        text = "(rerun)"
        if self._is_new_result(result):
            text = _title(result)
        say("  ", Styled("PASS", "green"), f" {result.job.id}: {text}")

    def _print_failure(self, result: Result) -> None:
        judgement = result.judgement
        failure = failure_text.of(result)
        marker = Styled("FAIL", "red")
        if not self._is_new_result(result, judgement.detail, judgement.hint, *failure.gist):
            say("  ", marker, f" {result.job.id}: (as before){self._pointer_to_show(result.job)}")
            return
        say("  ", marker, f" {result.job.id}: {_title(result)}")
        say(f"       {judgement.detail}")
        print_excerpt(failure.excerpt)
        if judgement.hint:
            say(f"       hint: {judgement.hint}")
        if judgement.outcome is Outcome.COULD_NOT_RUN and result.code:
            self._say_path_once()

    def _pointer_to_show(self, job: Job) -> str:
        """Every run has one, since its reader may have missed the last."""
        if self._has_pointed_to_show or not self._project:
            return ""
        self._has_pointed_to_show = True
        return f" see `{self._project.command('show', job.id)}`"


def _title(result: Result) -> str:
    title = shorten(result.job.gate.title, 300)
    if result.shared:
        return f"{title} (shared)"
    return title


def _print_check(job: Job, *, in_full: bool = False) -> None:
    check, expect, cwd, shell = job.resolved
    key_lines(CHECK=check, EXPECT=expect)
    if in_full or cwd != job.ledger.base:
        key_lines(CWD=cwd)
    if in_full or shell != shells.default():
        key_lines(SHELL=shell)


def print_excerpt(lines: Iterable[str]) -> None:
    for line in lines:
        say(Styled("       | ", "dim"), line)


def print_unapproved(jobs: list[Job]) -> None:
    """The remedy repeats the typed command, since its --shell and --cwd are part of an approval."""
    if not jobs:
        return
    if caller.worker_role():
        say(f"NOT RUN: {plural(len(jobs), 'check')}. Only the user can approve a check.")
        return
    words = sys.argv[1:]
    starts_with_command = words[:1] in (["run"], ["prove"], ["loop"], ["finish"], ["ci"])
    words.insert(1 if starts_with_command else 0, "--approve")
    advice = "Read the commands and the scripts that they call, then"
    say(f"NOT RUN: {plural(len(jobs), 'check')}. {advice}: {installation.command(*words)}")
