"""What `init` and `request` share: reading what was asked, and saying what was added."""

import sys
from pathlib import Path

import click

from gate_check.agents import caller
from gate_check.base import asking
from gate_check.base.text import one_line, shorten
from gate_check.cli import options
from gate_check.cli.output import say
from gate_check.contract.authors import Author
from gate_check.ledger import source
from gate_check.render.json_fields import Json
from gate_check.storage import prompts
from gate_check.storage.prompts import Prompt
from gate_check.system import fs
from gate_check.tasks import request
from gate_check.tasks.request import Passage

_MOST_LISTED = 20
_COPIED = {
    Author.USER: "Copied the user's prompt",
    Author.PLAN: "Copied the plan that the user approved",
    Author.SPEC: "Copied the spec's requirements",
    Author.STATED: "Wrote your statement of the request",
}

statement_options = options.together(
    click.option(
        "-m",
        "--message",
        metavar="TEXT",
        help="What was asked, in your words: for when no prompt was kept, or it says too little.",
    ),
    click.option(
        "-F",
        "--file",
        "message_file",
        metavar="PATH",
        help="The same, from a file. With -, from standard input.",
    ),
)


def passages(
    message: str | None, message_file: str | None, prompts_to_take: list[Prompt]
) -> list[Passage]:
    """A statement never takes the place of the user's own words."""
    if message and message_file:
        raise click.UsageError("-m cannot be combined with -F")
    found = [request.of_prompt(prompt) for prompt in prompts_to_take]
    if message_file:
        message = _read(message_file)
    if message is not None:
        if not any(map(str.isalnum, message)):
            raise click.UsageError("the request has no words; say what was asked")
        found.append(request.of_text(message, Author.STATED))
    return found


def _read(name: str) -> str:
    if name == "-":
        data = sys.stdin.buffer.read(source.LARGEST)
    else:
        data = fs.read_through_links(Path(name), source.LARGEST)
    return "\n".join(map(source.readable, source.decode(data, name).lines))


def as_json(added: list[Passage]) -> list[Json]:
    return [
        {"id": piece.id, "text": piece.text, "author": passage.author}
        for passage in added
        for piece in passage.pieces
    ]


def print_added(added: list[Passage], file: str, request_command: str) -> None:
    for passage in added:
        say(f"{_COPIED[passage.author]} into {file}:")
        for piece in passage.pieces[:_MOST_LISTED]:
            say(f"  {piece.id}: {shorten(one_line(piece.text), 100)}")
        if len(passage.pieces) > _MOST_LISTED:
            say(f"  and {len(passage.pieces) - _MOST_LISTED} more")
        if passage.is_cut:
            say(f"note: it was over {prompts.LONGEST_PROMPT} characters, so its middle is left out")
    if any(passage.author.is_captured for passage in added):
        say(f"note: whoever can read {file} can now read those words, also once it is committed")
    typed = [passage for passage in added if passage.author is Author.USER]
    if typed and asking.is_a_go_ahead(" ".join(piece.text for piece in typed[-1].pieces)):
        if not all(asking.is_small_talk(one.text) for one in caller.kept_prompts()[:-1]):
            say(f"If the user's earlier prompt says what to do, add it: {request_command} --all")
        if len(added) == 1:
            say(f'If that only says to go ahead, say what to do: {request_command} -m "<text>"')
    if added:
        say(
            "Keep the REQUEST: block as it is. Each requirement needs a gate with `COVERS: <id>`; "
            "list those that ask for nothing in a line `CONTEXT: <ids>`."
        )
