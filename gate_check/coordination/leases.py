"""Leases on OWNS paths, in unlazy's files. They bind only those who ask."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from gate_check.base import digests, globs, json_input, records
from gate_check.base.errors import GateCheckError, Problem, cause
from gate_check.base.records import Stored
from gate_check.base.structs import Struct
from gate_check.ledger import layout, lists
from gate_check.ledger.model import Ledger, stem
from gate_check.system import fs, locks

UNSCOPED = "unscoped"  # the scope under which the root's own ledgers hold leases
_DAMAGED_SCOPE = "(invalid)"


class Lease(Struct):
    """One leaf's claim on some paths."""

    scope: Annotated[str, Stored("scope")]
    leaf: Annotated[str, Stored("leaf")]
    globs: Annotated[list[str], Stored("globs")]

    @property
    def holder(self) -> str:
        return f"{self.scope}/{self.leaf}"

    @property
    def file_name(self) -> str:
        return digests.of_text(f"{self.scope}::{self.leaf}")[:24] + ".lease"


class Conflict(NamedTuple):
    held: Lease
    glob: str | None = None  # None when the claimant itself is the holder
    their_glob: str | None = None


def wanted_by(ledger: Ledger) -> Lease:
    return Lease(ledger.scope or UNSCOPED, stem(ledger.path), claimed_globs(ledger))


def claimed_globs(ledger: Ledger) -> list[str]:
    """A ledger's `OWNS:` with no braces or `!`, since unlazy reads leases and knows neither."""
    if not ledger.owns:
        return []
    claimed: list[str] = []
    for glob in globs.inclusions(ledger.owns) or ["**"]:
        claimed.extend(map(globs.normalised, globs.expand_braces(glob)))
    return claimed


def overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    return any(globs.may_overlap(ours, theirs) for ours in first for theirs in second)


def live(root: Path) -> list[Lease]:
    """The leases that are held now.

    A damaged file counts as a lease on everything, since nobody can say what it held.
    """
    folder = _folder(root)
    held = []
    for name in fs.names_in(folder):
        if not name.endswith(".lease"):
            continue
        lease = _read(folder / name)
        if lease:
            held.append(lease)
        elif os.path.lexists(folder / name):  # else it was released just now
            held.append(Lease(_DAMAGED_SCOPE, name, ["**"]))
    return held


def damage(held: list[Lease]) -> list[Problem]:
    """A problem for each of these leases that stands for a damaged file."""
    message = "is a damaged lease, so it blocks every claim; delete it once its worker has stopped"
    damaged = [lease for lease in held if lease.scope == _DAMAGED_SCOPE]
    return [
        Problem(message, f"{layout.SCOPES_FOLDER}/{layout.LEASES_FOLDER}/{lease.leaf}")
        for lease in damaged
    ]


def claim(root: Path, wanted: Lease) -> list[Conflict]:
    """Take the whole lease, or else take none of it and return the conflicts."""
    folder = _folder(root, create=True)
    with locks.locked(folder):
        conflicts = _conflicts(wanted, live(root))
        if not conflicts:
            fields = records.stored_fields(wanted) | {"pid": os.getpid()}
            text = json.dumps(fields, indent=2, ensure_ascii=False) + "\n"
            fs.replace(folder / wanted.file_name, text.encode(), mode=0o600)
    return conflicts


def _conflicts(wanted: Lease, held: list[Lease]) -> list[Conflict]:
    for lease in held:
        if lease.holder == wanted.holder:
            return [Conflict(lease)]
    conflicts = []
    for glob in wanted.globs:
        for lease in held:
            for their_glob in lease.globs:
                if overlap([glob], _readings(their_glob)):
                    conflicts.append(Conflict(lease, glob, their_glob))
                    break
    return conflicts


def _readings(glob: str) -> list[str]:
    """A held glob, and what it names. unlazy stores the backticks and full stop around a path."""
    return [glob, *map(globs.normalised, lists.items(glob, has_braces=True))]


def release(root: Path, scope: str, leaf: str | None = None) -> int:
    """Give up one leaf's lease, or all those of a scope. Returns how many there were."""
    folder = _folder(root)
    if not folder.is_dir():
        return 0
    released = 0
    with locks.locked(folder):
        for lease in live(root):
            if lease.scope != scope or leaf not in (None, lease.leaf):
                continue
            try:
                (folder / lease.file_name).unlink()
            except OSError as error:
                message = f"cannot remove a lease ({cause(error)}); make it writable"
                raise GateCheckError(message, folder) from error
            released += 1
    return released


def nobody_else(root: Path, working_on: list[Ledger]) -> bool:
    """Whether there is no lease, other than that of the one ledger which the caller is running."""
    own_holder = None
    if len(working_on) == 1:
        own_holder = wanted_by(working_on[0]).holder
    return all(lease.holder == own_holder for lease in live(root))


def _folder(root: Path, *, create: bool = False) -> Path:
    return fs.real_folder(root, layout.SCOPES_FOLDER, layout.LEASES_FOLDER, create=create)


def _read(file: Path) -> Lease | None:
    """The lease in a file, or None if the file is damaged or gone."""
    try:
        lease = records.decode(Lease, json_input.parse(fs.read(file, 1 << 16)))
    except (GateCheckError, ValueError):
        return None
    if lease.file_name != file.name or not lease.globs or not all(map(_is_normal, lease.globs)):
        return None
    return lease


def _is_normal(glob: str) -> bool:
    """Whether a glob is normalised and inside the project. No other can be compared."""
    if not glob or glob != globs.normalised(glob) or "\\" in glob:
        return False
    return ".." not in glob.split("/") and not re.match("[A-Za-z]:/", glob)
