"""Options and parsing rules that the commands share."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import click

from gate_check.hosts import registry
from gate_check.ledger import values

F = TypeVar("F", bound=Callable[..., Any])


class Command(click.Command):
    """Like unlazy, refuses an option that is repeated or blank. That is likely a script's slip."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # which is how completion parses
            self._refuse_repeated_or_blank(ctx, args)
        return super().parse_args(ctx, args)

    def _refuse_repeated_or_blank(self, ctx: click.Context, args: list[str]) -> None:
        parsed, _, order = self.make_parser(ctx).parse_args(list(args))
        for option, uses in Counter(order).items():
            if not isinstance(option, click.Option):
                continue
            flag = option.opts[-1]
            if uses > 1 and not option.multiple:
                raise click.UsageError(f"duplicate option {flag}", ctx)
            value = parsed.get(option.name or "")
            if value == "" or (isinstance(value, list) and "" in value):
                raise click.UsageError(f"{flag} needs a value", ctx)


def command(name: str) -> Callable[[Callable[..., int]], Command]:
    """A command returns its exit code."""
    return click.command(
        name, cls=Command, context_settings={"help_option_names": ["-h", "--help"]}
    )


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


class Number(click.ParamType[int]):
    """A whole number in any of JavaScript's spellings or, for a duration, as `90s` or `5m`."""

    def __init__(self, most: int, *, duration: bool = False) -> None:
        self.name = "n"
        self._most = most
        self._readers: list[Callable[[str], float]] = [float, lambda text: int(text, 0)]
        if duration:
            self.name = "seconds"
            self._readers.append(values.seconds)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        for read in self._readers:
            try:
                number = read(str(value))
            except ValueError:
                continue
            if 1 <= number <= self._most and number == int(number):
                return int(number)
        fault = f"must be a whole number from 1 to {self._most}, not {value}"
        raise click.BadParameter(fault, ctx, param)


class Shard(click.ParamType[tuple[int, int]]):
    name = "i/n"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        fault = f"must be I/N with I from 1 to N, as in 2/4, not {value}"
        try:
            index, total = map(int, str(value).split("/"))
        except ValueError:
            self.fail(fault, param, ctx)
        if not 1 <= index <= total:
            self.fail(fault, param, ctx)
        return index, total


def _complete_gates(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    from gate_check.cli import completion

    return completion.gates(context, typed, with_ledgers=parameter.name == "only")


DURATION = Number(values.LONGEST_TIMEOUT, duration=True)
files = click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False))
gate_id = click.argument("gate_id", metavar="ID", shell_complete=_complete_gates)
root = click.option(
    "--root",
    metavar="DIR",
    help="The project's folder. Default: the nearest one that holds ledgers.",
)
scope = click.option("--scope", metavar="ID", help="Take in the ledgers of .unlazy/ID.")
project = together(root, scope)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)
only = click.option(
    "--only",
    metavar="ID",
    multiple=True,
    shell_complete=_complete_gates,
    help="A gate, or a ledger with its descendants. Repeatable.",
)
shard = click.option(
    "--shard", type=Shard(), help="Take every Nth ledger, starting at the Ith, for a CI matrix."
)
approve = click.option(
    "--approve", is_flag=True, help="Approve the selected checks. Read them first, with --status."
)
timeout = click.option(
    "--timeout", type=DURATION, help="Limit for a check that has no TIMEOUT: line. Default: 120."
)
shell = click.option(
    "--shell", metavar="PROGRAM", help="The shell for checks. Default: /bin/sh, or cmd.exe."
)
cwd = click.option(
    "--cwd",
    metavar="DIR",
    help="Run checks from DIR, relative to the root, not from the ledger's folder.",
)
junit = click.option("--junit", metavar="FILE", help="Also write the result as JUnit XML.")
jobs = click.option("--jobs", type=Number(64), help="Run up to N checks at once. Default: 1.")
strict = click.option(
    "--strict", is_flag=True, help="Also fail on a gate removed or changed with no explanation."
)
backends = together(
    click.option(
        "--backend",
        metavar="NAME",
        help=f"{registry.names_in_prose()}. Default: the first that is installed.",
    ),
    click.option(
        "--backend-command",
        metavar="CMD",
        help="Any command as the worker, with the brief on its stdin.",
    ),
    click.option(
        "--backend-config",
        metavar="JSON",
        help="A backend for each role: JSON, or a file that holds it.",
    ),
)
stall = click.option(
    "--stall", type=DURATION, help="Recover when nothing has moved for this long. Default: 15m."
)
