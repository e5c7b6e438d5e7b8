"""What the replay, the proofs and the standing gates have found, and who has to mend it."""

from gate_check.base.text import mask_secrets, shorten
from gate_check.evidence import run_history
from gate_check.evidence.run_history import ProofVerdict
from gate_check.evidence.state import GateStatus
from gate_check.ledger.model import Ledger
from gate_check.loop.context import Context, HandoffError
from gate_check.review import task_review
from gate_check.status import advice
from gate_check.status.model import Blocker, Effect, ProjectStatus
from gate_check.tasks import request

FINAL_GATE = "the whole request is done as the user meant it"
_MOST_CHANGED_LINES = 30


def send_back(status: ProjectStatus, context: Context) -> bool:
    """Give each fault to a builder, or hand it off. Returns whether there was any.

    An open gate of the task is no such fault: the loop's usual steps see to it.
    """
    faults = [blocker for blocker in status.blockers if is_a_fault(blocker)]
    for blocker in faults:
        if not _is_for_a_builder(blocker):
            raise HandoffError(describe(blocker, status))
    to_mend = [(_ledger_to_mend(one, status), _for_the_builder(one, status)) for one in faults]
    if not context.state.failed_closeouts:
        to_mend += [(one.ledger, _needs_no_work(one)) for one in _in_doubt(status)]
    for ledger, fault in to_mend:
        context.state.counters_for(ledger.key).faults_at_closeout.append(fault)
        first_line = mask_secrets(fault.partition("\n")[0])
        context.report(f"sent back: {shorten(first_line, 400)}")
    return bool(to_mend)


def needs_a_reviewer(status: ProjectStatus) -> bool:
    """Whether something is worth a look, in a request's plan that has nobody look."""
    if not status.requirements or any(not one.gate.check for one in status.gates):
        return False
    return any(item.kind != "pardoned" for item in task_review.of(status).items)


def _in_doubt(status: ProjectStatus) -> list[GateStatus]:
    """They failed only while their tests were missing. That blocks nothing, so it is asked once."""
    if not status.requirements:
        return []
    proofs = task_review.of(status).proofs
    met = [one for one in status.gates if one.state.is_met and one.gate.regression is None]
    return [one for one in met if proofs.get(one.gate) is ProofVerdict.VACUOUS]


def _needs_no_work(status: GateStatus) -> str:
    return (
        f"{status.id} also passes with the work taken out, so it shows nothing. "
        "Make the tests that it runs depend on the work."
    )


def describe(blocker: Blocker, status: ProjectStatus) -> str:
    """With its remedy, for a person."""
    text = f"{blocker.id}: {blocker.reason}"
    if blocker.disclosure:
        return f"{text}; {advice.how_to_explain(status.project, blocker.disclosure)}"
    return text


def is_a_fault(blocker: Blocker) -> bool:
    if blocker.effect is Effect.ERROR:
        return True
    if blocker.gate_status:
        return blocker.gate_status.is_vacuous or blocker.is_for_a_standing_gate
    if blocker.disclosure:
        return not blocker.disclosure.awaits_replay
    return blocker.asks_for_finish


def _is_for_a_builder(blocker: Blocker) -> bool:
    if blocker.gate_status:
        return bool(blocker.gate_status.gate.check) and blocker.effect is Effect.UNMET
    return blocker.disclosure is not None and advice.is_about_files(blocker.disclosure)


def _ledger_to_mend(blocker: Blocker, status: ProjectStatus) -> Ledger:
    for ledger in status.project.task_ledgers:
        if ledger.file == blocker.file:
            return ledger
    return request.holder_in(status.project.tasks()[0])


def _for_the_builder(blocker: Blocker, status: ProjectStatus) -> str:
    if blocker.disclosure:
        changed_lines = blocker.disclosure.lines[:_MOST_CHANGED_LINES]
        return "\n".join([describe(blocker, status), *changed_lines])
    assert blocker.gate_status
    if blocker.gate_status.is_vacuous:
        return _needs_no_work(blocker.gate_status)
    return _failure_of_standing_gate(blocker.gate_status)


def _failure_of_standing_gate(status: GateStatus) -> str:
    lines = [f"The project's standing gate {status.id} fails. Its check is: {status.gate.check}"]
    last_run = run_history.load(status.ledger).last_run(status.gate)
    if last_run:
        lines += [last_run.detail, *last_run.excerpt]
    return "\n".join(lines)
