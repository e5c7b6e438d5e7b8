"""Taking stock when a worker has ended. Its words decide nothing, except for a reviewer's last line."""

from collections.abc import Iterator

from gate_check import roles
from gate_check.errors import GateCheckError
from gate_check.evidence import attest
from gate_check.evidence.inputs import Files
from gate_check.ledger.model import Ledger
from gate_check.loop import backends, conduct, planning
from gate_check.loop.backends import Answer
from gate_check.loop.memory import Memory, Worker
from gate_check.text import one_line, shorten, some
from gate_check.tree.verdict import Status


class RefusedError(Exception):
    """The backend cannot work until a person does something."""


def settle(worker: Worker, answer: Answer, mishap: str | None, status: Status, memory: Memory) -> Iterator[str]:
    """Update the memory, and yield what is worth telling. `mishap` is how the worker died, if it did."""
    project = status.project
    ledger = next((one for one in project.ledgers if one.key == worker.ledger), None)
    changed = conduct.changed_files(worker, project, status.files)
    memory.cost += answer.cost
    for key, wrong in conduct.audit(worker, memory, project, status.files):
        yield f"{key} is handed off: {wrong}"
    is_builder = worker.role in ("implementer", "recovery")
    if is_builder and worker.ledger and (outside := conduct.trespasses(worker, changed)):
        memory.tally(worker.ledger).offence = offence = f"its worker changed files outside its OWNS: {some(outside)}"
        yield f"{worker.ledger} is handed off: {offence}"
    did_nothing = not changed and (worker.role != "planner" or not planning.new_gates(status, memory))
    refusal = answer.refusal or (answer.denied if worker.role in roles.WRITERS and did_nothing else None)
    if answer.outage or refusal:
        memory.plans -= worker.role == "planner"
        if is_builder and worker.ledger:
            memory.tally(worker.ledger).attempts -= 1
        if refusal:
            raise RefusedError(refusal)
    elif worker.role == "planner":
        yield from _drafted(status, memory)
    elif worker.gate and ledger:
        yield _reviewed(worker, ledger, answer, mishap, changed, status.files, memory)
    elif worker.role == "plan-critic":
        is_rejected = backends.review_verdict(answer.text) == "reject"
        memory.plan_stage, memory.plan_feedback = ("draft", answer.text[-3000:]) if is_rejected else ("baseline", "")
        yield f"the critic {'sent the plan back' if is_rejected else 'had no objection'}"
    elif is_builder and worker.ledger:
        tally = memory.tally(worker.ledger)
        tally.worker_died, tally.owes_a_run, tally.rejected = bool(mishap), True, False


def _drafted(status: Status, memory: Memory) -> Iterator[str]:
    if faults := list(planning.faults(status, memory)):
        memory.plan_stage, memory.plan_feedback = "draft", "\n".join(faults[:20])
        yield f"the plan was sent back: {shorten(faults[0], 200)}"
    elif planning.new_gates(status, memory):
        memory.plan_stage = "critique"
    elif memory.plan_feedback:
        yield "the plan was sent back: it is unchanged"
    else:
        memory.plan_stage = ""


def _reviewed(
    worker: Worker, ledger: Ledger, answer: Answer, mishap: str | None, changed: list[str], files: Files, memory: Memory
) -> str:
    tally, baseline = memory.tally(ledger.key), memory.baselines.get(ledger.key)
    gate = next((one for one in ledger.gates if one.id == worker.gate), None)
    if changed:
        tally.offence = f"its reviewer, who must only read, changed {some(changed)}"
    if not gate or tally.offence or (baseline and baseline.tampering):
        return f"the review of {ledger.name}:{worker.gate} is void" + (f": {tally.offence}" if tally.offence else "")
    verdict = None if mishap else backends.review_verdict(answer.text)
    findings = (
        answer.text.strip()[-3000:] if verdict else f"the {worker.role} gave no verdict ({mishap or 'no REVIEW: line'})"
    )
    if verdict == "accept":
        said = shorten(one_line(answer.text.strip().rpartition("\n")[0]), 300)
        try:
            attest.attest(ledger, gate, f"accepted: {said}" if said else "accepted", worker.role, [], files)
        except GateCheckError as error:
            tally.offence = str(error)
            return f"{ledger.key} is handed off: {error}"
        tally.findings.pop(gate.id, None)
        tally.failures.pop(gate.id, None)
        return f"the {worker.role} accepted {ledger.qualified(gate)}"
    tally.findings[gate.id], tally.rejected = findings, True
    if tally.attempts:
        tally.note_failure(gate.id, findings)
    return f"the {worker.role} did not accept {ledger.qualified(gate)}: {shorten(one_line(findings), 200)}"
