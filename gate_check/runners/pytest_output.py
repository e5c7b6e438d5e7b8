"""The output of pytest."""

import re

from gate_check.runners.reader import Counts, Reader, on

_PYTEST_COUNT = r"\d++ [a-z]++(?: (?!in )[a-z]++)?"
_PYTEST_OUTCOMES = {
    "passed",
    "failed",
    "skipped",
    "deselected",
    "xfailed",
    "xpassed",
    "error",
    "errors",
}


class Pytest(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._start_session()

    def _start_session(self) -> None:
        self.is_quoting = False
        self._is_in_short_summary = False
        self._has_collected = False
        self._nested_runs = 0
        self._last_quoted_summary = ""
        self._files_not_loaded: set[str] = set()
        self._headings: list[str] = []
        self._has_listed_failures = False
        self._setup_errors = 0
        self._failed_subtests = 0

    @on(r"=+ test session starts =+")
    def _session(self) -> None:
        if self.is_quoting:
            self._nested_runs += 1

    @on(r"-+ Captured \w+ \w+ -+")
    def _captured(self) -> None:
        self.is_quoting = True

    @on(r"collected [1-9]\d* items?")
    def _collected(self) -> None:
        if not self.is_quoting:
            self._has_collected = True

    @on(r"[.sxXFE]++ ++\[100%\]")
    def _quiet_progress(self) -> None:
        if self.is_quoting:  # a nested `pytest -q` has no other heading
            self._nested_runs = max(self._nested_runs, 1)

    @on(r"=+ short test summary info =+")
    def _short_summary(self) -> None:
        if not self._nested_runs:
            self.is_quoting = False
            self._is_in_short_summary = True

    @on(r"=+ (?:PASSES|XFAILURES|XPASSES) =+")
    def _other_reports(self) -> None:
        if not self._nested_runs:
            self._has_listed_failures = True  # the headings from here on are not of failures

    @on(r"_++ (?!_ )(.+) _+")
    def _heading(self, title: str) -> None:
        if self._nested_runs or self._has_listed_failures:
            return
        if title.startswith("ERROR collecting "):
            self._files_not_loaded.add(title.removeprefix("ERROR collecting "))
            return
        if title.startswith("ERROR at setup of "):
            self._setup_errors += 1
        self._headings.append(re.sub(r"^ERROR at \w+ of ", "", title))

    @on(r"(FAILED|ERROR|SUBFAIL(?=.*::).*?(?= \S*::)) (\S.*)")
    def _listed_failure(self, outcome: str, text: str) -> None:
        if not self._is_in_short_summary:
            return
        name = _test_id(text)
        if outcome == "ERROR" and "::" not in name:
            self._files_not_loaded.add(name)
            return
        if outcome.startswith("SUB"):
            self._failed_subtests += 1
        self._has_listed_failures = True
        self._headings.clear()  # these names are fuller
        self.add_name(name)

    @on(r"ERROR: (?:file or directory )?not found: .*")
    def _not_found(self) -> None:
        self.may_have_run_more = False

    @on(r"!+ (?:stopping after \d+ failures|.*Interrupt.*|.*Exit: .*) !+")
    def _cut_short(self) -> None:
        if not self._nested_runs:
            self.is_exact = False

    @on(r"ImportError while loading conftest '(.+)'\.")
    def _broken_conftest(self, path: str) -> None:
        if not self.is_quoting:
            self.add_unloadable(path)

    @on(
        rf"(=+ )?(no tests ran|{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*+)"
        r" in \d+\.\d\d(?:s| seconds)(?: \([\w:, ]+\))?(?: =+)?"
    )
    def _summary(self, rule: str, text: str) -> None:
        counts = Counts(text)
        if self._nested_runs:
            self._nested_runs -= 1
            self._last_quoted_summary = text
            return
        has_only_warnings = bool(rule) and set(counts) <= {"warning", "warnings"}
        if "collected" in text:
            self._start_session()
        elif text == "no tests ran" or has_only_warnings or _PYTEST_OUTCOMES & set(counts):
            self._count(counts)

    def _count(self, counts: Counts) -> None:
        errors = counts["error"] + counts["errors"]
        test_errors = max(errors - len(self._files_not_loaded), 0)
        self.add(
            passed=counts["passed"] + counts["xpassed"],
            failed=counts["failed"] + test_errors,
            skipped=counts["skipped"] + counts["xfailed"],
        )
        if errors:
            for name in self._files_not_loaded:
                self.add_unloadable(name)
        if errors or counts["failed"]:
            for name in self._headings:
                self.add_name(name)
        # A test is counted again for an error in its teardown, and for each subtest that fails.
        if test_errors > self._setup_errors or self._failed_subtests:
            self.is_exact = False
        if self._has_collected and not _PYTEST_OUTCOMES & set(counts):
            self.may_have_run_more = True  # as with --fixtures and --setup-plan
        self._start_session()

    def finish(self) -> None:
        if self._last_quoted_summary:  # a nested run printed no summary, and took the outer one
            self._count(Counts(self._last_quoted_summary))
            self.is_exact = False


def _test_id(text: str) -> str:
    """The id in `id - message`. Its parameters may hold a dash too."""
    name = text.partition(" - ")[0]
    if "[" in name and not name.endswith("]") and "] - " in text:
        return text.partition("] - ")[0] + "]"
    return name
