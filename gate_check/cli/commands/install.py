"""`gate-check install` and `gate-check uninstall`."""

import errno
import sys
from collections.abc import Callable
from typing import Any

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError, cause
from gate_check.cli import options, output
from gate_check.hosts import registry
from gate_check.hosts.protocol import Host
from gate_check.install import actions, everything
from gate_check.install.actions import InstallOptions, Part
from gate_check.install.agent_hooks import Reach
from gate_check.install.managers.manager import EditByHand
from gate_check.ledger import layout
from gate_check.system import installation

_OPTIONS_OF = {
    Part.SKILL: {"--host", "--roles"},
    Part.STOP_HOOK: {"--host", "--shared", "--global", "--scope"},
    Part.PRE_COMMIT: {"--allow-unmet"},
}
_OPTIONS_OF_ALL = {"--host", "--shared", "--global"}
_parameters = options.together(
    click.argument("what", type=click.Choice([part.value for part in Part]), required=False),
    click.option(
        "--host",
        type=click.Choice(list(registry.BY_NAME)),
        help=f"Default: the one whose agent is calling, or else {registry.DEFAULT.NAME}.",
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
    """Install the skill, the Stop hook and the commit hook, or the one that is named.

    With none named, it serves every agent host that it finds, and the commit hook gets
    --allow-unmet. Safe to repeat, and what others have put there is kept. Exits 1 if it must
    refuse. `gate-check doctor` then tries each for real.
    """
    chosen = _read_options(**parameters)
    if parameters["what"]:
        return _carry_out(actions.install, [chosen], output.say)
    steps, notes = everything.to_install(chosen, is_host_named=bool(parameters["host"]))
    code = _carry_out(actions.install, steps, output.say)
    for note in notes:
        output.say(note)
    if code == 0 and any(step.part is Part.STOP_HOOK for step in steps):
        output.say(f"A prompt hook comes with each Stop hook. {actions.prompts_note('uninstall')}.")
    if code == 0 and steps:
        output.say(f"Check it all with: {installation.command('doctor')}")
    return code


@options.command("uninstall")
@_parameters
def uninstall(**parameters: Any) -> int:
    """Undo an install that had the same words."""
    chosen = _read_options(**parameters)
    if parameters["what"]:
        return _carry_out(actions.uninstall, [chosen], output.say)
    removals = []

    def say_if_removed(line: str) -> None:
        if not line.startswith(actions.NOTHING_TO_REMOVE):
            removals.append(line)
            output.say(line)

    steps, notes = everything.to_uninstall(chosen, is_host_named=bool(parameters["host"]))
    code = _carry_out(actions.uninstall, steps, say_if_removed)
    for note in notes:
        output.say(note)
    if not removals and not notes and code == 0:
        output.say(f"{actions.NOTHING_TO_REMOVE}.")
    return code


def _read_options(
    *,
    what: str | None,
    host: str | None,
    roles: bool,
    shared: bool,
    is_global: bool,
    scope: str | None,
    allow_unmet: bool,
) -> InstallOptions:
    part = Part(what or Part.SKILL)
    allowed = _OPTIONS_OF[part] if what else _OPTIONS_OF_ALL
    values = {
        "--allow-unmet": allow_unmet,
        "--global": is_global,
        "--host": host,
        "--roles": roles,
        "--scope": scope,
        "--shared": shared,
    }
    for name, value in values.items():
        if not value or name in allowed:
            continue
        if what:
            raise click.UsageError(f"{name} does not apply to {part}")
        owner = next(one for one in Part if name in _OPTIONS_OF[one])
        raise click.UsageError(f"{name} needs the word {owner}")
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
        host=registry.BY_NAME[host] if host else _default_host(),
        roles=roles,
        reach=reach,
        scope=scope,
        allow_unmet=allow_unmet,
        is_one_of_many=not what,
    )
    fault = actions.why_unsupported(install_options)
    if fault:
        raise click.UsageError(fault)
    if scope:
        layout.valid_id("scope", scope)
    return install_options


def _default_host() -> Host:
    return next(iter(caller.hosts()), registry.DEFAULT)


def _carry_out(
    action: Callable[[InstallOptions, actions.Say], None],
    steps: list[InstallOptions],
    say: actions.Say,
) -> int:
    """One part that is refused does not keep the others from being done."""
    code = 0
    for step in steps:
        try:
            action(step, say)
        except (GateCheckError, OSError) as error:
            if _is_a_sandbox(error):
                again = installation.command(*_words_for_outside(step))
                output.complain(f"A sandbox keeps this from being written. Run outside it: {again}")
                return 1
            _say_refusal(error)
            code = 1
    return code


def _say_refusal(error: GateCheckError | OSError) -> None:
    if isinstance(error, OSError):
        output.complain(f"Refusing to touch {error.filename}: {cause(error)}; make it writable")
    else:
        output.complain(f"Refusing to touch {error}")
    if isinstance(error, EditByHand):
        for line in error.entry.splitlines():
            output.say(line)


def _is_a_sandbox(error: BaseException) -> bool:
    """Sandboxes mount files read-only, or over others, or on macOS refuse the operation."""
    fault = error.__cause__ or error
    refusals = (errno.EROFS, errno.EBUSY, errno.EPERM)
    return bool(caller.hosts()) and isinstance(fault, OSError) and fault.errno in refusals


def _words_for_outside(step: InstallOptions) -> list[str]:
    """Outside the session, the host has to be named."""
    words = sys.argv[1:]
    takes_host = step.is_one_of_many or "--host" in _OPTIONS_OF[step.part]
    if takes_host and not any(word.startswith("--host") for word in words):
        words += ["--host", step.host.NAME]
    return words
