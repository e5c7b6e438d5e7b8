"""The caller's prompts that belong to the task, and were never added to its request."""

import time
from collections.abc import Iterator

from gate_check.agents import caller
from gate_check.base import asking
from gate_check.base.text import join_limited, mask_tokens, one_line, plural, shorten
from gate_check.contract import authors, task_base
from gate_check.contract.authors import Authors
from gate_check.contract.reader import ContractReader
from gate_check.inputs.index import InputIndex
from gate_check.ledger.project import Project
from gate_check.status.model import ProjectStatus
from gate_check.storage.prompts import Prompt
from gate_check.system import installation


def of(project: Project) -> list[Prompt]:
    kept = caller.kept_prompts()
    if not kept or not project.task_ledgers or project.errors or project.base:
        return []
    known = authors.load(project.ledgers[0].root)
    left_out = [prompt for prompt in kept if not asking.is_small_talk(prompt.text)]
    if _has_captured_words(project, known):  # or else it was some other task that took them
        left_out = [prompt for prompt in left_out if prompt.time not in known.prompts_taken]
    if not left_out:
        return []  # as at most runs, which are so spared finding when the task began
    since = _opening(kept, task_base.time_of(project) or time.time())
    return [prompt for prompt in left_out if prompt.time >= since]


def _opening(kept: list[Prompt], began: float) -> float:
    """When the task was asked for. "ok, do it" is about the prompt before it."""
    earlier = [prompt for prompt in kept if prompt.time <= began]
    times = [prompt.time for prompt in earlier if not asking.is_a_go_ahead(prompt.text)]
    return max(times, default=began)


def _has_captured_words(project: Project, known: Authors) -> bool:
    """Those that were dropped count, since that is disclosed."""
    return any(known.of(text).is_captured for text in _held_and_agreed(project))


def _held_and_agreed(project: Project) -> Iterator[str]:
    """The ledgers' own come first, since they cost nothing to read."""
    for ledger in project.ledgers:
        yield from (requirement.text for requirement in ledger.requirements)
    contract = ContractReader(project, InputIndex(project.ledgers))
    for ledger in project.ledgers:
        yield from contract.agreed_requirements(ledger).values()


def sentence(status: ProjectStatus, *, with_words: bool) -> str | None:
    """A report gets pasted, so it gives only their times."""
    project = status.project
    if project.named and not status.is_finishing:
        return None  # the request may be in another ledger
    left_out = of(project)
    if not left_out:
        return None
    names = [time.strftime("at %H:%M", time.localtime(prompt.time)) for prompt in left_out]
    if with_words:
        names = [f'"{shorten(one_line(mask_tokens(prompt.text)), 60)}"' for prompt in left_out]
    command = project.command("request", "--all")
    if project.retired_folder:
        command = installation.command("request", "--all")
    return (
        f"The request lacks {plural(len(names), 'prompt')} of the user's ({join_limited(names)}), "
        f"so no gate is held to that. If it asks for something, add it with `{command}`."
    )
