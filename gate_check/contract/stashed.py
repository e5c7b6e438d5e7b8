"""Changes that are only a stash's doing, and that `git stash pop` would undo."""

from gate_check.contract import diff, following, terms
from gate_check.contract.baseline import Baseline
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.ledger_in_git import LedgerInGit
from gate_check.inputs import snapshot
from gate_check.ledger.model import Ledger


def among(
    disclosures: list[Disclosure], baseline: Baseline, file: LedgerInGit, ledger: Ledger
) -> list[Disclosure]:
    """Only a stash that took the ledger's edits counts, and only while it is as that left it."""
    for stash in reversed(following.stashes_since(file.top, baseline.began)):
        left = file.at(f"{stash}^1")
        taken = file.at(stash)
        if left is None or taken is None or left is taken or not _same_terms(left, ledger):
            continue
        in_stash = snapshot.tree_entries(file.top, stash)
        if file.commit_called(f"{stash}^3"):
            in_stash |= snapshot.tree_entries(file.top, f"{stash}^3")
        changes = diff.changes(baseline.terms, terms.of_ledger(taken, in_stash))
        lasting = {change.subject for change in changes}
        return [
            disclosure
            for disclosure in disclosures
            if disclosure.needs_explaining and disclosure.change.subject not in lasting
        ]
    return []


def _same_terms(first: Ledger, second: Ledger) -> bool:
    ours = terms.of_ledger(first, {})
    theirs = terms.of_ledger(second, {})
    if ours.requirements != theirs.requirements:
        return False
    return ours.header == theirs.header and ours.gates == theirs.gates
