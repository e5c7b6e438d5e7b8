"""How a run is asked for, and how it is followed."""

from pathlib import Path
from typing import NamedTuple

from gate_check.checks.pool import Job, Result
from gate_check.ledger.model import Gate

DEFAULT_TIMEOUT = 120


class RunOptions(NamedTuple):
    reverify: bool = False
    approve: bool = False
    jobs: int = 1
    timeout: int = DEFAULT_TIMEOUT
    shell: str | None = None
    cwd: Path | None = None
    # For work that is yet to create its CWD: the gate fails, and that is no error.
    fail_on_missing_cwd: bool = False
    # The caller's session becomes an owner of the ledgers. The loop supervises its own.
    take_ownership: bool = False
    # A gate outside the selection is also run again, if it has missed what a selected one wrote.
    rerun_unselected: bool = False
    also_due: frozenset[Gate] = frozenset()  # these run even if they are met


class RunListener:
    """Is told what a run does, as it does it. This one ignores it all, and approves nothing."""

    def approved(self, jobs: list[Job]) -> None:
        pass

    def ask(self, jobs: list[Job]) -> bool:
        return False

    def starting(self, jobs: list[Job]) -> None:
        pass

    def rerunning(self, jobs: list[Job], litter: set[str]) -> None:
        """Some of these have missed files that other checks wrote."""

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        pass

    def result(self, result: Result) -> None:
        pass
