"""`gate-check completion`, and the answers that a shell asks for."""

import click
from click import shell_completion

from gate_check.cli import command_table, main, options


class _Everything(click.Group):
    """To click, a group with the checker's options. Only completion needs to see it that way."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return command_table.NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return command_table.load(cmd_name) if cmd_name in command_table.NAMES else None


def answer(instruction: str) -> int:
    checker = [
        parameter
        for parameter in command_table.load("run").params
        if isinstance(parameter, click.Option)
    ]
    everything = _Everything("gate-check", params=list(checker))
    return shell_completion.shell_complete(
        everything, {}, "gate-check", main.COMPLETION_VARIABLE, instruction
    )


@options.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> int:
    """Print the script that completes commands and options.

    \b
    bash, zsh:  eval "$(gate-check completion bash)"
    fish:       gate-check completion fish | source
    """
    return answer(f"{shell}_source")
