"""The checker: `gate-check`, `gate-check run` and `gate-check status`."""

from typing import Any

import click

from gate_check import __version__
from gate_check.cli import checker, options

_ACTIONS = ("claim", "release", "list_scopes", "log", "bind")
_RUNNING = ("reverify", "approve", "timeout", "jobs", "shell", "cwd")
_CHECKING = ("status", *_RUNNING, "only", "shard", "strict", "junit", "files")

_shared_options = options.together(
    options.only,
    click.option(
        "--shard",
        type=options.Shard(),
        help="Take every Nth ledger, starting at the Ith, for a CI matrix.",
    ),
    options.strict,
    options.project,
    options.as_json,
    click.option("--junit", metavar="FILE", help="Also write the result as JUnit XML."),
    options.files,
)


class _Checker(options.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from gate_check.cli import command_table

        for group, names in command_table.GROUPS.items():
            with formatter.section(f"{group} (gate-check COMMAND --help)"):
                formatter.write_dl(
                    [(name, command_table.load(name).get_short_help_str(64)) for name in names]
                )


@click.command("run", cls=_Checker, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--status", is_flag=True, help="Show what is unmet and what would run. Runs and writes nothing."
)
@options.approve
@click.option("--reverify", is_flag=True, help="Run the gates that are met, too.")
@options.jobs
@options.timeout
@options.shell
@click.option(
    "--cwd",
    metavar="DIR",
    help="Run checks from DIR, relative to the root, not from the ledger's folder.",
)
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
def command(**given: Any) -> int:
    """Run the approved checks of the gates that are open or stale.

    Evidence is written back to the ledger. With no FILE, the ledgers are GATES.md and gates/*.md.

    \b
    A first run:
      gate-check --status     read what would run
      gate-check --approve    approve it, and run it
      gate-check --reverify   run everything again before saying "done"

    Exit codes: 0 all met; 1 unmet, unapproved or handed off; 2 usage, ledger or system error; 3 lease conflict;
    130 interrupted.
    """
    actions = [name for name in _ACTIONS if given[name]]
    if actions:
        _refuse_with(actions[0], [*actions[1:], *(name for name in _CHECKING if given[name])])
    if given["status"]:
        _refuse_with("status", [name for name in _RUNNING if given[name]])
    if given["leaf"] and not (given["claim"] or given["release"]):
        raise click.UsageError(
            "--leaf goes with --claim or --release; to check one ledger, use --only"
        )
    if actions:
        from gate_check.cli import pipeline

        return pipeline.act(actions[0], given)
    return checker.check(given, read_only=given["status"])


@options.command("status")
@_shared_options
def status(**given: Any) -> int:
    """Show what is unmet and what would run.

    Runs no check and writes nothing. The same as `gate-check --status`.
    """
    return checker.check(given, read_only=True)


def _refuse_with(name: str, others: list[str]) -> None:
    if others:
        first, second = (
            "files" if one == "files" else f"--{one.replace('_', '-')}" for one in (name, others[0])
        )
        raise click.UsageError(f"{first} cannot be combined with {second}")
