"""What is printed while checks run."""

import os
import sys
import time
from collections.abc import Iterable

from gate_check.base.text import join_limited, plural, shorten
from gate_check.checks.options import RunListener
from gate_check.checks.pool import Job, Result
from gate_check.cli import output
from gate_check.cli.output import Styled, key_lines, say
from gate_check.system import installation


class RunReporter(RunListener):
    def __init__(self) -> None:
        self.live = output.LiveLines()
        self._started = time.monotonic()
        self._has_said_path = False

    def approved(self, jobs: list[Job]) -> None:
        last_place = None
        for job in jobs:
            say(Styled("APPROVED", "cyan"), f" {job.id}")
            key_lines(CHECK=job.resolved.check, EXPECT=job.resolved.expect)
            place = (job.resolved.cwd, job.resolved.shell)
            if place != last_place:
                key_lines(CWD=job.resolved.cwd, SHELL=job.resolved.shell)
            last_place = place
        self._say_path_once()

    def ask(self, jobs: list[Job]) -> bool:
        for job in jobs:
            say(Styled("APPROVAL REQUIRED", "yellow"), f" {job.id}")
            check, expect, cwd, shell = job.resolved
            key_lines(CHECK=check, EXPECT=expect, CWD=cwd, SHELL=shell)
        self._say_path_once()
        if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            return False
        checks = "this check" if len(jobs) == 1 else f"these {len(jobs)} checks"
        question = f"Approve and run {checks}, with your files and credentials? [y/N] "
        output.write(question, sys.stdout)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def _say_path_once(self) -> None:
        if not self._has_said_path:
            say(Styled(f"PATH: {shorten(os.environ.get('PATH', ''), 800)}", "dim"))
        self._has_said_path = True

    def starting(self, jobs: list[Job]) -> None:
        self._started = time.monotonic()
        self._say_path_once()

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

    def result(self, result: Result) -> None:
        self.live.clear()
        subject = f" {result.job.id}: {shorten(result.job.gate.title, 300)}"
        if result.shared:
            subject += " (shared)"
        if result.passed:
            say("  ", Styled("PASS", "green"), subject)
            return
        judgement = result.judgement
        say("  ", Styled("FAIL", "red"), subject)
        say(f"       {judgement.detail}")
        print_excerpt(judgement.excerpt)
        if judgement.hint:
            say(f"       hint: {judgement.hint}")


def print_excerpt(lines: Iterable[str]) -> None:
    for line in lines:
        say(Styled("       | ", "dim"), line)


def print_unapproved(jobs: list[Job]) -> None:
    """The remedy repeats the typed command, since its --shell and --cwd are part of an approval."""
    if not jobs:
        return
    words = sys.argv[1:]
    starts_with_command = words[:1] in (["run"], ["prove"], ["loop"])
    words.insert(1 if starts_with_command else 0, "--approve")
    advice = "Read the commands and the scripts that they call, then"
    say(f"NOT RUN: {plural(len(jobs), 'check')}. {advice}: {installation.command(*words)}")
