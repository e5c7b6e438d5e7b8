"""The commits that a branch is judged against."""

from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.contract import from_git, merged_branch
from gate_check.system import git, worktree


class Commits(NamedTuple):
    top: Path
    name: str  # REF, as it was given
    ref: str
    fork: str  # where HEAD parted from it. On a pull request's merge commit, the two are the same
    branch_tips: tuple[str, ...]


def find(root: Path, name: str) -> Commits:
    top = worktree.find_top(root)
    if top and git.line(top, "rev-parse", "--is-shallow-repository") == "true":
        remedy = (
            "run `git fetch --unshallow`, or check it out whole "
            "(fetch-depth: 0 on GitHub, GIT_DEPTH: 0 on GitLab)"
        )
        raise GateCheckError(f"is a shallow clone, which hides what the branch did; {remedy}", top)
    top, fork = from_git.merge_base(root, name)
    ref = git.commit_named(top, name)
    return Commits(top, name, ref, fork, ("HEAD", *merged_branch.tips(top, ref)))
