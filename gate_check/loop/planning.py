"""A task's beginning: clearing the last task away, and deciding whether a new plan will do."""

import os
from collections.abc import Iterator
from itertools import count

from gate_check.base.text import join_limited, one_line
from gate_check.contract import terms
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger import edit, layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.source import Splice
from gate_check.lint import rules
from gate_check.loop import audit
from gate_check.loop.context import Context
from gate_check.loop.loop_state import LoopState
from gate_check.status.verdict import ProjectStatus
from gate_check.system import fs
from gate_check.tasks import drafts

# Lint findings that make a gate worthless. The rest go to the critic as advice.
_FATAL = ("placeholder", "tautological-check", "matches-anything", "side-effect")


def begin(context: Context, task: str | None, *, reset: bool) -> None:
    """Go on with the stored task, or start afresh. Another task's ledgers are archived, never deleted."""
    old = context.memory
    if reset or (task and task != old.task):
        task = task or old.task
        context.memory = LoopState(
            task,
            plan_stage="draft" if task else "",
            notes_read_at=old.notes_read_at,
            unasked=old.unasked,
        )
        context.memory.promise = old.promise if task == old.task else ""
        if not (task and _clear_away(context, after_a_task=bool(old.task))):
            context.memory.baselines = {
                key: base for key, base in old.baselines.items() if base.tampering
            }
    context.memory.promise = context.settings.promise or context.memory.promise
    context.save()


def _clear_away(context: Context, *, after_a_task: bool) -> bool:
    """Open ledgers with no task of the loop's before them are the user's own, so the planner builds on them."""
    status = context.measure()
    own, closed = (
        [one for one in some_ledgers if one.scope == status.project.scope]
        for some_ledgers in (status.project.ledgers, status.project.closed)
    )
    unfinished = {
        one.ledger for one in status.gates if not one.state.is_met and one.state is not State.STALE
    }
    unfinished |= {
        ledger
        for ledger in own
        if ledger.errors or any(one.file == ledger.file for one in status.unexplained)
    }
    if not after_a_task and not unfinished.isdisjoint(own):
        return False
    for ledger in own:
        reason = "the loop started over" if ledger in unfinished else None
        edit.close(ledger, reason)
        status.contracts.close(ledger.root, ledger.key, reason)
    if moved := [
        fs.label(drafts.archive(ledger.path), status.project.root) for ledger in (*own, *closed)
    ]:
        context.tell("loop", f"the earlier ledgers were closed and moved to {join_limited(moved)}")
    return True


def before_a_draft(status: ProjectStatus, memory: LoopState) -> None:
    memory.plan_stage = "draft"
    if memory.unplanned is None:
        memory.unplanned = [_identity(one) for one in status.gates if not one.gate.placeholder]
        audit.take_baselines(memory, status.project, status.files)


def _identity(status: GateStatus) -> str:
    return f"{status.ledger.key}:{status.gate.id}:{terms.of_gate(status.gate).get('CHECK')}"


def faults(status: ProjectStatus, memory: LoopState) -> Iterator[str]:
    """Why a planner's draft cannot go to the critic."""
    yield from map(str, status.errors)
    if not status.project.ledgers:
        yield "no ledger was written"
    new = new_gates(status, memory)
    for ledger in status.project.ledgers:
        for one in rules.lint(ledger):
            if one.rule in _FATAL and f"{ledger.name}:{one.gate}" in new:
                yield f"{one.file} {one.gate}: {one.message}. Better: {one.better}"


def new_gates(status: ProjectStatus, memory: LoopState) -> set[str]:
    old = set(memory.unplanned or ())
    return {one.id for one in status.gates if _identity(one) not in old}


def add_promise(status: ProjectStatus, promise: str) -> None:
    """As a manual gate of the root, unless it is there already."""
    project, title = status.project, drafts.as_prose(promise)
    home = layout.scope_folder(project.root, project.scope) if project.scope else project.root
    root = next(
        (ledger for ledger in project.ledgers if ledger.path == home / layout.ROOT_LEDGER), None
    )

    def text(taken: set[str]) -> list[str]:
        gate_id = next(
            name
            for number in count(1)
            if (name := f"PROMISE{number if number > 1 else ''}") not in taken
        )
        return [f"- [ ] {gate_id}: {title}", "  BY: verifier", "  EVIDENCE: pending", ""]

    def plan(ledger: Ledger) -> list[Splice]:
        if any(one_line(gate.title) == title for gate in ledger.gates):
            return []
        end = len(ledger.source.lines)
        return [
            Splice(
                end,
                end,
                [
                    *([""] if ledger.source.lines[-1] else []),
                    *text({gate.id for gate in ledger.gates}),
                ],
            )
        ]

    if root:
        edit.update(root, plan)
        return
    if os.path.lexists(home / layout.ROOT_LEDGER):
        drafts.archive(home / layout.ROOT_LEDGER)  # it is a closed one
    fs.replace(
        home / layout.ROOT_LEDGER, "\n".join(["# Gates: the whole task", "", *text(set())]).encode()
    )
