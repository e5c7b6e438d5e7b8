"""Where closed ledgers go: `gates/closed/<stem>.<n>.md`, numbered from 1."""

import os
import re
from pathlib import Path

from gate_check.ledger import layout
from gate_check.system import fs

# A regex for an archived ledger's path from the folder that holds `gates/`.
NAME_PATTERN = rf"{layout.LEDGER_FOLDER}/{layout.ARCHIVE_FOLDER}/(?P<stem>[^/]+)\.\d+\.md"


def folder_in(root: Path) -> Path:
    """The archive of a project or a scope. It need not exist."""
    return root / layout.LEDGER_FOLDER / layout.ARCHIVE_FOLDER


def archive(path: Path) -> Path:
    """Move a closed ledger out of its successor's way, and return its new path."""
    home = layout.home_of(path)
    folder = fs.real_folder(home, layout.LEDGER_FOLDER, layout.ARCHIVE_FOLDER, create=True)
    number = 1
    while True:
        target = folder / f"{path.stem}.{number}.md"
        if not os.path.lexists(target):
            os.rename(path, target)
            return target
        number += 1


def origin_of(name: str) -> str:
    """Where an archived ledger came from, both as git names them. Any other name is returned."""
    if layout.ARCHIVE_FOLDER not in name:
        return name
    match = re.fullmatch(rf"(?P<home>(?:.*/)?){NAME_PATTERN}", name)
    if not match:
        return name
    file = f"{match['stem']}.md"
    if file == layout.ROOT_LEDGER:
        return f"{match['home']}{file}"
    return f"{match['home']}{layout.LEDGER_FOLDER}/{file}"
