"""Who is calling: a person, an agent in a session, or a worker of the loop."""

import os

from gate_check.hosts import registry
from gate_check.storage import prompts
from gate_check.storage.prompts import Prompt
from gate_check.system import environment

ROLE_VARIABLE = "GATE_CHECK_ROLE"


def session_ids() -> list[str]:
    """The agent sessions that this process runs under: two when one host started the other."""
    ids = []
    for host in registry.ALL:
        for variable in host.SESSION_VARIABLES:
            if os.environ.get(variable):
                ids.append(os.environ[variable])
                break
    return ids


def worker_role() -> str | None:
    """The role that `loop` gave to this process or to one of its ancestors, if any."""
    return os.environ.get(ROLE_VARIABLE) or None


def kept_prompts() -> list[Prompt]:
    """Oldest first. Workers and checks inherit a session's id, and are not answering its user."""
    if worker_role() or environment.is_inside_a_check():
        return []
    by_session = [prompts.load(session_id).prompts for session_id in session_ids()]
    return max(filter(None, by_session), key=lambda kept: kept[-1].time, default=[])


def prompts_to_answer() -> list[Prompt]:
    """The latest one. If that is an approved plan, the prompt before it comes first."""
    kept = kept_prompts()
    if not kept or not kept[-1].is_plan:
        return kept[-1:]
    typed = [prompt for prompt in kept if not prompt.is_plan]
    return [*typed[-1:], kept[-1]]
