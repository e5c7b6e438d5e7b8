"""What the disk alone says about git worktrees. The hooks use this to avoid starting git."""

import os
import re
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.system import fs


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
