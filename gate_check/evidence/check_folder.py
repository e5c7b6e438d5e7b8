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
    top = worktree.find_top(ledger.root) or ledger.root
    return folder.is_relative_to(top)


def as_recorded(folder: Path, ledger: Ledger) -> str:
    """From the root, unless it is outside the project."""
    if is_in_project(folder, ledger):
        folder = Path(os.path.relpath(folder, ledger.root))
    return line_format.plain_field(folder.as_posix())


def was_outside_project(recorded: str) -> bool:
    """A home folder is recorded as `~`."""
    return recorded != "." and bool(re.match(r"/|~(?:/|$)|[A-Za-z]:/", recorded))
