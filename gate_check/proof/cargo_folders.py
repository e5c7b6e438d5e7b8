"""Keeping a copy's Rust build out of a build folder that the original uses too.

Cargo names its output the same for both, and goes by times. So it would take what the copy built
from old sources for the user's own up-to-date build.
"""

import os
import tomllib
from collections.abc import Iterable
from pathlib import Path

from gate_check.system import environment

# Each setting under `[build]`, and the variables that override it, strongest first.
_VARIABLES = {
    "target-dir": ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
    "build-dir": ("CARGO_BUILD_BUILD_DIR",),
}


def private_variables(
    variables: dict[str, str], original: Path, copy: Path, private: Path
) -> dict[str, str]:
    """The variables to set so that what would be built outside `copy` is built in `private`."""
    cargo_home = Path(variables.get("CARGO_HOME") or environment.home() / ".cargo")
    settings_folders = [folder / ".cargo" for folder in (original, *original.parents)]
    overrides = {}
    for setting, names in _VARIABLES.items():
        places = [copy / variables[name] for name in names if variables.get(name)]
        for folder, place in _configured(setting, [*settings_folders, cargo_home]):
            if folder == original:
                folder = copy
            places.append(folder / place)
        if places and not Path(os.path.realpath(places[0])).is_relative_to(copy):
            overrides[names[0]] = str(private)
    return overrides


def is_link_to_build_folder(link: str) -> bool:
    folder, name = os.path.split(link)
    return name == "target" and os.path.isfile(os.path.join(folder, "Cargo.toml"))


def _configured(setting: str, folders: Iterable[Path]) -> list[tuple[Path, Path]]:
    """Each value of a setting, after the folder that it starts from."""
    places = []
    for folder in folders:
        for name in ("config", "config.toml"):
            try:
                settings = tomllib.loads((folder / name).read_text("utf-8-sig"))
                places.append((folder.parent, Path(settings["build"][setting])))
            except (OSError, ValueError, KeyError, TypeError):
                continue  # it is not set here, or cargo will complain of the file itself
    return places
