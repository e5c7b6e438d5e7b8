"""A task's beginning: clearing the last task away, and deciding whether a new plan will do."""

import os
from collections.abc import Iterator
from itertools import count

from gate_check import files
from gate_check.evidence.state import State
from gate_check.ledger import edit, lint, places
from gate_check.ledger.model import Ledger
from gate_check.ledger.source import Splice
from gate_check.loop.memory import Memory
from gate_check.text import one_line
from gate_check.tree import drafts
from gate_check.tree.verdict import Status

# Lint findings that make a gate worthless. The rest go to the critic as advice.
_FATAL = ("placeholder", "tautological-check", "matches-anything", "side-effect")


def begin(status: Status, old: Memory, task: str | None, *, reset: bool) -> Memory:
    """The memory to go on with. Ledgers of another task are closed and moved to gates/closed/, never deleted."""
    task = task or old.task
    if task == old.task and not reset:
        return old
    fresh = Memory(task, plan_stage="draft" if task else "", notes_read_at=old.notes_read_at)
    own = [ledger for ledger in status.project.ledgers if ledger.scope == status.project.scope]
    unfinished = {one.ledger for one in status.gates if not one.state.is_met and one.state is not State.STALE}
    unfinished |= {
        ledger for ledger in own if ledger.errors or any(one.file == ledger.file for one in status.unexplained)
    }
    # Open ledgers that no task of the loop's wrote are the user's own, so the planner builds on them.
    if task and (old.task or unfinished.isdisjoint(own)):
        for ledger in own:
            reason = "the loop started over" if ledger in unfinished else None
            edit.close(ledger, reason)
            status.contracts.close(ledger.root, ledger.key, reason)
        closed = [ledger for ledger in status.project.closed if ledger.scope == status.project.scope]
        for ledger in (*own, *closed):
            drafts.archive(ledger.path)
    return fresh


def faults(status: Status, memory: Memory) -> Iterator[str]:
    """Why a planner's draft cannot go to the critic."""
    yield from map(str, status.errors)
    if not status.project.ledgers:
        yield "no ledger was written"
    for ledger in status.project.ledgers:
        known = memory.baselines[ledger.key].terms.gates if ledger.key in memory.baselines else {}
        for one in lint.lint(ledger):
            if one.rule in _FATAL and one.gate not in known:
                yield f"{one.file} {one.gate}: {one.message}. Better: {one.better}"


def new_gates(status: Status, memory: Memory) -> list[str]:
    known = {
        (key, gate_id, keys.get("CHECK"))
        for key, base in memory.baselines.items()
        for gate_id, keys in base.terms.gates.items()
    }
    return [one.id for one in status.gates if (one.ledger.key, one.gate.id, one.gate.check) not in known]


def add_promise(status: Status, promise: str) -> None:
    """As a manual gate of the root, unless it is there already."""
    project, title = status.project, drafts.as_prose(promise)
    home = places.scope_folder(project.root, project.scope) if project.scope else project.root
    root = next((ledger for ledger in project.ledgers if ledger.path == home / places.ROOT_LEDGER), None)

    def text(taken: set[str]) -> list[str]:
        gate_id = next(name for number in count(1) if (name := f"PROMISE{number if number > 1 else ''}") not in taken)
        return [f"- [ ] {gate_id}: {title}", "  BY: verifier", "  EVIDENCE: pending", ""]

    def plan(ledger: Ledger) -> list[Splice]:
        if any(one_line(gate.title) == title for gate in ledger.gates):
            return []
        end = len(ledger.source.lines)
        return [
            Splice(end, end, [*([""] if ledger.source.lines[-1] else []), *text({gate.id for gate in ledger.gates})])
        ]

    if root:
        edit.update(root, plan)
        return
    if os.path.lexists(home / places.ROOT_LEDGER):
        drafts.archive(home / places.ROOT_LEDGER)  # it is a closed one
    files.replace(home / places.ROOT_LEDGER, "\n".join(["# Gates: the whole task", "", *text(set())]).encode())
