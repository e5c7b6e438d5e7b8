"""Which checks wrote some files, and so which checks cannot have seen them."""

from collections.abc import Iterable
from pathlib import Path

from gate_check.checks.execute import Timing
from gate_check.checks.pool import Result
from gate_check.system import file_clock


class Writers:
    """Goes by the files' dates. Where those leave doubt, every check that fits is a writer."""

    def __init__(self, paths: Iterable[Path], results: list[Result]) -> None:
        runs = {result.timing for result in results if result.timing}
        self._runs: set[Timing] = set()
        for change in {file_clock.last_change(path) for path in paths}:
            fitting = {run for run in runs if change and run.period.overlaps(change)}
            # A file that is gone, or whose date fits no check, could be the work of any.
            self._runs |= fitting or runs

    def include(self, result: Result) -> bool:
        return result.timing in self._runs

    def were_seen_by(self, result: Result) -> bool:
        """Whether every writer, other than the result's own run, had ended before that began."""
        own = result.timing
        if own is None:
            return False
        return all(run is own or run.ended <= own.started for run in self._runs)
