"""`gate-check log`."""

from itertools import islice

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.text import one_line, shorten
from gate_check.cli import options, output
from gate_check.ledger import discovery
from gate_check.storage import journal

_LONGEST_NOTE = 4000


@options.command("log")
@click.option(
    "-m",
    "--message",
    metavar="TEXT",
    help="Add a note. It resets the loop's limits, and its next brief has it.",
)
@click.option(
    "-n",
    "--last",
    type=options.Number(10**9),
    default=50,
    help="How many events to show. Default: 50.",
)
@options.root
@options.as_json
def command(message: str | None, last: int, root: str | None, as_json: bool) -> int:
    """Read the journal, or add a note to it."""
    folder = discovery.find_root(root)
    if message is not None:
        if not 0 < len(message.strip()) <= _LONGEST_NOTE:
            raise click.UsageError(f"-m needs 1 to {_LONGEST_NOTE} characters of text")
        role = caller.worker_role()
        if not journal.add(
            folder,
            "worker-note" if role else "note",
            text=message.strip(),
            **{"role": role} if role else {},
        ):
            raise GateCheckError(
                "the note was not saved; make .gate-check/ writable, or delete it", folder
            )
        last = 1
    events = list(islice(journal.newest_first(folder), last))[::-1]
    if as_json:
        output.print_json({"events": events})
        return 0
    for event in events:
        about = (str(event[key]) for key in ("event", "role", "gate", "ledger") if event.get(key))
        text = f": {shorten(one_line(str(event['text'])), 400)}" if event.get("text") else ""
        output.say(output.Styled(event["at"], "dim"), f" {' '.join(about)}{text}")
    if not events:
        output.say("The journal is empty.")
    return 0
