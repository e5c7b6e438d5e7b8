"""`gate-check log`."""

from itertools import islice

import click

from gate_check.agents import notes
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
        text = message.strip()
        if not 0 < len(text) <= _LONGEST_NOTE:
            raise click.UsageError(f"-m needs 1 to {_LONGEST_NOTE} characters of text")
        notes.add(folder, text)
        last = 1
    events = list(islice(journal.newest_first(folder), last))
    events.reverse()
    if as_json:
        output.print_json({"events": events})
    elif not events:
        output.say("The journal is empty.")
    else:
        for event in events:
            output.say(output.Styled(event["at"], "dim"), f" {_describe(event)}")
    return 0


def _describe(event: dict[str, object]) -> str:
    words = [str(event[key]) for key in ("event", "role", "gate", "ledger") if event.get(key)]
    line = " ".join(words)
    if event.get("text"):
        line += f": {shorten(one_line(str(event['text'])), 400)}"
    return line
