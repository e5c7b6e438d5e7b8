"""`gate-check install` and `gate-check uninstall`."""

from collections.abc import Callable
from typing import Any

import click

from gate_check.base.errors import GateCheckError, cause
from gate_check.cli import options, output
from gate_check.hosts import registry
from gate_check.install import actions
from gate_check.install.actions import InstallOptions, Part
from gate_check.install.agent_hooks import Reach
from gate_check.install.managers.manager import EditByHand
from gate_check.ledger import layout

_OPTIONS_OF = {
    Part.SKILL: {"--host", "--roles"},
    Part.STOP_HOOK: {"--host", "--shared", "--global", "--scope"},
    Part.PRE_COMMIT: {"--allow-unmet"},
}
_parameters = options.together(
    click.argument("what", type=click.Choice([part.value for part in Part])),
    click.option(
        "--host",
        type=click.Choice(list(registry.BY_NAME)),
        help=f"Default: {registry.DEFAULT.NAME}.",
    ),
    click.option(
        "--roles", is_flag=True, help="skill: also the loop's roles, as the host's own agents."
    ),
    click.option(
        "--shared", is_flag=True, help="stop-hook: in the project's settings that are committed."
    ),
    click.option(
        "--global", "is_global", is_flag=True, help="stop-hook: for all of your projects."
    ),
    click.option("--scope", metavar="ID", help="stop-hook: watch this scope."),
    click.option(
        "--allow-unmet",
        is_flag=True,
        help="pre-commit: refuse only a false tick or a broken ledger.",
    ),
)


@options.command("install")
@_parameters
def command(**parameters: Any) -> int:
    """Install the skill, the Stop hook or the commit hook.

    Safe to repeat, and what others have put there is kept. Exits 1 if it must refuse.
    `gate-check doctor` then tries each for real.
    """
    return _carry_out(actions.install, _read_options(**parameters))


@options.command("uninstall")
@_parameters
def uninstall(**parameters: Any) -> int:
    """Undo an install."""
    return _carry_out(actions.uninstall, _read_options(**parameters))


def _read_options(
    *,
    what: str,
    host: str | None,
    roles: bool,
    shared: bool,
    is_global: bool,
    scope: str | None,
    allow_unmet: bool,
) -> InstallOptions:
    part = Part(what)
    values = {
        "--allow-unmet": allow_unmet,
        "--global": is_global,
        "--host": host,
        "--roles": roles,
        "--scope": scope,
        "--shared": shared,
    }
    for name, value in values.items():
        if value and name not in _OPTIONS_OF[part]:
            raise click.UsageError(f"{name} does not apply to {part}")
    if shared and is_global:
        raise click.UsageError("--shared cannot be combined with --global")

    if is_global:
        reach = Reach.GLOBAL
    elif shared:
        reach = Reach.SHARED
    else:
        reach = Reach.LOCAL
    install_options = InstallOptions(
        part=part,
        host=registry.BY_NAME[host or registry.DEFAULT.NAME],
        roles=roles,
        reach=reach,
        scope=scope,
        allow_unmet=allow_unmet,
    )
    fault = actions.why_unsupported(install_options)
    if fault:
        raise click.UsageError(fault)
    if scope:
        layout.valid_id("scope", scope)
    return install_options


def _carry_out(
    action: Callable[[InstallOptions, actions.Say], None], install_options: InstallOptions
) -> int:
    try:
        action(install_options, output.say)
    except EditByHand as error:
        output.complain(f"Refusing to touch {error}")
        for line in error.entry.splitlines():
            output.say(line)
        return 1
    except GateCheckError as error:
        output.complain(f"Refusing to touch {error}")
        return 1
    except OSError as error:
        output.complain(f"Refusing to touch {error.filename}: {cause(error)}; make it writable")
        return 1
    return 0
