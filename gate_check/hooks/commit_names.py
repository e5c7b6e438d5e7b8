"""What a commit calls a ledger. On a disk that ignores case, `GATES.md` may be `gates.md` there."""

from pathlib import Path

from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import layout
from gate_check.system import git, worktree


def name_of(ledger: Path, top: Path, staged: Snapshot) -> str:
    """Its name in the index or, if it is not there, the name that it was found by."""
    name = git.name_of(ledger, top)
    if name in staged.entries or not worktree.ignores_case(top):
        return name
    in_lower_case = name.lower()
    for staged_name in staged.entries:
        if staged_name.lower() == in_lower_case:
            return staged_name
    return name


def path_to_stage(ledger: Path, top: Path, staged: Snapshot) -> Path:
    """`git add` passes over a tracked file that is named in another case."""
    return git.on_disk(top, name_of(ledger, top, staged))


def ledgers(root: Path, top: Path, staged: Snapshot) -> list[Path]:
    """A project's ledgers on disk, then those that only the index holds."""
    paths = layout.ledgers_with_scopes(root)
    on_disk = {name_of(path, top, staged) for path in paths}
    root_name = git.name_of(root, top)
    if worktree.ignores_case(top):
        names = layout.ledgers_in_any_case(staged.entries, root_name)
    else:
        names = layout.ledgers_among(staged.entries, root_name)
    for name in names:
        path = git.on_disk(top, name)
        if name_of(path, top, staged) not in on_disk:
            paths.append(path)
    return paths
