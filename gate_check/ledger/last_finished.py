"""The last task that was finished in this checkout. Finding it only reads."""

import os
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.ledger import discovery, layout, parse, retired
from gate_check.ledger.project import Project
from gate_check.storage import store
from gate_check.system import fs


class Task(Struct):
    """A task that was retired."""

    folder_name: Annotated[str, Stored("folder")]
    # The keys that its ledgers had while they were open.
    ledgers: Annotated[list[str], Stored("ledgers")]
    scope: Annotated[str | None, Stored("scope")] = None
    named: Annotated[bool, Stored("named")] = False

    def retired_key(self, key: str) -> str:
        return "/".join((*retired.PARENT, self.folder_name, key))

    @property
    def is_sound(self) -> bool:
        """Whether its paths stay inside the project."""
        return retired.is_folder_name(self.folder_name) and all(map(layout.is_key, self.ledgers))


class Finished(Struct):
    # The last of each scope, oldest first.
    tasks: Annotated[list[Task], Stored("tasks")] = field(default_factory=list)


def tasks(root: Path) -> list[Task]:
    record = store.load(root, layout.FINISHED_RECORD, Finished) or Finished()
    return [task for task in record.tasks if task.is_sound]


def save(root: Path, kept: list[Task]) -> None:
    """Hold `store.locked` from `tasks` to here."""
    if kept:
        store.save(root, layout.FINISHED_RECORD, Finished(kept))
    else:
        store.remove(root, layout.FINISHED_RECORD)


def find(root: Path, scope: str | None) -> Project | None:
    """The last one of `scope`, or of any if that is None, unless it is gone or was released."""
    for task in reversed(tasks(root)):
        if scope not in (None, task.scope):
            continue
        if any(os.path.lexists(root / task.retired_key(key)) for key in task.ledgers):
            return load(root, task)
    return None


def load(root: Path, task: Task) -> Project:
    """A ledger that is missing from the task's folder is there with an error."""
    files = [task.retired_key(key) for key in task.ledgers]
    paths = [discovery.ledger_path(file, root) for file in files]
    ledgers = discovery.named_apart([parse.load(path, fs.label(path, root)) for path in paths])
    # Only their names find these ledgers again, and from any folder only their whole paths.
    arguments = tuple(fs.label(path, Path.cwd()) for path in paths)
    if task.named:
        return Project(root, ledgers, [], named=True, arguments=arguments)
    scopes: tuple[str, ...] = ()
    if task.scope:
        scopes = (task.scope,)
    # NEEDS: and the plan may name a ledger that was closed on the way.
    closed = discovery.discover(root, scopes).closed
    return Project(root, ledgers, closed, scopes, arguments=arguments)
