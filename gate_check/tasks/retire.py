"""Retiring a finished task: its ledgers move, unchanged, to a new folder in `gates/closed/`.

The move is written down first, and each later step can be done again. So after a kill,
`complete_interrupted` takes it from wherever it had got to.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

from gate_check.base import digests
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.records import Stored
from gate_check.base.structs import Struct
from gate_check.contract.from_history import LocalContract
from gate_check.evidence import run_history
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery, last_finished, layout, retired
from gate_check.ledger.last_finished import Task
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system import locks
from gate_check.tasks import ending, retired_files

_RECORD = "retiring.json"


class Retired(NamedTuple):
    folder: Path
    project: Project  # the ledgers where they now lie
    notes: list[str]  # on what their checks left running


class Retiring(Struct):
    """A move that has begun."""

    task: Annotated[Task, Stored("task")]
    # The digest of each file that moves, by its path from the root.
    files: Annotated[dict[str, str], Stored("files")]


def retire(status: ProjectStatus) -> Retired:
    """Retire the open ledgers, which the caller has found to be finished.

    Ledgers that are retired already stay where they are.
    """
    project = status.project
    # In drawing order, so that the folder is named after the top of the tree.
    ledgers = [node.ledger for node in status.tree.nodes if node.ledger.is_open]
    if not ledgers:
        if not project.retired_folder:
            raise GateCheckError.of([project.nothing_found()])
        return Retired(project.retired_folder, project, [])

    moved = []
    for root in dict.fromkeys(ledger.root for ledger in ledgers):
        own = [ledger for ledger in ledgers if ledger.root == root]
        moved.append(last_finished.load(root, _retire_in(root, own, project)))
    after = moved[0]
    if len(moved) > 1:
        paths = [str(ledger.path) for part in moved for ledger in part.ledgers]
        after = discovery.find(paths)
    notes = ending.notes_on_servers({ledger.path for ledger in ledgers}, ledgers)
    return Retired(after.retired_folder or after.root, after, notes)


def _retire_in(root: Path, ledgers: list[Ledger], project: Project) -> Task:
    with _locked(root, [ledger.key for ledger in ledgers]):
        retired_files.refuse_if_needed(root, ledgers)
        files = {ledger.key: digests.of_bytes(ledger.source.data) for ledger in ledgers}
        for plan in retired_files.plans_that_go_along(root, ledgers):
            files[plan.relative_to(root).as_posix()] = retired_files.digest_of(plan) or ""
        _refuse_if_changed(root, files, project)

        name = retired_files.unused_folder_name(root, ledgers[0])
        keys = [ledger.key for ledger in project.ledgers if ledger in ledgers]
        task = Task(name, keys, project.scope or ledgers[-1].scope, project.named)
        retiring = Retiring(task, files)
        _write_down(root, retiring)
        _move_files(root, retiring)
        _move_records(root, task)
    return task


def complete_interrupted(root: Path) -> None:
    """Complete a move that was cut short. If its files have changed since, undo it instead."""
    retiring = _begun(root)
    if not retiring:
        return
    with _locked(root, retiring.files):
        retiring = _begun(root)  # it may only have been under way
        if not retiring:
            return
        if _can_go_on(root, retiring):
            _move_files(root, retiring)
            _move_records(root, retiring.task)
        else:
            _undo(root, retiring)


def _begun(root: Path) -> Retiring | None:
    retiring = store.load(root, _RECORD, Retiring)
    if retiring and retiring.task.is_sound and all(map(layout.is_key, retiring.files)):
        return retiring
    return None


@contextmanager
def _locked(root: Path, keys: Iterable[str]) -> Iterator[None]:
    """Hold off every edit of these files, and any other move in the project."""
    folders = {root} | {(root / key).parent for key in keys}
    with ExitStack() as stack:
        for folder in sorted(filter(os.path.isdir, folders)):
            stack.enter_context(locks.locked(folder))
        yield


def _refuse_if_changed(root: Path, files: dict[str, str], project: Project) -> None:
    """A ledger that has appeared since is a change too, as it belongs to the same task."""
    changed = [key for key in files if retired_files.digest_of(root / key) != files[key]]
    if not project.named:
        now = discovery.reread(project)
        changed += [ledger.key for ledger in now.task_ledgers if ledger.key not in files]
    if changed:
        raise _changed(changed[0])


def _changed(key: str) -> GateCheckError:
    message = "has changed since it was checked, so nothing was retired; run this command again"
    return GateCheckError(message, key)


def _write_down(root: Path, retiring: Retiring) -> None:
    try:
        store.refuse_if_tracked(root)
    except GateCheckError:
        return  # there is no local history to keep in step
    if not store.save(root, _RECORD, retiring):
        raise GateCheckError(
            "cannot be written, so nothing was retired; make it writable, or free some space",
            root / store.FOLDER,
        )


def _waiting(root: Path, retiring: Retiring) -> list[str]:
    """The files that have not moved yet."""
    task = retiring.task
    return [key for key in retiring.files if not os.path.lexists(root / task.retired_key(key))]


def _can_go_on(root: Path, retiring: Retiring) -> bool:
    waiting = _waiting(root, retiring)
    return all(retired_files.digest_of(root / key) == retiring.files[key] for key in waiting)


def _move_files(root: Path, retiring: Retiring) -> None:
    """Move all of them, or none."""
    with ExitStack() as undo:
        undo.callback(_undo, root, retiring)
        for key in _waiting(root, retiring):
            new_key = retiring.task.retired_key(key)
            try:
                retired_files.move(root, key, new_key)
            except OSError as error:
                remedy = "make its folder and gates/ writable, or free some space"
                message = f"cannot be moved ({cause(error)}), so nothing was retired; {remedy}"
                raise GateCheckError(message, key) from error
            # Editors take no lock.
            if retired_files.digest_of(root / new_key) != retiring.files[key]:
                raise _changed(key)
        undo.pop_all()


def _undo(root: Path, retiring: Retiring) -> None:
    """A file whose old place has been taken stays in the task's folder."""
    for key in retiring.files:
        new_key = retiring.task.retired_key(key)
        if os.path.lexists(root / new_key) and not os.path.lexists(root / key):
            try:
                retired_files.move(root, new_key, key)
            except OSError as error:
                message = f"cannot be moved back to {key} ({cause(error)}); move it by hand"
                raise GateCheckError(message, new_key) from error
    for key in retiring.files:
        retired_files.remove_empty_folders(root, retiring.task.retired_key(key))
    store.remove(root, _RECORD)


def _move_records(root: Path, task: Task) -> None:
    # After a kill, a new ledger may have taken the place of one, and the records are then its own.
    keys = [key for key in task.ledgers if not os.path.lexists(root / key)]
    contract = ending.contract_of(root)
    for key in keys:
        contract.move(root, key, task.retired_key(key))
        run_history.move(root, key, task.retired_key(key))
    project = last_finished.load(root, task)
    for ledger in project.ledgers:
        if ledger.origin.relative_to(root).as_posix() in keys:
            with store.tolerated():
                ending.release_lease(ledger)
    if not task.named:
        LocalContract(project, InputIndex(project.ledgers)).forget_ended()
    ending.release_last_finished(root, task.scope, successor=task)
    folder = "/".join((*retired.PARENT, task.folder_name))
    ending.record(root, keys, f"finished, and moved to {folder}")
    store.remove(root, _RECORD)
