"""From a gate to what is run: the exact command, expectation, directory and shell."""

import os
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.evidence import check_folder
from gate_check.ledger.model import Gate, Ledger
from gate_check.system import fs, programs, shells


class ResolvedCheck(NamedTuple):
    check: str
    expect: str | None
    cwd: Path
    shell: str


def shell(chosen: str | None = None) -> str:
    """The absolute path of the shell: the chosen one, the environment's or the system's."""
    name = shells.named(chosen)
    path: str | None = name
    if "/" not in name and "\\" not in name:
        path = programs.find(name)
    if not path or not os.path.isfile(path):
        remedy = "name an installed one with --shell or GATE_CHECK_SHELL"
        raise GateCheckError(f'cannot resolve command shell "{name}" from PATH; {remedy}')
    return os.path.abspath(path)


def check(ledger: Ledger, gate: Gate, shell: str, base: Path | None = None) -> ResolvedCheck:
    """Resolve a gate's check. `base`, from `--cwd`, replaces the folder that `CWD:` starts from."""
    cwd = check_folder.of_gate(ledger, gate, base)
    return ResolvedCheck(gate.check or "", gate.expect, cwd, shell)


def directory_fault(ledger: Ledger, gate: Gate, resolved: ResolvedCheck) -> GateCheckError | None:
    """Why the check cannot start in the folder that its `CWD:` names, if it cannot."""
    if not gate.cwd:
        return None
    exists = os.path.isdir(resolved.cwd)
    # The line is judged by where it leads without `--cwd`.
    usual_cwd = check_folder.of_gate(ledger, gate)
    if exists and check_folder.is_in_project(usual_cwd, ledger):
        return None

    line = gate.fields["CWD"].line
    # When a ledger in gates/ is named on its command line, unlazy starts from the ledger's folder.
    unlazy_cwd = check_folder.joined(ledger.path.parent, gate.cwd)
    suits_unlazy = os.path.isdir(unlazy_cwd) and unlazy_cwd.is_relative_to(ledger.base)
    if suits_unlazy and unlazy_cwd != usual_cwd:
        corrected = fs.label(unlazy_cwd, ledger.base)
        message = f"CWD starts from {ledger.base}, not from the ledger; write `CWD: {corrected}`"
        return GateCheckError(message, ledger.file, line)
    if not exists:
        message = f"CWD is not a directory: {resolved.cwd}; create it, or correct the line"
        return GateCheckError(message, ledger.file, line)
    return None
