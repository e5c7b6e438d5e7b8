"""All that the report says of the work, beyond the gates' states. This only reads."""

from typing import NamedTuple

from gate_check.base.review_item import ReviewItem
from gate_check.contract import agreed_tests, task_base
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.evidence.run_history import ProofVerdict
from gate_check.ledger.model import Gate
from gate_check.status.model import ProjectStatus


class ChangedFile(NamedTuple):
    name: str  # from the project's root
    how: str  # added, changed or deleted


class TaskReview(NamedTuple):
    items: list[ReviewItem]
    changed_files: list[ChangedFile]
    proven: set[Gate]  # those that are known to fail without the work
    proofs: dict[Gate, ProofVerdict]  # what a run without the work found
    tests_run: dict[Gate, int]  # by the last run, if its runner is recognised


def of(status: ProjectStatus) -> TaskReview:
    review = TaskReview([], [], set(), {}, {})
    for ledger, gate, _, _ in status.gates:
        history = run_history.load(ledger)
        proof = history.proofs.get(agreed_tests.proof_key(ledger, gate, status.files))
        if proof:
            review.proofs[gate] = proof
        last = history.last_run(gate)
        if proof is ProofVerdict.PROVEN or (last and last.failed_at):
            review.proven.add(gate)
    ledgers = status.project.ledgers
    if ledgers and status.files.project_files(ledgers[0].root).in_git:
        work = Work(ledgers, status.files, task_base.of(status.project))
        review.changed_files.extend(_changed_file(work, name) for name in work.changed)
    return review


def _changed_file(work: Work, name: str) -> ChangedFile:
    if name not in work.before:
        how = "added"
    elif name not in work.after:
        how = "deleted"
    else:
        how = "changed"
    return ChangedFile(work.project_files.from_root(name), how)
