"""What the parts of one running loop share."""

from dataclasses import dataclass

from gate_check.base.errors import GateCheckError
from gate_check.checks import runner
from gate_check.ledger import discovery
from gate_check.ledger.project import Project
from gate_check.loop import loop_state
from gate_check.loop.backends import Backend
from gate_check.loop.loop_state import LoopState
from gate_check.loop.situation import Limits
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus
from gate_check.storage import journal, store

DEFAULT_BUDGET = 30 * 60


class HandoffError(Exception):
    """The loop cannot go on until a person does something. The message says what."""


@dataclass(frozen=True)
class Settings:
    backends: dict[str, Backend]
    limits: Limits
    checks: runner.RunOptions
    budget: int = DEFAULT_BUDGET
    promise: str | None = None
    skip_permissions: bool = False


class Watcher(runner.RunListener):
    """Hears what the loop does, besides what its runs do."""

    def event(self, text: str) -> None:
        pass

    def waiting(self, status: ProjectStatus, memory: LoopState) -> None:
        pass


@dataclass
class Context:
    project: Project
    settings: Settings
    watcher: Watcher
    memory: LoopState

    def measure(self) -> ProjectStatus:
        self.project = discovery.reread(self.project)
        return verdict.measure(self.project, expect_ledgers=False)

    def save(self) -> None:
        if not loop_state.save(self.project, self.memory):
            raise GateCheckError(
                f"the loop cannot keep its counts; make {store.FOLDER}/ writable", self.project.root
            )

    def tell(self, event: str, text: str, **about: str | None) -> None:
        journal.add(
            self.project.root,
            event,
            text=text,
            **{key: value for key, value in about.items() if value},
        )
        self.watcher.event(" ".join(filter(None, (*about.values(), text))))
