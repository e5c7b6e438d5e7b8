"""What the parts of one running loop share."""

from dataclasses import dataclass, field
from enum import StrEnum

from gate_check.base.errors import GateCheckError
from gate_check.checks.options import RunListener
from gate_check.checks.pool import Result
from gate_check.ledger import discovery
from gate_check.ledger.project import Project
from gate_check.loop import loop_state, situation
from gate_check.loop.loop_state import LoopState
from gate_check.loop.settings import Settings
from gate_check.status.model import ProjectStatus
from gate_check.storage import journal, store


class HandoffError(Exception):
    """The loop cannot go on until a person does something. The message says what."""

    def __init__(self, message: str, *, is_at_a_limit: bool = False) -> None:
        super().__init__(message)
        self.is_at_a_limit = is_at_a_limit


class LoopEvent(StrEnum):
    """The kinds of journal entry that the loop writes."""

    GENERAL = "loop"
    LAUNCHED = "launched"
    RETURNED = "returned"
    OUTAGE = "outage"


class LoopListener(RunListener):
    """Is told what the loop and its runs do. This base class ignores all of it."""

    def event(self, text: str) -> None:
        pass

    def first_failure(self, result: Result) -> None:
        """A check has failed before any work was done on it, as it should."""

    def step(self, step: str) -> None:
        """Checks are about to run in a copy of the project."""

    def waiting(self, status: ProjectStatus, state: LoopState) -> None:
        """Called many times a second while the loop waits."""


@dataclass
class Context:
    project: Project
    settings: Settings
    listener: LoopListener
    state: LoopState
    archived: list[str] = field(default_factory=list)  # where the last task's ledgers went

    def measure(self) -> ProjectStatus:
        """Read the ledgers again, and return their status."""
        self.project = discovery.reread(self.project)
        return situation.measure_for_loop(self.project)

    def save(self) -> None:
        if not loop_state.save(self.project, self.state):
            message = f"the loop cannot keep its counts; make {store.FOLDER}/ writable"
            raise GateCheckError(message, self.project.root)

    def report(
        self,
        text: str,
        event: LoopEvent = LoopEvent.GENERAL,
        *,
        role: str | None = None,
        ledger: str | None = None,
    ) -> None:
        """Write an event to the journal, and pass it to the listener."""
        subject = {}
        if role:
            subject["role"] = role
        if ledger:
            subject["ledger"] = ledger
        journal.add(self.project.root, event, text=text, **subject)
        self.listener.event(" ".join([*subject.values(), text]))
