"""Handing a command line to the system's shell."""

import os
import sys

from gate_check.system import environment, programs

POSIX_DEFAULT = "/bin/sh"

# A regex for text in single or double quotes. It knows no escapes.
QUOTED = r"""'[^']*'|"[^"]*\""""


def default() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMSPEC") or programs.find("cmd.exe") or "cmd.exe"
    return POSIX_DEFAULT


def named(chosen: str | None) -> str:
    """The shell for checks: the one from `--shell`, the environment's or the system's."""
    return chosen or environment.setting("SHELL") or default()


def cmd_exe_line(shell: str, command: str) -> str:
    """A raw Windows command line. cmd.exe does not undo the quoting that a list of words gets."""
    return f'"{shell}" /d /s /c "{command}"'
