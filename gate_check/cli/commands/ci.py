"""`gate-check ci`."""

from typing import Any

import click

from gate_check.cli import ci_output, options
from gate_check.cli.check_options import CheckOptions


@options.command("ci")
@click.option(
    "--base", metavar="REF", required=True, help="The branch to be merged into, as origin/main."
)
@click.option("--approve", is_flag=True, help="Run whatever the ledgers say. Give it no secrets.")
@click.option("--require-ledger", is_flag=True, help="Exit 1 if there is no gate to check.")
@options.shard
@options.jobs
@options.timeout
@options.shell
@click.option("--root", metavar="DIR", help="Check only the projects in DIR. Default: all.")
@options.as_json
@options.junit
def command(base: str, require_ledger: bool, **check_options: Any) -> int:
    """Give one verdict on a branch, for a required check.

    It runs REF's standing gates and those that had passed there, as REF has them, and every gate
    of a ledger that the branch added or changed. It believes no committed pass, replays and proves
    as `finish` does, and changes no ledger. The exit codes are the checker's.
    """
    return ci_output.ci(CheckOptions(**check_options), base, require_ledger=require_ledger)
