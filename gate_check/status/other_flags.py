"""Passes that hold for this call, though they were earned with another `--cwd` or `--shell`."""

import ntpath
import os
import posixpath
from collections import defaultdict

from gate_check.base.text import join_limited
from gate_check.evidence import check_folder, line_format
from gate_check.evidence.state import State
from gate_check.ledger.model import Gate, Ledger
from gate_check.status.model import ProjectStatus
from gate_check.system import shells

_MOST_GROUPS = 3


def note(status: ProjectStatus) -> str | None:
    """Names those gates, each with the flags that it passed with."""
    ids_by_flags = defaultdict(list)
    # Most gates pass in the same way, so each way is worked out once.
    known: dict[tuple[Ledger, str | None, tuple[str, str]], str] = {}
    for ledger, gate, state, _ in status.gates:
        if state is not State.PASSED:
            continue
        key = (ledger, gate.cwd, line_format.shell_and_cwd(gate.evidence))
        if key not in known:
            known[key] = _flags(status, ledger, gate)
        if known[key]:
            ids_by_flags[known[key]].append(ledger.qualified(gate))
    if not ids_by_flags:
        return None
    groups = [f"{join_limited(ids)} passed {flags}" for flags, ids in ids_by_flags.items()]
    if len(groups) > _MOST_GROUPS:
        groups[_MOST_GROUPS:] = ["others passed with yet other flags"]
    return f"{'; '.join(groups)}; a rerun with this call's flags may fail"


def _flags(status: ProjectStatus, ledger: Ledger, gate: Gate) -> str:
    """How the pass differs from a run by this call. It is empty if it does not."""
    record = line_format.parse_pass(gate.evidence)
    if not record or record.inputs is None:
        return ""
    flags = []
    folder = check_folder.of_gate(ledger, gate, status.cwd)
    if not check_folder.is_recorded_as(record.cwd, folder, ledger):
        flags.append(_cwd_flag(record.cwd, ledger, gate))
    shell, _ = line_format.shell_and_cwd(gate.evidence)
    if _is_another_shell(shell, shells.named(status.shell)):
        flags.append(f"with --shell {shell}")
    return " and ".join(flags)


def _cwd_flag(recorded: str, ledger: Ledger, gate: Gate) -> str:
    """The recorded folder is where the gate's own `CWD:` led from the flag's folder."""
    if check_folder.is_recorded_as(recorded, check_folder.of_gate(ledger, gate), ledger):
        return "without --cwd"
    own_folder = posixpath.normpath(gate.cwd or ".")
    if own_folder == "." or recorded.endswith(f"/{own_folder}"):
        return f"with --cwd {recorded.removesuffix(f'/{own_folder}')}"
    return f"with a --cwd that led to {recorded}"


def _is_another_shell(recorded: str, wanted: str) -> bool:
    """Another platform's default is not one, since no flag chose it."""
    if recorded == wanted:
        return False
    is_a_default = recorded == shells.POSIX_DEFAULT or _program_name(recorded) == "cmd"
    if is_a_default and _program_name(recorded) != _program_name(shells.default()):
        return False
    # A bare name is found on PATH, and cmd.exe in a folder that differs by machine.
    if not os.path.dirname(wanted) or _program_name(wanted) == "cmd":
        return _program_name(recorded) != _program_name(line_format.plain_field(wanted))
    return recorded != line_format.plain_field(os.path.abspath(wanted))


def _program_name(shell: str) -> str:
    """The base name of any platform's path, without `.exe`."""
    return ntpath.basename(shell).lower().removesuffix(".exe")
