"""The one place that decides a gate's state, for every command and hook."""

from enum import StrEnum
from typing import NamedTuple

from gate_check.base.text import join_limited
from gate_check.evidence import attachments, line_format, run_history
from gate_check.inputs.index import InputIndex, Selection, differences
from gate_check.ledger.model import HUMAN, NO_INPUTS, Gate, Ledger


class State(StrEnum):
    PASSED = "passed"
    ATTESTED = "attested"
    STALE = "stale"
    OPEN = "open"
    BLOCKED = "blocked"
    ABANDONED = "abandoned"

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
        return self.gate.ticked and self.state is State.OPEN


def assess(ledgers: list[Ledger], files: InputIndex) -> list[GateStatus]:
    """The state of every gate of the ledgers that parse."""
    judge = _Judge(files)
    sound = (ledger for ledger in ledgers if not ledger.errors)
    return [
        GateStatus(ledger, gate, *judge.decide(ledger, gate))
        for ledger in sound
        for gate in ledger.gates
    ]


def inputs_digest(files: InputIndex, ledger: Ledger, gate: Gate, cwd: str = "") -> str:
    """The `inputs=` value of evidence that is earned on these files, in the recorded directory `cwd`."""
    return files.digest(ledger, ledger.inputs_of(gate), line_format.definition(gate), cwd)


def attestation_expires(gate: Gate) -> bool:
    return gate.inputs != NO_INPUTS if gate.inputs else gate.by not in (None, HUMAN)


def unmatched_reason(selection: Selection) -> str:
    remedy = "correct it; ledgers and PLAN.md never count, and an ignored file only by its name or its ignored folder"
    return f"INPUTS: {join_limited(selection.unmatched)} matches no file ({remedy})"


class _Judge:
    def __init__(self, files: InputIndex) -> None:
        self._files = files
        self._histories: dict[Ledger, run_history.RunHistory] = {}
        self._changes: dict[tuple[str, Selection], list[str] | None] = {}

    def decide(self, ledger: Ledger, gate: Gate) -> tuple[State, str]:
        if gate.handoff:
            return (
                State.ABANDONED if gate.handoff.key == "ABANDON" else State.BLOCKED,
                gate.handoff.reason,
            )
        if placeholder := gate.placeholder:
            return (
                State.OPEN,
                "still a placeholder"
                if placeholder == gate.title
                else f"still holds the placeholder {placeholder}",
            )
        if not gate.ticked:
            state, reason = State.OPEN, "unchecked"
        elif line_format.is_pending(gate.evidence):
            state, reason = State.OPEN, "checked but EVIDENCE pending"
        else:
            state, reason = (
                self._ticked_check(ledger, gate)
                if gate.check
                else self._ticked_manual(ledger, gate)
            )
        if gate.by == HUMAN and not state.is_met:
            return State.BLOCKED, "waits for a person to attest it" + (
                f": {reason}" if gate.ticked else ""
            )
        return state, reason

    def _ticked_check(self, ledger: Ledger, gate: Gate) -> tuple[State, str]:
        record = line_format.parse_pass(gate.evidence)
        if not record:
            return State.OPEN, "checked, but no run of its CHECK wrote this evidence"
        if record.definition != line_format.definition(gate):
            return State.OPEN, "checked, but its CHECK, EXPECT or CWD has changed since it passed"
        if record.inputs is None:
            is_bound = self._files.select(ledger, ledger.inputs_of(gate)).bound
            return (
                (State.STALE, "stale: its inputs were not recorded")
                if is_bound
                else (State.PASSED, "")
            )
        return self._unless_expired(State.PASSED, ledger, gate, record.inputs, record.cwd)

    def _ticked_manual(self, ledger: Ledger, gate: Gate) -> tuple[State, str]:
        record = line_format.parse_attestation(gate.evidence)
        if not record:
            if line_format.is_automatic(gate.evidence):
                return State.OPEN, "checked, but automatic evidence does not attest a manual gate"
            if gate.by or gate.inputs:
                return (
                    State.OPEN,
                    "checked by hand, but a gate with BY: or INPUTS: takes only `gate-check attest`",
                )
            return State.ATTESTED, ""
        if record.definition != line_format.definition(gate):
            return State.OPEN, "checked, but its wording or BY has changed since it was attested"
        if lost := [
            one for one in record.attachments if not attachments.is_intact(ledger.root, one)
        ]:
            return (
                State.STALE,
                f"stale: attachment missing or changed: {join_limited(map(attachments.location, lost))}",
            )
        if record.inputs == line_format.UNBOUND and not attestation_expires(gate):
            return State.ATTESTED, ""
        return self._unless_expired(State.ATTESTED, ledger, gate, record.inputs, "")

    def _unless_expired(
        self, met: State, ledger: Ledger, gate: Gate, recorded: str, cwd: str
    ) -> tuple[State, str]:
        if recorded == inputs_digest(self._files, ledger, gate, cwd):
            return met, ""
        selection = self._files.select(ledger, ledger.inputs_of(gate))
        changed = self._changed_files(ledger, gate, recorded, selection)
        named = (
            f": {self._files.project_files(ledger.root).format_paths(changed)}" if changed else ""
        )
        if recorded == line_format.CHANGED_DURING_RUN:
            return State.STALE, f"stale: its inputs changed while it ran{named}"
        if selection.unmatched and not changed:
            return State.STALE, f"stale: {unmatched_reason(selection)}"
        if changed == []:
            return State.STALE, "stale: its INPUTS: or its folder changed"
        return State.STALE, f"stale: its inputs changed{named}"

    def _changed_files(
        self, ledger: Ledger, gate: Gate, recorded: str, now: Selection
    ) -> list[str] | None:
        """None when local history cannot say."""
        if ledger not in self._histories:
            self._histories[ledger] = run_history.load(ledger)
        last = self._histories[ledger].of(gate)
        if not last or last.inputs != recorded:
            return None
        if (last.listing_blob, now) not in self._changes:
            then = run_history.listing(ledger.root, last.listing_blob)
            self._changes[last.listing_blob, now] = (
                None if then is None else differences(then, now.entries)
            )
        return self._changes[last.listing_blob, now]
