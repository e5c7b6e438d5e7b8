"""Inputs that another hook changed during this commit, and how to stop that making gates stale.

A formatter changes a file once, and another run settles it. A generator changes it every time.
Nothing records an earlier attempt, so the two look the same, and the advice covers both.
"""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gate_check.base.text import join_limited
from gate_check.evidence import run_history
from gate_check.evidence.state import GateStatus
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import differences
from gate_check.ledger.keys import INPUTS
from gate_check.ledger.model import Gate, Ledger
from gate_check.system import git, process_table

_LONGEST_COMMIT_SECONDS = 600


class Exclusion(NamedTuple):
    """The lines that leave the files out of some gates' inputs."""

    place: str
    inputs: str
    amendment: str


class Rewrites(NamedTuple):
    files: list[Path]
    exclusions: list[Exclusion]


def find(top: Path, stale: Sequence[GateStatus], staged: InputIndex) -> Rewrites:
    """The files that differ from what these gates' last runs saw, and are newer than the commit."""
    files: set[Path] = set()
    # By the gate whose own INPUTS: line is in force, or by None for the header's.
    names_of: dict[tuple[Ledger, Gate | None], set[str]] = {}
    started = _start_of_commit() if stale else None
    if started is None:
        return Rewrites([], [])

    histories = {ledger: run_history.load(ledger) for ledger in {one.ledger for one in stale}}
    compared = set()
    for ledger, gate, _, _ in stale:
        last = histories[ledger].last_run(gate)
        if not last or not last.outcome.is_success:
            continue
        line = (ledger, gate if gate.inputs else None)
        if (line, last.listing_blob) in compared:
            continue
        compared.add((line, last.listing_blob))
        then = run_history.listing(ledger.root, last.listing_blob)
        if then is None:
            continue
        now = staged.select(ledger, ledger.inputs_of(gate)).entries
        for name in differences(then, now):
            if _was_written_since(git.on_disk(top, name), started):
                files.add(git.on_disk(top, name))
                from_root = staged.project_files(ledger.root).from_root(name)
                names_of.setdefault(line, set()).add(from_root)
    exclusions = [_exclusion(*line, sorted(names)) for line, names in names_of.items()]
    return Rewrites(sorted(files), exclusions)


def _exclusion(ledger: Ledger, gate: Gate | None, names: list[str]) -> Exclusion:
    if gate:
        subject = gate.id
        globs = ledger.inputs_of(gate)
        place = f"in {ledger.file}, in place of the INPUTS: of {gate.id}"
    elif ledger.inputs:
        subject = INPUTS
        globs = ledger.inputs
        place = f"in {ledger.file}, in place of the header's INPUTS:"
    else:
        subject = INPUTS
        globs = ()
        place = f"in {ledger.file}, above the first gate"
    globs += tuple(f"!{_as_glob(name)}" for name in names)
    # In code spans, which a Markdown formatter leaves alone.
    inputs = ", ".join(f"`{glob}`" for glob in globs)
    reason = f"a commit hook rewrites {join_limited(f'`{name}`' for name in names)} in every commit"
    return Exclusion(place, f"INPUTS: {inputs}", f"AMENDED: {subject} {reason}")


def _as_glob(name: str) -> str:
    glob = re.sub(r"[*?[]", r"[\g<0>]", name)
    return re.sub(r"[,{}`\\]", "?", glob)  # a list of globs has no way to spell these


def _was_written_since(path: Path, moment: float) -> bool:
    try:
        return os.lstat(path).st_mtime >= moment
    except OSError:
        return False


def _start_of_commit() -> float | None:
    """When the git that runs this hook started, in seconds since 1970, or a little earlier."""
    process = process_table.read(os.getppid())
    while process and process.name != "git" and process.parent:
        process = process_table.read(process.parent)
    if process and process.name == "git":
        return process_table.start_time(process)
    # Where processes cannot be read. git sets this to now, unless the commit keeps an older date.
    date = re.match(r"@(\d+) ", os.environ.get("GIT_AUTHOR_DATE", ""))
    if date and time.time() - int(date[1]) < _LONGEST_COMMIT_SECONDS:
        return int(date[1])
    return None
