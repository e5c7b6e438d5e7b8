"""The checker: `gate-check`, `gate-check run` and `gate-check status`."""

from collections.abc import Sequence
from typing import Any

import click

from gate_check import __version__
from gate_check.cli import checker, command_table, options
from gate_check.cli.actions import ActionOptions, act
from gate_check.cli.check_options import CheckOptions

_ONLY_FOR_A_RUN = ("reverify", "approve", "timeout", "jobs", "shell")
_NOT_FOR_AN_ACTION = (
    "status",
    *_ONLY_FOR_A_RUN,
    "cwd",
    "only",
    "shard",
    "strict",
    "junit",
    "files",
)

_shared_options = options.together(
    options.only,
    options.shard,
    options.strict,
    options.project,
    options.as_json,
    options.junit,
    options.files,
)


class _Checker(options.Command):
    """Its help also lists the other commands."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group, names in command_table.GROUPS.items():
            rows = [(name, command_table.load(name).get_short_help_str(64)) for name in names]
            with formatter.section(f"{group} (gate-check COMMAND --help)"):
                formatter.write_dl(rows)


@click.command(
    "run",
    cls=_Checker,
    short_help="Run what is open or stale. It is the default.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--status", is_flag=True, help="Show what is unmet and what would run. Runs and writes nothing."
)
@options.approve
@click.option("--reverify", is_flag=True, help="Run the gates that are met, too.")
@options.jobs
@options.timeout
@options.shell
@options.cwd
@_shared_options
@click.option(
    "--claim", is_flag=True, help="Lease a ledger's OWNS: paths, or exit 3 if they overlap a lease."
)
@click.option("--release", is_flag=True, help="Give back the scope's leases, or one leaf's.")
@click.option("--leaf", metavar="NAME", help="The ledger for --claim or --release.")
@click.option("--list-scopes", is_flag=True, help="List the scopes under .unlazy/.")
@click.option("--log", metavar="TEXT", help="Append a line to the scope's status.log.")
@click.option(
    "--bind", metavar="SESSION", help="Make an agent session the owner, for the Stop hook."
)
@click.version_option(__version__, message="gate-check %(version)s")
def command(
    claim: bool,
    release: bool,
    leaf: str | None,
    list_scopes: bool,
    log: str | None,
    bind: str | None,
    **check_options: Any,
) -> int:
    """Hold a task to its gates, in three commands:

    \b
      gate-check init         start GATES.md; write each outcome and its check there
      gate-check --approve    approve the checks and run them; repeat as you work
      gate-check finish       verify the work, report on it, and retire the gates

    With no command, it runs the approved checks of the gates that are open or stale, and writes
    the evidence to the ledger. With no FILE, the ledgers are GATES.md and gates/*.md.

    Exit codes: 0 all met; 1 unmet, unapproved or handed off; 2 usage, ledger or system error;
    3 lease conflict; 130 interrupted.
    """
    chosen = CheckOptions(**check_options)
    action = ActionOptions(claim, release, list_scopes, log, bind)
    actions = _flags_set(action, action._fields)
    if actions:
        _refuse_together(actions[0], actions[1:] + _flags_set(chosen, _NOT_FOR_AN_ACTION))
    if chosen.status:
        _refuse_together("--status", _flags_set(chosen, _ONLY_FOR_A_RUN))
    if leaf and not (claim or release):
        remedy = "to check one ledger, use --only"
        raise click.UsageError(f"--leaf goes with --claim or --release; {remedy}")
    if actions:
        return act(action, leaf, chosen)
    return checker.check(chosen)


@options.command("status")
@_shared_options
def status(**check_options: Any) -> int:
    """Show what is unmet and what would run.

    Runs no check and writes nothing. The same as `gate-check --status`.
    """
    return checker.check(CheckOptions(status=True, **check_options))


def _flags_set(values: CheckOptions | ActionOptions, names: Sequence[str]) -> list[str]:
    """Those of the named options that were given, as the user knows them."""
    flags = []
    for name in names:
        if not getattr(values, name):
            continue
        if name == "files":
            flags.append(name)
        else:
            flags.append(f"--{name.replace('_', '-')}")
    return flags


def _refuse_together(flag: str, others: list[str]) -> None:
    if others:
        raise click.UsageError(f"{flag} cannot be combined with {others[0]}")
