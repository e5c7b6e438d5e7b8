"""What the disk alone says about git worktrees. The hooks use this to avoid starting git."""

import os
import re
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.system import fs

_INDEXES_WITH_WHOLE_PATHS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")  # see gitformat-index(5)


def find_top(folder: Path) -> Path | None:
    """The top of the worktree that holds `folder`."""
    for candidate in (folder, *folder.parents):
        marker = candidate / ".git"
        if os.path.isfile(marker):
            return candidate
        # A sandbox may leave an empty `.git` as a mount point.
        if os.path.isdir(marker) and fs.names_in(marker):
            return candidate
    return None


def is_linked(folder: Path) -> bool:
    """Whether `folder` is the top of a checkout that `git worktree add` made."""
    try:
        pointer = fs.read(folder / ".git", 4096)
    except GateCheckError:
        return False
    return bool(re.search(rb"/worktrees/[^/]+\s*$", pointer))


def index_may_hold(top: Path, name: str) -> bool:
    """False if it is plain from the index's bytes that git tracks nothing of this base name."""
    git_folder = top / ".git"
    try:
        if os.path.isfile(git_folder):
            pointer = git_folder.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n")
            git_folder = top / os.fsdecode(pointer)
        if any(child.startswith("sharedindex.") for child in os.listdir(git_folder)):
            return True  # some of the index is in another file
        index = (git_folder / "index").read_bytes()
    except (OSError, ValueError):
        return True
    if not index.startswith(_INDEXES_WITH_WHOLE_PATHS):
        return True
    if os.path.lexists(top / ".GIT"):  # the disk ignores case
        index = index.lower()
    base_name = name.rpartition("/")[2]
    return os.fsencode(base_name) in index or os.fsencode(base_name.lower()) in index
