"""Finding a program without looking in the current folder, which may be a stranger's."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path


def find(name: str) -> str | None:
    """The absolute path of a program, from the absolute entries of PATH.

    A name that holds a folder is not looked for anywhere else.
    """
    if os.path.dirname(name):
        candidates = [os.path.abspath(name)]
    else:
        folders = _absolute_entries(os.environ.get("PATH", os.defpath))
        candidates = [os.path.join(folder, name) for folder in folders]
    for candidate in candidates:
        for extension in _extensions(name):
            path = candidate + extension
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def _extensions(name: str) -> list[str]:
    """What the system may add to a program's name."""
    if sys.platform != "win32":
        return [""]
    extensions = (os.environ.get("PATHEXT") or ".COM;.EXE;.BAT;.CMD").lower().split(";")
    extensions = [extension for extension in extensions if extension]
    if name.lower().endswith(tuple(extensions)):
        return [""]
    return extensions


def with_absolute_search_paths(environment: Mapping[str, str]) -> dict[str, str]:
    """An environment in which a child, too, finds no program or module by a relative entry."""
    safe = dict(environment)
    for name in relative_search_paths(environment):
        safe[name] = os.pathsep.join(_absolute_entries(environment[name]))
    if safe.get("PATH") == "":  # which means the current folder
        safe["PATH"] = os.pathsep.join(_absolute_entries(os.defpath))
    if sys.platform == "win32":
        safe["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    return safe


def relative_search_paths(environment: Mapping[str, str]) -> list[str]:
    """Which of PATH and PYTHONPATH have an empty or relative entry."""
    names = []
    for name in ("PATH", "PYTHONPATH"):
        value = environment.get(name)
        if value and _absolute_entries(value) != value.split(os.pathsep):
            names.append(name)
    return names


def _absolute_entries(search_path: str) -> list[str]:
    return [entry for entry in search_path.split(os.pathsep) if _is_absolute(entry)]


def _is_absolute(entry: str) -> bool:
    if sys.platform == "win32":
        return Path(entry).is_absolute()  # which, unlike os.path.isabs, asks for a drive
    return entry.startswith("/")
