"""Handing a command line to the system's shell."""

import os
import sys

from gate_check.system import programs

# A regex for text in single or double quotes. It knows no escapes.
QUOTED = r"""'[^']*'|"[^"]*\""""


def default() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMSPEC") or programs.find("cmd.exe") or "cmd.exe"
    return "/bin/sh"


def cmd_exe_line(shell: str, command: str) -> str:
    """A raw Windows command line. cmd.exe does not undo the quoting that a list of words gets."""
    return f'"{shell}" /d /s /c "{command}"'
