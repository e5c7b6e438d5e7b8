"""Tasks that stand in a commit's way only because nobody has ended them. This only reads."""

from collections.abc import Sequence
from typing import NamedTuple

from gate_check.contract.finished import NEEDS_FINISH
from gate_check.hooks import commit_commands, commit_names
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import archive, edit, layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status import closing
from gate_check.status.measure import Needs, measure
from gate_check.status.model import ProjectStatus
from gate_check.system import git, installation


class FinishedTask(NamedTuple):
    ledgers: list[Ledger]  # as the commit has them
    how_to_end: str


def among(project: Project, stale: Sequence[Ledger], staged: Snapshot) -> list[FinishedTask]:
    """The tasks of these ledgers that `close` would end with no reason, or that await `finish`.

    A task is the ledgers of the root, or those of one scope. They are judged as `close` judges
    them: on disk, and with their contracts.
    """
    if not stale:
        return []
    task_ledgers = project.task_ledgers
    on_disk = {ledger: edit.reread(ledger) for ledger in task_ledgers if ledger.path.exists()}
    status = measure(
        Project(project.root, list(on_disk.values()), project.closed),
        needs=Needs.NOTHING,
        with_leases_and_waves=False,
    )
    causes = closing.unfinished_among(status.project.ledgers, status)
    tasks = []
    for scope in dict.fromkeys(ledger.scope for ledger in stale):
        ledgers = [ledger for ledger in task_ledgers if ledger.scope == scope]
        if not all(ledger in on_disk for ledger in ledgers):
            continue
        its_causes = {causes[on_disk[ledger]] for ledger in ledgers if on_disk[ledger] in causes}
        if its_causes and status.uncovered:
            continue  # `finish` would refuse
        if its_causes <= {NEEDS_FINISH}:
            advice = _how_to_end(ledgers, status, staged, needs_finish=bool(its_causes))
            tasks.append(FinishedTask(ledgers, advice))
    return tasks


def _how_to_end(
    ledgers: list[Ledger], status: ProjectStatus, staged: Snapshot, *, needs_finish: bool
) -> str:
    root = status.project.root
    top = status.files.project_files(root).top
    paths = [ledger.path for ledger in ledgers]
    if layout.scopes(root) or status.unexplained:
        arguments = commit_commands.labels(paths)  # a bare command would take in more than these
    else:
        arguments = commit_commands.arguments_for_project(root)
    close = installation.command("close", *arguments)
    finish = installation.command("finish", "--approve", *arguments)
    if needs_finish:
        close += ' -m "<why>"'

    # The hook reads the staged ledger where there is one, so the change has to be staged.
    to_stage = [commit_names.path_to_stage(path, top, staged) for path in paths]
    in_git = [path for path in to_stage if git.name_of(path, top) in staged.entries]
    if in_git:
        is_sparse = bool(staged.absent)
        moved = [*in_git, archive.folder_in(root)]
        close += f" && {commit_commands.stage(in_git, is_sparse=is_sparse)}"
        finish += f" && {commit_commands.stage(moved, is_sparse=is_sparse)}"

    if not needs_finish:
        return f"If that task is finished, end it with `{close}`"
    read = installation.command("--status", *arguments)
    return (
        f"If that task is finished, `finish` ends it, since it has a request: read its checks "
        f"with `{read}`, then run `{finish}`. To end it unchecked: `{close}`"
    )
