"""Reopening the last finished task: its files go back to where they were, with their records."""

import os
from contextlib import ExitStack
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.evidence import run_history
from gate_check.ledger import discovery, last_finished, layout, retired
from gate_check.ledger.last_finished import Task
from gate_check.ledger.project import Project
from gate_check.storage import journal, store
from gate_check.system import installation, locks
from gate_check.tasks import ending, retired_files


def reopen(finished: Project) -> Project:
    """`finished` is what `last_finished.find` gave. Returns its ledgers, open again."""
    root = finished.root
    for ledger in finished.require_sound().ledgers:
        if ledger.closed:
            remedy = f"begin a new task with `{installation.command('init')}`"
            raise GateCheckError(f"was closed, so it is not reopened; {remedy}", ledger.file)
    with locks.locked(root):
        for task in last_finished.tasks(root):
            if retired.folder_in(root, task.folder_name) == finished.retired_folder:
                _move_files(root, task)
                _move_records(root, task)
    if finished.named:
        return discovery.find([str(ledger.origin) for ledger in finished.ledgers])
    return discovery.discover(root, finished.scopes)


def _move_files(root: Path, task: Task) -> None:
    """Move all of them, or none."""
    plans = {(layout.home_of(Path(key)) / layout.PLAN).as_posix() for key in task.ledgers}
    keys = [*task.ledgers, *(key for key in plans if os.path.lexists(root / task.retired_key(key)))]
    with ExitStack() as undo:
        for key in keys:
            if os.path.lexists(root / key):
                remedy = f"move it away, or begin a new task with `{installation.command('init')}`"
                raise GateCheckError(f"is in the way of the finished task's own; {remedy}", key)
            try:
                retired_files.move(root, task.retired_key(key), key)
            except OSError as error:
                message = f"cannot be moved back ({cause(error)}); make its folders writable"
                raise GateCheckError(message, task.retired_key(key)) from error
            undo.callback(retired_files.move, root, key, task.retired_key(key))
        undo.pop_all()
    for key in keys:
        retired_files.remove_empty_folders(root, task.retired_key(key))


def _move_records(root: Path, task: Task) -> None:
    contract = ending.contract_of(root)
    for key in task.ledgers:
        contract.move(root, task.retired_key(key), key, finished=False)
        run_history.move(root, task.retired_key(key), key)
        journal.add(root, "reopened", ledger=key, text=f"from {task.retired_key(key)}")
    with store.locked(root):
        others = [one for one in last_finished.tasks(root) if one.folder_name != task.folder_name]
        last_finished.save(root, others)
