"""The output of jest, vitest, mocha, bun and ava."""

import re

from gate_check.runners.reader import Counts, Reader, on


class Jest(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._failing_file = ""
        self._files_not_loaded: set[str] = set()  # a long run reports each failure twice

    @on(r" ?(PASS|FAIL) ++(.+?)(?: \([\d.]+ ?m?s(?:, \d+ MB heap size)?\))?")
    def _file(self, outcome: str, path: str) -> None:
        self._failing_file = ""
        if outcome == "FAIL":
            self._failing_file = path

    @on(r"  ● (.+)")
    def _failure(self, title: str) -> None:
        if not self._failing_file or title == "Console":
            return
        if title == "Test suite failed to run":
            self._files_not_loaded.add(self._failing_file)
        else:
            self.add_name(f"{self._failing_file} › {title}")

    @on(r"Tests: ++((?:\d+ [a-z]+, )*+\d+ total)")
    def _summary(self, text: str) -> None:
        if not self.previous_line.startswith("Test Suites: "):
            return
        counts = Counts(text)
        skipped = counts["skipped"] + counts["todo"]
        self.add(passed=counts["passed"], failed=counts["failed"], skipped=skipped)
        for path in self._files_not_loaded:
            self.add_unloadable(path)
        self._files_not_loaded.clear()
        self._failing_file = ""
        some_suites = re.search(r" (\d+) of (\d+) total", self.previous_line)
        if some_suites:
            skipped_suites = Counts(self.previous_line)["skipped"]
            if int(some_suites[1]) + skipped_suites < int(some_suites[2]):
                self.is_exact = False

    @on(r"No tests found(?:, exiting with code \d| related to files changed since .*)")
    def _none_found(self) -> None:
        self.add()


class Vitest(Reader):
    """Its failures go to stderr, and so may come after its summary."""

    def __init__(self) -> None:
        super().__init__()
        self._section = ""

    @on(r"⎯+ (.+?)(?: \d+)? ⎯+")
    def _heading(self, title: str) -> None:
        self._section = title

    @on(r" FAIL  (.+)")
    def _failure(self, name: str) -> None:
        if self._section == "Failed Tests":
            self.add_name(name)
        elif self._section == "Failed Suites" and name.endswith(" ]"):
            self.add_unloadable(name.rpartition(" [ ")[0])
        elif self._section == "Failed Suites":  # a hook failed, and its tests count as skipped
            self.add(failed=1)
            self.add_name(name)
            self.is_exact = False

    @on(r" *Tests  (?:no tests|(\d+ [a-z\d |]+) \((\d+)\))")
    def _summary(self, text: str, total: str) -> None:
        if not self.previous_line.lstrip().startswith("Test Files  "):
            return
        counts = Counts(text)
        skipped = counts["skipped"] + counts["todo"] + counts["expected fail"]
        self.add(passed=counts["passed"], failed=counts["failed"], skipped=skipped)
        files = re.search(r"\((\d+)\)$", self.previous_line)
        has_all_files = not files or sum(Counts(self.previous_line).values()) >= int(files[1])
        if not has_all_files or sum(counts.values()) < int(total or 0):
            self.is_exact = False

    @on(r"No test files found, exiting with code \d")
    def _none_found(self) -> None:
        self.add()


class Mocha(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._names_to_come = 0
        self._title: list[str] = []

    @on(r" {0,2}(\d+) passing \(\d+(?:ms|s|m|h)\)")
    def _passing(self, number: str) -> None:
        self.add(passed=int(number))

    @on(r" {0,2}(\d+) (pending|failing)")
    def _others(self, number: str, outcome: str) -> None:
        if not re.match(r" *\d+ (?:passing \(|pending$)", self.previous_line):
            return
        if outcome == "pending":
            self.skipped += int(number)
        else:
            self.failed += int(number)
            self._names_to_come = int(number)

    @on(r"Error: No test files found(?:: .*)?")
    def _none_found(self) -> None:
        self.add()

    @on(r" ?Exception during run: .*")
    def _crash_while_loading(self) -> None:
        self.add_unloadable("")
        self.is_exact = False

    @on(r"  \d+\) (.+)")
    def _failure(self, text: str) -> None:
        if self._names_to_come:
            self._names_to_come -= 1
            self._title = [""]
            self._more_title(text)

    @on(r" {7,}+(.+)")
    def _more_title(self, text: str) -> None:
        """A failure's title has a line for each suite, and ends with a colon."""
        if not self._title:
            return
        self._title.append(text)
        if text.endswith(":") or len(self._title) > 20:
            self.add_name(" ".join(self._title).removesuffix(":"))
            self._title = []
            if re.match(r'"(?:before|after) (?:all|each)" hook', text):
                self.is_exact = False


class Bun(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._counts: dict[str, int] = {}
        self._file = ""
        self._has_file_results = False
        self._files_not_loaded = 0

    @on(r"(?:::group::)?(\S+\.[cm]?[jt]sx?):")
    def _file_heading(self, path: str) -> None:
        self._file = path
        self._has_file_results = False

    @on(r"(\(pass\)|\(fail\)|✓|✗) (.+?)(?: \[[\d.]+m?s\])?")
    def _result(self, outcome: str, name: str) -> None:
        self._has_file_results = True
        if outcome in ("(fail)", "✗"):
            self.add_name(name)
            if name.endswith("(unnamed)"):  # a hook
                self.is_exact = False

    @on(r"# Unhandled error between tests")
    def _error(self) -> None:
        if self._file and not self._has_file_results:
            self.add_unloadable(self._file)
            self._files_not_loaded += 1
            self._file = ""

    @on(r" ++(\d+) (pass|fail|skip|todo)")
    def _count(self, number: str, outcome: str) -> None:
        self._counts[outcome] = int(number)

    @on(r"Ran (\d+) tests? across \d+ files?\. \[[\d.]+m?s\]")
    def _summary(self, total: str) -> None:
        counts = self._counts
        if "pass" in counts:
            self.add(
                passed=counts["pass"],
                failed=counts.get("fail", 0) - self._files_not_loaded,
                skipped=counts.get("skip", 0) + counts.get("todo", 0),
            )
        else:  # --bail gives only the total
            self.add(passed=int(total) - 1, failed=1 - self._files_not_loaded)
            self.is_exact = False
        self._counts = {}
        self._files_not_loaded = 0

    @on(
        r'error: regex ".*" matched 0 tests\. Searched .*'
        r"|The following filters did not match any test files.*"
    )
    def _none_found(self) -> None:
        self.add()


class Ava(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._is_in_summary = False

    @on(r"  [✘✖] \[fail\]: (.+)")
    def _failure(self, text: str) -> None:
        # The title runs straight into the message, so only the messages of ava's own are cut.
        self.add_name(re.split(r" (?:Test failed via|Error thrown in|Rejected promise)", text)[0])

    @on(r"  [✘✖] (\S+) exited with a non-zero exit code: \d+")
    def _crash(self, path: str) -> None:
        self.add_unloadable(path)

    @on(r"  (\d+) tests? (passed|failed|skipped|todo)")
    def _count(self, number: str, outcome: str) -> None:
        follows_count = self._is_in_summary and re.match(r"  \d+ ", self.previous_line)
        self._is_in_summary = bool(follows_count) or self.previous_line == "  ─"
        if not self._is_in_summary:
            return
        if outcome == "passed":
            self.add(passed=int(number))
        elif outcome == "failed":
            # Beside failures, ava does not say how many passed.
            self.add(failed=int(number))
            self.is_exact = False
        else:
            self.add(skipped=int(number))
