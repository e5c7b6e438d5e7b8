"""Every host that gate-check knows. To add one, write its module and list it here."""

from gate_check.hosts import claude, codex, openclaw
from gate_check.hosts.protocol import Hooks, Host, Json

# The loop's default backend is the first of these that is installed.
ALL: tuple[Host, ...] = (
    claude,
    codex,
    openclaw,
)
BY_NAME = {host.NAME: host for host in ALL}
HOOKS_BY_NAME = {host.NAME: host.HOOKS for host in ALL if host.HOOKS}

DEFAULT: Host = claude
EXAMPLE: Host = codex  # the one that messages use to show how a backend is named


def hooks_of_sender(sent: Json) -> Hooks:
    """The hooks of the host that sent a payload. One that nobody recognises is the default's."""
    for hooks in HOOKS_BY_NAME.values():
        if hooks.recognises(sent):
            return hooks
    return HOOKS_BY_NAME[DEFAULT.NAME]


def project_variables() -> list[str]:
    """Every variable in which a host tells a hook where the session began."""
    return [name for hooks in HOOKS_BY_NAME.values() for name in hooks.project_variables]


def private_files() -> list[str]:
    return [name for host in ALL for name in host.PRIVATE_FILES]


def names_in_prose() -> str:
    """Every name, as in `a, b or c`."""
    *others, last = BY_NAME
    return f"{', '.join(others)} or {last}"
