"""Python's editable installs, which name a project by its absolute path."""

import os
import sys
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.system import environment, fs, path_mentions, programs

LARGEST_FILE = 1 << 20
_BUILD_LOADERS = ("_editable_loader.py", "_editable.py")  # meson-python's, scikit-build-core's


def is_install_file(name: str) -> bool:
    if name.endswith((".pth", ".egg-link")) or is_build_loader(name):
        return True
    return name.startswith(("__editable__", "_editable_impl_")) and name.endswith(".py")


def is_build_loader(name: str) -> bool:
    """Whether this install finds, and may rebuild, compiled code in a way of its own."""
    return name.startswith("_") and name.endswith(_BUILD_LOADERS)


def outside(project: Path) -> list[Path]:
    """The install files that point at the project from outside it."""
    folders = [folder for folder in _usual_library_folders() if not folder.is_relative_to(project)]
    installs = read_all(folders)
    return [path for path, text in installs.items() if path_mentions.find(text, project)]


def read_all(folders: list[Path]) -> dict[Path, str]:
    """The text of each install file in these folders."""
    installs = {}
    for folder in folders:
        try:
            names = [name for name in fs.names_in(folder) if is_install_file(name)]
        except GateCheckError:
            continue
        for name in names:
            try:
                data = fs.read(folder / name, LARGEST_FILE, allow_hard_links=True)
            except GateCheckError:
                continue
            installs[folder / name] = data.decode("utf-8", "surrogateescape")
    return installs


def library_folders_of(program: Path) -> list[Path]:
    """The site-packages that a program in some Python's `bin/` imports from."""
    prefix = Path(os.path.realpath(program.parent)).parent
    if os.path.isfile(prefix / "pyvenv.cfg"):
        return _library_folders_under(prefix)
    return _library_folders_under(prefix) + _library_folders_under(_user_prefix())


def _usual_library_folders() -> list[Path]:
    """The site-packages of the user, of each Python on the PATH, and of this one."""
    folders = _library_folders_under(_user_prefix())
    for name in ("python", "python3", "pytest"):
        program = programs.find(name)
        if program:
            folders.extend(library_folders_of(Path(program)))
    folders.extend(_library_folders_under(Path(sys.base_prefix)))
    return list(dict.fromkeys(folders))


def _user_prefix() -> Path:
    return environment.home() / ".local"


def _library_folders_under(prefix: Path) -> list[Path]:
    return [*prefix.glob("lib/python*/*-packages"), prefix / "Lib" / "site-packages"]
