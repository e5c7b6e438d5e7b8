"""The environment that checks and workers run in."""

import os
import shlex
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import git, installation
from gate_check.system.environment import RETIRED_VARIABLE, RUNNING_VARIABLE

_MOST_KEYS = 1000
_BASE_VARIABLE = "GATE_CHECK_BASE"


@contextmanager
def prepared(base: str | None = None) -> Iterator[dict[str, str]]:
    """The user's environment, less git's repository variables, with this `gate-check` on PATH.

    `base` is the task's base commit.
    """
    try:
        folder = tempfile.TemporaryDirectory(prefix="gate-check-", ignore_cleanup_errors=True)
        _write_launchers(Path(folder.name))
    except OSError as error:
        message = f"cannot write a temporary file ({cause(error)}); free space or set TMPDIR"
        raise GateCheckError(message) from error
    with folder:
        environment = git.plain_environment()
        environment["PATH"] = folder.name + os.pathsep + os.environ.get("PATH", os.defpath)
        environment.pop(_BASE_VARIABLE, None)
        if base:
            environment[_BASE_VARIABLE] = base
        yield environment


def _write_launchers(folder: Path) -> None:
    """Write a `gate-check` script that starts this copy. On Windows, write a `.cmd` too."""
    words = installation.argv()
    if sys.platform == "win32":
        for_cmd = " ".join(f'"{word}"' for word in words).replace("%", "%%")
        batch_file = folder / "gate-check.cmd"
        batch_file.write_text(f"@{for_cmd} %*\n", encoding="oem", errors="replace")
    script = folder / "gate-check"
    script.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'))
    script.chmod(0o700)


def with_running_marker(ledgers: Iterable[Ledger], environment: dict[str, str]) -> dict[str, str]:
    """Tell a nested gate-check which ledgers' checks it is part of."""
    keys = _running_keys()
    for ledger in ledgers:
        keys.append(key_of(ledger))
        if ledger.retired_folder:
            environment = environment | {RETIRED_VARIABLE: ledger.retired_folder.name}
    distinct_keys = list(dict.fromkeys(keys))
    return environment | {RUNNING_VARIABLE: " ".join(distinct_keys[:_MOST_KEYS])}


def refuse_recursion(ledgers: Iterable[Ledger]) -> None:
    """Raise if this process was started by a check of one of these ledgers."""
    running = _running_keys()
    if not running:
        return
    for ledger in ledgers:
        if key_of(ledger) in running:
            remedy = "name the other ledgers in that CHECK, or use --status or lint there"
            message = f"one of this ledger's checks runs the ledger itself; {remedy}"
            raise GateCheckError(message, ledger.file)


def _running_keys() -> list[str]:
    return os.environ.get(RUNNING_VARIABLE, "").split()


def key_of(ledger: Ledger) -> str:
    return store.key(str(ledger.path))
