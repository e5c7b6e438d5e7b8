"""The folder that a check runs in, and how evidence records it."""

import os
import re
from pathlib import Path

from gate_check.evidence import line_format
from gate_check.ledger.model import Gate, Ledger
from gate_check.system import worktree


def of_gate(ledger: Ledger, gate: Gate, base: Path | None = None) -> Path:
    """`base`, from `--cwd`, replaces the folder that `CWD:` starts from."""
    return joined(base or ledger.base, gate.cwd)


def joined(base: Path, relative: str | None) -> Path:
    if not relative:
        return base
    return Path(os.path.normpath(base / relative))


def is_in_project(folder: Path, ledger: Ledger) -> bool:
    """False inside another worktree that is kept in the project, since its files are no inputs."""
    top = worktree.find_top(ledger.root) or ledger.root
    if not folder.is_relative_to(top):
        return False
    while folder != top:
        if worktree.is_linked(folder):
            return False
        folder = folder.parent
    return True


def as_recorded(folder: Path, ledger: Ledger) -> str:
    """From the root, unless it is outside the project."""
    if is_in_project(folder, ledger):
        return _from_root(folder, ledger)
    return line_format.plain_field(folder.as_posix())


def is_recorded_as(recorded: str, folder: Path, ledger: Ledger) -> bool:
    """Whether a pass's `cwd=` names this folder. Older passes name a worktree from the root."""
    if recorded == as_recorded(folder, ledger):
        return True
    return folder.is_relative_to(ledger.root) and recorded == _from_root(folder, ledger)


def was_outside_project(recorded: str, ledger: Ledger) -> bool:
    """A home folder is recorded as `~`."""
    if recorded == ".":
        return False
    if re.match(r"/|~(?:/|$)|[A-Za-z]:/", recorded):
        return True
    return not is_in_project(joined(ledger.root, recorded), ledger)


def _from_root(folder: Path, ledger: Ledger) -> str:
    if folder == ledger.root:
        return "."
    return line_format.plain_field(Path(os.path.relpath(folder, ledger.root)).as_posix())
