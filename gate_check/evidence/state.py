"""The one place that decides a gate's state, for every command and hook."""

from collections.abc import Container, Mapping, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gate_check.base.text import join_limited
from gate_check.evidence import attachments, check_folder, line_format, run_history
from gate_check.evidence.line_format import Attestation, Pass
from gate_check.evidence.run_history import RunHistory
from gate_check.inputs.index import InputIndex
from gate_check.inputs.selection import Selection, differences
from gate_check.ledger.model import HUMAN, NO_INPUTS, Gate, Ledger, Statement

_VACUOUS = "it passes without the work, so it shows nothing"
UNCHECKED = "unchecked"
STALE_PREFIX = "stale: "
_FAILED = "failed: "
_RED_BEFORE = "failed, as it did before this work: "


class State(StrEnum):
    PASSED = "passed"
    ATTESTED = "attested"
    STALE = "stale"
    OPEN = "open"
    BLOCKED = "blocked"
    ABANDONED = "abandoned"

    @classmethod
    def of_handoff(cls, line: Statement) -> "State":
        if line.key == "ABANDON":
            return cls.ABANDONED
        return cls.BLOCKED

    @property
    def is_met(self) -> bool:
        return self in (State.PASSED, State.ATTESTED)

    @property
    def is_handoff(self) -> bool:
        return self in (State.BLOCKED, State.ABANDONED)

    @property
    def is_unmet(self) -> bool:
        return self in (State.STALE, State.OPEN)


class GateStatus(NamedTuple):
    ledger: Ledger
    gate: Gate
    state: State
    reason: str = ""

    @property
    def id(self) -> str:
        return self.ledger.qualified(self.gate)

    @property
    def is_false_tick(self) -> bool:
        is_ticked_in_the_file = self.gate.ticked and self.gate.kept_evidence is None
        return is_ticked_in_the_file and self.state is State.OPEN

    @property
    def has_failed(self) -> bool:
        """Whether it is known to fail on these files. Only a run or a standing gate says so."""
        return self.state is State.OPEN and self.reason.startswith((_FAILED, _RED_BEFORE))

    @property
    def was_red_before(self) -> bool:
        return self.state is State.OPEN and self.reason.startswith(_RED_BEFORE)

    @property
    def is_vacuous(self) -> bool:
        """It is open though it has passed on these files, so running it again is no use."""
        return self.state is State.OPEN and self.reason == _VACUOUS


class JustRun(NamedTuple):
    """What a run that has just ended knows, and the ledgers may not say. By qualified id."""

    failures: Mapping[str, str]
    not_run: Container[str]
    unapproved: Container[str]


class _Claim(NamedTuple):
    """What a gate's own text says, before its evidence is held against the files."""

    state: State
    reason: str = ""
    evidence: Pass | Attestation | None = None


def assess(
    ledgers: Sequence[Ledger],
    files: InputIndex,
    just_run: JustRun | None = None,
    cwd: Path | None = None,
    branch_tips: Sequence[str] = (),
) -> list[GateStatus]:
    """The state of every gate of the ledgers that parse. `cwd` is this call's `--cwd`."""
    expiry = _Expiry(files, cwd, branch_tips)
    statuses = []
    for ledger in ledgers:
        if ledger.errors:
            continue
        for gate in ledger.gates:
            claim = _claim_of(gate)
            expired = expiry.reason(ledger, gate, claim.evidence)
            if expired:
                claim = _unmet(gate, State.STALE, STALE_PREFIX + expired)
            elif isinstance(claim.evidence, Pass):
                refuted = _refutation(gate, claim.evidence, expiry.history_of(ledger))
                if refuted:
                    claim = _unmet(gate, State.OPEN, refuted)
            elif ledger.is_standing and gate.check and claim.reason == UNCHECKED:
                reason = _why_not_passed(ledger, gate, expiry.history_of(ledger), files)
                claim = _Claim(State.OPEN, reason)
            status = GateStatus(ledger, gate, claim.state, claim.reason)
            if just_run:
                status = _after_run(status, just_run)
            statuses.append(status)
    return statuses


def assess_text(ledger: Ledger) -> list[GateStatus]:
    """The states when the files are not known, as for an old commit. Nothing is stale."""
    statuses = []
    for gate in ledger.gates:
        claim = _claim_of(gate)
        statuses.append(GateStatus(ledger, gate, claim.state, claim.reason))
    return statuses


def inputs_digest(files: InputIndex, ledger: Ledger, gate: Gate, cwd: str = "") -> str:
    """The `inputs=` value of evidence that is earned on these files, in the recorded `cwd`."""
    return files.digest(ledger, ledger.inputs_of(gate), line_format.definition(gate), cwd)


def attestation_expires(gate: Gate) -> bool:
    if gate.inputs:
        return gate.inputs != NO_INPUTS
    return gate.by not in (None, HUMAN)


def unmatched_reason(selection: Selection) -> str:
    return (
        f"INPUTS: {join_limited(selection.unmatched)} matches no file yet (an ignored file "
        "counts only by its name or its ignored folder)"
    )


def _claim_of(gate: Gate) -> _Claim:
    if gate.handoff:
        return _Claim(State.of_handoff(gate.handoff), gate.handoff.reason)
    placeholder = gate.placeholder
    if placeholder:
        if placeholder == gate.title:
            return _Claim(State.OPEN, "still a placeholder")
        return _Claim(State.OPEN, f"still holds the placeholder {placeholder}")
    if not gate.ticked:
        return _unmet(gate, State.OPEN, UNCHECKED)
    if line_format.is_pending(gate.evidence):
        return _unmet(gate, State.OPEN, "checked but EVIDENCE pending")
    if gate.check:
        return _claim_of_check(gate)
    return _claim_of_manual_gate(gate)


def _claim_of_check(gate: Gate) -> _Claim:
    evidence = line_format.parse_pass(gate.evidence)
    if not evidence:
        reason = "checked, but no run of its CHECK wrote this evidence"
    elif evidence.definition != line_format.definition(gate):
        reason = "checked, but its CHECK, EXPECT or CWD has changed since it passed"
    else:
        return _Claim(State.PASSED, evidence=evidence)
    return _unmet(gate, State.OPEN, reason)


def _claim_of_manual_gate(gate: Gate) -> _Claim:
    evidence = line_format.parse_attestation(gate.evidence)
    if evidence:
        if evidence.definition == line_format.definition(gate):
            return _Claim(State.ATTESTED, evidence=evidence)
        reason = "checked, but its wording or BY has changed since it was attested"
    elif line_format.is_automatic(gate.evidence):
        reason = "checked, but automatic evidence does not attest a manual gate"
    elif gate.by or gate.inputs:
        reason = "checked by hand, but a gate with BY: or INPUTS: takes only `gate-check attest`"
    else:
        return _Claim(State.ATTESTED)
    return _unmet(gate, State.OPEN, reason)


def _refutation(gate: Gate, evidence: Pass, history: RunHistory) -> str | None:
    """What local history holds against a pass that is valid for the files."""
    last = history.gates.get(gate.id)
    if last is None or last.definition != evidence.definition:
        return None
    if not last.outcome.is_success and last.inputs == evidence.inputs:
        return "checked, but its last run failed on these very files"
    if last.is_vacuous and gate.regression is None:
        return _VACUOUS
    return None


def _why_not_passed(ledger: Ledger, gate: Gate, history: RunHistory, files: InputIndex) -> str:
    """A standing gate's box is never ticked, so "unchecked" would say nothing."""
    last = history.last_run(gate)
    cwd = check_folder.as_recorded(check_folder.of_gate(ledger, gate), ledger)
    if not last or last.outcome.is_success:
        return "not yet run here"
    if last.inputs != inputs_digest(files, ledger, gate, cwd):
        return "not run since its inputs changed"
    if last.was_red_before:
        return _RED_BEFORE + last.detail
    return _FAILED + last.detail


def _unmet(gate: Gate, state: State, reason: str) -> _Claim:
    """No agent can meet a person's gate, so that one is a handoff."""
    if gate.by != HUMAN:
        return _Claim(state, reason)
    if gate.ticked:
        return _Claim(State.BLOCKED, f"waits for a person to attest it: {reason}")
    return _Claim(State.BLOCKED, "waits for a person to attest it")


def _after_run(status: GateStatus, run: JustRun) -> GateStatus:
    """Whatever a ledger says by now, a run cannot vouch for a gate that it failed or left out."""
    gate_id = status.id
    if gate_id in run.failures:
        if status.state.is_met or (status.state is State.OPEN and not status.was_red_before):
            return status._replace(state=State.OPEN, reason=_FAILED + run.failures[gate_id])
    elif gate_id in run.not_run and status.state.is_met:
        return status._replace(state=State.OPEN, reason="reverify not run")
    elif gate_id in run.unapproved and status.state.is_unmet:
        return status._replace(reason=f"approval required; {status.reason}")
    return status


class _Expiry:
    """Holds evidence against the files. Local history only supplies the names of changed files."""

    def __init__(self, files: InputIndex, cwd: Path | None, branch_tips: Sequence[str]) -> None:
        self._files = files
        self._cwd = cwd
        self._branch_tips = branch_tips
        self._files_at = cache(InputIndex.of_commit)
        self._is_outside: dict[tuple[Ledger, str], bool] = {}
        self._histories: dict[Ledger, RunHistory] = {}
        self._changes: dict[tuple[str, Selection], list[str] | None] = {}

    def history_of(self, ledger: Ledger) -> RunHistory:
        if ledger not in self._histories:
            self._histories[ledger] = run_history.load(ledger)
        return self._histories[ledger]

    def reason(self, ledger: Ledger, gate: Gate, evidence: Pass | Attestation | None) -> str | None:
        """Why the evidence has expired, if it has."""
        if evidence is None:
            return None
        if isinstance(evidence, Attestation):
            return self._of_attestation(ledger, gate, evidence)
        if self._was_outside_project(ledger, evidence.cwd):
            folder = check_folder.of_gate(ledger, gate, self._cwd)
            if not check_folder.is_recorded_as(evidence.cwd, folder, ledger):
                return f"it passed in {evidence.cwd}, outside the project, and not here"
        if evidence.inputs is not None:
            return self._of_inputs(ledger, gate, evidence.inputs, evidence.cwd)
        if self._files.select(ledger, ledger.inputs_of(gate)).bound:
            return "its inputs were not recorded"
        return None

    def _was_outside_project(self, ledger: Ledger, cwd: str) -> bool:
        if (ledger, cwd) not in self._is_outside:
            self._is_outside[ledger, cwd] = check_folder.was_outside_project(cwd, ledger)
        return self._is_outside[ledger, cwd]

    def _of_attestation(self, ledger: Ledger, gate: Gate, evidence: Attestation) -> str | None:
        lost = [
            attachments.location(attachment)
            for attachment in evidence.attachments
            if not attachments.is_intact(ledger.root, attachment)
        ]
        if lost:
            return f"attachment missing or changed: {join_limited(lost)}"
        if evidence.inputs == line_format.UNBOUND and not attestation_expires(gate):
            return None
        reason = self._of_inputs(ledger, gate, evidence.inputs, cwd="")
        if reason and self._held_on_the_branch(ledger, gate, evidence):
            return None
        return reason

    def _held_on_the_branch(self, ledger: Ledger, gate: Gate, evidence: Attestation) -> bool:
        """Nobody can look again each time that the base branch moves."""
        top = self._files.project_files(ledger.root).top
        return any(
            evidence.inputs == inputs_digest(self._files_at(top, commit), ledger, gate)
            for commit in self._branch_tips
        )

    def _of_inputs(self, ledger: Ledger, gate: Gate, recorded: str, cwd: str) -> str | None:
        if recorded == line_format.SERVER_ENDED:
            return "what it left running was ended"
        if recorded == inputs_digest(self._files, ledger, gate, cwd):
            return None
        selection = self._files.select(ledger, ledger.inputs_of(gate))
        changed = self._changed_files(ledger, gate, recorded, selection)
        names = ""
        if changed:
            names = f": {self._files.project_files(ledger.root).format_paths(changed)}"
        if recorded == line_format.CHANGED_DURING_RUN:
            return f"its inputs changed while it ran{names}"
        if selection.unmatched and not changed:
            return unmatched_reason(selection)
        if changed == []:
            return "its INPUTS: or its folder changed"
        return f"its inputs changed{names}"

    def _changed_files(
        self, ledger: Ledger, gate: Gate, recorded: str, now: Selection
    ) -> list[str] | None:
        """None when local history cannot say."""
        last = self.history_of(ledger).last_run(gate)
        if not last or last.inputs != recorded:
            return None
        key = (last.listing_blob, now)
        if key not in self._changes:
            then = run_history.listing(ledger.root, last.listing_blob)
            if then is None:
                self._changes[key] = None
            else:
                self._changes[key] = differences(then, now.entries)
        return self._changes[key]
