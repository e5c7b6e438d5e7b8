"""Shell completion of commands, options and gate ids."""

import re
from collections import Counter

import click
from click import shell_completion
from click.shell_completion import CompletionItem

from gate_check.base.errors import GateCheckError
from gate_check.base.text import mask_tokens, one_line, shorten
from gate_check.cli import COMPLETION_VARIABLE, command_table

# The shell puts a completion on the command line unquoted, and a ledger can have any file name.
_NEEDS_NO_QUOTES = r"\w[\w./:-]*"
_LONGEST_TITLE = 60


def answer(instruction: str) -> int:
    """Print a shell's completion script, or the answer that the script asks for."""
    for completion_class in (_BashCompletion, _ZshCompletion, _FishCompletion):
        shell_completion.add_completion_class(completion_class)
    group = _AllCommands("gate-check")
    checker = command_table.load("run")
    group.params = [param for param in checker.params if isinstance(param, click.Option)]
    return shell_completion.shell_complete(
        group, {}, "gate-check", COMPLETION_VARIABLE, instruction
    )


def gates(context: click.Context, typed: str, *, with_ledgers: bool) -> list[CompletionItem[str]]:
    """The names that start with `typed`, in the project that the line so far describes."""
    from gate_check.ledger import discovery

    given = context.params
    try:
        project = discovery.find_with_standing((), given.get("root"), given.get("scope"))
    except (GateCheckError, OSError):
        return []
    uses = Counter(gate.id for ledger in project.ledgers for gate in ledger.gates)
    titles = {}
    for ledger in project.ledgers:
        for gate in ledger.gates:
            if uses[gate.id] == 1:
                titles[gate.id] = gate.title
            if uses[gate.id] > 1 or (typed and len(project.ledgers) > 1):
                titles[ledger.qualified(gate)] = gate.title
        if with_ledgers:
            titles[ledger.name] = ledger.file
    return [
        CompletionItem(name, help=shorten(one_line(mask_tokens(title)), _LONGEST_TITLE))
        for name, title in titles.items()
        if name.startswith(typed) and re.fullmatch(_NEEDS_NO_QUOTES, name)
    ]


class _AllCommands(click.Group):
    """To click, a group with the checker's options. Only completion needs to see it that way."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return command_table.NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in command_table.NAMES:
            return None
        return command_table.load(cmd_name)


class _BashCompletion(shell_completion.BashComplete):
    """bash cuts `leaf-1:G1` into three words, and replaces only what follows the colon."""

    _before_the_cut = ""

    def get_completion_args(self) -> tuple[list[str], str]:
        earlier, typed = super().get_completion_args()
        # It cuts `--only=G1` at the equals sign too. That is the same as `--only G1`.
        earlier = [word for word in earlier if word != "="]
        if typed == "=":
            typed = ""
        words: list[str] = []
        previous = ""
        for word in [*earlier, typed]:
            if words and ":" in (word, previous):
                words[-1] += word
            else:
                words.append(word)
            previous = word
        whole = words.pop()
        if whole != typed:
            self._before_the_cut = whole[: whole.rindex(":") + 1]
        return words, whole

    def format_completion(self, item: CompletionItem[str]) -> str:
        return f"{item.type},{item.value.removeprefix(self._before_the_cut)}"


class _WholeWordCompletion(shell_completion.ShellComplete):
    """zsh and fish replace all of `--only=G`, and click offers only what follows the sign."""

    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem[str]]:
        items = super().get_completions(args, incomplete)
        option, equals_sign, _ = incomplete.partition("=")
        if equals_sign and option.startswith("-"):
            for item in items:
                item.value = f"{option}={item.value}"
        return items


class _ZshCompletion(_WholeWordCompletion, shell_completion.ZshComplete):
    pass


class _FishCompletion(_WholeWordCompletion, shell_completion.FishComplete):
    pass
