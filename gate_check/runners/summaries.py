"""How many tests a check ran, read from what its runners printed."""

from typing import NamedTuple

from gate_check.runners.build_tool_output import Dotnet, Gradle, Maven
from gate_check.runners.javascript_output import Ava, Bun, Jest, Mocha, Vitest
from gate_check.runners.lines import plain_lines
from gate_check.runners.native_output import Cargo, Go, Nextest
from gate_check.runners.pytest_output import Pytest
from gate_check.runners.reader import MOST_NAMES, Reader
from gate_check.runners.rspec_output import Rspec
from gate_check.runners.tap_output import Node, Tap
from gate_check.runners.unittest_output import Unittest

_MOST_STREAMS = 300
_NAME_FILTERS = ("--test-name-pattern", "--test-skip-pattern", "--test-only")


class TestRun(NamedTuple):
    runners: tuple[str, ...]
    ran: int  # passed or failed
    failed: int
    skipped: int
    unloadable: int  # test files that could not be collected, imported or compiled
    failed_names: tuple[str, ...]  # of failed tests and unloadable files, sorted; 50 at most
    is_exact: bool  # False if `ran` is not the number of tests that a whole run has


class Runner(NamedTuple):
    name: str
    reader: type[Reader]
    marks: tuple[bytes, ...]  # output with none of these is not read. Colour never splits one


_PYTEST_MARKS = (b"passed", b"failed", b" skipped", b" deselected", b"no tests ran", b" error")

RUNNERS = (
    Runner("pytest", Pytest, (*_PYTEST_MARKS, b"session starts", b"loading conftest")),
    Runner("unittest", Unittest, (b"Ran ",)),
    Runner("jest", Jest, (b"Test Suites:", b"No tests found")),
    Runner("vitest", Vitest, (b"Test Files", b"No test files found,")),
    Runner("mocha", Mocha, (b" passing", b"No test files found", b"Exception during run")),
    Runner("node", Node, (b" duration_ms ", b"Could not find '")),
    Runner("bun", Bun, (b"bun test", b" across ")),
    Runner("ava", Ava, ("─".encode(),)),
    Runner("tap", Tap, (b"1..",)),
    Runner("cargo", Cargo, (b"test result: ", b"could not compile", b"no test target")),
    Runner("nextest", Nextest, (b"Nextest", b" run: ")),
    Runner("go", Go, (b"ok  \t", b"FAIL\t", b"[no test files]")),
    Runner("maven", Maven, (b"Tests run: ", b"surefire", b"Failed to execute goal")),
    Runner("gradle", Gradle, (b"BUILD SUCCESSFUL", b"BUILD FAILED", b" completed, ")),
    Runner("dotnet", Dotnet, (b", Total: ", b"Total tests: ", b" summary: ", b"No test ")),
    Runner("rspec", Rspec, (b" example",)),
)


def read(output: bytes, command: str = "") -> TestRun | None:
    """The sum of the runs in a check's output, or None if it does not tell.

    The check's command settles one doubt: why Node reports a file with no tests in it.
    """
    runners = [runner for runner in RUNNERS if any(mark in output for mark in runner.marks)]
    if not runners:
        return None
    found = []
    may_have_run_more = False
    is_filtered = any(option in command for option in _NAME_FILTERS)
    for readers in _read_streams(output, runners):
        for runner, reader in zip(runners, readers, strict=True):
            reader.finish()
            if reader.is_recognised:
                found.append((runner.name, reader))
            if reader.may_have_run_more and not (is_filtered and isinstance(reader, Node)):
                may_have_run_more = True
    if not found:
        return None
    run = _added_up(found)
    if may_have_run_more and not run.ran and not run.unloadable:
        return None
    return run


def _read_streams(output: bytes, runners: list[Runner]) -> list[list[Reader]]:
    """For each stream, a reader for each runner, which has read it."""
    streams: dict[str, list[Reader]] = {}
    quoting: dict[str, Reader] = {}
    for stream, line in plain_lines(output):
        if stream not in streams:
            if len(streams) >= _MOST_STREAMS:
                stream = "the rest"
            if stream not in streams:
                streams[stream] = [runner.reader() for runner in runners]
        if stream in quoting:
            quoting[stream].feed(line)
            if not quoting[stream].is_quoting:
                del quoting[stream]
            continue
        for reader in streams[stream]:
            reader.feed(line)
            if reader.is_quoting:
                quoting[stream] = reader
    return list(streams.values())


def _added_up(found: list[tuple[str, Reader]]) -> TestRun:
    readers = [reader for _, reader in found]
    names: set[str] = set()
    for reader in readers:
        if reader.failed or reader.unloadable:
            names.update(reader.names)
    return TestRun(
        runners=tuple(sorted({name for name, _ in found})),
        ran=sum(reader.passed + reader.failed for reader in readers),
        failed=sum(reader.failed for reader in readers),
        skipped=sum(reader.skipped for reader in readers),
        unloadable=sum(reader.unloadable for reader in readers),
        failed_names=tuple(sorted(names)[:MOST_NAMES]),
        is_exact=all(reader.is_exact for reader in readers),
    )
