"""`gate-check completion`."""

import click

from gate_check.cli import command_table, options


@options.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> int:
    """Print the script that completes commands and options.

    \b
    bash, zsh:  eval "$(gate-check completion bash)"
    fish:       gate-check completion fish | source
    """
    return command_table.complete(f"{shell}_source")
