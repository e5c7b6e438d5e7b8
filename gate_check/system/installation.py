"""This copy of gate-check: where its assets are and how to start it again."""

import os
import shlex
import sys
from functools import cache
from pathlib import Path

from gate_check.system import programs

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL = (_PACKAGE / "_assets").is_dir()


def asset(name: str) -> Path:
    """A file or folder that lives at the top of the repository, such as `templates/PLAN.md`."""
    if _IN_WHEEL:
        return _PACKAGE / "_assets" / name
    return _PACKAGE.parent / name


def argv() -> list[str]:
    """The command that starts this copy, whatever the PATH and the working directory."""
    if _IN_WHEEL:
        return [sys.executable, "-P", "-m", "gate_check"]
    return [sys.executable, str(asset("scripts/gate-check"))]


def shell_line(words: list[str]) -> str:
    """The words, quoted for the shells that a user of this system may paste them into."""
    if sys.platform == "win32":
        from gate_check.system import windows_words

        return windows_words.line(words)
    return shlex.join(words)


def command(*words: str) -> str:
    """A command line for a remedy. It works as printed, even with no `gate-check` on the PATH."""
    return shell_line([*_shortest_argv(), *words])


def absolute_command(*words: str) -> str:
    """For a worker, whose host may start a login shell that has another PATH."""
    return shell_line([*argv(), *words])


@cache
def _shortest_argv() -> list[str]:
    """The shortest way for the user to start gate-check."""
    if programs.find("gate-check"):
        return ["gate-check"]
    script = os.environ.get("GATE_CHECK_LAUNCHER") or os.path.abspath(sys.argv[0])
    is_launcher = os.path.basename(script) == "gate-check"
    if sys.platform != "win32" and is_launcher and os.access(script, os.X_OK):
        return [script]
    return argv()
