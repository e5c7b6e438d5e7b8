"""The branch behind a merge commit, such as the one that a forge makes for a pull request."""

from pathlib import Path

from gate_check.contract import upstream
from gate_check.ledger.project import Project
from gate_check.system import git, worktree

_MOST_MERGES = 20
_NO_LEDGERS = (
    ":(exclude,glob)**/GATES.md",
    ":(exclude,glob)**/gates/*.md",
    ":(exclude,glob)**/gates/closed/**",
    ":(exclude,glob)**/gates/evidence/**",
)


def with_tips(project: Project, base: str | None = None) -> Project:
    """`base` names the branch that HEAD is to be merged into."""
    top = worktree.find_top(project.root)
    if not top:
        return project
    return project._replace(branch_tips=tips(top, base and git.commit_named(top, base)))


def tips(top: Path, base: str | None) -> tuple[str, ...]:
    """The commits before HEAD since which only the base branch was merged, latest first."""
    found: list[str] = []
    commit = "HEAD"
    while len(found) < _MOST_MERGES:
        listed = git.line(top, "rev-list", "-1", "--parents", commit, "--", allow=(128,))
        parents = listed.split()[1:]
        if len(parents) != 2 or _has_edits_of_its_own(top, commit):
            break
        if base:
            own = [parent for parent in parents if not upstream.is_ancestor(top, parent, base)]
        elif found:
            own = parents[:1]  # the branch took the base in
        else:
            own = parents[1:]  # the forge merged the branch into the base
        if len(own) != 1:
            break
        commit = own[0]
        found.append(commit)
    return tuple(found)


def _has_edits_of_its_own(top: Path, merge: str) -> bool:
    """Lines that neither side has, as after a conflict."""
    options = ("--cc", "-U0", "-M", "--text", "--no-ext-diff", "--no-textconv")
    patch = git.run(top, "diff-tree", *options, merge, "--", *_NO_LEDGERS)
    return b"\n@@@ " in patch
