"""`gate-check close`."""

import click

from gate_check.base.text import join_limited, one_line
from gate_check.cli import options, output
from gate_check.ledger import values
from gate_check.tasks.close import close_as_asked


@options.command("close")
@click.option(
    "-m",
    "--message",
    metavar="WHY",
    help="Why. Needed for a ledger that is unfinished or was deleted.",
)
@options.project
@options.as_json
@options.files
def command(
    message: str | None, root: str | None, scope: str | None, as_json: bool, files: tuple[str, ...]
) -> int:
    """Close ledgers without `finish`, or give a task up.

    Each gets a CLOSED: line, and discovery and the hooks skip it from then on. With no FILE, every
    open ledger is closed. To reopen one, delete that line.
    """
    reason = one_line(message or "") or None
    if reason and not values.is_reason(reason):
        raise click.UsageError(f'-m needs a reason, and "{reason}" is none')
    closed = close_as_asked(files, root, scope, reason)
    if as_json:
        fields: dict[str, object] = {"closed": closed.files, "unfinished": closed.unfinished}
        if closed.released:
            fields["released"] = True
        if closed.notes:
            fields["notes"] = closed.notes
        output.print_json(fields)
    elif closed.files:
        output.say(f"CLOSED {join_limited(closed.files, 12)}")
        for note in closed.notes:
            output.say(f"note: {note}")
    elif closed.released:
        output.say("Nothing to close. The Stop hook no longer guards the last task.")
    else:
        output.say("Nothing to close: already closed.")
    return 0
