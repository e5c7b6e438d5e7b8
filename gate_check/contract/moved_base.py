"""Tests that changed as the base moved, other than by a pull. No replay judges such a change."""

from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.review_item import ReviewItem
from gate_check.base.text import join_limited
from gate_check.contract import changed_in_git, reflog, upstream
from gate_check.contract.baseline import Baseline
from gate_check.ledger.model import Ledger
from gate_check.system import worktree

KIND = "base-moved"


def review_items(baseline: Baseline, ledger: Ledger) -> list[ReviewItem]:
    top = worktree.find_top(ledger.root)
    first = baseline.known_start.first_base
    base = baseline.base
    if not top or not first or not base or first == base or not (first + base).isalnum():
        return []
    try:
        how, names = _changed_on_the_way(top, baseline, first, base)
    except GateCheckError:
        return []  # git has pruned a commit, or a partial clone lacks it
    protected = baseline.terms.protected
    tests = [name for name in names if changed_in_git.is_a_test(name) or name in protected]
    if not tests:
        return []
    detail = f"{how}, so these tests count as agreed in another form: {join_limited(tests)}."
    return [ReviewItem(KIND, ledger.key, None, detail, [])]


def _changed_on_the_way(
    top: Path, baseline: Baseline, first: str, base: str
) -> tuple[str, list[str]]:
    names = changed_in_git.between(top, first, base)
    if upstream.is_ancestor(top, base, first):
        return "The task's base moved back to an older commit", names
    if not baseline.is_base_known:
        return "Other work was committed on top of this task's", names
    made_here = set()
    for entry in reflog.everything(top):
        # A rebase also makes again the commits that were there before the task.
        if entry.made_a_commit and not entry.message.startswith(("rebase", "pull")):
            if entry.time >= int(baseline.began):
                made_here.add(entry.new)
    changed_here = set()
    for commit in changed_in_git.commits(top, f"{first}..{base}"):
        if commit.id in made_here:
            changed_here.update(commit.files)
    how = "The task took in commits that were made in this clone, on another branch"
    return how, [name for name in names if name in changed_here]
