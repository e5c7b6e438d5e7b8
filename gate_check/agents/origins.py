"""Finding the session of a shell that its host does not name.

The prompt hook and the agent's shell descend from the host's process, so the nearest ancestor
that they share tells sessions apart. Where none is known, the project's latest session is taken.
"""

from functools import cache
from pathlib import Path

from gate_check.storage import prompts
from gate_check.system import process_table, worktree

_BETWEEN_HOOK_AND_HOST = 3
_BETWEEN_COMMAND_AND_HOST = 30


def of_hook(host: str, folder: Path | None) -> tuple[str, ...]:
    return _origins(host, folder, _BETWEEN_HOOK_AND_HOST)


@cache
def session_of_shell(host: str) -> str | None:
    conversations = {one: prompts.load(one) for one in prompts.session_ids()}
    for origin in _origins(host, Path.cwd(), _BETWEEN_COMMAND_AND_HOST):
        matches = [one for one, kept in conversations.items() if origin in kept.origins]
        if matches:
            return max(matches, key=lambda one: conversations[one].prompts[-1].time)
    return None


def _origins(host: str, folder: Path | None, most_ancestors: int) -> tuple[str, ...]:
    """Nearest first."""
    places = [f"{one.pid} {one.started}" for one in process_table.ancestors(most_ancestors)]
    if folder:
        places.append(str(worktree.find_top(folder) or folder))
    return tuple(f"{host} {place}" for place in places)
