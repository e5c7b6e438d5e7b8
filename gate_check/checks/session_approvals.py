"""Where approvals go when a sandbox keeps an agent from writing the user's store.

A sandbox lets the temporary folder be written, and so by any code that runs in it. An approval
there therefore counts only for the session that gave it, and only while the store is shut.
"""

import os
import stat
import sys
from pathlib import Path


def folder() -> Path | None:
    """This user's folder for them, which may not exist yet.

    `tempfile.gettempdir` would write to find one, and settles for the current folder.
    """
    if sys.platform == "win32":
        temporary = os.environ.get("TEMP", "")
        name = "gate-check-approvals"
    else:
        temporary = os.environ.get("TMPDIR") or "/tmp"
        name = f"gate-check-approvals-{os.geteuid()}"
    if not os.path.isabs(temporary):
        return None
    return Path(os.path.realpath(temporary), name)


def is_private(folder: Path) -> bool:
    """Whether it is a real folder that only this user can write. Anyone can take its name first."""
    try:
        folder_stat = os.lstat(folder)
    except OSError:
        return False
    if not stat.S_ISDIR(folder_stat.st_mode):
        return False
    if sys.platform == "win32":
        return True
    is_shared = folder_stat.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return folder_stat.st_uid == os.geteuid() and not is_shared


def is_shut(store: Path) -> bool:
    """Whether no file can be made in the store. It tries, as `os.access` misses some sandboxes."""
    existing = next(path for path in (store, *store.parents) if os.path.lexists(path))
    probe = existing / f".gate-check-probe-{os.urandom(8).hex()}"
    try:
        probe.touch(mode=0o600, exist_ok=False)
    except OSError:
        return True
    probe.unlink()
    return False
