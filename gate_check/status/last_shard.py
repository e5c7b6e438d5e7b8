"""The shard that a CI job has just run, so that its report can leave the others to their jobs."""

from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system import git, worktree
from gate_check.tree import gate_filter
from gate_check.tree.gate_filter import EVERYTHING, GateFilter

_RECORD = "shard.json"


class LastShard(Struct):
    number: Annotated[int, Stored("number")]
    count: Annotated[int, Stored("count")]
    head: Annotated[str | None, Stored("head")]


def note(root: Path, shard: tuple[int, int]) -> None:
    store.save(root, _RECORD, LastShard(*shard, _head(root)))


def what_to_report(status: ProjectStatus) -> GateFilter:
    """All but the other shards' gates that only need to be run again."""
    root = status.project.root
    last = store.load(root, _RECORD, LastShard)
    if not last or not 1 <= last.number <= last.count or last.head != _head(root):
        return EVERYTHING
    own = gate_filter.build(status.project, shard=(last.number, last.count))
    left_to_others = {
        blocker.gate_status
        for blocker in status.blockers
        if blocker.gate_status
        and blocker.may_be_later_work
        and not own.includes(blocker.gate_status)
    }
    if not left_to_others:
        return EVERYTHING
    kept = [one for one in status.every_gate if one not in left_to_others]
    return GateFilter(frozenset((one.ledger.path, one.gate.id) for one in kept), is_a_ci_job=True)


def _head(root: Path) -> str | None:
    top = worktree.find_top(root)
    if not top:
        return None
    return git.head(top)
