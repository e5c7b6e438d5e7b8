"""The commands, as click sees them."""

import os
from importlib import import_module

import click

from gate_check.base.errors import GateCheckError
from gate_check.system import installation

GROUPS = {
    "Write": ("init", "lint", "close"),
    "Verify": ("run", "status", "show", "attest", "prove", "report", "approvals"),
    "Drive": ("tree", "next", "loop", "log", "dispatch"),
    "Set up": ("install", "uninstall", "doctor", "completion"),
}
NAMES = [name for group in GROUPS.values() for name in group]
_LODGERS = {"status": "run", "uninstall": "install"}  # commands that live in another's module


def load(name: str) -> click.Command:
    """Each command is imported only when it is called."""
    module = import_module(f"gate_check.cli.commands.{_LODGERS.get(name, name)}")
    found: click.Command = getattr(module, name if name in _LODGERS else "command")
    return found


def dispatch(arguments: list[str]) -> int:
    """A first word that is a command's name is that command. Anything else is for the checker."""
    if arguments and arguments[0] in NAMES:
        return invoke(load(arguments[0]), arguments[:1], arguments[1:])
    if arguments and arguments[0].isalpha() and not os.path.lexists(arguments[0]):
        from difflib import get_close_matches

        for meant in get_close_matches(arguments[0], NAMES, 1):
            raise GateCheckError(
                f"no such gate file: {arguments[0]}, and no such command; did you mean `{meant}`?"
            )
    return invoke(load("run"), [], arguments)


def invoke(command: click.Command, words: list[str], arguments: list[str]) -> int:
    """click's own main loop is bypassed: it would exit 1, which means "unmet", for Ctrl-C and for errors."""
    try:
        with command.make_context(" ".join(["gate-check", *words]), list(arguments)) as context:
            return int(command.invoke(context))
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    except click.UsageError as error:
        said = (
            f"unknown option {error.option_name}"
            if isinstance(error, click.NoSuchOption)
            else error.format_message()
        )
        said = (
            " ".join(said.split())
            .removeprefix("Option ")
            .replace("requires an argument", "needs a value")
        )
        raise GateCheckError(
            f"{said.rstrip('.')}; see `{installation.command(*words, '--help')}`"
        ) from error
