"""Which test files a gate's check would run, as far as its words tell."""

import posixpath
from collections.abc import Iterable
from functools import cache, cached_property

from gate_check.base import globs
from gate_check.checks.pool import Job
from gate_check.contract import agreed_tests
from gate_check.contract.agreed_tests import TestSet
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.runners import commands, shared_settings
from gate_check.runners.file_roles import Role


class GateReach:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._history_of = cache(run_history.load)
        # These are asked for each changed file.
        self.runs_tests = cache(self._runs_tests)
        self.selected_by = cache(self._selected_by)

    @cached_property
    def _test_files(self) -> list[str]:
        names = self._work.before.keys() | self._work.after.keys()
        return sorted(name for name in names if self._work.role_of(name) is Role.TEST)

    def named_by(self, job: Job) -> set[str]:
        """Every path that a word of the check could mean."""
        return self._work.named_by(job.ledger, job.gate)

    def run_by(self, job: Job) -> set[str]:
        return self._work.run_by(job.ledger, job.gate)

    def compares_with(self, job: Job, name: str) -> bool:
        """Whether it names a file that holds no tests, such as an expected output."""
        return self._work.role_of(name) is not Role.TEST and name in self.named_by(job)

    def _runs_tests(self, job: Job) -> bool:
        last = self._history_of(job.ledger).last_run(job.gate)
        if last and last.tests_run is not None:
            return True

        def is_test_file(word: str) -> bool:
            name = self._work.name_in(job.ledger, job.gate, word)
            return self._work.role_of(name) not in (None, Role.SHARED)

        return commands.runs_tests(job.resolved.check, is_test_file)

    def _places(self, job: Job) -> set[str]:
        own_folder = self._work.name_in(job.ledger, job.gate, ".")
        # As in `npm test`, that word is seldom a folder.
        task_name = self._work.name_in(job.ledger, job.gate, "test")
        places = self.named_by(job) - {own_folder, task_name}
        # A workspace is often chosen by its name, as in `npm test -w api`.
        words = {posixpath.basename(place) for place in places}
        return places | {folder for folder in self._packages if posixpath.basename(folder) in words}

    @cached_property
    def _packages(self) -> set[str]:
        """The folders below the top that have settings of their own."""
        names = [name for name in self._work.after if shared_settings.is_shared(name)]
        folders = {posixpath.dirname(x) for x in names if self._work.role_of(x) is Role.SHARED}
        return folders - {""}

    def _package_of(self, name: str) -> str:
        folder = posixpath.dirname(name)
        while folder and folder not in self._packages:
            folder = posixpath.dirname(folder)
        return folder

    def names_any(self, job: Job, names: Iterable[str]) -> bool:
        """Whether the check names one of these files, or a folder that holds one."""
        files = sorted(names)
        return any(globs.under(files, place) for place in self._places(job))

    def names_a_moved_test(self, job: Job, now: TestSet) -> bool:
        return not self.named_by(job).isdisjoint(agreed_tests.moved(now, self._work))

    def reads_any(self, job: Job, tests: Iterable[str]) -> bool:
        """Whether it is about these tests' text, as a search or a linter is."""
        return not self.runs_tests(job) and self.names_any(job, tests)

    def _selected_by(self, job: Job) -> set[str]:
        """The test files in the places that the check names. Empty if it names none."""
        selected: set[str] = set()
        for place in self._places(job):
            selected.update(globs.under(self._test_files, place))
        return selected

    def reaches(self, job: Job, name: str) -> bool:
        """For a check that runs tests. Any test of a package may use its helpers and settings."""
        if self._work.is_a_test_only_by_protect(name):
            return self.names_any(job, [name])
        own_folder = self._work.name_in(job.ledger, job.gate, ".")
        selected = self.selected_by(job)
        if self._work.role_of(name) is Role.TEST:
            if selected:
                return name in selected
            return bool(globs.under([name], own_folder))
        package = self._package_of(name)
        if selected:
            return bool(globs.under(sorted(selected), package))
        return bool(globs.under([package], own_folder) or globs.under([own_folder], package))
