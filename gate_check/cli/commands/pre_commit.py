"""`gate-check hook pre-commit`."""

import os
import sys
from pathlib import Path

import click

from gate_check.base.text import join_limited, plural, shorten
from gate_check.cli import options, output
from gate_check.cli.output import complain
from gate_check.hooks import commit, commit_commands
from gate_check.hooks.commit_rewrites import Rewrites
from gate_check.status import advice
from gate_check.system import installation

_MOST_LINES = 20


@options.command("pre-commit")
@click.option("--allow-unmet", is_flag=True)
@options.root
def command(allow_unmet: bool, root: str | None) -> int:
    _leave_the_frameworks_environment()
    decision = commit.decide(root, allow_unmet=allow_unmet)
    output.problems(decision.errors)
    for blocker, reason in decision.refused[:_MOST_LINES]:
        line = f"UNMET {blocker.id} ({reason})"
        if blocker.gate_status:
            line += f": {shorten(blocker.gate_status.gate.title, 200)}"
        elif blocker.requirement:
            line = f"UNMET {blocker.id} {reason}"
        complain(line)
    for blocker in decision.handoffs[:_MOST_LINES]:
        reason = shorten(blocker.reason, 200)
        complain(f"HANDOFF REQUIRED: {blocker.id} is {blocker.state}: {reason}")
    if decision.left_out:
        names = join_limited(sorted(decision.left_out))
        complain(f"warning: the gates passed with files that this commit leaves out: {names}")
    for text in decision.unlazy_advice:
        complain(text)
    if decision.is_refused:
        _refuse(decision, root)
        return 1
    if decision.allowed:
        names = join_limited(blocker.id for blocker in decision.allowed)
        complain(f"{plural(len(decision.allowed), 'gate')} still unmet: {names}")
    return 0


def _leave_the_frameworks_environment() -> None:
    """The pre-commit framework puts its own copy of us on the PATH, but not on the user's.

    Remedies are spelled by what the PATH holds, and it is the user who will run them.
    """
    environment = Path(sys.prefix)
    if not os.environ.get("PRE_COMMIT") or not environment.name.startswith("py_env-"):
        return
    folders = [folder for folder in os.get_exec_path() if Path(folder).parent != environment]
    os.environ["PATH"] = os.pathsep.join(folders)


def _refuse(decision: commit.CommitDecision, root: str | None) -> None:
    from gate_check.install import installed_commit_hook  # an accepted commit has no use for it

    complain(f"commit refused. {_remedy(decision)}")
    rewrites = decision.rewrites
    if rewrites and rewrites.files and not installed_commit_hook.runs_first(decision.top):
        _explain_rewrites(rewrites)
    for task in decision.finished:
        files = join_limited(ledger.file for ledger in task.ledgers)
        complain(f"Every gate of {files} has been met before. {task.how_to_end}.")
    if decision.would_pass_with_allow_unmet:
        folder = commit_commands.users_folder()
        how = installed_commit_hook.how_to_allow_unmet(decision.top, root, folder)
        complain(f"To commit in small steps while gates are unmet, {how}.")


def _remedy(decision: commit.CommitDecision) -> str:
    if decision.errors:
        return "Do as said above, and stage the result"
    if not decision.refused:
        return "Close them or run them, and stage the result"
    uncovered = [blocker.uncovered for blocker, _ in decision.refused if blocker.uncovered]
    if len(uncovered) == len(decision.refused):
        return f"For a requirement with no gate, {advice.how_to_cover(uncovered[0].id)}"

    ledgers = decision.refused_ledgers
    run = installation.command(*commit_commands.arguments_for_run(ledgers))
    if ledgers and all(ledger.is_standing for ledger in ledgers):
        return f"Mend what fails, and see with `{run}` that it passes"
    remedy = f"Run `{run}` and stage the result"
    finished = {ledger for task in decision.finished for ledger in task.ledgers}
    if not finished.issuperset(ledgers):
        remedy += ", or hand a gate off with BLOCKED: or ABANDON:"
    if decision.not_checked_out:
        names = join_limited(decision.not_checked_out)
        widen = commit_commands.check_out(decision.top, decision.not_checked_out)
        return (
            f"This sparse checkout leaves out {names}, so first run `{widen}`, "
            f"and add any folder that the checks read. {remedy}"
        )
    return remedy


def _explain_rewrites(rewrites: Rewrites) -> None:
    names = join_limited(commit_commands.labels(rewrites.files))
    complain(
        f"{names} changed during this commit, probably by an earlier hook. Run as above, stage "
        "that too, and commit again: after a formatter, once is enough."
    )
    complain(
        "Only if it changes in every commit, and no check reads it, leave it out of the inputs. "
        "Write these lines, then run and stage once more:"
    )
    for exclusion in rewrites.exclusions[:_MOST_LINES]:
        complain(f"  {exclusion.place}")
        complain(f"    {exclusion.inputs}")
        complain(f"    {exclusion.amendment}")
