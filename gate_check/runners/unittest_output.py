"""The output of unittest."""

import re

from gate_check.runners.reader import Counts, Reader, on


class Unittest(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._start_run()

    def _start_run(self) -> None:
        self._seen_passes = 0
        self._seen_skips = 0
        self._may_have_passed = False
        self._failed_tests: set[str] = set()
        self._failed_fixtures = 0
        self._stand_ins = 0  # the tests that unittest makes up for names that it cannot load
        self._name_not_loaded = ""

    @on(r"={70}|-{70}")
    def _rule(self) -> None:
        progress = self.previous_line
        if not progress.strip(".sxuEF"):
            self._seen_passes += progress.count(".")
            self._seen_skips += progress.count("s") + progress.count("x")

    @on(r"(?:ERROR|FAIL|UNEXPECTED SUCCESS): (\S+) \(([\w.<>]+)\).*")
    def _failure(self, method: str, place: str) -> None:
        if not self.previous_line.startswith("====="):
            return
        self._name_not_loaded = ""
        if place.startswith("unittest.loader._FailedTest"):
            self._stand_ins += 1
            self._name_not_loaded = method
            return
        if method.startswith(("setUp", "tearDown")):
            self._failed_fixtures += 1
        name = f"{place.removesuffix('.' + method)}.{method}"
        self._failed_tests.add(name)

    @on(r'  File "(.+)", line \d+.*')
    def _frame(self, path: str) -> None:
        # For a name that does not exist, the traceback never leaves the loader.
        is_loader = path.endswith("loader.py") or "importlib" in path
        if self._name_not_loaded and not is_loader:
            self.add_unloadable(self._name_not_loaded)
            self._name_not_loaded = ""

    @on(r"(?:OK|FAILED|NO TESTS RAN)(?: \(([a-z=, \d]+)\))?")
    def _verdict(self, details: str) -> None:
        total = re.fullmatch(r"Ran (\d+) tests? in [\d.]+s", self.previous_line)
        if not total:
            return
        counts = Counts(re.sub(r"([a-z][a-z ]*+)=(\d+)", r"\2 \1", details))
        faults = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        if self._failed_tests and not faults:
            return  # quoted in a failure
        skipped = counts["skipped"] + counts["expected failures"]
        tests = int(total[1]) - self._stand_ins
        failed = len(self._failed_tests) or min(faults - self._stand_ins, tests)
        # A skipped class or subtest is among the skips, and not among the tests.
        passed = max(tests - skipped - failed + self._failed_fixtures, self._seen_passes)
        self.add(passed=passed, failed=failed, skipped=skipped)
        if tests and (self._seen_skips < skipped or self._may_have_passed):
            self.may_have_run_more = True
        if self._failed_fixtures:
            self.is_exact = False
        for name in self._failed_tests:
            self.add_name(name)
        self._start_run()

    @on(r"\w++ \([\w.]++\) \.\.\. ok")
    def _verbose_pass(self) -> None:
        self._seen_passes += 1

    @on(r".* \.\.\. (?:skipped .*|expected failure)")
    def _verbose_skip(self) -> None:
        self._seen_skips += 1

    @on(r"(?:.* \.\.\. )?ok")
    def _likely_pass(self) -> None:
        # A docstring, or what the test printed, has taken the place of its name.
        self._may_have_passed = True
