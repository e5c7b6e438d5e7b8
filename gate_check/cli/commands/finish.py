"""`gate-check finish`."""

from typing import Any

import click

from gate_check.cli import finish_output, options
from gate_check.cli.check_options import CheckOptions


@options.command("finish")
@click.option("-m", "--message", metavar="NOTE", help="A note for the report, in your own words.")
@options.approve
@click.option("--reverify", is_flag=True, help="Run and replay everything, even if it is known.")
@options.jobs
@options.timeout
@options.shell
@options.cwd
@click.option("--strict", is_flag=True, hidden=True)  # it always is
@options.project
@options.as_json
@options.junit
@options.files
def command(message: str | None, **check_options: Any) -> int:
    """End the task: check the work, and print the report.

    It runs what is open, replays the agreed tests if they have changed, and proves each gate that
    was never seen to fail. If all is met and explained, the ledgers move to gates/closed/ and it
    exits 0. Otherwise it says what to do, and exits 1.
    """
    return finish_output.finish(CheckOptions(**check_options), message)
