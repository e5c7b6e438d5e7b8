"""The commit that a task's work is measured from."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from gate_check.agents import caller
from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.contract import earlier_work, turn_starts
from gate_check.contract.baseline import Baseline
from gate_check.contract.local_baselines import LocalBaselines
from gate_check.contract.start import Start
from gate_check.inputs.index import InputIndex
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.storage import store
from gate_check.system import fs, worktree

_RECORD = "task-starts.json"


class Origin(Struct):
    """A task's base as it was last worked out, and how to work it out again."""

    base: Annotated[str | None, Stored("base")]
    start: Annotated[Start, Stored("start")]


class Begun(Struct):
    """The ledgers that `init` wrote, until each has a baseline."""

    ledgers: Annotated[dict[str, Origin], Stored("ledgers")] = field(default_factory=dict)


class Base(NamedTuple):
    commit: str | None  # None outside git, and for a task that began before the first commit
    first_commit: str | None = None  # what it was before it moved
    earlier_work: Listing | None = None  # what differed from that commit, and is not the task's


def of(project: Project) -> Base:
    """It writes nothing."""
    if project.base:
        return Base(project.base, project.base)
    root = project.root
    if project.ledgers:
        root = project.ledgers[0].root
    top = worktree.find_top(root)
    if not top:
        return Base(None)
    baselines = LocalBaselines()
    origin = origin_of_work(project, root, baselines)
    if origin is None:
        head = baselines.head(root)
        return Base(head, head, earlier_work.left(root, top, head))
    commit = baselines.arrivals(root, origin.base, origin.start).base
    return Base(commit, origin.start.first_base, origin.start.earlier_work)


def begin(root: Path, written: Sequence[Path], start: Start | None = None) -> None:
    """`init` has written these files. They join the open task, or else begin one at `start`."""
    paths = [path for path in written if path.is_relative_to(root)]
    if not paths or not worktree.find_top(root):
        return
    keys = [fs.label(path, root) for path in paths]
    baselines = LocalBaselines()
    with store.locked(root):
        for key in keys:
            earlier = baselines.find(root, key, None)
            if earlier and earlier.finished:
                baselines.end_without_finish(root, earlier)
        begun = _load(root)
        for key in list(begun.ledgers):
            if key in keys or not os.path.lexists(root / key):
                del begun.ledgers[key]
        of_open_task = _of_other_ledgers(root, keys, baselines, begun)
        if of_open_task:
            origin = of_open_task
        elif start:
            origin = _new_origin(root, start)
        else:
            origin = from_now(root)
        begun.ledgers |= dict.fromkeys(keys, origin)
        store.save(root, _RECORD, begun)


def time_of(project: Project) -> float | None:
    """When the task began, if it has."""
    origin = origin_of(project.ledgers[0].root, project.ledgers, LocalBaselines())
    if origin is None:
        return None
    return origin.start.time


def from_now(root: Path) -> Origin:
    return _new_origin(root, Start.now(root))


def _new_origin(root: Path, start: Start) -> Origin:
    """The agent may have edited the standing ledger before it began the task."""
    turn = turn_starts.latest(root, caller.session_ids())
    if turn:
        start.standing = turn.standing
    elif os.path.lexists(root / layout.STANDING_LEDGER):
        file = LocalBaselines().file(root, layout.STANDING_LEDGER)
        if not file or not start.head or file.at(start.head) is None:
            start.standing = turn_starts.keep_standing_ledger(root)
    return Origin(start.head, start)


def origin_of_work(project: Project, root: Path, baselines: LocalBaselines) -> Origin | None:
    """The task's. With only standing gates, the present turn's."""
    if project.task_ledgers:
        return origin_of(root, project.ledgers, baselines)
    turn = turn_starts.latest(root, project.sessions)
    if turn is None:
        return None
    return Origin(turn.first_base, turn)


def origin_of(root: Path, ledgers: Sequence[Ledger], baselines: LocalBaselines) -> Origin | None:
    """That of whichever ledger began first. None if the task has not begun."""
    begun = _load(root)
    ledgers = [ledger for ledger in ledgers if ledger.root == root and not ledger.only_guards]
    origins = []
    for ledger in ledgers:
        baseline = baselines.find(root, ledger.key, ledger)
        if baseline and not baseline.finished and baseline.title != ledger.title:
            baselines.catch_up(root, baseline, ledger, InputIndex([ledger]))  # it may have ended
        if baseline is None or baseline.closed or baseline.has_given_way_to(ledger):
            baseline = baselines.taken_up_by(ledger)
        if baseline:
            origins.append(_of_baseline(baseline))
        elif ledger.key in begun.ledgers:
            origins.append(begun.ledgers[ledger.key])
    keys = [ledger.key for ledger in ledgers]
    return _earliest(origins) or _of_other_ledgers(root, keys, baselines, begun)


def forget_beginning(root: Path, key: str) -> None:
    """For when a ledger has a baseline, or has ended. The caller holds the store's lock."""
    begun = _load(root)
    if begun.ledgers.pop(key, None):
        store.save(root, _RECORD, begun)


def _of_other_ledgers(
    root: Path, keys: list[str], baselines: LocalBaselines, begun: Begun
) -> Origin | None:
    """A ledger that is new, or was named alone, is part of the task that is open in its scope."""
    scopes = {layout.scope_of(root / key) for key in keys}
    origins = []
    for key in dict.fromkeys([*baselines.other_keys(root, keys), *begun.ledgers]):
        is_other = key not in keys and key != layout.STANDING_LEDGER
        if not is_other or layout.scope_of(root / key) not in scopes:
            continue
        is_there = os.path.lexists(root / key)
        baseline = baselines.find_by_key(root, key)
        if baseline and not baseline.closed and (is_there or not baseline.finished):
            origins.append(_of_baseline(baseline))
        elif is_there and key in begun.ledgers:
            origins.append(begun.ledgers[key])
    return _earliest(origins)


def _of_baseline(baseline: Baseline) -> Origin:
    return Origin(baseline.base, baseline.known_start)


def _earliest(origins: list[Origin]) -> Origin | None:
    return min(origins, key=lambda origin: origin.start.time, default=None)


def _load(root: Path) -> Begun:
    return store.load(root, _RECORD, Begun) or Begun()
