"""`gate-check init`."""

from pathlib import Path

import click

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import join_limited
from gate_check.cli import options, output, request_io
from gate_check.contract.authors import Author
from gate_check.ledger import discovery, layout
from gate_check.system import fs, installation
from gate_check.tasks import specs, standing, start
from gate_check.tasks.request import Passage
from gate_check.tasks.start import Started


@options.command("init")
@click.option(
    "--from",
    "plan",
    metavar="PLAN",
    help="A nested outline, or a Laizy or LazyCodex plan, to build a tree from.",
)
@click.option(
    "--spec", metavar="PATH", help="A spec-kit, OpenSpec or Kiro spec, to take the request from."
)
@click.option(
    "--standing",
    "is_standing",
    is_flag=True,
    help="Write gates/standing.md from the project's test, lint and type commands.",
)
@request_io.statement_options
@options.project
@options.as_json
@click.argument("file", required=False, type=click.Path())
def command(
    plan: str | None,
    spec: str | None,
    is_standing: bool,
    message: str | None,
    message_file: str | None,
    root: str | None,
    scope: str | None,
    as_json: bool,
    file: str | None,
) -> int:
    """Write a new ledger, with the user's request in it.

    The request is the prompt that the prompt hook kept, if it kept one. FILE defaults to GATES.md.
    A name such as gates/node-1.md gets the branch template, and PLAN.md the plan's. An open ledger
    is never overwritten; a closed one moves to gates/closed/.
    """
    if is_standing:
        if any((file, plan, spec, scope, message, message_file)):
            raise click.UsageError("--standing goes only with --root and --json")
        return _standing(root, as_json=as_json)
    if file and (plan or scope):
        raise click.UsageError("FILE cannot be combined with --from or --scope")
    if plan and spec:
        raise click.UsageError("--from cannot be combined with --spec")
    if file and Path(file).name == layout.PLAN and (spec or message or message_file):
        raise click.UsageError(f"{layout.PLAN} holds no request; give that to a ledger")
    folder = discovery.find_root(root)
    passages = request_io.passages(message, message_file, caller.prompts_to_answer())
    path = None
    if file:
        path = discovery.ledger_path(file, folder if root else Path.cwd())
    if path and layout.is_standing(path):
        raise click.UsageError(f"{file} is for standing gates; write it with --standing")
    advice = "Replace each <placeholder>"
    if plan:
        started = _from_plan(Path(plan), folder, scope, passages)
        advice = "Give each manual gate a CHECK where a command can judge it"
    elif spec:
        found = specs.read(Path(spec))
        passages.insert(0, Passage(Author.SPEC, found.requirements))
        started = start.from_template(path, folder, scope, passages, found.title)
        started.warnings.extend(found.warnings)
    else:
        started = start.from_template(path, folder, scope, passages)

    written = [fs.label(path, Path.cwd()) for path in started.written]
    if as_json:
        warnings = [warning.as_json() for warning in started.warnings]
        added = request_io.as_json(started.added)
        output.print_json({"written": written, "warnings": warnings, "requirements": added})
        return 0
    output.problems(started.warnings, warnings=True)
    output.say(f"Wrote {join_limited(written, 12)}")
    words = _words_that_find(file, root, scope)
    request_io.print_added(started.added, written[0], installation.command("request", *words))
    if started.users_edits:
        output.say(
            f"note: {join_limited(started.users_edits)} had uncommitted edits before the request. "
            "Keep them. $GATE_CHECK_BASE lacks them, so to show that such a file is left alone, "
            "check `git hash-object FILE` and EXPECT what it prints now"
        )
    output.say(f"{advice}, then run: {installation.command('--approve', *words)}")
    return 0


def _standing(root: str | None, *, as_json: bool) -> int:
    folder = discovery.find_root(root)
    found = standing.write(folder)
    file = fs.label(folder / layout.STANDING_LEDGER, Path.cwd())
    if as_json:
        warnings = [warning.as_json() for warning in found.warnings]
        output.print_json({"written": [file], "warnings": warnings, "requirements": []})
        return 0
    output.problems(found.warnings, warnings=True)
    output.say(f"Wrote {file}")
    for number, one in enumerate(found.commands, 1):
        output.say(f"  S{number}: {one.line}")
    run = installation.command("--approve", *_words_that_find(None, root, None))
    output.say(f"Nothing was run. Read the checks, run `{run}`, and commit the file.")
    return 0


def _from_plan(plan: Path, root: Path, scope: str | None, passages: list[Passage]) -> Started:
    if not specs.exists_at(plan):
        return start.from_plan(plan, root, scope, passages)
    init = installation.command("init", "--spec", str(plan))
    pointer = Problem(
        f"is part of a spec; `{init}` makes one ledger of its requirements", str(plan)
    )
    try:
        started = start.from_plan(plan, root, scope, passages)
    except GateCheckError as error:
        raise GateCheckError.of([*error.problems, pointer]) from error
    started.warnings.append(pointer)
    return started


def _words_that_find(file: str | None, root: str | None, scope: str | None) -> list[str]:
    words = []
    if root:
        words += ["--root", root]
    if scope:
        words += ["--scope", scope]
    if file:
        path = Path(file)
        is_in_the_folder = path.parent == Path(layout.LEDGER_FOLDER)
        is_discovered = is_in_the_folder or path == Path(layout.ROOT_LEDGER)
        if not is_discovered and path.name != layout.PLAN:
            words.append(file)
    return words
