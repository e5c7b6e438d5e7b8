"""What the replay, the proofs and the standing gates have found, and who has to mend it."""

from gate_check.base.text import one_line, shorten
from gate_check.evidence import run_history
from gate_check.evidence.state import GateStatus
from gate_check.ledger.model import Ledger
from gate_check.loop.context import Context, HandoffError
from gate_check.status import advice
from gate_check.status.model import Blocker, Effect, ProjectStatus
from gate_check.tasks import request

_MOST_CHANGED_LINES = 30


def send_back(status: ProjectStatus, context: Context) -> bool:
    """Give each fault to a builder, or hand it off. Returns whether there was any.

    An open gate of the task is no such fault: the loop's usual steps see to it.
    """
    faults = [blocker for blocker in status.blockers if is_a_fault(blocker)]
    for blocker in faults:
        if not _is_for_a_builder(blocker):
            raise HandoffError(describe(blocker, status))
    for blocker in faults:
        counters = context.state.counters_for(_ledger_to_mend(blocker, status).key)
        counters.faults_at_closeout.append(_for_the_builder(blocker, status))
        context.report(f"sent back: {blocker.id}: {shorten(one_line(blocker.reason), 400)}")
    return bool(faults)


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
        return (
            f"{blocker.id} also passes with the work taken out, so it shows nothing. "
            "Make the tests that it runs depend on the work."
        )
    return _failure_of_standing_gate(blocker.gate_status)


def _failure_of_standing_gate(status: GateStatus) -> str:
    lines = [f"The project's standing gate {status.id} fails. Its check is: {status.gate.check}"]
    last_run = run_history.load(status.ledger).last_run(status.gate)
    if last_run:
        lines += [last_run.detail, *last_run.excerpt]
    return "\n".join(lines)
