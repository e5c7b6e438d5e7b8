"""Leases on OWNS paths, in unlazy's files. They bind only those who ask."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from gate_check.base import digests, globs, json_input, records
from gate_check.base.errors import GateCheckError, Problem, cause
from gate_check.base.records import Stored
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger, stem
from gate_check.system import fs, locks

UNSCOPED = "unscoped"  # the scope under which the root's own ledgers hold leases
_DAMAGED = "(invalid)"


@dataclass
class Lease:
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
    """Its `OWNS:` as a lease holds it. unlazy reads the file too, and knows no braces or `!`."""
    if not ledger.owns:
        return []
    claimed: list[str] = []
    for glob in globs.inclusions(ledger.owns) or ["**"]:
        claimed += map(globs.normalised, globs.expand_braces(glob))
    return claimed


def overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    return any(globs.may_overlap(ours, theirs) for ours in first for theirs in second)


def live(root: Path) -> list[Lease]:
    """A damaged file counts as a lease on everything, since nobody can say what it held."""
    folder = _folder(root)
    names = [name for name in fs.names_in(folder) if name.endswith(".lease")]
    found = ((name, _read(folder / name)) for name in names)
    return [
        lease or Lease(_DAMAGED, name, ["**"])
        for name, lease in found
        if lease or os.path.lexists(folder / name)
    ]


def damage(held: list[Lease]) -> list[Problem]:
    message = "is a damaged lease, so it blocks every claim; delete it once its worker has stopped"
    return [
        Problem(message, f"{layout.SCOPES_FOLDER}/locks/{one.leaf}")
        for one in held
        if one.scope == _DAMAGED
    ]


def claim(root: Path, wanted: Lease) -> list[Conflict]:
    """All or nothing: the lease is taken only if the answer is empty."""
    folder = _folder(root, create=True)
    with locks.locked(folder):
        conflicts = list(_conflicts(wanted, live(root)))
        if not conflicts:
            text = (
                json.dumps(
                    {**records.stored_fields(wanted), "pid": os.getpid()},
                    indent=2,
                    ensure_ascii=False,
                )
                + "\n"
            )
            fs.replace(folder / wanted.file_name, text.encode(), mode=0o600)
    return conflicts


def _conflicts(wanted: Lease, held: list[Lease]) -> Iterator[Conflict]:
    if own := next((lease for lease in held if lease.holder == wanted.holder), None):
        yield Conflict(own)
        return
    for glob in wanted.globs:
        for lease in held:
            if theirs := next(
                (other for other in lease.globs if globs.may_overlap(glob, other)), None
            ):
                yield Conflict(lease, glob, theirs)


def release(root: Path, scope: str, leaf: str | None = None) -> int:
    folder = _folder(root)
    if not folder.is_dir():
        return 0
    with locks.locked(folder):
        own = [lease for lease in live(root) if lease.scope == scope and leaf in (None, lease.leaf)]
        for lease in own:
            try:
                (folder / lease.file_name).unlink()
            except OSError as error:
                raise GateCheckError(
                    f"cannot remove a lease ({cause(error)}); make it writable", folder
                ) from error
    return len(own)


def nobody_else(root: Path, working_on: list[Ledger]) -> bool:
    """Whether there is no lease, other than that of the one ledger which the caller is running."""
    own = wanted_by(working_on[0]).holder if len(working_on) == 1 else None
    return all(lease.holder == own for lease in live(root))


def _folder(root: Path, *, create: bool = False) -> Path:
    return fs.real_folder(root, layout.SCOPES_FOLDER, "locks", create=create)


def _read(file: Path) -> Lease | None:
    try:
        lease = records.decode(Lease, json_input.parse(fs.read(file, 1 << 16)))
    except (GateCheckError, ValueError):
        return None
    if lease.file_name != file.name or not lease.globs or not all(map(_is_normal, lease.globs)):
        return None
    return lease


def _is_normal(glob: str) -> bool:
    """Only normalised globs can be compared. Each stands alone, since unlazy splits braces too."""
    is_tidy = bool(glob) and glob == globs.normalised(glob) and "\\" not in glob
    return is_tidy and ".." not in glob.split("/") and not re.match("[A-Za-z]:/", glob)
