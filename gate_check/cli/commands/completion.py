"""`gate-check completion`."""

import click

from gate_check.cli import completion, options


@options.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> int:
    """Print the script that completes commands, options and gate ids.

    \b
    bash, zsh:  eval "$(gate-check completion bash)"
    fish:       gate-check completion fish | source
    """
    return completion.answer(f"{shell}_source")
