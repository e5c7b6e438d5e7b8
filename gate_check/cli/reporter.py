"""A run, told as it happens."""

import os
import sys
import time
from collections.abc import Iterable

from gate_check.base.text import join_limited, plural, shorten
from gate_check.checks.pool import Job, Result
from gate_check.checks.runner import RunListener
from gate_check.cli import output
from gate_check.cli.output import Styled, say
from gate_check.cli.status_text import key_lines
from gate_check.system import installation


class RunReporter(RunListener):
    def __init__(self) -> None:
        self.live = output.LiveLines()
        self._started = time.monotonic()
        self._said_path = False

    def approved(self, jobs: list[Job]) -> None:
        self._show_oracles(Styled("APPROVED", "cyan"), jobs)

    def ask(self, jobs: list[Job]) -> bool:
        self._show_oracles(Styled("APPROVAL REQUIRED", "yellow"), jobs)
        if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            return False
        what = "this check" if len(jobs) == 1 else f"these {len(jobs)} checks"
        output.write(f"Approve and run {what}, with your files and credentials? [y/N] ", sys.stdout)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def _show_oracles(self, marker: Styled, jobs: list[Job]) -> None:
        place = None
        for job in jobs:
            say(marker, f" {job.id}")
            key_lines(CHECK=job.resolved.check, EXPECT=job.resolved.expect)
            if marker.text != "APPROVED" or place != (job.resolved.cwd, job.resolved.shell):
                key_lines(CWD=job.resolved.cwd, SHELL=job.resolved.shell)
            place = job.resolved.cwd, job.resolved.shell
        self._say_path()

    def _say_path(self) -> None:
        if not self._said_path:
            say(Styled(f"PATH: {shorten(os.environ.get('PATH', ''), 800)}", "dim"))
        self._said_path = True

    def starting(self, jobs: list[Job]) -> None:
        self._started = time.monotonic()
        self._say_path()

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        seconds = int(time.monotonic() - self._started)
        lines = [
            f"[{done}/{total}] {seconds}s running {join_limited((job.id for job in running), 3)}"
        ]
        self.live.show(lines if running else [])

    def result(self, result: Result) -> None:
        self.live.clear()
        job, judgement = result.job, result.judgement
        marker = Styled("PASS", "green") if result.passed else Styled("FAIL", "red")
        say("  ", marker, f" {job.id}: {shorten(job.gate.title, 300)}")
        if not result.passed:
            say(f"       {judgement.detail}")
            quote(judgement.excerpt)
            if judgement.hint:
                say(f"       hint: {judgement.hint}")


def quote(lines: Iterable[str]) -> None:
    for line in lines:
        say(Styled("       | ", "dim"), line)


def not_run(jobs: list[Job]) -> None:
    """The remedy is the very command that was typed, since its --shell and --cwd are part of what is approved."""
    if jobs:
        is_named = sys.argv[1:2] in (["run"], ["prove"], ["loop"])
        remedy = installation.command(
            *sys.argv[1 : 1 + is_named], "--approve", *sys.argv[1 + is_named :]
        )
        say(
            f"NOT RUN: {plural(len(jobs), 'check')}. Read the commands and the scripts that they call, then: {remedy}"
        )
