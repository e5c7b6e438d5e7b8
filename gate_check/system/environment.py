"""What the environment says about the user."""

import os
import sys
from pathlib import Path

RUNNING_VARIABLE = "GATE_CHECK_RUNNING"  # the keys of the ledgers whose checks are running
RETIRED_VARIABLE = "GATE_CHECK_RETIRED"  # the name of their folder, if they are retired


def is_inside_a_check() -> bool:
    return bool(os.environ.get(RUNNING_VARIABLE))


def is_in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def setting(name: str) -> str | None:
    """The value of `GATE_CHECK_<name>`, or else of `UNLAZY_<name>`."""
    return os.environ.get(f"GATE_CHECK_{name}") or os.environ.get(f"UNLAZY_{name}") or None


def home() -> Path:
    return Path(os.path.expanduser("~"))


def user_state_folder() -> Path:
    return _user_folder("XDG_STATE_HOME", ".local/state", "Library/Application Support")


def user_cache_folder() -> Path:
    chosen = os.environ.get("GATE_CHECK_CACHE_DIR")
    if chosen:
        return Path(chosen).absolute()
    return _user_folder("XDG_CACHE_HOME", ".cache", "Library/Caches")


def _user_folder(variable: str, on_linux: str, on_macos: str) -> Path:
    if os.path.isabs(os.environ.get(variable, "")):
        base = Path(os.environ[variable])
    elif sys.platform == "win32":
        base = Path(os.environ.get("LOCALAPPDATA") or home() / "AppData" / "Local")
    elif sys.platform == "darwin":
        base = home() / on_macos
    else:
        base = home() / on_linux
    return base / "gate-check"
