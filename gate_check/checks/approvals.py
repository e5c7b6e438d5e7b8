"""The user's consent to run oracles: one private file each, outside any repository."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from gate_check.agents import caller
from gate_check.base import clock, digests, records
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.records import Stored
from gate_check.checks.resolve import ResolvedCheck
from gate_check.system import environment, fs, worktree

_SUFFIX = ".approval"
_ELSEWHERE = "set GATE_CHECK_APPROVAL_DIR to a private folder outside the project"


@dataclass
class Approval:
    ledger: Annotated[str, Stored("ledger")]
    gate: Annotated[str, Stored("gate")]
    check: Annotated[str, Stored("check")]
    expect: Annotated[str | None, Stored("expect")]
    cwd: Annotated[str, Stored("cwd")]
    shell: Annotated[str, Stored("shell")]
    approved_at: Annotated[str, Stored("approved_at")]


class ApprovalStore:
    def __init__(self, root: Path) -> None:
        chosen = environment.setting("APPROVAL_DIR")
        self.folder = Path(
            os.path.realpath(chosen or environment.user_state_folder() / "approvals")
        )
        self._for_this_call: set[Path] = set()
        self.write_fault: str | None = None
        top = worktree.find_top(root) or root
        top_holds_home = environment.home().resolve().is_relative_to(top)
        if self.folder.is_relative_to(root if top_holds_home else top) and (
            chosen or not top_holds_home
        ):
            raise GateCheckError(
                f"the approval store must be outside the repository root; {_ELSEWHERE}", self.folder
            )
        self._refuse_if_shared()

    def _refuse_if_shared(self) -> None:
        if sys.platform != "win32" and os.path.isdir(self.folder):
            status = self.folder.stat()
            if status.st_uid != os.geteuid() or status.st_mode & 0o022:
                raise GateCheckError(
                    f"others can write this approval store; chmod 700 it, or {_ELSEWHERE}",
                    self.folder,
                )

    def holds(self, ledger: Path, oracle: ResolvedCheck) -> bool:
        file = self._file(ledger, oracle)
        if file in self._for_this_call:
            return True
        record = _read(file)
        return bool(
            record
            and ResolvedCheck(record.check, record.expect, Path(record.cwd), record.shell) == oracle
        )

    def grant(self, ledger: Path, gate: str, oracle: ResolvedCheck) -> None:
        """Where the store cannot be written, as in a sandbox, the approval lasts as long as this object."""
        file = self._file(ledger, oracle)
        self._for_this_call.add(file)
        if caller.worker_role():
            return  # a worker may run what it likes, but its consent is not the user's
        record = Approval(
            str(ledger),
            gate,
            oracle.check,
            oracle.expect,
            str(oracle.cwd),
            oracle.shell,
            clock.now(),
        )
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            fs.replace(
                file,
                records.to_json(record, indent=2, version=1).encode(),
                mode=0o600,
                durable=False,
            )
        except (OSError, GateCheckError) as error:
            self.write_fault = f"the approval store {self.folder} cannot be written, so approval holds for this call only"
            self.write_fault += f" ({cause(error)})" if isinstance(error, OSError) else ""

    def listed(self) -> Iterator[tuple[Path, Approval]]:
        for name in fs.names_in(self.folder):
            if name.endswith(_SUFFIX) and (record := _read(self.folder / name)):
                yield self.folder / name, record

    def _file(self, ledger: Path, oracle: ResolvedCheck) -> Path:
        bound = (str(ledger), oracle.check, oracle.expect, str(oracle.cwd), oracle.shell)
        return self.folder / (digests.of_values("gate-check.approval", 1, *bound) + _SUFFIX)


def _read(file: Path) -> Approval | None:
    with suppress(GateCheckError, ValueError, RecursionError):
        return records.decode(Approval, json.loads(fs.read(file, 64 << 20, allow_hard_links=True)))
    return None
