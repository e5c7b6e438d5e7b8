"""Versions of files that git may never see, kept in local history by their entries."""

import os
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError
from gate_check.inputs import entry
from gate_check.inputs.snapshot import Listing
from gate_check.storage import store
from gate_check.system import fs, git

LARGEST_FILE = 8 << 20  # a larger one is never read
DELETED = "deleted"  # in place of an entry
_FOLDER = "kept"


def on_disk(top: Path, name: str) -> bytes | None:
    """None if the file is gone, too large or unreadable. For a link, it is the target."""
    path = git.on_disk(top, name)
    try:
        if path.is_symlink():
            return os.fsencode(os.readlink(path))
        return fs.read(path, LARGEST_FILE, allow_hard_links=True)
    except (GateCheckError, OSError):
        return None


def keep(root: Path, top: Path, files: Listing) -> Listing:
    """Keep these files as they are on disk. Returns those that can be put back."""
    kept = {}
    for name, its_entry in files.items():
        with store.tolerated():
            if its_entry == DELETED or _keep_one(root, top, name, its_entry):
                kept[name] = its_entry
    if files:
        store.prune(root, _FOLDER)
    return kept


def _keep_one(root: Path, top: Path, name: str, its_entry: str) -> bool:
    path = store.path(root, _name(its_entry), create=True)
    if os.path.lexists(path):
        os.utime(path)  # the oldest are pruned first
        return True
    content = on_disk(top, name)
    if content is None:
        return False
    return fs.replace(path, content, mode=0o600, durable=False)


def content_of(root: Path, top: Path, its_entry: str) -> bytes | None:
    """From local history, or else from git."""
    try:
        return fs.read(store.path(root, _name(its_entry)), LARGEST_FILE, allow_hard_links=True)
    except GateCheckError:
        blob = entry.blob_of(its_entry)
    if not blob.isalnum():
        return None
    return git.blobs_at_hand(top, [blob]).get(blob)


def _name(its_entry: str) -> str:
    return f"{_FOLDER}/{digests.of_text(its_entry)}"
