"""Starting a loop: going on with the stored task, or putting it away for a new one."""

import re

from gate_check.ledger import archive
from gate_check.loop.context import Context
from gate_check.loop.loop_state import LoopState
from gate_check.status.closing import unfinished_among
from gate_check.system import fs
from gate_check.tasks import close, ending


def begin(context: Context, task: str | None, *, reset: bool) -> None:
    """Go on with the stored task, unless `task` is another one or `reset` is asked for."""
    if not task or _wording(task) == _wording(context.state.task):
        task = context.state.task
    if reset or task != context.state.task:
        _start_over(context, task)
    if context.settings.promise:
        context.state.promise = context.settings.promise
    context.save()


def _wording(task: str) -> list[str]:
    """Less its case, its spacing and the punctuation of its sentences."""
    return re.sub(r"""[.,;:!?]+(?=["')]*(?:\s|$))|["'`]""", " ", task.casefold()).split()


def _start_over(context: Context, task: str) -> None:
    previous = context.state
    state = LoopState(
        task=task,
        notes_read_at=previous.notes_read_at,
        worker_added_checks=previous.worker_added_checks,
    )
    context.state = state
    if task == previous.task:
        state.promise = previous.promise
    if task:
        state.ask_for_draft()
        ending.release_last_finished(context.project.root, context.project.scope)
        if _close_earlier_ledgers(context, had_task=bool(previous.task)):
            return
    # The ledgers stay, so any tampering with them still stands.
    for key, baseline in previous.baselines.items():
        if baseline.tampering:
            state.baselines[key] = baseline


def _close_earlier_ledgers(context: Context, *, had_task: bool) -> bool:
    """Close and archive the scope's ledgers. Return False if they are kept instead.

    Unfinished ledgers that no task of the loop's came before are the user's own. They are kept, and
    the planner builds on them.
    """
    status = context.measure()
    project = status.project
    open_ledgers = [ledger for ledger in project.ledgers if ledger.scope == project.scope]
    closed_ledgers = [ledger for ledger in project.closed if ledger.scope == project.scope]

    unfinished = unfinished_among(open_ledgers, status)
    if unfinished and not had_task:
        return False

    close.close(status, [ledger for ledger in open_ledgers if ledger not in unfinished], None)
    close.close(status, list(unfinished), "the loop started over")
    for ledger in open_ledgers + closed_ledgers:
        new_file = fs.label(archive.archive(ledger.path), project.root)
        context.archived.append(new_file)
        how = "unfinished" if ledger in unfinished else "finished"
        context.report(f"this is a new task, so the {how} {ledger.file} was moved to {new_file}")
    return True
