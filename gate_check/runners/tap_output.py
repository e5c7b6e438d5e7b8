"""The output of `node --test`, and of any runner that speaks TAP."""

import re

from gate_check.runners.reader import Reader, on

_POINT = r"( *+)(ok|not ok) \d++(?: -)?(?: (.*))?"
_FILE_NAME = r"(?:\S+|(?:/|[A-Za-z]:\\).+)\.[cm]?[jt]sx?"


def _split_directive(text: str) -> tuple[str, bool]:
    """A TAP point's name, and whether it was skipped or is still to do."""
    name, _, directive = f" {text}".partition(" # ")
    return name.strip(), directive.lower().startswith(("skip", "todo"))


class Node(Reader):
    """Node counts a file as a test if it reports no test of its own.

    One that passes may be empty, filtered out, or a script of plain assertions.
    """

    def __init__(self) -> None:
        super().__init__()
        self._counts: dict[str, int] = {}
        self._passed_files = 0
        self._unexplained_files = 0
        self._failed_files = 0
        self._failure = ""
        self._parent = ""
        self._has_children = False
        self._is_filtered_out = False
        self._failed_assertions = 0

    @on(r"[#ℹ] (tests|suites|pass|fail|cancelled|skipped|todo) (\d+)")
    def _count(self, label: str, number: str) -> None:
        self._counts[label] = int(number)

    @on(r"[#ℹ] duration_ms [\d.]+")
    def _summary(self) -> None:
        counts = self._counts
        if {"pass", "fail", "cancelled", "skipped", "todo"} <= set(counts):
            self.add(
                passed=counts["pass"] - self._passed_files,
                failed=counts["fail"] + counts["cancelled"],
                skipped=counts["skipped"] + counts["todo"],
            )
            if self._unexplained_files:
                self.may_have_run_more = True
        self._counts = {}
        self._passed_files = 0
        self._unexplained_files = 0

    @on(r"Could not find '[^']*(?:\.[cm]?[jt]sx?|[/\\]\w*(?:test|spec)\w*/?)'")
    def _none_found(self) -> None:
        self.add()

    @on(r"TAP version \d+")
    def _tap_start(self) -> None:
        self._passed_files = 0
        self._unexplained_files = 0
        self._is_filtered_out = False

    @on(r"1\.\.0")
    def _empty_plan(self) -> None:
        self._is_filtered_out = True

    @on(_POINT)
    def _point(self, indent: str, outcome: str, text: str) -> None:
        name, is_skipped = _split_directive(text)
        self._failure = ""
        if outcome == "not ok" and not is_skipped:
            self._failure = name
        elif not (indent or is_skipped or self._has_children):
            self._top_level_pass(name)
        self._has_children = bool(indent)

    @on(r" ++failureType: '(\w+)'")
    def _tap_failure(self, kind: str) -> None:
        if kind != "subtestsFailed" and not re.fullmatch(_FILE_NAME, self._failure):
            self.add_name(self._failure)

    @on(r"▶ (.+)")
    def _spec_parent(self, name: str) -> None:
        self._parent = name

    @on(r"([✔✖]) (.+) \([\d.]+ms\)")
    def _spec_result(self, mark: str, name: str) -> None:
        self._failure = ""
        if self.previous_line.startswith("test at "):  # in the list of failures, at the end
            self._failure = name
            if not re.fullmatch(_FILE_NAME, name):
                self.add_name(name)
        elif mark == "✔" and name != self._parent:
            self._top_level_pass(name)

    @on(r"(?:# )?AssertionError \[ERR_ASSERTION\].*")
    def _uncaught_assertion(self) -> None:
        self._failed_assertions += 1

    @on(r"  (?:error: )?'test failed'")
    def _file_failed(self) -> None:
        if not re.fullmatch(_FILE_NAME, self._failure):
            return
        if self._failed_assertions:  # a script of plain assertions did run
            self._failed_assertions -= 1
            self.add_name(self._failure)
            self.is_exact = False
        else:
            self._failed_files += 1
            self.add_unloadable(self._failure)
        self._failure = ""

    def _top_level_pass(self, name: str) -> None:
        if re.fullmatch(_FILE_NAME, name):
            self._passed_files += 1
            if not self._is_filtered_out:
                self._unexplained_files += 1
        self._is_filtered_out = False

    def finish(self) -> None:
        self.failed = max(self.failed - self._failed_files, 0)


class Tap(Reader):
    """A point may be a test or one assertion, so the count is never exact."""

    def __init__(self) -> None:
        super().__init__()
        self.is_exact = False
        self._start_run()

    def _start_run(self) -> None:
        self._points = {"passed": 0, "failed": 0, "skipped": 0}
        self._failures: list[str] = []
        self._has_plan = False
        self._has_version = False
        self._depth = 0
        self._title = ""
        self._has_just_failed = False

    @on(r"TAP version \d+")
    def _version(self) -> None:
        self.finish()
        self._has_version = True

    @on(r"1\.\.\d+(?: #.*)?")
    def _plan(self) -> None:
        self._has_plan = True

    @on(_POINT)
    def _point(self, indent: str, outcome: str, text: str) -> None:
        closes_subtests = len(indent) < self._depth
        self._depth = len(indent)
        self._has_just_failed = False
        name, is_skipped = _split_directive(text)
        if closes_subtests and (outcome == "ok" or self._points["failed"]):
            return
        if is_skipped:
            self._points["skipped"] += 1
        elif outcome == "ok":
            self._points["passed"] += 1
        else:
            self._points["failed"] += 1
            self._failures.append(name)
            self._has_just_failed = True

    @on(r"# duration_ms [\d.]+")
    def _was_node(self) -> None:
        self._start_run()

    @on(r"# (?!Subtest)(.+)")
    def _comment(self, text: str) -> None:
        self._title = text

    @on(r"    operator: \w+")
    def _tape_assertion(self) -> None:
        """tape's points are assertions. The test's title is the comment above them."""
        if self._has_just_failed and self._title:
            self._failures[-1] = self._title

    def finish(self) -> None:
        if self._has_plan and (self._has_version or any(self._points.values())):
            self.add(**self._points)
            for name in self._failures:
                self.add_name(name)
        self._start_run()
