"""Where finished tasks lie. The hooks use this before anything slow to import.

A task's folder, `gates/closed/<date>-<title>/`, holds its files under the paths that they had from
the project's root. So a file's place says where it came from, in any clone and in any commit.
"""

import os
import re
from pathlib import Path

from gate_check.system import fs

PARENT = ("gates", "closed")
_FOLDER_NAME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}-[^/]+"
# A regex for a task's folder, from the root of its project.
FOLDER_PATTERN = "/".join((*PARENT, _FOLDER_NAME))


def _depth_of_folder(parts: tuple[str, ...]) -> int | None:
    """How many of a path's parts lead to the task's folder that it is, or is in."""
    if PARENT[-1] not in parts:
        return None
    for depth in range(len(parts), len(PARENT), -1):
        *parent, name = parts[depth - len(PARENT) - 1 : depth]
        if tuple(parent) == PARENT and re.fullmatch(_FOLDER_NAME, name):
            return depth
    return None


def folder_of(file: Path) -> Path | None:
    """The finished task's folder that a file is in, if it is in one."""
    depth = _depth_of_folder(file.parts[:-1])
    if depth is None:
        return None
    return Path(*file.parts[:depth])


def root_of(folder: Path) -> Path:
    return folder.parents[len(PARENT)]


def origin_of(file: Path) -> Path:
    """Where a retired file was while its task was open. Any other path is returned."""
    folder = folder_of(file)
    if folder is None:
        return file
    return root_of(folder) / file.relative_to(folder)


def origin_of_name(name: str) -> str:
    """As `origin_of`, for a name from git or a label."""
    if PARENT[-1] not in name:
        return name
    return origin_of(Path(name)).as_posix()


def outside(start: Path) -> Path:
    """`start`, unless that is a task's folder or inside one. Then it is the project's root."""
    depth = _depth_of_folder(start.parts)
    if depth is None:
        return start
    return root_of(Path(*start.parts[:depth]))


def is_folder_name(name: str) -> bool:
    return bool(re.fullmatch(_FOLDER_NAME, name)) and "\\" not in name


def folder_in(root: Path, name: str) -> Path:
    """It need not exist. Raises for a link on the way."""
    return fs.real_folder(root, *PARENT, name)


def folders_in(root: Path) -> list[Path]:
    """The project's finished tasks, latest date first. An emptied folder is none."""
    parent = root.joinpath(*PARENT)
    if not os.path.isdir(parent):
        return []
    folders = [parent / name for name in fs.names_in(parent) if is_folder_name(name)]
    return [folder for folder in reversed(folders) if fs.names_in(folder)]
