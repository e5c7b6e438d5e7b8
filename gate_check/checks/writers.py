"""Which checks wrote some files, and so which checks cannot have seen them."""

from collections.abc import Iterable
from pathlib import Path

from gate_check.checks.execute import Timing
from gate_check.checks.pool import Result
from gate_check.system import file_clock, git


class Writers:
    """Goes by the files' dates. Where those leave doubt, every check that fits is a writer."""

    def __init__(self, top: Path, names: Iterable[str], results: list[Result]) -> None:
        runs = {result.timing for result in results if result.timing}
        self._runs: set[Timing] = set()
        folders: set[Path] = set()
        changes = set()
        for name in names:
            path = git.on_disk(top, name)
            changes.add(file_clock.last_change(path))
            folders.update(path.parents[: name.count("/")])
        for change in changes:
            # A file that is gone, or whose date fits no check, could be the work of any.
            self._runs |= _during(change, runs) or runs
        # Moving a folder into place leaves the dates of its files as they were.
        for folder in folders:
            if file_clock.may_have_been_moved(folder):
                self._runs |= _during(file_clock.last_change(folder), runs)

    def were_seen_by(self, result: Result) -> bool:
        """Whether every writer, other than the result's own run, had ended before that began."""
        own = result.timing
        if own is None:
            return False
        return all(run is own or run.ended <= own.started for run in self._runs)


def _during(change: file_clock.Period | None, runs: set[Timing]) -> set[Timing]:
    if change is None:
        return set()
    return {run for run in runs if run.period.overlaps(change)}
