"""The commands, as click sees them."""

import os
from importlib import import_module

import click

from gate_check.base.errors import GateCheckError
from gate_check.base.text import words_of
from gate_check.system import installation

GROUPS = {
    "Every day": ("init", "run", "finish"),
    "Write": ("request", "pause", "lint", "close"),
    "Verify": ("status", "show", "attest", "prove", "report", "ci", "approvals"),
    "Drive": ("tree", "next", "loop", "log", "dispatch"),
    "Set up": ("install", "uninstall", "doctor", "completion"),
}
NAMES = [name for group in GROUPS.values() for name in group]
# Any other command is `command`, in the module of its own name.
_MODULE_OF = {"status": "run", "uninstall": "install"}


def load(name: str) -> click.Command:
    """Each command is imported only when it is called."""
    module = import_module(f"gate_check.cli.commands.{_MODULE_OF.get(name, name)}")
    command: click.Command = getattr(module, name if name in _MODULE_OF else "command")
    return command


def dispatch(arguments: list[str]) -> int:
    """A first word that is a command's name is that command. Anything else is for the checker."""
    first = arguments[0] if arguments else ""
    if first in NAMES:
        return invoke(load(first), [first], arguments[1:])
    if first.isalpha() and not os.path.lexists(first):
        from difflib import get_close_matches

        similar = get_close_matches(first, NAMES, 1)
        if similar:
            guess = f"did you mean `{similar[0]}`?"
            raise GateCheckError(f"no such gate file: {first}, and no such command; {guess}")
    return invoke(load("run"), [], arguments)


def invoke(command: click.Command, words: list[str], arguments: list[str]) -> int:
    """click's main loop is not used: for Ctrl-C and errors it exits 1, which means "unmet"."""
    try:
        with command.make_context(" ".join(["gate-check", *words]), list(arguments)) as context:
            return int(command.invoke(context))
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    except click.UsageError as error:
        remedy = f"see `{installation.command(*words, '--help')}`"
        raise GateCheckError(f"{_in_unlazys_words(error)}; {remedy}") from error


def _in_unlazys_words(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption):
        message = f"unknown option {error.option_name}"
    else:
        message = error.format_message()
    message = words_of(message).removeprefix("Option ")
    return message.replace("requires an argument", "needs a value").rstrip(".")
