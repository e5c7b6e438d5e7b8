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


def is_linked(folder: Path | str) -> bool:
    """Whether `folder` is the top of a checkout that `git worktree add` made."""
    marker = os.path.join(folder, ".git")
    if not os.path.isfile(marker):
        return False
    try:
        pointer = fs.read(Path(marker), 4096)
    except GateCheckError:
        return False
    return bool(re.search(rb"/worktrees/[^/]+\s*$", pointer))


def git_folder(top: Path) -> Path:
    """`.git`, or the folder that it points to."""
    marker = top / ".git"
    if not os.path.isfile(marker):
        return marker
    try:
        pointer = marker.read_bytes().removeprefix(b"gitdir: ").rstrip(b"\r\n")
    except OSError:
        return marker
    return top / (os.fsdecode(pointer) or ".git")


def reflog_size(top: Path) -> int:
    """The size of HEAD's log, which grows whenever HEAD moves. It is 0 if there is none."""
    try:
        return os.stat(git_folder(top) / "logs/HEAD").st_size
    except (OSError, ValueError):
        return 0


def ignores_case(top: Path) -> bool:
    """Whether the disk takes `a` and `A` for one name, as those of macOS and Windows usually do."""
    return os.path.lexists(top / ".GIT")


def index_may_hold(top: Path, name: str) -> bool:
    """False if it is plain from the index's bytes that git tracks nothing of this base name."""
    folder = git_folder(top)
    try:
        if any(child.startswith("sharedindex.") for child in os.listdir(folder)):
            return True  # some of the index is in another file
        index = (folder / "index").read_bytes()
    except (OSError, ValueError):
        return True
    if not index.startswith(_INDEXES_WITH_WHOLE_PATHS):
        return True
    if ignores_case(top):
        index = index.lower()
    base_name = name.rpartition("/")[2]
    return os.fsencode(base_name) in index or os.fsencode(base_name.lower()) in index
