"""Closing ledgers: the one way in which the `close` command and the loop end a task."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError, Problem
from gate_check.contract import carried_over, work
from gate_check.contract.finished import CLOSED_FINISHED, CLOSED_STALE
from gate_check.contract.from_history import LocalContract
from gate_check.coordination import sessions
from gate_check.ledger import discovery, edit, layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status.closing import unfinished_among
from gate_check.status.measure import Needs, measure
from gate_check.status.model import ProjectStatus
from gate_check.storage import journal, store
from gate_check.system import fs
from gate_check.tasks import ending


class Place(NamedTuple):
    """Where a ledger is, or was before it was deleted."""

    root: Path
    key: str


class Closed(NamedTuple):
    files: list[str]
    unfinished: list[str]
    notes: list[str]
    released: bool = False  # with nothing left to close, the last task is no longer guarded


def close(
    status: ProjectStatus,
    ledgers: Sequence[Ledger],
    reason: str | None,
    deleted: Sequence[Place] = (),
    *,
    was_judged: bool = False,
) -> Closed:
    """Mark the ledgers as closed, and end their contracts, leases and owners.

    Without a reason, nothing is closed unless all is finished. `was_judged` says that the loop's
    closeout has stood in for `finish`.
    """
    contract = LocalContract(status.project, status.files)
    unfinished = unfinished_among(ledgers, status, was_judged=was_judged)
    refusals = _refusals(contract, unfinished, deleted, reason)
    if refusals:
        raise GateCheckError.of(refusals)

    not_met = {gate.ledger for gate in status.every_gate if not gate.state.is_met}
    is_whole_project = not status.project.named and len(ledgers) == len(status.project.ledgers)
    if ledgers and is_whole_project and not not_met and not unfinished:
        _hand_on_the_work(status)
    keys_of = defaultdict(list)  # by root, and by what the journal says of them
    for ledger in ledgers:
        if reason:
            text = reason
        elif status.carried_over.is_in(ledger):
            text = carried_over.CLOSED_TEXT
        elif ledger in not_met:
            text = CLOSED_STALE
        else:
            text = CLOSED_FINISHED
        edit.close(ledger, text)
        contract.end(ledger.root, ledger.key, reason if ledger in unfinished else None)
        keys_of[ledger.root, text].append(ledger.key)
        if not ledger.is_retired and not ledger.is_standing:
            ending.release_lease(ledger)
            ending.release_last_finished(ledger.root, ledger.scope)
    for root, key in deleted:
        contract.end(root, key, reason)
        keys_of[root, reason or CLOSED_FINISHED].append(key)
    for (root, text), keys in keys_of.items():
        ending.record(root, keys, text)

    if ledgers and is_whole_project and not unfinished and not deleted:
        contract.forget_ended()
    files = [ledger.file for ledger in ledgers] + [place.key for place in deleted]
    paths = {ledger.path for ledger in ledgers} | {root / key for root, key in deleted}
    notes = ending.notes_on_servers(paths, ledgers)
    if any(due.ledger in ledgers for due in status.due_replays):
        notes.append("the agreed tests had changed, and only `finish` would have replayed them")
    return Closed(files, [ledger.file for ledger in unfinished], notes)


def _hand_on_the_work(status: ProjectStatus) -> None:
    with store.tolerated():
        the_work = work.of(status.project, status.files)
        if the_work:
            the_work.hand_on(with_tests=not status.due_replays)


def _refusals(
    contract: LocalContract,
    unfinished: dict[Ledger, str],
    deleted: Sequence[Place],
    reason: str | None,
) -> list[Problem]:
    problems = []
    for root, key in deleted:
        if not contract.is_in_force(root, key):
            problems.append(Problem(f"no such gate file: {key}; check the name"))
    if reason:
        return problems
    remedy = 'nothing was closed. Say why with -m "<why>"'
    for ledger, cause in unfinished.items():
        problems.append(Problem(f"is unfinished ({cause}); {remedy}", ledger.file))
    return problems or [Problem(f"was deleted unfinished; {remedy}", key) for _, key in deleted]


def close_as_asked(
    names: Sequence[str], root: str | None, scope: str | None, reason: str | None
) -> Closed:
    """Close the named ledgers, deleted ones too. With no name, close all of the project's."""
    if caller.worker_role():
        remedy = "write `BLOCKED: <id> <reason>` instead"
        raise GateCheckError(f"a worker of the loop closes nothing; {remedy}")
    if names:
        project, deleted = _find_named(names, root, scope)
        status = measure(project, needs=Needs.NOTHING)
    else:
        project = discovery.find((), root, scope)
        status = measure(project, needs=Needs.NOTHING)
        deleted = _deleted_unfinished(status)
        if not (project.ledgers or project.has_ended_tasks or deleted):
            raise GateCheckError.of([project.nothing_found()])
    still_open = [ledger for ledger in project.ledgers if ledger.closed is None]
    if reason and not (names or still_open or deleted):
        return Closed([], [], [], released=_release_ended(project, reason))
    if not reason:
        # A retired ledger is closed already, but one that was put there unfinished takes a reason.
        still_open = [ledger for ledger in still_open if not ledger.is_retired]
    return close(status, still_open, reason, deleted)


def _release_ended(project: Project, reason: str) -> bool:
    is_released = sessions.release_ended(project.root, project.scope, reason)
    if is_released:
        journal.add(project.root, "released", text=reason)
    return is_released


def _find_named(
    names: Sequence[str], root: str | None, scope: str | None
) -> tuple[Project, list[Place]]:
    start = discovery.find_root(root) if root else Path.cwd()
    existing = []
    deleted = []
    for name in names:
        path = discovery.ledger_path(name, start)
        if os.path.lexists(path):
            existing.append(name)
        else:
            its_root = layout.root_of(path)
            deleted.append(Place(its_root, fs.label(path, its_root)))
    if not existing:
        return Project(start, [], [], named=True), deleted
    return discovery.find(existing, root, scope), deleted


def _deleted_unfinished(status: ProjectStatus) -> list[Place]:
    root = status.project.root
    keys = dict.fromkeys(disclosure.file for disclosure in status.unexplained)
    return [Place(root, key) for key in keys if not os.path.lexists(root / key)]
