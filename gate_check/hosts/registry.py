"""Every host that gate-check knows. To add one, write its module and list it here."""

from gate_check.hosts import claude, codex, copilot, cursor, gemini, openclaw, opencode
from gate_check.hosts.protocol import Hooks, Host, Json

# The loop's default backend is the first of these that is installed.
ALL: tuple[Host, ...] = (
    claude,
    codex,
    openclaw,
    gemini,
    copilot,
    opencode,
    cursor,
)
BY_NAME = {host.NAME: host for host in ALL}
HOOKS_BY_NAME = {host.NAME: host.HOOKS for host in ALL if host.HOOKS}

DEFAULT: Host = claude
EXAMPLE: Host = codex  # the one that messages use to show how a backend is named


def hooks_of_sender(sent: Json, named: str | None = None) -> Hooks:
    """Those of the host that a hook's line names, or that the payload shows, or the default's."""
    if named in HOOKS_BY_NAME:
        return HOOKS_BY_NAME[named]
    for hooks in HOOKS_BY_NAME.values():
        if hooks.recognises(sent):
            return hooks
    return HOOKS_BY_NAME[DEFAULT.NAME]


def has_program(host: Host) -> bool:
    """A program with a name such as `agent` counts only beside the host's own folder."""
    from gate_check.system import programs  # no hook needs it

    if host.NAME not in host.PROGRAM and not host.home().is_dir():
        return False
    return bool(programs.find(host.PROGRAM))


def project_variables() -> list[str]:
    """Every variable in which a host tells a hook where the session began."""
    return [name for hooks in HOOKS_BY_NAME.values() for name in hooks.project_variables]


def private_files() -> list[str]:
    return [name for host in ALL for name in host.PRIVATE_FILES]


def names_in_prose() -> str:
    """Every name, as in `a, b or c`."""
    *others, last = BY_NAME
    return f"{', '.join(others)} or {last}"
