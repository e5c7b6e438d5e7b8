"""Keeping a settings file that names this machine's paths out of git, in this clone alone."""

import os
from pathlib import Path

from gate_check.system import fs, git, worktree

_MARK = b"# Added by `gate-check install`, since it holds paths of this machine:\n"


def is_tracked(file: Path) -> bool:
    top = worktree.find_top(file.parent)
    if not top:
        return False
    return bool(git.run(top, "ls-files", "--", f":(literal){git.name_of(file, top)}"))


def set_excluded(file: Path, *, excluded: bool) -> bool:
    """Returns whether git has a place for that. Only lines that this wrote are removed."""
    top = worktree.find_top(file.parent)
    if not top:
        return False
    listing = top / git.line(top, "rev-parse", "--git-common-dir") / "info" / "exclude"
    old = b""
    if os.path.lexists(listing):
        old = fs.read_through_links(listing, 8 << 20)
    entry = b"\n" + _MARK + os.fsencode(f"/{git.name_of(file, top)}\n")
    new = old.replace(entry, b"")
    if excluded:
        new += entry
    if new != old:
        listing.parent.mkdir(exist_ok=True)
        fs.replace(listing.resolve(), new)
    return True
