"""This copy of gate-check: where its assets are and how to start it again."""

import os
import shlex
import sys
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL = (_PACKAGE / "_assets").is_dir()


def asset(name: str) -> Path:
    """A file or folder that lives at the top of the repository, such as `templates/PLAN.md`."""
    return (_PACKAGE / "_assets" if _IN_WHEEL else _PACKAGE.parent) / name


def argv() -> list[str]:
    """Starts this very copy, whatever the PATH and the working directory."""
    if _IN_WHEEL:
        return [sys.executable, "-P", "-m", "gate_check"]
    return [sys.executable, str(asset("scripts/gate-check"))]


def shell_line(words: list[str]) -> str:
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline(words)
    return shlex.join(words)


def command(*words: str) -> str:
    """A gate-check command line for a remedy. It works as printed, even if `gate-check` is not on the PATH."""
    return shell_line([*_typed_name(), *words])


@cache
def _typed_name() -> list[str]:
    from shutil import which

    if which("gate-check"):
        return ["gate-check"]
    script = os.environ.get("GATE_CHECK_LAUNCHER") or os.path.abspath(sys.argv[0])
    if (
        sys.platform != "win32"
        and os.path.basename(script) == "gate-check"
        and os.access(script, os.X_OK)
    ):
        return [script]
    return argv()
