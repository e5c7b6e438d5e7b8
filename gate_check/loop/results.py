"""What follows when a worker has ended. Of its words, only a reviewer's verdict decides."""

from dataclasses import dataclass

from gate_check.agents import roles
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, one_line, shorten
from gate_check.evidence import attest
from gate_check.hosts.protocol import Answer
from gate_check.ledger.model import Ledger
from gate_check.loop import file_audit, ledger_audit, planning, reviews, situation
from gate_check.loop.context import Context, HandoffError
from gate_check.loop.loop_state import LoopState, Worker
from gate_check.loop.reviews import ReviewVerdict
from gate_check.status.model import ProjectStatus

_MOST_REVIEWS_WITHOUT_VERDICT = 3
_MOST_FAULTS = 20
_LONGEST_FINDINGS = 6000
_MOST_ATTEMPTS_TOLD = 3


@dataclass(frozen=True)
class WorkerResult:
    worker: Worker
    answer: Answer
    exit_reason: str | None  # how it died, or None if it returned normally


def process(result: WorkerResult, status: ProjectStatus, context: Context) -> None:
    """Audit what a worker did, update the loop's state, and report what came of it."""
    worker = result.worker
    state = context.state
    changed = file_audit.changed_files(worker, status)
    state.cost += result.answer.cost

    if worker.role == "planner" and planning.write_request(status, state):
        status = context.measure()
    for violation in ledger_audit.audit(worker, status, state):
        if worker.role in ("planner", "plan-critic"):
            raise HandoffError(f"{violation.ledger_key}: {violation.reason}")
        context.report(f"{violation.ledger_key} is handed off: {violation.reason}")
    if worker.role in roles.BUILDERS and worker.ledger_key:
        counters = state.counters_for(worker.ledger_key)
        outside = file_audit.files_outside_owns(worker, changed)
        outside = file_audit.without_amended_tests(outside, status)
        counters.files_outside_owns = sorted({*counters.files_outside_owns, *outside})
        counters.originals = file_audit.originals(worker, status, outside) | counters.originals
        counters.needs_rerun = bool(counters.files_outside_owns)

    # Neither a refusal nor an outage is the worker's failure, so its attempt is given back.
    refusal = _refusal(result, changed, status, state)
    if refusal:
        state.add_attempts(worker, -1)
        raise HandoffError(refusal)
    if result.answer.outage:
        state.add_attempts(worker, -1)
        return

    ledger = situation.ledger_of(worker, status.project)
    if worker.role == "planner":
        _after_planner(result, status, context)
    elif worker.reviewed_gate and ledger:
        context.report(_after_reviewer(result, ledger, changed, status, state))
    elif worker.role == "plan-critic":
        context.report(_after_critic(result, changed, status, state))
    elif worker.role in roles.BUILDERS and worker.ledger_key:
        counters = state.counters_for(worker.ledger_key)
        counters.worker_died = bool(result.exit_reason)
        counters.needs_rerun = True
        counters.rejected = False
        counters.faults_at_closeout = []
        counters.tried = [*counters.tried, _account_of(result, changed)][-_MOST_ATTEMPTS_TOLD:]


def _account_of(result: WorkerResult, changed: list[str]) -> str:
    account = f"The {result.worker.role} changed {join_limited(changed, 20) or 'no file'}"
    if result.exit_reason:
        account += f", and died ({result.exit_reason})"
    last_words = one_line(result.answer.text[-1200:])
    if last_words:
        account += f". Its last words: {last_words}"
    return account


def _refusal(
    result: WorkerResult, changed: list[str], status: ProjectStatus, state: LoopState
) -> str | None:
    """Why no worker can get anything done until a person acts."""
    if result.answer.refusal:
        return result.answer.refusal
    # A denied tool matters only if it kept a writer from doing anything.
    if result.worker.role not in roles.WRITERS or changed:
        return None
    if result.worker.role == "planner" and planning.new_gates(status, state):
        return None
    return result.answer.denied


def _after_planner(result: WorkerResult, status: ProjectStatus, context: Context) -> None:
    state = context.state
    if result.exit_reason:
        faults = [f"the planner did not finish ({result.exit_reason})"]
    else:
        faults = planning.faults_of_draft(status, state)
    if faults:
        state.send_plan_back("\n".join(faults[:_MOST_FAULTS]))
        context.report(f"the plan was sent back: {shorten(faults[0], 200)}")
    else:
        state.submit_draft(has_new_gates=bool(planning.new_gates(status, state)))


def _after_critic(
    result: WorkerResult, changed: list[str], status: ProjectStatus, state: LoopState
) -> str:
    """Move the plan on or send it back, and return what to report."""
    if changed:
        raise HandoffError(f"{_reader_wrote('the plan critic', changed)}; undo that")
    is_rejected = reviews.review_verdict(result.answer.text) is ReviewVerdict.REJECT
    if not is_rejected and not planning.new_gates(status, state):
        # These gates are a person's, so they stand unless the critic objects.
        state.pass_critique()
        return "the plan adds no gate, so the task is judged by the gates that were there"
    verdict = _verdict(result, state)
    if not verdict:
        return "the critic gave no verdict, and is asked again"
    if verdict is ReviewVerdict.REJECT:
        findings = reviews.remarks(result.answer.text)[-_LONGEST_FINDINGS:]
        state.send_plan_back(findings)
        return f"the critic sent the plan back: {shorten(one_line(findings), 400)}"
    state.pass_critique()
    return "the critic had no objection"


def _after_reviewer(
    result: WorkerResult,
    ledger: Ledger,
    changed: list[str],
    status: ProjectStatus,
    state: LoopState,
) -> str:
    """Attest the reviewed gate or record the rejection, and return what to report."""
    role = result.worker.role
    gate_id = result.worker.reviewed_gate
    counters = state.counters_for(ledger.key)
    if changed:
        counters.violation = _reader_wrote("its reviewer", changed)
        counters.originals = file_audit.originals(result.worker, status, changed)
    violation = state.violation(ledger.key)
    matching_gates = [gate for gate in ledger.gates if gate.id == gate_id]
    if violation or not matching_gates:
        return f"the review of {ledger.name}:{gate_id} is void: {violation or 'the gate is gone'}"
    gate = matching_gates[0]

    verdict = _verdict(result, state)
    if not verdict:
        return f"the {role} gave no verdict, and is asked again"

    findings = reviews.remarks(result.answer.text)
    if verdict is ReviewVerdict.REJECT:
        counters.findings[gate.id] = findings[-_LONGEST_FINDINGS:]
        counters.rejected = True
        if counters.attempts:
            counters.note_failure(gate.id, findings)
        return f"the {role} rejected {ledger.qualified(gate)}: {shorten(one_line(findings), 400)}"

    remarks = shorten(one_line(findings), 300)
    note = f"accepted: {remarks}" if remarks else "accepted"
    try:
        attest.attest(ledger, gate, note, role, [], status.files)
    except GateCheckError as error:
        counters.violation = str(error)
        return f"{ledger.key} is handed off: {error}"
    counters.findings.pop(gate.id, None)
    counters.failures.pop(gate.id, None)
    return f"the {role} accepted {ledger.qualified(gate)}"


def _reader_wrote(reader: str, changed: list[str]) -> str:
    return f"{reader}, who must only read, changed {join_limited(changed)}"


def _verdict(result: WorkerResult, state: LoopState) -> ReviewVerdict | None:
    """Hand off after too many reviews with none. They cost the builder nothing."""
    verdict = reviews.review_verdict(result.answer.text)
    if verdict and not result.exit_reason:
        state.reviews_without_verdict = 0
        return verdict
    state.reviews_without_verdict += 1
    count = state.reviews_without_verdict
    if count >= _MOST_REVIEWS_WITHOUT_VERDICT:
        reason = result.exit_reason or "no line was REVIEW: accept or REVIEW: reject"
        message = f"the {result.worker.role} gave no verdict {count} times ({reason})"
        raise HandoffError(f"{message}; read its transcript", is_at_a_limit=True)
    return None
