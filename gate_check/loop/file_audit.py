"""Which files a worker changed, and whether its `OWNS:` allowed that."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from gate_check.base import globs
from gate_check.base.text import join_limited
from gate_check.contract import amendments, work
from gate_check.evidence import run_history
from gate_check.inputs.selection import Selection, differences
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import keys, layout
from gate_check.ledger.model import Ledger
from gate_check.loop.loop_state import LedgerCounters, LoopState, Worker
from gate_check.runners.file_roles import Role
from gate_check.status.model import ProjectStatus
from gate_check.system import git

# Parts one `OWNS:` from the next in `Worker.may_change`, so that an exclusion narrows only its own.
_SEPARATOR = ""
_OUTSIDE_OWNS = "its worker changed files outside its OWNS:"


def watched_files(status: ProjectStatus) -> Selection:
    """The files that a worker's changes are measured against."""
    root = status.project.root
    project_files = status.files.project_files(root)
    everything: tuple[str, ...] = ()
    if not project_files.in_git:
        everything = ("**",)  # outside git, the default selects nothing
    return project_files.select(everything, root / layout.ROOT_LEDGER)


def changed_files(worker: Worker, status: ProjectStatus) -> list[str]:
    """The paths from the root that changed since a worker began, less the checks' known output."""
    root = status.project.root
    before = run_history.listing(root, worker.listing_blob)
    if before is None:
        return []
    check_output: set[str] = set()
    for ledger in status.project.ledgers:
        check_output.update(run_history.load(ledger).litter.written)
    project_files = status.files.project_files(root)
    changed = differences(before, watched_files(status).entries)
    return [project_files.from_root(name) for name in changed if name not in check_output]


def originals(worker: Worker, status: ProjectStatus, names: list[str]) -> dict[str, str]:
    """What these files were when a worker began."""
    before = run_history.listing(status.project.root, worker.listing_blob) or {}
    return _entries_of(names, before, status)


def _entries_of(names: Iterable[str], listing: Listing, status: ProjectStatus) -> dict[str, str]:
    project_files = status.files.project_files(status.project.root)
    from_root = {project_files.from_root(name): entry for name, entry in listing.items()}
    return {name: from_root.get(name, "") for name in names}


def forgive_what_was_undone(status: ProjectStatus, state: LoopState) -> None:
    """A violation is over once its files are as they were, are ignored, or are owned."""
    owns_by_key = {ledger.key: ledger.owns for ledger in status.project.ledgers}
    for key, counters in state.counters.items():
        if not counters.violation or not counters.originals:
            continue
        now = _entries_of(counters.originals, watched_files(status).entries, status)
        changed = {name for name in now if now[name] != counters.originals[name]}
        if owns_by_key.get(key) and counters.violation.startswith(_OUTSIDE_OWNS):
            changed -= globs.select(changed, owns_by_key[key])
        if not changed:
            counters.violation = None
            counters.originals = {}


def allow(worker: Worker, owns: tuple[str, ...]) -> None:
    """Add a ledger's `OWNS:` to what may change while a worker runs."""
    if worker.may_change and owns:
        worker.may_change.append(_SEPARATOR)
    worker.may_change.extend(owns)


def files_outside_owns(worker: Worker, changed: list[str]) -> list[str]:
    """The changed files that neither a worker nor any worker beside it owns."""
    if not worker.may_change:
        return []
    outside = set(changed)
    for is_separator, pieces in groupby(worker.may_change, lambda glob: glob == _SEPARATOR):
        if not is_separator:
            # Version 1 stored the globs split at every comma, inside braces too.
            owns = globs.split_list(",".join(pieces))
            outside -= globs.select(changed, owns)
    return sorted(outside)


def without_amended_tests(names: list[str], status: ProjectStatus) -> list[str]:
    """With a reason, a builder may update an agreed test that nobody owns. The replay judges it."""
    ledgers = status.project.ledgers
    if not names or not any(amendments.has_line_for(one, keys.TESTS) for one in ledgers):
        return names
    the_work = work.of(status.project, status.files)
    if not the_work:
        return names
    tests = set()
    for name in the_work.changed:
        if name in the_work.before and the_work.role_of(name) in (Role.TEST, Role.SUPPORT):
            tests.add(the_work.project_files.from_root(name))
    for ledger in ledgers:
        if ledger.owns:
            tests -= globs.select(tests, ledger.owns)
    return [name for name in names if name not in tests]


@contextmanager
def excusing_check_output(ledger: Ledger, counters: LedgerCounters) -> Iterator[None]:
    """Wrap a run, and judge the files that a worker changed outside its `OWNS:`.

    A file that the run writes too is a check's output. Any other is a violation.
    """
    names = counters.files_outside_owns
    before = {name: _modified_at(ledger.root, name) for name in names}
    yield
    unwritten = [name for name in names if _modified_at(ledger.root, name) == before[name]]
    if unwritten:
        counters.violation = f"{_OUTSIDE_OWNS} {join_limited(unwritten)}"
    counters.originals = {
        name: one for name, one in counters.originals.items() if name in unwritten
    }
    counters.files_outside_owns = []


def _modified_at(root: Path, name: str) -> int:
    path = git.on_disk(root, name)
    if not os.path.lexists(path):
        return 0
    return path.lstat().st_mtime_ns
