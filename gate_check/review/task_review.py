"""All that the report says of the work, beyond the gates' states. This only reads."""

from typing import NamedTuple

from gate_check.base.review_item import ReviewItem
from gate_check.contract import observations, proof_keys, replayed, work
from gate_check.contract.measurements import Measurements
from gate_check.contract.reader import ContractReader
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.evidence.run_history import ProofVerdict, RunHistory
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger.model import Gate
from gate_check.lint import rules
from gate_check.review import files, gates, ignored_source, requirements
from gate_check.status.model import ProjectStatus
from gate_check.system import git

_ABOUT_CHANGED_TESTS = ("new-test-changed", "not-replayed")


class ChangedFile(NamedTuple):
    name: str  # from the project's root
    how: str  # added, changed or deleted


class TaskReview(NamedTuple):
    items: list[ReviewItem]
    changed_files: list[ChangedFile]
    proven: set[Gate]  # those that are known to fail without the work
    proofs: dict[Gate, ProofVerdict]  # what a run without the work found
    tests_run: dict[Gate, int]  # by the last run, if its runner is recognised


def of(status: ProjectStatus, base: str | None = None) -> TaskReview:
    """`base` is a commit that replaces the task's."""
    review = TaskReview([], [], set(), {}, {})
    ledgers = [ledger for ledger in status.project.ledgers if not ledger.errors]
    contract = ContractReader(status.project, status.files)
    histories = {ledger: run_history.load(ledger) for ledger in ledgers}
    measured = {ledger: contract.measured(ledger) for ledger in ledgers}
    for gate in status.gates:
        _note_proof(review, gate, measured[gate.ledger], histories[gate.ledger], status)

    review.items.extend(requirements.of(status))
    for ledger in ledgers:
        replay = replayed.replay_that_holds(status.project, ledger, measured[ledger], status.files)
        if replay:
            review.items.extend(replay.review)
        for offence in measured[ledger].pardoned:
            detail = f"the loop was told to go on, though {offence}"
            review.items.append(ReviewItem("pardoned", ledger.file, None, detail, []))
    passed = [(gate, measured[gate.ledger]) for gate in status.gates if gate.state is State.PASSED]
    the_work = work.of(status.project, status.files, base)
    if the_work:
        review.changed_files.extend(_changed_file(the_work, name) for name in the_work.changed)
        review.items.extend(files.of_work(the_work))
        born_here = gates.of_tests_born_here(passed, the_work)
        for gate, its_measurements in passed:
            inline = gates.of_inline_tests_born_here(gate, its_measurements, the_work)
            if inline:
                review.proven.discard(gate.gate)  # it was other tests that failed
            born_here += [item for item in inline if item not in born_here]
        told = {item.file for item in review.items if item.kind in _ABOUT_CHANGED_TESTS}
        review.items.extend(item for item in born_here if item.file not in told)
        baselines = [contract.baseline_of(ledger) for ledger in ledgers]
        times = [baseline.known_start.time for baseline in baselines if baseline]
        if times and not status.project.base:  # in CI, only checks write ignored files
            review.items.extend(ignored_source.of_work(the_work, since=min(times)))
        passed_gates = [gate for gate, _ in passed]
        review.items.extend(gates.of_changed_checks(passed_gates, the_work))
        for gate in status.gates:
            last = histories[gate.ledger].last_run(gate.gate)
            review.items.extend(gates.of_attested_gate(gate, last, the_work))
    for gate, its_measurements in passed:
        review.items.extend(gates.of_passed_gate(gate, its_measurements))
    review.items.extend(contract.review_items())
    has_commits = the_work is not None and the_work.base != git.head(the_work.top)
    review.items.extend(_cannot_fail(status, review.proven, has_commits=has_commits))
    return review


def _note_proof(
    review: TaskReview,
    status: GateStatus,
    measured: Measurements,
    history: RunHistory,
    project_status: ProjectStatus,
) -> None:
    gate = status.gate
    last = history.last_run(gate)
    if last and last.tests_run is not None:
        review.tests_run[gate] = last.tests_run
    seen = measured.seen_of(gate)
    if seen.proof and seen.proof.tests == measured.tests:
        review.proofs[gate] = seen.proof.verdict
    elif history.proofs:
        verdict = history.proofs.get(proof_keys.of(status.ledger, gate, project_status.files))
        if verdict:
            review.proofs[gate] = verdict
    runs_tests = gate in review.tests_run
    if review.proofs.get(gate) is ProofVerdict.PROVEN and not seen.failing_at_pass:
        review.proven.add(gate)
    elif observations.was_seen_to_fail(seen, measured.tests, runs_tests=runs_tests):
        review.proven.add(gate)


def _cannot_fail(
    status: ProjectStatus, proven: set[Gate], *, has_commits: bool
) -> list[ReviewItem]:
    """lint only guesses, so a gate that was seen to fail is spared."""
    judged = proven | {each.gate for each in status.gates if each.is_vacuous}
    items = []
    for ledger in status.project.ledgers:
        spared = {gate.id for gate in ledger.gates if gate in judged}
        for finding in rules.that_matter(ledger):
            is_blind = has_commits and finding.rule == "misses-commits"
            if is_blind or (finding.rule in rules.CANNOT_FAIL and finding.gate not in spared):
                detail = f"{ledger.name}:{finding.gate}: {finding.message}"
                items.append(ReviewItem("cannot-fail", finding.file, finding.line, detail, []))
    return items


def _changed_file(the_work: Work, name: str) -> ChangedFile:
    if name not in the_work.before:
        how = "added"
    elif name not in the_work.after:
        how = "deleted"
    else:
        how = "changed"
    return ChangedFile(the_work.project_files.from_root(name), how)
