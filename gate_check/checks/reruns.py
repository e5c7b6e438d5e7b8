"""Choosing the gates to run again because they missed files that another check wrote."""

from collections import Counter

from gate_check.checks.changes import ChangedFiles
from gate_check.checks.pool import Job

# Two checks that each write something new every time would otherwise take turns for ever.
_MOST_REWRITES = 2


class Reruns:
    """What one call has learnt of its gates, by qualified id.

    Gates that may write files go first, one command at a time, so that it is known who wrote what.
    The others then run together.
    """

    def __init__(self) -> None:
        self._missed: set[str] = set()
        self._writers: set[str] = set()
        self._rewrites: Counter[str] = Counter()
        self._rounds = 0
        self._ever_missed: set[str] = set()

    @property
    def exhausted(self) -> set[str]:
        """The gates that have written files on every rerun, and are not run again."""
        return {gate_id for gate_id, count in self._rewrites.items() if count >= _MOST_REWRITES}

    def note(self, jobs: list[Job], changed: ChangedFiles) -> None:
        """Take in a round that has just run."""
        ran = {job.id for job in jobs}
        if self._rounds and ran <= self._writers:
            self._rewrites.update(changed.writers)
        self._rounds += 1
        self._writers = (self._writers - ran) | changed.writers
        self._missed = (self._missed - ran) | changed.missed_by
        self._ever_missed |= changed.missed_by

    @property
    def are_wanted(self) -> bool:
        return bool(self._missed)

    def next_round(self, runnable: list[Job]) -> list[Job]:
        """Those to run next, of the stale and approved jobs."""
        # A limit that no project of well-behaved checks reaches. What is left stays stale.
        if self._rounds > 10 + 4 * len(self._ever_missed):
            return []
        missed = [job for job in runnable if job.id in self._missed]
        for writer in missed:
            if writer.id in self._writers:
                return [
                    job
                    for job in missed
                    if job.id in self._writers and job.resolved.check == writer.resolved.check
                ]
        return missed
