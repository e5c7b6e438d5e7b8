"""`gate-check request`."""

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.cli import options, output, request_io
from gate_check.contract import authors, task_base
from gate_check.ledger import discovery, last_finished
from gate_check.ledger.project import Project
from gate_check.status import prompts_left_out
from gate_check.storage import store
from gate_check.system import installation
from gate_check.tasks import reopen, request, retire, start
from gate_check.tasks.request import Passage


@options.command("request")
@request_io.statement_options
@click.option(
    "--all",
    "take_all",
    is_flag=True,
    help="Each prompt of this task that was left out, and no other.",
)
@click.option(
    "--restore", is_flag=True, help="Put back what was removed or reworded with no reason."
)
@options.project
@options.as_json
@options.files
def command(
    message: str | None,
    message_file: str | None,
    take_all: bool,
    restore: bool,
    root: str | None,
    scope: str | None,
    as_json: bool,
    files: tuple[str, ...],
) -> int:
    """Add the user's latest prompt to the task's request.

    Each sentence or list item becomes a requirement, which a gate must cover. With no open task,
    the last finished one is reopened.
    """
    retire.complete_interrupted(discovery.find_root(root))
    project = discovery.find(files, root, scope)
    if restore:
        if message or message_file or take_all:
            raise click.UsageError("--restore cannot be combined with -m, -F or --all")
        return _restore(project.require_sound(), as_json=as_json)

    if caller.worker_role():
        remedy = "write `BLOCKED: <id> <reason>` if the task cannot be done as it stands"
        raise GateCheckError(f"a worker of the loop adds nothing to the request; {remedy}")
    finished = None
    if not project.ledgers and not project.named:
        finished = last_finished.find(project.root, scope)
    prompts = caller.prompts_to_answer()
    if not (prompts or message or message_file):
        hook = installation.command("install", "stop-hook")
        raise GateCheckError(
            'no prompt of this session was kept; state the request with -m "<text>". '
            f"Prompts are kept once `{hook}` has been run"
        )
    if take_all:
        prompts = prompts_left_out.of(finished or project)
    passages = request_io.passages(message, message_file, prompts)
    if finished and not request.new_to(finished, request.holder_in(finished), passages):
        authors.note_prompts(finished.root, [prompt.time for prompt in prompts])
        return _report(finished, [], is_reopened=False, as_json=as_json)
    if finished:
        project = reopen.reopen(finished)._replace(arguments=project.arguments)
    holder = request.holder_in(project.require_sound())
    if not holder.is_open:
        raise GateCheckError("is closed or retired; name an open ledger, or none", holder.file)
    with store.tolerated():
        if task_base.time_of(project) is None:
            task_base.begin(holder.root, [holder.path], start.at_the_prompt(holder))
    added = request.add(project, holder, passages)
    return _report(project, added, is_reopened=bool(finished), as_json=as_json)


def _report(project: Project, added: list[Passage], *, is_reopened: bool, as_json: bool) -> int:
    holder = request.holder_in(project)
    if as_json:
        fields = {"file": holder.file, "reopened": is_reopened}
        output.print_json(fields | {"requirements": request_io.as_json(added)})
        return 0
    if is_reopened:
        reopened = join_limited((ledger.file for ledger in project.ledgers), 12)
        output.say(f"Reopened the finished task: {reopened}. End it with `finish` again.")
    request_io.print_added(added, holder.file, project.command("request"))
    if not added:
        output.say("Nothing to add: the task's request already holds that.")
    return 0


def _restore(project: Project, *, as_json: bool) -> int:
    restored = request.restore(project)
    ids = [f"{ledger.name}:{one}" for ledger, its_ids in restored.items() for one in its_ids]
    if as_json:
        output.print_json({"restored": ids})
    elif ids:
        output.say(f"Restored {join_limited(ids, 12)}")
    else:
        output.say("Nothing to restore: no requirement was removed or reworded without a reason.")
    return 0
