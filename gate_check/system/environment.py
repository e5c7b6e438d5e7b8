"""What the environment says about the user."""

import os
import sys
from pathlib import Path


def setting(name: str) -> str | None:
    return os.environ.get(f"GATE_CHECK_{name}") or os.environ.get(f"UNLAZY_{name}") or None


def home() -> Path:
    return Path(os.path.expanduser("~"))


def user_state_folder() -> Path:
    return _user_folder("XDG_STATE_HOME", ".local/state", "Library/Application Support")


def user_cache_folder() -> Path:
    chosen = os.environ.get("GATE_CHECK_CACHE_DIR")
    return (
        Path(chosen).absolute()
        if chosen
        else _user_folder("XDG_CACHE_HOME", ".cache", "Library/Caches")
    )


def _user_folder(variable: str, on_linux: str, on_macos: str) -> Path:
    if os.path.isabs(os.environ.get(variable, "")):
        base = Path(os.environ[variable])
    elif sys.platform == "win32":
        base = Path(os.environ.get("LOCALAPPDATA") or home() / "AppData" / "Local")
    else:
        base = home() / (on_macos if sys.platform == "darwin" else on_linux)
    return base / "gate-check"
