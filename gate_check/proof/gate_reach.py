"""Which test files a gate's check would run, as far as its words tell."""

from functools import cached_property

from gate_check.base import globs
from gate_check.checks.pool import Job
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.runners import commands
from gate_check.runners.file_roles import Role


class GateReach:
    def __init__(self, work: Work) -> None:
        self._work = work

    @cached_property
    def _test_files(self) -> list[str]:
        names = self._work.before.keys() | self._work.after.keys()
        return sorted(name for name in names if self._work.role_of(name) is Role.TEST)

    def named_by(self, job: Job) -> set[str]:
        """Every path that a word of the check could mean."""
        return self._work.named_by(job.ledger, job.gate)

    def runs_tests(self, job: Job) -> bool:
        last = run_history.load(job.ledger).last_run(job.gate)
        if last and last.tests_run is not None:
            return True

        def is_test_file(word: str) -> bool:
            name = self._work.name_in(job.ledger, job.gate, word)
            return self._work.role_of(name) not in (None, Role.SHARED)

        return commands.runs_tests(job.resolved.check, is_test_file)

    def selected_by(self, job: Job) -> set[str]:
        """The test files in the places that the check names. Empty if it names none."""
        own_folder = self._work.name_in(job.ledger, job.gate, ".")
        # As in `npm test`, that word is seldom a folder.
        task_name = self._work.name_in(job.ledger, job.gate, "test")
        selected: set[str] = set()
        for place in self.named_by(job) - {own_folder, task_name}:
            selected.update(globs.under(self._test_files, place))
        return selected

    def reaches(self, job: Job, name: str) -> bool:
        """For a check that runs tests. Any test may use a helper or a setting."""
        if self._work.role_of(name) is not Role.TEST:
            return True
        selected = self.selected_by(job)
        if selected:
            return name in selected
        return bool(globs.under([name], self._work.name_in(job.ledger, job.gate, ".")))
