"""What the parts of one running loop share."""

from dataclasses import dataclass

from gate_check import journal, local
from gate_check.errors import GateCheckError
from gate_check.ledger.project import Project
from gate_check.loop import memory as memories
from gate_check.loop.backends import Backend
from gate_check.loop.memory import Memory
from gate_check.loop.situation import Limits
from gate_check.oracle import runner
from gate_check.tree import verdict
from gate_check.tree.verdict import Status

DEFAULT_BUDGET = 30 * 60


class HandoffError(Exception):
    """The loop cannot go on until a person does something. The message says what."""


@dataclass(frozen=True)
class Settings:
    backends: dict[str, Backend]
    limits: Limits
    checks: runner.Options
    budget: int = DEFAULT_BUDGET
    promise: str | None = None
    skip_permissions: bool = False


class Watcher(runner.Listener):
    """Hears what the loop does, besides what its runs do."""

    def event(self, text: str) -> None:
        pass

    def waiting(self, status: Status, memory: Memory) -> None:
        pass


@dataclass
class Context:
    project: Project
    settings: Settings
    watcher: Watcher
    memory: Memory

    def measure(self) -> Status:
        self.project = self.project.reread()
        return verdict.measure(self.project, expect_ledgers=False)

    def save(self) -> None:
        if not memories.save(self.project, self.memory):
            raise GateCheckError(f"the loop cannot keep its counts; make {local.FOLDER}/ writable", self.project.root)

    def tell(self, event: str, text: str, **about: str | None) -> None:
        journal.add(self.project.root, event, text=text, **{key: value for key, value in about.items() if value})
        self.watcher.event(" ".join(filter(None, (*about.values(), text))))
