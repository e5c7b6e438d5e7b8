"""Taking stock when a worker has ended. Its words decide nothing, except for a reviewer's last line."""

from collections.abc import Iterator

from gate_check.agents import roles
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, one_line, shorten
from gate_check.evidence import attest
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Ledger
from gate_check.loop import audit, backends, planning
from gate_check.loop.backends import Answer
from gate_check.loop.context import HandoffError
from gate_check.loop.loop_state import LoopState, Worker
from gate_check.status.verdict import ProjectStatus

_MOST_SILENCES = 3
_ONLY_READS = (
    "who must only read, changed {} (have git ignore what using the product leaves behind)"
)


def settle(
    worker: Worker, answer: Answer, mishap: str | None, status: ProjectStatus, memory: LoopState
) -> Iterator[str]:
    """Update the memory, and yield what is worth telling. `mishap` is how the worker died, if it did."""
    project = status.project
    ledger = next((one for one in project.ledgers if one.key == worker.ledger), None)
    changed = audit.changed_files(worker, project, status.files)
    memory.cost += answer.cost
    for key, wrong in list(audit.check_ledgers(worker, memory, project, status.files)):
        if worker.role in ("planner", "plan-critic"):
            raise HandoffError(f"{key}: {wrong}")
        yield f"{key} is handed off: {wrong}"
    if worker.role in roles.BUILDERS and worker.ledger:
        tally = memory.tally(worker.ledger)
        tally.strays = sorted({*tally.strays, *audit.trespasses(worker, changed)})
        tally.owes_a_run = bool(tally.strays)
    did_nothing = not changed and (
        worker.role != "planner" or not planning.new_gates(status, memory)
    )
    refusal = answer.refusal or (
        answer.denied if worker.role in roles.WRITERS and did_nothing else None
    )
    if answer.outage or refusal:
        memory.count_attempt(worker, -1)
        if refusal:
            raise HandoffError(refusal)
    elif worker.role == "planner":
        yield from _drafted(mishap, status, memory)
    elif worker.gate and ledger:
        yield _reviewed(worker, ledger, answer, mishap, changed, status.files, memory)
    elif worker.role == "plan-critic":
        yield _criticised(answer, mishap, changed, memory)
    elif worker.role in roles.BUILDERS and worker.ledger:
        tally = memory.tally(worker.ledger)
        tally.worker_died, tally.owes_a_run, tally.rejected = bool(mishap), True, False


def _drafted(mishap: str | None, status: ProjectStatus, memory: LoopState) -> Iterator[str]:
    faults = (
        [f"the planner did not finish ({mishap})"]
        if mishap
        else list(planning.faults(status, memory))
    )
    if faults:
        memory.plan_feedback = "\n".join(faults[:20])
        yield f"the plan was sent back: {shorten(faults[0], 200)}"
    else:
        memory.plan_stage = "critique" if planning.new_gates(status, memory) else "baseline"


def _criticised(answer: Answer, mishap: str | None, changed: list[str], memory: LoopState) -> str:
    if changed:
        raise HandoffError(f"the plan critic, {_ONLY_READS.format(join_limited(changed))}")
    if mishap:
        _note_silence(memory, "plan-critic", mishap)
        return "the critic is asked again"
    memory.silences = 0
    is_rejected = backends.review_verdict(answer.text) == "reject"
    memory.plan_stage, memory.plan_feedback = (
        ("draft", answer.text[-3000:]) if is_rejected else ("baseline", "")
    )
    return f"the critic {'sent the plan back' if is_rejected else 'had no objection'}"


def _note_silence(memory: LoopState, role: str, why: str) -> None:
    """A reviewer's failure says nothing about the work, so it costs the builder nothing."""
    memory.silences += 1
    if memory.silences >= _MOST_SILENCES:
        raise HandoffError(
            f"the {role} gave no verdict {memory.silences} times ({why}); read its transcript"
        )


def _reviewed(
    worker: Worker,
    ledger: Ledger,
    answer: Answer,
    mishap: str | None,
    changed: list[str],
    files: InputIndex,
    memory: LoopState,
) -> str:
    tally, gate = (
        memory.tally(ledger.key),
        next((one for one in ledger.gates if one.id == worker.gate), None),
    )
    if changed:
        tally.offence = f"its reviewer, {_ONLY_READS.format(join_limited(changed))}"
    if not gate or memory.offence(ledger.key):
        return f"the review of {ledger.name}:{worker.gate} is void: {memory.offence(ledger.key) or 'the gate is gone'}"
    verdict, findings = (
        None if mishap else backends.review_verdict(answer.text),
        answer.text.strip(),
    )
    if not verdict:
        _note_silence(
            memory, worker.role, mishap or "its last line was not REVIEW: accept or REVIEW: reject"
        )
        return f"the {worker.role} gave no verdict, and is asked again"
    memory.silences = 0
    if verdict == "reject":
        tally.findings[gate.id], tally.rejected = findings[-3000:], True
        if tally.attempts:
            tally.note_failure(gate.id, findings)
        return f"the {worker.role} rejected {ledger.qualified(gate)}: {shorten(one_line(findings), 200)}"
    said = shorten(one_line(findings.rpartition("\n")[0]), 300)
    try:
        attest.attest(
            ledger, gate, f"accepted: {said}" if said else "accepted", worker.role, [], files
        )
    except GateCheckError as error:
        tally.offence = str(error)
        return f"{ledger.key} is handed off: {error}"
    tally.findings.pop(gate.id, None)
    tally.failures.pop(gate.id, None)
    return f"the {worker.role} accepted {ledger.qualified(gate)}"
