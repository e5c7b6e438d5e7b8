"""The ledgers as a person or an accepted plan left them, and how a worker has changed them."""

from collections.abc import Container

from gate_check.base import digests
from gate_check.base.text import join_limited
from gate_check.contract import amendments, compare, terms
from gate_check.contract.baseline import Baseline
from gate_check.contract.compare import Present
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Ledger
from gate_check.loop.loop_state import AgreedLedger, LoopState
from gate_check.status.model import ProjectStatus


def refresh(status: ProjectStatus, state: LoopState) -> None:
    """Take each ledger as it is now for its baseline.

    A baseline is kept while any worker runs, and while a worker's tampering has not been undone.
    """
    ledgers = {ledger.key: ledger for ledger in status.project.ledgers if not ledger.errors}
    is_planning = state.gates_before_plan is not None
    kept = {}
    for key, baseline in state.baselines.items():
        if state.workers or baseline.tampering:
            kept[key] = baseline
        if baseline.tampering:
            baseline.tampering = find_tampering(
                key, baseline, ledgers.get(key), status, with_protected_files=is_planning
            )

    fresh = {}
    for key, ledger in ledgers.items():
        if key in kept:
            continue
        fresh[key] = _baseline_of(ledger, status.files)
    state.baselines = fresh | kept


def _baseline_of(ledger: Ledger, files: InputIndex) -> AgreedLedger:
    agreed = terms.of_ledger(ledger, dict(files.protected(ledger)))
    agreed.gates = {gate.id: agreed.gates[gate.id] for gate in ledger.gates if not gate.placeholder}
    evidence = {gate.id: gate.evidence for gate in ledger.gates if gate.ticked and not gate.check}
    return AgreedLedger(agreed, evidence, text_digest(ledger))


def find_tampering(
    key: str,
    agreed: AgreedLedger,
    ledger: Ledger | None,
    status: ProjectStatus,
    only: Container[str] | None = None,
    *,
    with_protected_files: bool,
) -> str | None:
    """Say how a ledger departs from what was agreed, if it does. `ledger` is None if it is gone.

    With `only`, changes to any other gate or header key are allowed. A builder's changes to
    protected files are left to the replay.
    """
    if ledger and ledger.errors:
        ledger = None
    # A worker may neither move a gate nor amend one, so the baseline has no members, and
    # explanations are not looked at.
    baseline = Baseline(key, title="", base=None, terms=agreed.terms)
    present = Present([], status.files, lambda _: None)
    changes = []
    for disclosure in compare.disclose(baseline, status.project.root, ledger, present):
        if disclosure.change.files and not with_protected_files:
            continue
        if only is None or disclosure.change.subject in only:
            changes.append(disclosure.change)
    if not changes:
        return None
    if ledger is None:
        return f"a worker deleted, closed or broke this ledger; restore {key}"
    listed = join_limited(f"{change.kind} {change.subject} ({change.detail})" for change in changes)
    lines = " and ".join(f"`AMENDED: {change.subject} <why>`" for change in changes[:5])
    remedy = f"undo that, or accept it by adding {lines} to {ledger.file}"
    if any(amendments.has_line_for(ledger, change.subject) for change in changes):
        remedy += " (a worker's own line does not count)"
    if any(gate.check and gate.id == one.subject for gate in ledger.gates for one in changes):
        remedy += f" and running `{status.project.command('--approve')}`"
    return f"a worker {listed}; {remedy}"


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
