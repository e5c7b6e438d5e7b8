"""The commit that a task's work is measured from."""

from gate_check.contract.branch_store import BranchStore
from gate_check.ledger.project import Project
from gate_check.system import git, worktree


def of(project: Project) -> str | None:
    """None outside git, and for a task that began before the first commit."""
    top = worktree.find_top(project.root)
    if not top:
        return None
    stored = BranchStore()
    for ledger in project.ledgers:
        baseline = stored.load(ledger.root, ledger.key)
        if baseline:
            return baseline.base
    return git.head(top)
