"""What git's reflogs say was done in this clone. They are read from the disk, to start no git."""

import os
from pathlib import Path
from typing import NamedTuple

from gate_check.system import git, worktree

_CHECKOUT = "checkout: moving from "
_RENAME = "Branch: renamed refs/heads/"
_ENOUGH_FOR_RECENT_MOVES = 1 << 16


class Entry(NamedTuple):
    old: str
    new: str
    time: int
    message: str
    offset: int  # where it starts in its log

    @property
    def made_a_commit(self) -> bool:
        action, _, detail = self.message.partition(": ")
        if detail.lower() == "fast-forward":
            return False
        if action.startswith(("commit", "cherry-pick", "revert", "am")):
            return True
        if action.startswith(("rebase", "pull")) and action.endswith(")"):
            return not action.endswith(("(start)", "(finish)", "(abort)", "(reset)"))
        return detail.startswith("Merge made by")

    @property
    def is_fetch(self) -> bool:
        """For a pull that merged, the fetched commit is the second parent of `new`."""
        return self.message.startswith(("fetch", "pull", "remote update"))

    @property
    def is_push(self) -> bool:
        return self.message == "update by push"


class Move(NamedTuple):
    """HEAD left a branch or a detached commit, or its branch was renamed."""

    source: str | None  # as `git.branch` gives it
    old: str
    new: str
    time: int
    offset: int


def is_rebasing(top: Path) -> bool:
    folder = worktree.git_folder(top)
    return any(os.path.isdir(folder / name) for name in ("rebase-merge", "rebase-apply"))


def moves(top: Path) -> list[Move]:
    """The latest ones, newest first."""
    start = max(worktree.reflog_size(top) - _ENOUGH_FOR_RECENT_MOVES, 0)
    found = []
    for entry in reversed(_entries(worktree.git_folder(top) / "logs/HEAD", start)):
        if entry.message.startswith(_CHECKOUT):
            source = _branch_called(entry.message.removeprefix(_CHECKOUT))
            found.append(Move(source, entry.old, entry.new, entry.time, entry.offset))
        elif entry.message.startswith(_RENAME):
            source = _branch_called(entry.message.removeprefix(_RENAME))
            found.append(Move(source, entry.new, entry.new, entry.time, entry.offset))
    return found


def last_commits(top: Path, since_size: int) -> list[Entry]:
    """Those made since the log had this size, and since any other move of HEAD. Oldest first."""
    commits: list[Entry] = []
    for entry in reversed(_entries(worktree.git_folder(top) / "logs/HEAD", since_size)):
        if entry.message.startswith(("commit:", "commit (amend)", "commit (initial)")):
            commits.insert(0, entry)
        elif entry.old != entry.new:
            break
    return commits


def _branch_called(words: str) -> str | None:
    name = words.partition(" ")[0]
    if git.is_object_id(name):
        return None
    return f"refs/heads/{name}"


def everything(top: Path) -> list[Entry]:
    """The entries for every branch and remote branch, and for the HEAD of every worktree."""
    common = _common_folder(top)
    logs = [common / "logs/HEAD", *common.glob("worktrees/*/logs/HEAD")]
    for kind in ("heads", "remotes"):
        for folder, _, names in os.walk(common / "logs/refs" / kind):
            logs += [Path(folder, name) for name in names]
    return [entry for log in logs for entry in _entries(log)]


def of_branch(top: Path, branch: str) -> list[Entry]:
    """Oldest first. `branch` is as `git.branch` gives it."""
    return _entries(_common_folder(top) / "logs" / branch)


def stashes(top: Path) -> list[Entry]:
    return _entries(_common_folder(top) / "logs/refs/stash")


def _entries(log: Path, start: int = 0) -> list[Entry]:
    """Each line is `<old> <new> <who> <time> <zone>`, a tab, and a message."""
    entries = []
    offset = start
    for line in _read(log, start).split(b"\n"):
        about, _, message = os.fsdecode(line).partition("\t")
        words = about.split(" ")
        if len(words) > 4 and all(map(git.is_object_id, words[:2])) and words[-2].isdecimal():
            entries.append(Entry(words[0], words[1], int(words[-2][:18]), message, offset))
        offset += len(line) + 1
    return entries


def _common_folder(top: Path) -> Path:
    folder = worktree.git_folder(top)
    return folder / os.fsdecode(_read(folder / "commondir").rstrip(b"\r\n"))


def _read(path: Path, start: int = 0) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read()
    except OSError:
        return b""
