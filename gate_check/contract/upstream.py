"""Telling a task's own commits from those that arrived, and so where its base now is.

A commit is upstream's only if that can be shown: it was there when the task began, or it was
fetched and not made here, or it came from the default branch while the task lived on another. So
where reflogs are missing, the base stays behind.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.contract import default_branch, reflog
from gate_check.contract.start import Start
from gate_check.system import git

_MOST_PUSHES = 10
_Parents = dict[str, list[str]]  # by commit, with parents before their children


class Arrivals(NamedTuple):
    base: str | None
    # Pairs of commits, oldest first. What differs between the two is not the task's doing.
    steps: tuple[tuple[str, str], ...] = ()


def since(top: Path, base: str | None, start: Start, head: str | None) -> Arrivals:
    if not base or not head or head == start.head:
        return Arrivals(base)
    if not base.isalnum():
        return Arrivals(head)
    try:
        if _commits(top, [base], options=["--no-walk"]):
            return _since(top, base, start, head)
        return Arrivals(_in_place_of_a_lost_base(top, start, head))
    except GateCheckError:
        return Arrivals(base)  # a shallow or partial clone may lack what it takes to tell


def is_ancestor(top: Path, commit: str | None, descendant: str) -> bool:
    if not commit or not commit.isalnum():
        return False
    return _merge_base(top, commit, descendant) == commit


def _since(top: Path, base: str, start: Start, head: str) -> Arrivals:
    parents = _parents(top, head, [base])
    fork = _merge_base(top, base, head)
    own = _own(top, parents, base, start, head)
    if own and fork != base:
        own -= _rebased_from_the_base(top, base, head)
    holding_work = _with_descendants(own, parents)
    free = [commit for commit in parents if commit not in holding_work]

    new_base = base
    if free:
        new_base = free[-1]
    elif fork and fork != base and _was_checked_out(top, start):
        new_base = fork  # after an amend or a reset, the old base still says what was agreed
    steps = []
    if new_base != base and fork == base:
        steps.append((_merge_base(top, base, new_base) or base, new_base))
    elif new_base != base:
        steps.append((base, new_base))
    steps += _on_top_of_the_work(parents, own, holding_work)
    return Arrivals(new_base, tuple(steps))


def _in_place_of_a_lost_base(top: Path, start: Start, head: str) -> str:
    """The last commit that is older than the task, or else the first of all."""
    age = f"--min-age={max(int(start.time) - 1, 0)}"
    older = git.line(top, "rev-list", "-1", "--first-parent", age, head)
    return older or _commits(top, [head], options=["--max-parents=0"])[-1]


def _own(top: Path, parents: _Parents, base: str, start: Start, head: str) -> set[str]:
    before = [base, *filter(str.isalnum, start.tips)]
    new = set(_commits(top, parents, before)) & parents.keys()
    entries = [entry for entry in reflog.everything(top) if entry.time >= int(start.time)]
    made = {entry.new for entry in entries if entry.made_a_commit}
    made |= _pushed(top, entries, before)
    if start.work_so_far and start.work_so_far.isalnum():
        made.update(_commits(top, [start.work_so_far], before))
    beside = default_branch.commits_beside_the_task(top, base, start, head)
    made -= beside

    arrived = beside.union(_commits(top, _fetched_tips(entries), before)) & (new - made)
    own = new - arrived
    made_for_the_task = set(_commits(top, made | own, before)) & (made | own)
    if made_for_the_task and arrived:
        own |= _copies(top, made_for_the_task, arrived)
    return own - _plain_merges(top, [commit for commit in own if len(parents[commit]) > 1])


def _pushed(top: Path, entries: list[reflog.Entry], before: list[str]) -> set[str]:
    """What was pushed before any fetch had brought it. Its branch and reflog may be gone."""
    pushes = sorted((entry for entry in entries if entry.is_push), key=lambda entry: entry.time)
    pushed: set[str] = set()
    for push in pushes[-_MOST_PUSHES:]:
        fetched = _fetched_tips([entry for entry in entries if entry.time < push.time])
        # Reflogs count in seconds, so within one only the commits can say which came first.
        for tip in _fetched_tips([entry for entry in entries if entry.time == push.time]):
            if tip == push.new or not is_ancestor(top, push.new, tip):
                fetched.add(tip)
        pushed.update(_commits(top, [push.new], [*before, *fetched]))
    return pushed


def _fetched_tips(entries: list[reflog.Entry]) -> set[str]:
    tips = set()
    made = {entry.new for entry in entries if entry.made_a_commit}
    for entry in entries:
        if entry.is_fetch and entry.made_a_commit:
            tips.add(f"{entry.new}^2")
        elif entry.is_fetch and entry.new not in made:
            tips.add(entry.new)
    return tips


def _copies(top: Path, originals: set[str], arrived: set[str]) -> set[str]:
    """The commits that write what the task wrote, as when a server squashes its branch."""
    written = _written(top, originals | arrived)
    ours = set()
    for commit in originals:
        ours.update(written[commit])
    return {commit for commit in arrived if not ours.isdisjoint(written[commit])}


def _plain_merges(top: Path, merges: list[str]) -> set[str]:
    """The merges in which each file is as some parent has it. They add no work of their own."""
    if not merges:
        return set()
    written = _written(top, merges, "-c")
    return {commit for commit in merges if not written[commit]}


def _written(top: Path, commits: Iterable[str], *options: str) -> dict[str, set[tuple[str, str]]]:
    """The name and the new blob of each file that each commit changes."""
    listing = ("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", *options)
    records = iter(git.split_paths(git.run(top, *listing, stdin=_lines(commits))))
    written: dict[str, set[tuple[str, str]]] = defaultdict(set)
    commit = ""
    for record in records:
        if record.startswith(":"):
            written[commit].add((next(records), record.split()[-2]))
        else:
            commit = record
    return written


def _rebased_from_the_base(top: Path, base: str, head: str) -> set[str]:
    """The commits that make the same change as one in the base's history."""
    marked = git.line(top, "rev-list", "--cherry-mark", "--right-only", f"{base}...{head}")
    return {line[1:] for line in marked.split() if line.startswith("=")}


def _with_descendants(commits: set[str], parents: _Parents) -> set[str]:
    found = set(commits)
    for commit, its_parents in parents.items():
        if not found.isdisjoint(its_parents):
            found.add(commit)
    return found


def _on_top_of_the_work(
    parents: _Parents, own: set[str], holding_work: set[str]
) -> list[tuple[str, str]]:
    """Each run of other people's commits that builds on the task's. The base cannot pass these."""
    first_of: dict[str, str] = {}  # by the last commit of each run
    for commit, its_parents in parents.items():
        with_work = [parent for parent in its_parents if parent in holding_work]
        if commit not in own and len(with_work) == 1:
            first_of[commit] = first_of.pop(with_work[0], with_work[0])
    return [(first, last) for last, first in first_of.items()]


def _was_checked_out(top: Path, start: Start) -> bool:
    return any(move.old != move.new and move.time >= int(start.time) for move in reflog.moves(top))


def _merge_base(top: Path, first: str, second: str) -> str:
    return git.line(top, "merge-base", first, second, allow=(1, 128))


def _parents(top: Path, head: str, known: list[str]) -> _Parents:
    options = ["--parents", "--date-order", "--reverse"]
    rows = [line.split() for line in _commits(top, [head], known, options)]
    return {row[0]: row[1:] for row in rows}


def _commits(
    top: Path, tips: Iterable[str], known: Iterable[str] = (), options: Iterable[str] = ()
) -> list[str]:
    """What the tips hold, and the known commits do not. Those that git has pruned are skipped."""
    request = _lines([*tips, *(f"^{commit}" for commit in known)])
    listed = git.run(top, "rev-list", "--ignore-missing", *options, "--stdin", stdin=request)
    return listed.decode().splitlines()


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
