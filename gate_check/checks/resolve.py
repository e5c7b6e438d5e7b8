"""From a gate to its oracle: the exact command, expectation, directory and shell."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.evidence import line_format
from gate_check.ledger.model import Gate, Ledger
from gate_check.system import environment, fs, worktree


class ResolvedCheck(NamedTuple):
    check: str
    expect: str | None
    cwd: Path
    shell: str


def shell(chosen: str | None = None) -> str:
    default = os.environ.get("COMSPEC", "cmd.exe") if sys.platform == "win32" else "/bin/sh"
    name = chosen or environment.setting("SHELL") or default
    found = name if "/" in name or "\\" in name else shutil.which(name)
    if not found or not os.path.isfile(found):
        remedy = "name an installed one with --shell or GATE_CHECK_SHELL"
        raise GateCheckError(f'cannot resolve command shell "{name}" from PATH; {remedy}')
    return os.path.abspath(found)


def check(ledger: Ledger, gate: Gate, shell: str, base: Path | None = None) -> ResolvedCheck:
    """`base` is `--cwd`."""
    return ResolvedCheck(
        gate.check or "", gate.expect, _below(base or ledger.base, gate.cwd), shell
    )


def directory_fault(ledger: Ledger, gate: Gate, oracle: ResolvedCheck) -> GateCheckError | None:
    """Why the check cannot start where it says."""
    if not gate.cwd:
        return None
    place = (ledger.file, gate.fields["CWD"].line)
    # When a ledger in gates/ is named on its command line, unlazy starts from the ledger's own folder.
    theirs = _below(ledger.path.parent, gate.cwd)
    ours_makes_sense = os.path.isdir(oracle.cwd) and oracle.cwd.is_relative_to(_project_top(ledger))
    if (
        not ours_makes_sense
        and theirs != oracle.cwd
        and os.path.isdir(theirs)
        and theirs.is_relative_to(ledger.base)
    ):
        corrected = fs.label(theirs, ledger.base)
        return GateCheckError(
            f"CWD starts from {ledger.base}, not from the ledger; write `CWD: {corrected}`", *place
        )
    if not os.path.isdir(oracle.cwd):
        return GateCheckError(
            f"CWD is not a directory: {oracle.cwd}; create it, or correct the line", *place
        )
    return None


def recorded_cwd(ledger: Ledger, oracle: ResolvedCheck) -> str:
    is_inside = oracle.cwd.is_relative_to(_project_top(ledger))
    return line_format.plain_field(
        Path(os.path.relpath(oracle.cwd, ledger.root) if is_inside else oracle.cwd).as_posix()
    )


def _project_top(ledger: Ledger) -> Path:
    return worktree.find_top(ledger.root) or ledger.root


def _below(base: Path, relative: str | None) -> Path:
    return Path(os.path.normpath(base / relative)) if relative else base
