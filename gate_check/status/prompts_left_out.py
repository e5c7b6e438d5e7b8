"""The caller's prompts that came during the task, and were never added to its request."""

import time

from gate_check.agents import caller
from gate_check.base import asking
from gate_check.base.text import join_limited, plural
from gate_check.contract import authors, task_base
from gate_check.status.model import ProjectStatus
from gate_check.system import installation


def sentence(status: ProjectStatus) -> str | None:
    """It gives their times and not their words, since a report gets pasted."""
    project = status.project
    kept = caller.kept_prompts()
    if not kept or not project.ledgers or status.errors:
        return None
    began = task_base.time_of(project) or time.time()
    known = authors.load(project.ledgers[0].root)
    since = max((prompt.time for prompt in kept if prompt.time <= began), default=began)
    times = []
    for prompt in kept:
        if prompt.time >= since and prompt.time not in known.prompts_taken:
            if not asking.is_small_talk(prompt.text):
                times.append(time.strftime("%H:%M", time.localtime(prompt.time)))
    if not times:
        return None
    command = project.command("request", "--all")
    if project.retired_folder:
        command = installation.command("request", "--all")
    number = plural(len(times), "prompt")
    return (
        f"The request lacks {number} of the user's (at {join_limited(times)}), "
        f"so no gate is held to that. If it asks for something, add it with `{command}`."
    )
