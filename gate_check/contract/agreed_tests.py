"""The tests at one moment, and how they differ from those that were agreed.

A `TestSet` holds only the test files that differ from the base, so the base's own is empty.
"""

import posixpath
import re
from collections.abc import Iterable
from itertools import chain

from gate_check.contract import kept_files
from gate_check.contract.baseline import Baseline
from gate_check.contract.kept_files import DELETED
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.inputs.selection import Selection
from gate_check.runners import shared_settings
from gate_check.runners.file_roles import Role

TestSet = dict[str, str]  # the entry of each file, or DELETED
AT_BASE: TestSet = {}
_BASE_KEY = ""  # in a stored listing, no file has this name
# A match only costs a replay, so this is broad.
_STEERING_CODE = (
    rb"\b(?:it|test|describe|suite|context|tape?|t)\.only\b|(?<![\w.])f(?:it|describe)\([\"'`]"
    rb"|\bprocess\.(?:exit|reallyExit)|\bos\.(?:_exit|Exit)\("
)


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


def new_and_steering(now: TestSet, work: Work) -> list[str]:
    """The new tests and helpers that could keep the agreed ones from running or failing."""
    names = []
    for name in now:
        if name not in work.before and work.role_of(name) in (Role.TEST, Role.SUPPORT):
            if re.search(_STEERING_CODE, work.content_now(name) or b""):
                names.append(name)
    return names


def moved(now: TestSet, work: Work) -> set[str]:
    """The new names of the agreed tests that were only renamed."""
    gone = {work.before[name] for name in now if now[name] == DELETED and name in work.before}
    return {name for name in now if name not in work.before and now[name] in gone}


def digest(tests: TestSet, work: Work) -> str:
    """It differs if the tests or the base do."""
    return _listed(tests, work).digest


def _listed(tests: TestSet, work: Work) -> Selection:
    return Selection(tests | {_BASE_KEY: _base_mark(work)})


def _base_mark(work: Work) -> str:
    if work.inherited:
        return f"{work.base}+{Selection(work.inherited).digest}"
    return work.base or ""


def keep(tests: TestSet, work: Work) -> str:
    """Keep the present tests in local history, since git may never see them. Returns `digest`."""
    kept_files.keep(work.root, work.top, tests)
    return _listed(tests, work).saved_in(work.root)


def kept(tests_digest: str, work: Work) -> TestSet | None:
    """The tests that `keep` was given, unless they were pruned or the base has moved since."""
    tests = run_history.listing(work.root, tests_digest)
    if tests is None or tests.pop(_BASE_KEY, None) != _base_mark(work):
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
    return kept_files.content_of(work.root, work.top, its_entry)
