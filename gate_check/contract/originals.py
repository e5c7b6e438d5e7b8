"""Ledgers as they were before the present work began."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.contract import default_branch
from gate_check.contract.baseline import Baseline
from gate_check.inputs import entry, snapshot
from gate_check.ledger import edit, layout, parse
from gate_check.ledger.model import Ledger
from gate_check.system import git, worktree

_SECONDS_UNTIL_OLD = 24 * 60 * 60


class Original(NamedTuple):
    ledger: Ledger
    commit: str | None  # None for an old file, which is its own original


def is_old_file(ledger: Ledger, baseline: Baseline | None) -> bool:
    """Whether it has not changed since a day before its contract began, or else for a day."""
    try:
        changed = os.lstat(ledger.path).st_mtime
    except OSError:
        return False
    # The commit hook reads staged ledgers, of which the file's age says nothing.
    return changed < _old_before(baseline, time.time()) and edit.reread(ledger) is ledger


def _old_before(baseline: Baseline | None, now: float) -> int:
    """Nothing grows old while it is under a contract."""
    began = now
    if baseline:
        began = min((member.joined for member in baseline.members.values()), default=now)
    return int(began) - _SECONDS_UNTIL_OLD


def in_git(baselines: Mapping[Ledger, Baseline | None]) -> dict[Ledger, Original]:
    """Each ledger as it was committed before the present work, if it was."""
    now = time.time()
    by_start = defaultdict(list)
    for ledger, baseline in baselines.items():
        top = worktree.find_top(ledger.root)
        start = baseline.base if baseline else "HEAD"
        if top and start and start.isalnum():
            by_start[top, start, _old_before(baseline, now)].append(ledger)

    default_branches = cache(_default_branches)
    originals = {}
    for (top, start, old_before), ledgers in by_start.items():
        try:
            commit = _before_the_work(top, start, old_before, default_branches(top))
            for ledger, version in _committed(top, commit, ledgers).items():
                originals[ledger] = Original(version, commit)
        except GateCheckError:
            continue  # there is no such commit
    return originals


def _before_the_work(top: Path, start: str, old_before: int, default_branches: list[str]) -> str:
    """The last commit up to `start` that is old, or is on the default branch."""
    if not default_branches:
        return start
    newest_old = ("rev-list", "-1", "--first-parent", f"--min-age={old_before}")
    commit = git.line(top, *newest_old, start, "--not", *default_branches, "--")
    return commit or git.line(top, "merge-base", start, *default_branches)


def _default_branches(top: Path) -> list[str]:
    """The branch that origin's HEAD names and those with a usual name, here and on origin."""
    names = default_branch.possible_names(top)
    wanted = [f"refs/heads/{name}" for name in names]
    wanted += [default_branch.REMOTE + name for name in names]
    listed = git.line(top, "for-each-ref", "--format=%(refname)", *wanted).split("\n")
    return [ref for ref in listed if ref in wanted]


def was_committed_with(ledger: Ledger, others: Iterable[Ledger], commit: str) -> bool:
    """Whether the last change to the ledger, up to `commit`, also changed one of the others."""
    top = worktree.find_top(ledger.root)
    if not top:
        return False
    names = [git.name_of(other.path, top) for other in others if other.path.is_relative_to(top)]
    if not names:
        return False
    last_change = ("--literal-pathspecs", "rev-list", "-1")
    own = git.line(top, *last_change, commit, "--", git.name_of(ledger.path, top), allow=(128,))
    if not own:
        return False
    return git.line(top, *last_change, own, "--", *names, allow=(128,)) == own


def _committed(top: Path, commit: str, ledgers: list[Ledger]) -> dict[Ledger, Ledger]:
    places = set()
    for ledger in ledgers:
        if ledger.path.parent.name == layout.LEDGER_FOLDER and ledger.path.parent != top:
            places.add(git.name_of(ledger.path.parent, top))
        else:
            places.add(git.name_of(ledger.path, top))
    entries = snapshot.tree_entries(top, commit, sorted(places))
    blob_of = {}
    for ledger in ledgers:
        committed_entry = entries.get(git.name_of(ledger.path, top))
        if committed_entry and entry.is_regular_file(committed_entry):
            blob_of[ledger] = entry.blob_of(committed_entry)
    contents = git.blobs(top, list(blob_of.values()))
    versions = {}
    for ledger, blob in blob_of.items():
        if contents.get(blob) == ledger.source.data:
            versions[ledger] = ledger
        elif blob in contents:
            versions[ledger] = parse.parse(contents[blob], ledger.path, ledger.file)
    return versions
