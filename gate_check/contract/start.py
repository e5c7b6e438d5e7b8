"""How the repository stood when a task began, from which its own commits can be told."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from gate_check.base.records import Stored
from gate_check.system import git, worktree

_MOST_TIPS = 100


@dataclass(eq=False, repr=False)
class Start:
    time: Annotated[float, Stored("time")] = 0
    # The branches' last commits. Nothing that they hold is the task's.
    tips: Annotated[list[str], Stored("tips")] = field(default_factory=list)
    # HEAD, when the base was last worked out.
    head: Annotated[str | None, Stored("head")] = None

    @classmethod
    def now(cls, root: Path) -> "Start":
        top = worktree.find_top(root)
        if not top:
            return cls(time.time())
        newest = ("--sort=-committerdate", f"--count={_MOST_TIPS}", "--format=%(objectname)")
        tips = git.line(top, "for-each-ref", *newest, "refs/heads", "refs/remotes", allow=(128,))
        return cls(time.time(), sorted(set(tips.split())), git.head(top))
