"""Python's editable installs, which name a project by its absolute path."""

import os
import re
import sys
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.system import fs, path_mentions, programs

LARGEST_FILE = 1 << 20
_FILE_NAME = re.compile(r".*\.(?:pth|egg-link)|__editable__.*\.py|_editable_impl_.*\.py")


def is_install_file(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name))


def outside(project: Path) -> list[str]:
    """The install files that point at the project from outside it."""
    installs = []
    for folder in _library_folders():
        for name in fs.names_in(folder):
            if not is_install_file(name):
                continue
            try:
                data = fs.read(folder / name, LARGEST_FILE, allow_hard_links=True)
            except GateCheckError:
                continue
            text = data.decode("utf-8", "surrogateescape")
            if path_mentions.find(text, project) and not folder.is_relative_to(project):
                installs.append(str(folder / name))
    return installs


def _library_folders() -> list[Path]:
    """The site-packages of the user, of each Python on the PATH, and of this one."""
    prefixes = [Path(os.path.expanduser("~/.local"))]
    for name in ("python", "python3", "pytest"):
        program = programs.find(name)
        if program:
            prefixes.append(Path(program).parent.parent)
    prefixes.append(Path(sys.base_prefix))

    folders: list[Path] = []
    for prefix in prefixes:
        folders.extend(prefix.glob("lib/python*/*-packages"))
        folders.append(prefix / "Lib" / "site-packages")
    return list(dict.fromkeys(folders))
