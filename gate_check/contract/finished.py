"""Whether a ledger's task is over, so that it may end with no reason given."""

from collections.abc import Iterable

from gate_check.contract.carried_over import NOTHING, CarriedOver
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence import run_history
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger.model import Ledger

# What `close` writes when it is given no reason.
CLOSED_FINISHED = "finished"
CLOSED_STALE = "stale"
NEEDS_FINISH = "its task has a request, which `finish` ends"


def was_closed_as_finished(ledger: Ledger) -> bool:
    return ledger.closed in (CLOSED_FINISHED, CLOSED_STALE)


def is_finished(
    ledger: Ledger,
    gates: Iterable[GateStatus],
    disclosures: Iterable[Disclosure],
    carried_over: CarriedOver = NOTHING,
) -> bool:
    return why_unfinished(ledger, gates, disclosures, carried_over) is None


def is_finished_and_fresh(
    ledger: Ledger, gates: list[GateStatus], disclosures: Iterable[Disclosure]
) -> bool:
    """Such a task also ends when its ledger is deleted or retitled. A stale one takes `close`."""
    if any(status.state is State.STALE for status in gates):
        return False
    return is_finished(ledger, gates, disclosures)


def why_unfinished(
    ledger: Ledger,
    gates: Iterable[GateStatus],
    disclosures: Iterable[Disclosure],
    carried_over: CarriedOver = NOTHING,
) -> str | None:
    """`gates` and `disclosures` are the ledger's own.

    A stale gate counts as finished, since an old ledger's files have moved on, unless its last run
    failed. So does whatever is carried over from unlazy.
    """
    if ledger.is_standing:
        return "standing gates outlive every task"
    disclosures = list(disclosures)
    history = None
    for status in gates:
        if status.state is State.STALE:
            history = history or run_history.load(ledger)
            last = history.last_run(status.gate)
            if last and not last.outcome.is_success:
                return f"the last run of {status.gate.id} failed"
        elif not status.state.is_met and status.gate not in carried_over.gates:
            return f"{status.gate.id} is {status.state}"
    for disclosure in disclosures:
        if disclosure.needs_explaining:
            return f"{disclosure.id} was {disclosure.change.kind}"
    if ledger.errors and ledger not in carried_over.unparsed:
        return "it does not parse"
    had_a_request = any(disclosure.change.was_asked for disclosure in disclosures)
    if (ledger.requirements or had_a_request) and not ledger.is_retired:
        return NEEDS_FINISH
    return None
