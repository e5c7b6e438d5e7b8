"""Running an installed command for real, where it can do no harm."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gate_check.agents import caller
from gate_check.base.text import one_line, shorten
from gate_check.hosts import registry
from gate_check.ledger import layout
from gate_check.system import git, programs

GATE_ID = b"PROBE"
_LEDGER = "- [x] PROBE: a false tick\n  CHECK: exit 1\n  EVIDENCE: pending\n"
_TIMEOUT_SECONDS = 60


class TrialResult(NamedTuple):
    code: int
    out: bytes
    err: bytes

    @property
    def summary(self) -> str:
        text = one_line((self.err or self.out).decode("utf-8", "replace"))
        return f"exit {self.code}: {shorten(text, 200) or 'no output'}"


@contextmanager
def scratch_project(scope: str | None = None) -> Iterator[Path]:
    """A temporary project whose only gate, `GATE_ID`, is falsely ticked."""
    with tempfile.TemporaryDirectory(prefix="gate-check-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        ledger_folder = root
        if scope:
            ledger_folder = layout.scope_folder(root, scope, create=True)
        (ledger_folder / layout.ROOT_LEDGER).write_text(_LEDGER)
        yield root


def run(
    command: str | list[str], cwd: Path, stdin: str = "", *, state_home: Path | None = None
) -> TrialResult:
    """Run a shell line or a list of words, with no variable that points to the real project."""
    variables = programs.with_absolute_search_paths(git.plain_environment())
    unwanted = [caller.ROLE_VARIABLE, "GATE_CHECK_SCOPE", "UNLAZY_SCOPE"]
    for name in unwanted + registry.project_variables():
        variables.pop(name, None)
    if state_home:
        variables["XDG_STATE_HOME"] = str(state_home)
    try:
        process = subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=cwd,
            env=variables,
            input=stdin.encode(),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return TrialResult(-1, b"", f"no answer in {_TIMEOUT_SECONDS} s".encode())
    return TrialResult(process.returncode, process.stdout, process.stderr)
