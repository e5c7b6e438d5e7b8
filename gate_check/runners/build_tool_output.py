"""The output of Maven, Gradle and dotnet."""

from gate_check.runners.reader import Counts, Reader, on

_LEVEL = r"(?:\[(?:INFO|WARN|WARNING|ERROR)\] )?"


class Maven(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._ended_on_no_tests = False

    # A class's line goes on to give its time, so this is the total of one module.
    @on(
        rf"{_LEVEL}Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)"
        r"(?:, Flakes: \d+)?"
    )
    def _total(self, tests: str, failures: str, errors: str, skipped: str) -> None:
        failed = int(failures) + int(errors)
        self.add(passed=int(tests) - failed - int(skipped), failed=failed, skipped=int(skipped))

    @on(rf"{_LEVEL}(?!Tests run: |\[)(\S.*?)(?: --| ) Time elapsed: .* <<< (?:FAILURE|ERROR)!")
    def _failure(self, name: str) -> None:
        self.add_name(name)

    @on(r"\[INFO\] Tests are skipped\.")
    def _skipped(self) -> None:
        self.add()

    @on(r"\[INFO\] No tests to run\.")
    def _no_tests(self) -> None:
        self._ended_on_no_tests = True

    @on(r"\[INFO\] --- \S+ \(.+\) @ \S+ ---")
    def _next_goal(self) -> None:
        self._ended_on_no_tests = False  # `mvn package` need have no tests

    @on(r"\[ERROR\] Failed to execute goal (\S+) \(.+?\) on project ([^\s:]+): (.*)")
    def _goal_failed(self, goal: str, project: str, cause: str) -> None:
        if goal.endswith((":testCompile", ":test-compile")):
            self.add_unloadable(project)
        elif cause.startswith(("No tests were executed", "No tests matching pattern")):
            self.add()

    def finish(self) -> None:
        if self._ended_on_no_tests:
            self.add()


class Gradle(Reader):
    """It gives a count only for a task that fails, so no count is of the whole build."""

    def __init__(self) -> None:
        super().__init__()
        self.is_exact = False

    @on(r"(\d+) tests? completed, (\d+ failed(?:, \d+ skipped)?)")
    def _summary(self, tests: str, text: str) -> None:
        counts = Counts(text)
        passed = int(tests) - counts["failed"] - counts["skipped"]
        self.add(passed=passed, failed=counts["failed"], skipped=counts["skipped"])

    @on(r"(\w[^>]* > .+) FAILED")
    def _failure(self, name: str) -> None:
        self.add_name(name)

    @on(r"Execution failed for task '(\S*:compile\w*Test\w*)'.*")
    def _not_compiled(self, task: str) -> None:
        self.add_unloadable(task)

    @on(r"> No tests found for given includes: .*")
    def _none_found(self) -> None:
        self.add()

    @on(r"BUILD SUCCESSFUL in .*")
    def _success(self) -> None:
        self.may_have_run_more = True


class Dotnet(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._is_in_list = False

    @on(r"(?:Passed|Failed|Skipped)! +- Failed: +(\d+), Passed: +(\d+), Skipped: +(\d+), Total: .*")
    def _project(self, failed: str, passed: str, skipped: str) -> None:
        self.add(passed=int(passed), failed=int(failed), skipped=int(skipped))

    @on(r"Test summary: total: \d+[,;] failed: (\d+)[,;] succeeded: (\d+)[,;] skipped: (\d+).*")
    def _terminal_summary(self, failed: str, passed: str, skipped: str) -> None:
        self._project(failed, passed, skipped)

    @on(r"Test run summary: .*|Total tests: \d+")
    def _start_of_list(self) -> None:
        self._is_in_list = True

    # The detailed logger and Microsoft.Testing.Platform give each count a line.
    @on(r" +(Passed|Failed|Skipped|succeeded|failed|skipped): (\d+)")
    def _listed_count(self, label: str, number: str) -> None:
        if self._is_in_list:
            label = label.lower().replace("succeeded", "passed")
            self.add(**{label: int(number)})

    @on(r" +(?:Total time|duration): .*")
    def _end_of_list(self) -> None:
        self._is_in_list = False

    @on(r"(?:  Failed|failed) (.+) [\[(][<\d ms]+[\])]")
    def _failure(self, name: str) -> None:
        self.add_name(name)

    @on(r"No test (?:matches the given testcase filter|is available in) .*")
    def _none_found(self) -> None:
        self.add()
