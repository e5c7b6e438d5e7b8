"""Who is calling: a person, an agent in a session, or a worker of the loop."""

import os

from gate_check.hosts import registry
from gate_check.hosts.protocol import Host
from gate_check.storage import prompts
from gate_check.storage.prompts import Prompt
from gate_check.system import environment

ROLE_VARIABLE = "GATE_CHECK_ROLE"
_ANY_AGENT_VARIABLE = "AI_AGENT"  # a convention among hosts


def session_ids() -> list[str]:
    """The agent sessions that this process runs under: two when one host started the other."""
    ids = [session_id for host in hosts() for session_id in _session_ids(host)]
    return list(dict.fromkeys(filter(None, ids)))


def hosts() -> list[Host]:
    """Those whose agent's shell this is, whether or not its session is known."""
    return [
        host
        for host in registry.ALL
        if _first_set(host.SESSION_VARIABLES) or _first_set(host.SHELL_VARIABLES)
    ]


def _session_ids(host: Host) -> list[str | None]:
    named = _first_set(host.SESSION_VARIABLES)
    if not host.SESSION_IS_FOUND_BY_PROCESS or (named and prompts.load(named).turns):
        return [named]
    from gate_check.agents import origins

    return [origins.session_of_shell(host.NAME), named]


def _first_set(variables: tuple[str, ...]) -> str | None:
    for variable in variables:
        if os.environ.get(variable):
            return os.environ[variable]
    return None


def is_a_person() -> bool:
    """Only someone at a terminal of their own. Some agents' shells have a terminal too."""
    if hosts() or worker_role() or os.environ.get(_ANY_AGENT_VARIABLE):
        return False
    is_typed = os.isatty(0)
    is_watched = os.isatty(1) or os.isatty(2)
    return is_typed and is_watched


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
