"""The user's consent to run checks: one private file each, outside any repository."""

import os
import stat
import sys
from functools import cached_property
from pathlib import Path
from typing import Annotated

from gate_check.agents import caller
from gate_check.base import clock, digests, json_input, records
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.records import Stored
from gate_check.base.structs import Struct
from gate_check.checks import session_approvals
from gate_check.checks.resolve import ResolvedCheck
from gate_check.ledger import retired
from gate_check.system import environment, fs, worktree

_SUFFIX = ".approval"
_ELSEWHERE = "set GATE_CHECK_APPROVAL_DIR to a private folder outside the project"
_FOR_THIS_SESSION = (
    "approval holds for this session only. Use --approve again only for a new or changed check"
)
_FOR_THIS_CALL = (
    "approval holds for this call only. To keep it, approve once outside any sandbox, "
    f"or {_ELSEWHERE}"
)


class Approval(Struct):
    ledger: Annotated[str, Stored("ledger")]
    gate: Annotated[str, Stored("gate")]
    check: Annotated[str, Stored("check")]
    expect: Annotated[str | None, Stored("expect")]
    cwd: Annotated[str, Stored("cwd")]
    shell: Annotated[str, Stored("shell")]
    approved_at: Annotated[str, Stored("approved_at")]


class ApprovalStore:
    """Raises if the store is in the project at `root`, or if others can write to it."""

    def __init__(self, root: Path) -> None:
        chosen_folder = environment.setting("APPROVAL_DIR")
        folder = chosen_folder or environment.user_state_folder() / "approvals"
        self.folder = Path(os.path.realpath(folder))
        self.write_fault: str | None = None
        self._root = root
        self._granted_now: set[Path] = set()
        if _is_in_project(self.folder, root, is_default=not chosen_folder):
            message = f"the approval store must be outside the repository root; {_ELSEWHERE}"
            raise GateCheckError(message, self.folder)
        if _others_can_write(self.folder):
            message = f"others can write this approval store; chmod 700 it, or {_ELSEWHERE}"
            raise GateCheckError(message, self.folder)

    def holds(self, ledger: Path, resolved: ResolvedCheck) -> bool:
        """Whether exactly this check is approved for this ledger."""
        file = self._file(ledger, resolved)
        if file in self._granted_now:
            return True
        if _approves(file, resolved):
            return True
        session_file = self._session_file(file)
        if not session_file or not session_approvals.is_private(session_file.parent):
            return False
        return _approves(session_file, resolved) and self._is_shut

    def grant(self, ledger: Path, gate: str, resolved: ResolvedCheck) -> None:
        """Approve a check.

        If the store cannot be written, as in a sandbox, the approval is kept for the agent's
        session. Failing that, it lasts as long as this object.
        """
        file = self._file(ledger, resolved)
        self._granted_now.add(file)
        if caller.worker_role():
            return  # a worker may run what it likes, but its consent is not the user's
        approval = Approval(
            ledger=str(retired.origin_of(ledger)),
            gate=gate,
            check=resolved.check,
            expect=resolved.expect,
            cwd=str(resolved.cwd),
            shell=resolved.shell,
            approved_at=clock.now(),
        )
        data = records.to_json(approval, indent=2, version=1).encode()
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            fs.replace(file, data, mode=0o600, durable=False)
        except (OSError, GateCheckError) as error:
            fault = f"the approval store {self.folder} cannot be written"
            if isinstance(error, OSError):
                fault += f" ({cause(error)})"
            if self._keep_for_session(file, data):
                self.write_fault = f"{fault}, so {_FOR_THIS_SESSION}"
            else:
                self.write_fault = f"{fault}, so {_FOR_THIS_CALL}"

    def listed(self) -> list[tuple[Path, Approval]]:
        """Each readable approval in the store, with its file."""
        return _listed_in(self.folder)

    def listed_for_sessions(self) -> list[tuple[Path, Approval]]:
        """Each approval that was given in a sandbox, by any session, with its file."""
        if not self.session_folder or not session_approvals.is_private(self.session_folder):
            return []
        return _listed_in(self.session_folder)

    @cached_property
    def session_folder(self) -> Path | None:
        """None if it would be in the project, whose files may be a stranger's."""
        folder = session_approvals.folder()
        if not folder or _is_in_project(folder, self._root, is_default=False):
            return None
        return folder

    @cached_property
    def _is_shut(self) -> bool:
        return session_approvals.is_shut(self.folder)

    def _session_file(self, file: Path) -> Path | None:
        """What stands in for a file of the store in the caller's session, if it has one."""
        sessions = caller.session_ids()
        if not sessions or not self.session_folder:
            return None
        name = digests.of_values("gate-check.session-approval", 1, file.name, *sessions)
        return self.session_folder / (name + _SUFFIX)

    def _keep_for_session(self, file: Path, data: bytes) -> bool:
        """Returns whether the session's next call will find it."""
        session_file = self._session_file(file)
        if not session_file or not self._is_shut:
            return False
        try:
            session_file.parent.mkdir(mode=0o700, exist_ok=True)
            if not session_approvals.is_private(session_file.parent):
                return False
            return fs.replace(session_file, data, mode=0o600, durable=False)
        except (OSError, GateCheckError):
            return False

    def _file(self, ledger: Path, resolved: ResolvedCheck) -> Path:
        origin = retired.origin_of(ledger)  # retiring a ledger keeps its approvals
        approved = (str(origin), resolved.check, resolved.expect, str(resolved.cwd), resolved.shell)
        return self.folder / (digests.of_values("gate-check.approval", 1, *approved) + _SUFFIX)


def _is_in_project(folder: Path, root: Path, *, is_default: bool) -> bool:
    top = worktree.find_top(root) or root
    if not environment.home().resolve().is_relative_to(top):
        return folder.is_relative_to(top)
    # A repository of dotfiles holds the whole home folder, and so the default store too.
    return not is_default and folder.is_relative_to(root)


def _others_can_write(folder: Path) -> bool:
    if sys.platform == "win32" or not os.path.isdir(folder):
        return False
    folder_stat = folder.stat()
    if folder_stat.st_uid != os.geteuid():
        return True
    return bool(folder_stat.st_mode & (stat.S_IWGRP | stat.S_IWOTH))


def _listed_in(folder: Path) -> list[tuple[Path, Approval]]:
    approvals = []
    for name in fs.names_in(folder):
        if name.endswith(_SUFFIX):
            approval = _read(folder / name)
            if approval:
                approvals.append((folder / name, approval))
    return approvals


def _approves(file: Path, resolved: ResolvedCheck) -> bool:
    approval = _read(file)
    if not approval:
        return False
    cwd = Path(approval.cwd)
    return ResolvedCheck(approval.check, approval.expect, cwd, approval.shell) == resolved


def _read(file: Path) -> Approval | None:
    try:
        data = fs.read(file, 64 << 20, allow_hard_links=True)
        return records.decode(Approval, json_input.parse(data))
    except (GateCheckError, ValueError):
        return None
