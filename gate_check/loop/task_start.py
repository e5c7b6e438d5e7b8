"""Starting a loop: going on with the stored task, or putting it away for a new one."""

import re

from gate_check.contract import task_base
from gate_check.contract.start import Start
from gate_check.ledger import archive, parse
from gate_check.ledger.model import Ledger
from gate_check.loop.context import Context
from gate_check.loop.loop_state import LoopState
from gate_check.status.closing import unfinished_among
from gate_check.status.model import ProjectStatus
from gate_check.storage import store
from gate_check.system import fs
from gate_check.tasks import close, ending, start

_QUOTED = r""""[^"\n]+"|`[^`\n]+`|(?<!\w)'[^'\n]+'(?!\w)"""


def begin(context: Context, task: str | None, *, reset: bool) -> None:
    """Go on with the stored task, unless `task` is another one or `reset` is asked for."""
    stored = context.state.task
    if task and task != stored and _is_same_task(task, stored) and not reset:
        context.report("this is taken for the last task, retyped; `--strategy reset` starts over")
        task = stored
    task = task or stored
    if reset or task != context.state.task:
        _start_over(context, task)
    if context.settings.promise:
        context.state.promise = context.settings.promise
    context.state.is_complete = False
    context.save()


def _is_same_task(task: str, other: str) -> bool:
    """Inside quotes, case and punctuation may be the very thing that is asked for."""
    quoted = set(re.findall(_QUOTED, task)) | set(re.findall(_QUOTED, other))
    if not all(text[1:-1] in task and text[1:-1] in other for text in quoted):
        return False
    return _wording(task) == _wording(other)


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
        status = context.measure()
        open_ledgers = [one for one in status.project.ledgers if one.scope == status.project.scope]
        unfinished = unfinished_among(open_ledgers, status, was_judged=previous.is_complete)
        # Unfinished ledgers that no task came before are the user's. The planner builds on them.
        are_kept = bool(unfinished) and not previous.task
        if not are_kept:
            _close_earlier_ledgers(context, status, open_ledgers, list(unfinished), previous)
        _fix_the_base(context, has_unfinished_work=bool(unfinished))
        if not are_kept:
            return
    # The ledgers stay, so any tampering with them still stands.
    for key, baseline in previous.baselines.items():
        if baseline.tampering:
            state.baselines[key] = baseline


def _close_earlier_ledgers(
    context: Context,
    status: ProjectStatus,
    ledgers: list[Ledger],
    unfinished: list[Ledger],
    previous: LoopState,
) -> None:
    project = status.project
    finished = [ledger for ledger in ledgers if ledger not in unfinished]
    close.close(status, finished, None, was_judged=previous.is_complete)
    close.close(status, unfinished, "the loop started over")
    closed_before = [ledger for ledger in project.closed if ledger.scope == project.scope]
    for ledger in ledgers + closed_before:
        new_file = fs.label(archive.archive(ledger.path), project.root)
        context.archived.append(new_file)
        how = "unfinished" if ledger in unfinished else "finished"
        context.report(f"this is a new task, so the {how} {ledger.file} was moved to {new_file}")


def _fix_the_base(context: Context, *, has_unfinished_work: bool) -> None:
    """Before any worker can commit. Unfinished work never becomes part of the base."""
    project = context.measure().project
    with store.tolerated():
        if project.ledgers and task_base.time_of(project) is not None:
            return
        paths = [ledger.path for ledger in project.ledgers] or [project.root_ledger_path]
        to_be_written = parse.parse(b"", paths[0])
        beginning = start.at_the_prompt(to_be_written)
        if has_unfinished_work:
            beginning = None
        elif not beginning:
            beginning = Start.after_present_edits(to_be_written)
        task_base.begin(project.root, paths, beginning)
