"""Who is calling: a person, an agent in a session, or a worker of the loop."""

import os

from gate_check.hosts import registry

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
