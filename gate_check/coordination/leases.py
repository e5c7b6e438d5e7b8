"""Leases on OWNS paths, in unlazy's files. They bind only those who ask."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gate_check.base import digests, records
from gate_check.base.errors import GateCheckError, Problem, cause
from gate_check.ledger import layout, values
from gate_check.ledger.model import Ledger, stem
from gate_check.system import fs, locks

UNSCOPED = "unscoped"  # the scope under which the root's own ledgers hold leases
_DAMAGED = "(invalid)"


@dataclass
class Lease:
    scope: str
    leaf: str
    globs: list[str]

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
    return Lease(ledger.scope or UNSCOPED, stem(ledger.path), list(ledger.owns))


def plain_start(glob: str) -> tuple[str, ...]:
    """The segments before the first that holds a wildcard."""
    return tuple(takewhile(set("*?[{").isdisjoint, glob.split("/")))


def overlap(first: str, second: str) -> bool:
    """unlazy's cautious rule: paths are disjoint only if two segments differ before any wildcard."""
    return all(
        one == other for one, other in zip(plain_start(first), plain_start(second), strict=False)
    )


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
                json.dumps({**vars(wanted), "pid": os.getpid()}, indent=2, ensure_ascii=False)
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
            if theirs := next((other for other in lease.globs if overlap(glob, other)), None):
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
    with suppress(GateCheckError, ValueError, RecursionError):
        lease = records.decode(Lease, json.loads(fs.read(file, 1 << 16)))
        if (
            lease.file_name == file.name
            and values.owned_paths(",".join(lease.globs)) == lease.globs
        ):
            return lease
    return None
