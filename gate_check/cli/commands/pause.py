"""`gate-check pause`."""

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.text import mask_tokens, one_line
from gate_check.cli import options, output
from gate_check.coordination import notices
from gate_check.ledger import discovery, layout, values
from gate_check.storage import journal


@options.command("pause")
@click.option("-m", "--message", metavar="QUESTION", required=True, help="What to ask the user.")
@options.root
@options.as_json
def command(message: str, root: str | None, as_json: bool) -> int:
    """Let one stop through, to ask the user a question.

    The Stop hook shows the user the question and what is still open. No gate changes, and the stop
    after that is judged as usual.
    """
    question = one_line(mask_tokens(message))
    if not values.is_reason(question):
        raise click.UsageError(f'-m needs a question, and "{question}" is none')
    if len(question) > notices.LONGEST_QUESTION:
        limit = f"-m is over {notices.LONGEST_QUESTION} characters"
        raise click.UsageError(f"{limit}; put the detail in your reply")
    if caller.worker_role():
        remedy = "write `BLOCKED: <id> <reason>` instead"
        raise GateCheckError(f"nobody answers a worker of the loop; {remedy}")
    folder = layout.find_root(discovery.find_root(root))
    if folder:
        notices.pause(folder, question)
        journal.add(folder, "paused", text=question)
    if as_json:
        output.print_json({"paused": bool(folder), "question": question})
    elif folder:
        output.say("PAUSED for one stop. Ask the user now, and end your turn.")
    else:
        output.say("There is no task here, so nothing holds a stop. Ask the user.")
    return 0
