"""Starting git safely: which git, from where, and in what environment. `git.py` is its user."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.system import cleanup, programs

# What `git rev-parse --local-env-vars` lists. A commit hook exports some of them.
# The two that carry settings are not here, as containers grant `safe.directory` through them.
REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_CONFIG",
    "GIT_OBJECT_DIRECTORY",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_REPLACE_REF_BASE",
    "GIT_PREFIX",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_COMMON_DIR",
}
_DROPPED_VARIABLES = REPOSITORY_VARIABLES | {
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
}
_ADDED_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # An older git does not know that one. It tries to fetch, and finds every protocol refused.
    "GIT_ALLOW_PROTOCOL": "none",
}
_NEEDS_NO_REPOSITORY = ("init", "version")


def call(
    top: Path,
    arguments: Sequence[str],
    settings: Mapping[str, str],
    stdin: bytes = b"",
    index: Path | None = None,
) -> "subprocess.CompletedProcess[bytes]":
    """Run git at the top of a worktree, with `settings` in place of the configured ones."""
    if arguments[0] not in _NEEDS_NO_REPOSITORY:
        _require_worktree(top)
    program = _program()
    if not program:
        remedy = "install git, in a folder that PATH names by its absolute path"
        raise GateCheckError(
            f"is a git worktree, but git does not start (not found); {remedy}", top
        )
    command = [program]
    for name, value in settings.items():
        if "=" in name:  # git would take the name to end there
            remedy = "rename it in git's configuration, without the `=`"
            raise GateCheckError(f"cannot switch off git's setting {name}; {remedy}", top)
        command.extend(("-c", f"{name}={value}"))
    command.extend(arguments)
    environment = _environment(top, index)

    def start() -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            command,
            cwd=top,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # so that its filters can be ended with it
        )

    try:
        with cleanup.guarded(start, _end) as process:
            stdout, stderr = process.communicate(stdin)
    except OSError as error:
        message = f"is a git worktree, but git does not start ({cause(error)}); install git"
        raise GateCheckError(message, top) from error
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


@cache
def _program() -> str | None:
    if sys.platform == "win32":
        return programs.find("git.exe")  # cmd.exe would read the arguments of a batch file
    return programs.find("git")


def _require_worktree(top: Path) -> None:
    """Where git finds no `.git`, it takes the folder's own files for a bare repository."""
    marker = os.path.join(top, ".git")
    if not os.path.isfile(marker) and not os.path.lexists(os.path.join(marker, "HEAD")):
        raise GateCheckError(
            "is not a git repository, as it has no HEAD; mend or remove it", marker
        )


def _environment(top: Path, index: Path | None) -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES
    }
    environment = programs.with_absolute_search_paths(inherited) | _ADDED_VARIABLES
    environment["GIT_CEILING_DIRECTORIES"] = str(top.parent)
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    return environment


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kill a git that is still running, together with its filters."""
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        taskkill = programs.find("taskkill.exe")
        if taskkill:
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()
