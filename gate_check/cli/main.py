"""From the words of a command line to an exit code."""

import io
import os
import sys
from importlib import import_module

import click

from gate_check import installation, interrupts, local
from gate_check.cli import output
from gate_check.errors import GateCheckError, Problem, cause

COMMANDS = {
    "Write": ("init", "lint", "close"),
    "Verify": ("run", "status", "show", "attest", "prove", "report", "approvals"),
    "Drive": ("tree", "next", "loop", "log", "dispatch"),
    "Set up": ("install", "uninstall", "doctor", "completion"),
}
COMPLETION_VARIABLE = "_GATE_CHECK_COMPLETE"
NAMES = [name for group in COMMANDS.values() for name in group]


def load(name: str) -> click.Command:
    """Each command is imported only when it is called."""
    module = import_module(
        f"gate_check.cli.{'run' if name == 'status' else 'install' if name == 'uninstall' else name}"
    )
    found: click.Command = getattr(module, name if name in ("status", "uninstall") else "command")
    return found


def main(arguments: list[str]) -> int:
    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from gate_check.cli import completion

        return completion.answer(instruction)
    is_named = bool(arguments) and arguments[0] in NAMES
    return call(arguments[0] if is_named else None, arguments[is_named:])


def call(name: str | None, arguments: list[str]) -> int:
    """Run one command, and turn whatever goes wrong into a message and exit code 2."""
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))  # None if it is closed
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with interrupts.calling(interrupts.raise_keyboard_interrupt):
            return _invoke(name, list(arguments))
    except click.UsageError as error:
        said = (
            f"unknown option {error.option_name}" if isinstance(error, click.NoSuchOption) else error.format_message()
        )
        said = " ".join(said.split()).removeprefix("Option ").replace("requires an argument", "needs a value")
        words = [name] if name in NAMES else ["hook"] if name else []
        problems = [Problem(f"{said.rstrip('.')}; see `{installation.command(*words, '--help')}`")]
    except GateCheckError as error:
        problems = error.problems
    except ImportError:
        raise
    except OSError as error:
        is_adrift = isinstance(error, FileNotFoundError) and not error.filename
        said = (
            "the current folder is gone; cd to one that exists"
            if is_adrift
            else f"{cause(error)}; check permissions and free space"
        )
        problems = [Problem(said, error.filename and str(error.filename))]
    except Exception as error:
        if os.environ.get("GATE_CHECK_DEBUG"):
            raise
        problems = [Problem(f"internal error ({error!r}); run again with GATE_CHECK_DEBUG=1 and report what it prints")]
    finally:
        for warning in local.take_warnings():
            output.complain(f"warning: {warning}")
    output.failure(problems, as_json="--json" in arguments)
    return 2


def _invoke(name: str | None, arguments: list[str]) -> int:
    """click's own main loop is bypassed: it would exit 1, which means "unmet", for Ctrl-C and for errors."""
    command = load(name or "run")
    try:
        with command.make_context(" ".join(filter(None, ["gate-check", name])), arguments) as context:
            return int(command.invoke(context))
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
