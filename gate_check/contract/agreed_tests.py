"""The tests at one moment, and how they differ from those that were agreed.

A `TestSet` holds only the test files that differ from the base, so the base's own is empty.
"""

import os
import posixpath
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError
from gate_check.contract.baseline import Baseline
from gate_check.contract.work import LARGEST_FILE, Work
from gate_check.evidence import run_history
from gate_check.inputs import entry
from gate_check.inputs.selection import Selection
from gate_check.runners import shared_settings
from gate_check.runners.file_roles import Role
from gate_check.storage import store
from gate_check.system import fs, git

TestSet = dict[str, str]  # the entry of each file, or DELETED
DELETED = "deleted"
AT_BASE: TestSet = {}
_FOLDER = "tests"
_BASE_KEY = ""  # in a stored listing, no file has this name


def present(work: Work) -> TestSet:
    names = [name for name in work.changed if work.role_of(name)]
    shared = [name for name in names if work.role_of(name) is Role.SHARED]
    at_base = work.contents_at_base(shared)
    tests = {}
    for name in names:
        if name in shared and _run_alike(name, work.content_now(name), at_base.get(name)):
            continue
        tests[name] = work.after.get(name, DELETED)
    return tests


def _run_alike(name: str, now: bytes | None, agreed: bytes | None) -> bool:
    try:
        return shared_settings.with_runner_part(name, now, agreed) == now
    except shared_settings.CannotSplitError:
        return False


def as_protected(work: Work, baselines: Iterable[Baseline]) -> TestSet:
    """The base's tests, with the `PROTECT:` files as their first run saw them."""
    tests = {}
    for baseline in baselines:
        for name, first_seen in baseline.terms.protected.items():
            if first_seen != work.before.get(name) and work.role_of(name) is not Role.SHARED:
                tests[name] = first_seen
    return tests


def entry_in(tests: TestSet, name: str, work: Work) -> str:
    return tests.get(name) or work.before.get(name, DELETED)


def differing(then: TestSet, now: TestSet, work: Work) -> list[str]:
    names = sorted(then.keys() | now.keys())
    return [name for name in names if entry_in(then, name, work) != entry_in(now, name, work)]


def changed_since(agreed: TestSet, now: TestSet, work: Work) -> list[str]:
    """A new file is a change only if it steers the runner of some agreed test."""
    names = []
    for name in differing(agreed, now, work):
        is_new = entry_in(agreed, name, work) == DELETED
        if not is_new or _steers_any_of(agreed, name, work):
            names.append(name)
    return names


def _steers_any_of(agreed: TestSet, name: str, work: Work) -> bool:
    role = work.role_of(name)
    if role not in (Role.STEERS, Role.SHARED):
        return False
    # A new package's settings are its own. A hook in any conftest.py reaches every test.
    reach = ""
    if role is Role.SHARED and "/" in name:
        reach = posixpath.dirname(name) + "/"
    for other in chain(agreed, work.before):
        if other.startswith(reach) and work.role_of(other) in (Role.TEST, Role.SUPPORT):
            return True
    return False


def digest(tests: TestSet, work: Work) -> str:
    """It differs if the tests or the base do."""
    return _listed(tests, work).digest


def _listed(tests: TestSet, work: Work) -> Selection:
    return Selection(tests | {_BASE_KEY: work.base or ""})


def keep(tests: TestSet, work: Work) -> str:
    """Keep the present tests in local history, since git may never see them. Returns `digest`."""
    root = work.ledgers[0].root
    for name, its_entry in tests.items():
        if its_entry == DELETED:
            continue
        with store.tolerated():
            path = store.path(root, _kept_name(its_entry), create=True)
            if os.path.lexists(path):
                os.utime(path)  # the oldest are pruned first
                continue
            content = work.content_now(name)
            if content is not None:
                fs.replace(path, content, mode=0o600, durable=False)
    if tests:
        store.prune(root, _FOLDER)
    return _listed(tests, work).saved_in(root)


def kept(tests_digest: str, work: Work) -> TestSet | None:
    """The tests that `keep` was given, unless they were pruned or the base has moved since."""
    tests = run_history.listing(work.ledgers[0].root, tests_digest)
    if tests is None or tests.pop(_BASE_KEY, None) != (work.base or ""):
        return None
    return tests


def content_in(tests: TestSet, name: str, work: Work) -> bytes | None:
    """None if the file is not among these tests, or its content is lost."""
    its_entry = entry_in(tests, name, work)
    if its_entry == DELETED:
        return None
    if its_entry == work.after.get(name):
        return work.content_now(name)
    if its_entry == work.before.get(name):
        return work.contents_at_base([name]).get(name)
    return _kept_content(work.ledgers[0].root, its_entry, work)


def _kept_content(root: Path, its_entry: str, work: Work) -> bytes | None:
    try:
        return fs.read(store.path(root, _kept_name(its_entry)), LARGEST_FILE, allow_hard_links=True)
    except GateCheckError:
        blob = entry.blob_of(its_entry)
    if not blob.isalnum():
        return None
    return git.blobs_at_hand(work.top, [blob]).get(blob)


def _kept_name(its_entry: str) -> str:
    return f"{_FOLDER}/{digests.of_text(its_entry)}"
