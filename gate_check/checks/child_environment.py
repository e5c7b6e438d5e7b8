"""The environment that checks and workers run in."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.ledger.model import Ledger
from gate_check.storage import store
from gate_check.system import git, installation

_RUNNING = "GATE_CHECK_RUNNING"


@contextmanager
def prepared() -> Iterator[dict[str, str]]:
    """The user's environment without git's repository variables, and with this `gate-check` on the PATH."""
    try:
        scratch = tempfile.TemporaryDirectory(prefix="gate-check-", ignore_cleanup_errors=True)
        call = installation.shell_line(installation.argv())
        if sys.platform == "win32":
            Path(scratch.name, "gate-check.cmd").write_text(
                f"@{call} %*\n", encoding="oem", errors="replace"
            )
            call = " ".join(
                f"'{word}'" for word in installation.argv()
            )  # for a POSIX shell on Windows
        shim = Path(scratch.name, "gate-check")
        shim.write_bytes(os.fsencode(f'#!/bin/sh\nexec {call} "$@"\n'))
        shim.chmod(0o700)
    except OSError as error:
        raise GateCheckError(
            f"cannot write a temporary file ({cause(error)}); free space or set TMPDIR"
        ) from error
    with scratch:
        yield git.plain_environment() | {
            "PATH": scratch.name + os.pathsep + os.environ.get("PATH", os.defpath)
        }


def with_running_marker(ledgers: Iterable[Ledger], environment: dict[str, str]) -> dict[str, str]:
    """Tell a nested gate-check which ledgers' checks it is part of."""
    marks = dict.fromkeys(
        [*os.environ.get(_RUNNING, "").split(), *(store.key(str(one.path)) for one in ledgers)]
    )
    return environment | {_RUNNING: " ".join(list(marks)[:1000])}


def is_nested() -> bool:
    return bool(os.environ.get(_RUNNING))


def refuse_recursion(ledgers: Iterable[Ledger]) -> None:
    running = os.environ.get(_RUNNING, "").split()
    for ledger in ledgers if running else ():
        if store.key(str(ledger.path)) in running:
            remedy = "name the other ledgers in that CHECK, or use --status or lint there"
            raise GateCheckError(
                f"one of this ledger's checks runs the ledger itself; {remedy}", ledger.file
            )
