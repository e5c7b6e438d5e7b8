"""Accented names on macOS, where the disk and git may spell one file differently.

The disk keeps `é` as it was written, as one character or as two, and opens the file by either.
With core.precomposeUnicode, which `git init` sets there, git lists it as one.
"""

import os
import re
import sys
from functools import lru_cache
from pathlib import Path

from gate_check.system import worktree

APPLIES = sys.platform == "darwin"
# Apple's conversion, which git uses, leaves the other characters alone.
_CONVERTED = "[^\u2000-\u2fff\uf900-\ufaff\U0002f800-\U0002faff]+"


def composed(name: str) -> str:
    from unicodedata import normalize

    return re.sub(_CONVERTED, lambda match: normalize("NFC", match[0]), name)


def as_git_lists(name: str, folder: Path) -> str:
    """git's spelling of a path from `folder`."""
    if not APPLIES or name.isascii() or composed(name) == name:
        return name
    top = worktree.find_top(folder)
    if top and _is_switched_on(top):
        return composed(name)
    return name


@lru_cache
def _is_switched_on(top: Path) -> bool:
    from gate_check.system import git_process  # slow to import, and seldom needed

    setting = git_process.call(top, ["config", "--bool", "core.precomposeUnicode"], {})
    return setting.stdout.strip() == b"true"


def as_disk_lists(folder: Path, name: str) -> Path:
    """`folder / name`, with the name spelt as a listing or `Path.cwd()` would spell it."""
    if not APPLIES or name.isascii():
        return folder / name
    path = folder
    for part in Path(name).parts:
        path /= part
        # A network disk may tell the two spellings apart, and the other is then another file.
        if not part.isascii() and os.path.lexists(path):
            path = path.with_name(_listed_name(path))
    return path


def real_path(path: str | Path) -> Path:
    """A path that the user typed, with its links followed and in the disk's spelling."""
    return as_disk_lists(Path(), os.path.realpath(path))


def _listed_name(path: Path) -> str:
    try:
        names = _accented_names(path.parent, os.stat(path.parent).st_mtime_ns)
    except OSError:
        return path.name
    return names.get(composed(path.name), path.name)


@lru_cache(maxsize=256)
def _accented_names(folder: Path, _modified: int) -> dict[str, str]:
    """By their composed spellings. `_modified` has the folder listed again once it changes."""
    return {composed(name): name for name in os.listdir(folder) if not name.isascii()}
