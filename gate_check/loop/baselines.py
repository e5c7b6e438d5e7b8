"""The ledgers as a person or an accepted plan left them, and how a worker has changed them."""

from collections.abc import Container

from gate_check.base import digests
from gate_check.base.text import join_limited
from gate_check.contract import terms
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Ledger
from gate_check.loop.loop_state import Baseline, LoopState
from gate_check.status.verdict import ProjectStatus


def refresh(status: ProjectStatus, state: LoopState) -> None:
    """Take each ledger as it is now for its baseline.

    A baseline is kept while any worker runs, and while a worker's tampering has not been undone.
    """
    ledgers = {ledger.key: ledger for ledger in status.project.ledgers if not ledger.errors}
    kept = {}
    for key, baseline in state.baselines.items():
        if state.workers or baseline.tampering:
            kept[key] = baseline
        if baseline.tampering:
            baseline.tampering = find_tampering(baseline, ledgers.get(key), status.files)

    fresh = {}
    for key, ledger in ledgers.items():
        if key in kept:
            continue
        fresh[key] = _baseline_of(ledger, status.files)
        if key in state.baselines and state.gates_before_plan is None:
            _drop_new_protected_files(fresh[key], state.baselines[key])
    state.baselines = fresh | kept


def _baseline_of(ledger: Ledger, files: InputIndex) -> Baseline:
    agreed = _terms_of(ledger, files)
    agreed.gates = {gate.id: agreed.gates[gate.id] for gate in ledger.gates if not gate.placeholder}
    evidence = {gate.id: gate.evidence for gate in ledger.gates if gate.ticked and not gate.check}
    return Baseline(agreed, evidence, text_digest(ledger))


def _drop_new_protected_files(baseline: Baseline, previous: Baseline) -> None:
    """Leave out the protected files that are new, so that a builder can mend a test it wrote."""
    baseline.terms.protected = {
        name: entry
        for name, entry in baseline.terms.protected.items()
        if name in previous.terms.protected
    }


def _terms_of(ledger: Ledger, files: InputIndex) -> terms.Terms:
    return terms.of_ledger(ledger, dict(files.protected(ledger)))


def find_tampering(
    baseline: Baseline, ledger: Ledger | None, files: InputIndex, only: Container[str] | None = None
) -> str | None:
    """Say how a ledger departs from its baseline, if it does. `ledger` is None if it is gone.

    With `only`, changes to any other gate or header key are allowed.
    """
    if ledger is None or ledger.errors:
        if any(only is None or gate_id in only for gate_id in baseline.terms.gates):
            return "a worker deleted, closed or broke this ledger (restore it)"
        return None
    changes = list(terms.changes(baseline.terms, _terms_of(ledger, files)))
    if only is not None:
        changes = [change for change in changes if change.id in only]
    if not changes:
        return None
    listed = join_limited(f"{change.kind} {change.id} ({change.detail})" for change in changes)
    return f"a worker {listed}; undo that, or accept it with an AMENDED: line"


def text_digest(ledger: Ledger | None) -> str:
    """A digest of a ledger's text without its boxes and evidence. Empty if the ledger is gone."""
    if ledger is None:
        return ""
    lines = list(ledger.source.lines)
    for gate in ledger.gates:
        lines[gate.row] = f"{gate.id}: {gate.title}"
        if "EVIDENCE" in gate.fields:
            lines[gate.fields["EVIDENCE"].row] = ""
    return digests.of_values([line for line in lines if line])[:32]
