"""The output of cargo, nextest and go."""

import re
from collections import Counter

from gate_check.runners.reader import Counts, Reader, on


class Cargo(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._nested_runs = 0
        self._programs_without_summary = 0

    @on(r" +(?:Running [^`]+ \(.+\)|Doc-tests \S+)")
    def _program(self) -> None:
        if not self.is_quoting:
            self._programs_without_summary += 1

    @on(r"running \d+ tests?")
    def _start(self) -> None:
        if self.is_quoting:
            self._nested_runs += 1

    @on(r"---- .+ stdout ----")
    def _captured(self) -> None:
        self.is_quoting = True

    @on(r"failures:|successes:")
    def _end_of_captured(self) -> None:
        if not self._nested_runs:
            self.is_quoting = False

    @on(r"(?:test )?(.+) (?:\.\.\.|---) FAILED")
    def _failure(self, name: str) -> None:
        if not self.is_quoting:
            self.add_name(re.sub(r" \(line \d+\)", "", name))

    @on(r"test result: (?:ok|FAILED)\. (\d+ passed; \d+ failed; \d+ ignored; .*)")
    def _summary(self, text: str) -> None:
        if self.is_quoting:
            self._nested_runs = max(self._nested_runs - 1, 0)
            return
        counts = Counts(text)
        passed = counts["passed"] + counts["measured"]
        self.add(passed=passed, failed=counts["failed"], skipped=counts["ignored"])
        self._programs_without_summary -= 1

    @on(r"error: test failed, to rerun pass .*")
    def _stopped(self) -> None:
        self.is_exact = False  # cargo stops at the first program that fails

    @on(r'error: could not compile `(.+)` \((test ".+"|.+ test)\).*')
    def _not_compiled(self, package: str, target: str) -> None:
        if not self.is_quoting:
            self.add_unloadable(f"{package} ({target})")

    @on(r"error: no test target named `.*")
    def _none_found(self) -> None:
        if not self.is_quoting:
            self.add()

    def finish(self) -> None:
        if self._programs_without_summary > 0:  # `harness = false` prints what it likes
            self.may_have_run_more = True


class Nextest(Reader):
    @on(r" +Starting \d+ tests? across \d+ binar.*")
    def _start(self) -> None:
        self.is_quoting = True  # it repeats what cargo's harness says of each failure

    @on(r" +(?:FAIL|TIMEOUT|SIG[A-Z]+) \[[ \d.]+s\] (?:\([ \d/]+\) )?(.+)")
    def _failure(self, name: str) -> None:
        self.add_name(name)

    @on(r" +Summary \[[ \d.]+s\] (\d+)(/\d+)? tests? run: (.+)")
    def _summary(self, ran: str, out_of: str, text: str) -> None:
        self.is_quoting = False
        counts = Counts(text)
        passed = counts["passed"]
        self.add(passed=passed, failed=int(ran) - passed, skipped=counts["skipped"])
        if out_of:
            self.is_exact = False


class Go(Reader):
    """With -v, this counts the tests that have no subtests. Without it, packages that pass."""

    def __init__(self) -> None:
        super().__init__()
        self._start_package()

    def _start_package(self) -> None:
        self._results: Counter[str] = Counter()
        self._parents: dict[str, str] = {}  # the outcomes of tests that may yet have subtests
        self._is_verbose = False
        self._has_no_tests = False

    @on(r"=== RUN .*")
    def _started(self) -> None:
        self._is_verbose = True

    @on(r" *+--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)")
    def _result(self, outcome: str, name: str) -> None:
        parents = {name: outcome}
        for parent, parent_outcome in self._parents.items():
            if not name.startswith(parent + "/"):
                continue
            if parent_outcome == "FAIL" and outcome != "FAIL":
                parents[parent] = parent_outcome
            else:
                self._results[parent_outcome] -= 1
                if parent_outcome == "FAIL":
                    self.names.discard(parent)
        self._parents = parents
        self._results[outcome] += 1
        if outcome == "FAIL":
            self.add_name(name)

    @on(r"testing: warning: no tests to run")
    def _no_tests(self) -> None:
        self._has_no_tests = True

    @on(r"Benchmark\S* *\t *\d+\t.*")
    def _benchmark(self) -> None:
        self.may_have_run_more = True

    @on(r"(ok  |FAIL)\t(\S+)\t(?:[\d.]+s|\(cached\))(.*)")
    def _package(self, outcome: str, package: str, notes: str) -> None:
        results = self._results
        if "[no tests to run]" in notes or self._has_no_tests:
            self.add()
        elif outcome == "FAIL" and not results["FAIL"]:  # it crashed, or ran out of time
            self.add(passed=results["PASS"], failed=1, skipped=results["SKIP"])
            self.add_name(package)
            self.is_exact = False
        elif results:
            self.add(passed=results["PASS"], failed=results["FAIL"], skipped=results["SKIP"])
            if not self._is_verbose:
                self.is_exact = False
        else:
            self.add(passed=1)
            self.is_exact = False
        self._start_package()

    @on(r"\? +\t\S+\t\[no test files\]")
    def _no_test_files(self) -> None:
        self.add()

    @on(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
    def _not_built(self, package: str) -> None:
        if package.startswith("."):  # a folder that held a package would go by its import path
            self.add()
        else:
            self.add_unloadable(package)
