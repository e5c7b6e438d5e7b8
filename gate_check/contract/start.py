"""How the repository stood when a task began, from which its own commits can be told."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.contract import earlier_work, reflog
from gate_check.inputs.snapshot import Listing
from gate_check.ledger.model import Ledger
from gate_check.system import git, worktree

if TYPE_CHECKING:
    from gate_check.storage.prompts import Prompt

NO_STANDING_LEDGER = ""
_MOST_TIPS = 100


class Start(Struct):
    time: Annotated[float, Stored("time")] = 0
    # The branches' last commits. Nothing that they hold is the task's.
    tips: Annotated[list[str], Stored("tips")] = field(default_factory=list)
    # HEAD, when the base was last worked out.
    head: Annotated[str | None, Stored("head")] = None
    # The base, before it had moved.
    first_base: Annotated[str | None, Stored("first_base")] = None
    is_base_known: Annotated[bool, Stored("base_known")] = False
    # For a task that began elsewhere: what this commit holds beyond the tips is the task's.
    work_so_far: Annotated[str | None, Stored("work_so_far")] = None
    # The last task's files that were still uncommitted. They are part of the base.
    earlier_work: Annotated[Listing, Stored("earlier_work")] = field(default_factory=dict)
    # The blob of the standing ledger. If this is None, the base has it as it was agreed.
    standing: Annotated[str | None, Stored("standing")] = None

    @classmethod
    def now(cls, root: Path) -> "Start":
        top = worktree.find_top(root)
        if not top:
            return cls(time.time(), is_base_known=True)
        head = git.head(top)
        start = cls(time.time(), branch_tips(top), head, first_base=head, is_base_known=True)
        start.earlier_work = earlier_work.left(root, top, head)
        return start

    @classmethod
    def after_present_edits(cls, ledger: Ledger) -> "Start":
        """For a ledger that is about to be written. What is uncommitted now is the user's."""
        start = cls.now(ledger.root)
        top = worktree.find_top(ledger.root)
        if top:
            start.earlier_work |= earlier_work.older_than(start.time, ledger, top, start.head)
        return start

    @classmethod
    def at_prompt(cls, ledger: Ledger, prompt: "Prompt") -> "Start":
        """For a ledger that is about to be written. The agent may have begun without it."""
        top = worktree.find_top(ledger.root)
        if not top:
            return cls.now(ledger.root)
        head = git.head(top)
        base = head
        filters = []
        commits = []
        if prompt.top == str(top):
            commits = reflog.last_commits(top, prompt.log_size)
        if commits and commits[-1].new == head:
            base = commits[0].old if commits[0].old.strip("0") else None
            filters = [f"--no-contains={commit.new}" for commit in commits]
        start = cls(prompt.time, branch_tips(top, *filters), base, base, is_base_known=True)
        if base != head:
            start.work_so_far = head
        users_edits = earlier_work.older_than(prompt.time, ledger, top, base)
        start.earlier_work = earlier_work.left(ledger.root, top, base) | users_edits
        return start


def branch_tips(top: Path, *filters: str) -> list[str]:
    newest = ("--sort=-committerdate", f"--count={_MOST_TIPS}", "--format=%(objectname)")
    branches = ("refs/heads", "refs/remotes")
    tips = git.line(top, "for-each-ref", *newest, *filters, *branches, allow=(128,))
    return sorted(set(tips.split()))
