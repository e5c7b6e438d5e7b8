"""What the loop remembers across restarts.

It limits work and shapes briefs. It never makes a gate met.
"""

import re
from enum import StrEnum
from typing import Annotated

from gate_check.agents import roles
from gate_check.base import digests
from gate_check.base.records import Stored
from gate_check.base.structs import Struct, field
from gate_check.contract.terms import KeyValues, Terms
from gate_check.ledger.project import Project
from gate_check.storage import store

_DURATION = r"\d+(?:\.\d+)? ?(?:m?s|sec\w*)\b"
_ADDRESS = r"0x[0-9a-f]+"
_TEMPORARY_PATH = r"\S*[/\\]te?mp\S*"
_TIME_OF_DAY = r"\d\d:\d\d:[\d.]+"
# What differs between two runs that fail in the same way.
_VOLATILE = re.compile(f"{_DURATION}|{_ADDRESS}|{_TEMPORARY_PATH}|{_TIME_OF_DAY}", re.IGNORECASE)


class PlanStage(StrEnum):
    """What a plan needs next. The methods of `LoopState` move it from one stage to another."""

    NONE = ""  # no plan is being made
    DRAFT = "draft"
    CRITIQUE = "critique"
    FIRST_RUN = "baseline"  # its new gates must be seen to fail

    @property
    def role(self) -> str | None:
        """The worker that this stage waits for."""
        if self is PlanStage.DRAFT:
            return "planner"
        if self is PlanStage.CRITIQUE:
            return "plan-critic"
        return None


class Failure(Struct):
    signature: Annotated[str, Stored("signature")]
    repeats: Annotated[int, Stored("repeats")]


class LedgerCounters(Struct):
    """How the work on one ledger has gone."""

    attempts: Annotated[int, Stored("attempts")] = 0
    # The latest failure, by gate id.
    failures: Annotated[dict[str, Failure], Stored("failures")] = field(default_factory=dict)
    # What a reviewer said in rejecting a gate, by gate id, until the gate is accepted.
    findings: Annotated[dict[str, str], Stored("findings")] = field(default_factory=dict)
    # A review has rejected the work since the last attempt.
    rejected: Annotated[bool, Stored("rejected")] = False
    # Runs in a row that changed their own inputs.
    runs_changing_inputs: Annotated[int, Stored("spoiled")] = 0
    worker_died: Annotated[bool, Stored("worker_died")] = False
    # A worker has returned, and the loop has not yet run the gates itself.
    needs_rerun: Annotated[bool, Stored("owes_a_run")] = False
    # These are a violation, unless the next run shows that a check writes them.
    files_outside_owns: Annotated[list[str], Stored("strays")] = field(default_factory=list)
    violation: Annotated[str | None, Stored("offence")] = None
    # What each file was before a worker changed it against the rules. Empty if it was not there.
    originals: Annotated[dict[str, str], Stored("originals")] = field(default_factory=dict)
    # What the replay, a proof or a standing gate found, until a builder has been told.
    faults_at_closeout: Annotated[list[str], Stored("closeout")] = field(default_factory=list)
    # What the latest builders did.
    tried: Annotated[list[str], Stored("tried")] = field(default_factory=list)

    def note_failure(self, gate_id: str, text: str) -> None:
        """Count how many times in a row a gate has failed with this text."""
        signature = digests.of_text(_VOLATILE.sub("", text))[:16]
        repeats = 1
        previous = self.failures.get(gate_id)
        if previous and previous.signature == signature:
            repeats += previous.repeats
        self.failures[gate_id] = Failure(signature, repeats)


class AgreedLedger(Struct):
    """A ledger as the last person, or the accepted plan, left it."""

    terms: Annotated[Terms, Stored("terms")]
    # The evidence of each ticked manual gate, by gate id.
    manual_evidence: Annotated[dict[str, str], Stored("manual")]
    text_digest: Annotated[str, Stored("wording")]
    # How a worker weakened the ledger, until that is undone.
    tampering: Annotated[str | None, Stored("tampering")] = None


class Worker(Struct):
    # Names its transcript and its lock.
    name: Annotated[str, Stored("name")]
    role: Annotated[str, Stored("role")]
    ledger_key: Annotated[str | None, Stored("ledger")]
    started: Annotated[float, Stored("started")]
    # The listing of the project's files when it began.
    listing_blob: Annotated[str, Stored("listing_blob")]
    # Its OWNS, then that of each worker that ran beside it. Only file_audit.py reads this.
    may_change: Annotated[list[str], Stored("may_change")]
    reviewed_gate: Annotated[str | None, Stored("gate")] = None
    pid: Annotated[int, Stored("pid")] = 0
    # The scope and the leaf, or empty if it holds no lease.
    lease: Annotated[list[str], Stored("lease")] = field(default_factory=list)


class LoopState(Struct):
    task: Annotated[str, Stored("task")] = ""
    promise: Annotated[str, Stored("promise")] = ""
    plan_stage: Annotated[PlanStage, Stored("plan_stage")] = PlanStage.NONE
    plans: Annotated[int, Stored("plans")] = 0
    plan_feedback: Annotated[str, Stored("plan_feedback")] = ""
    # The identity of each gate that was there before the first draft. None once a plan is accepted.
    gates_before_plan: Annotated[list[str] | None, Stored("unplanned")] = None
    # The task's requirements, by id, as the planner is given them.
    request: Annotated[dict[str, str], Stored("request")] = field(default_factory=dict)
    # By ledger key, the violations that were forgiven and are not yet in the task's records.
    pardons: Annotated[dict[str, str], Stored("pardons")] = field(default_factory=dict)
    # The definitions of checks that the loop must never approve.
    worker_added_checks: Annotated[list[str], Stored("unasked")] = field(default_factory=list)
    # In a row.
    reviews_without_verdict: Annotated[int, Stored("silences")] = 0
    # These two are by ledger key.
    counters: Annotated[dict[str, LedgerCounters], Stored("tallies")] = field(default_factory=dict)
    baselines: Annotated[dict[str, AgreedLedger], Stored("baselines")] = field(default_factory=dict)
    workers: Annotated[list[Worker], Stored("workers")] = field(default_factory=list)
    # Since the limits were last reset.
    launches: Annotated[int, Stored("launches")] = 0
    failed_closeouts: Annotated[int, Stored("failed_closeouts")] = 0
    cost: Annotated[float, Stored("cost")] = 0
    notes: Annotated[list[str], Stored("notes")] = field(default_factory=list)
    notes_read_at: Annotated[str, Stored("notes_read_at")] = ""
    # The last run of the loop ended with a closeout that succeeded.
    is_complete: Annotated[bool, Stored("complete")] = False

    def counters_for(self, ledger_key: str) -> LedgerCounters:
        return self.counters.setdefault(ledger_key, LedgerCounters())

    def violation(self, ledger_key: str) -> str | None:
        """The rule that a worker broke in this ledger, if any."""
        baseline = self.baselines.get(ledger_key)
        if baseline and baseline.tampering:
            return baseline.tampering
        if ledger_key in self.counters:
            return self.counters[ledger_key].violation
        return None

    def add_attempts(self, worker: Worker, number: int) -> None:
        """Charge a planner or a builder with attempts. A negative number gives them back."""
        if worker.role == "planner":
            self.plans += number
        elif worker.role in roles.BUILDERS and worker.ledger_key:
            self.counters_for(worker.ledger_key).attempts += number

    def reset_limits(self, ledger_keys: list[str]) -> None:
        """Reset the limits of the whole loop, and those of these ledgers."""
        self.launches = 0
        self.plans = 0
        self.failed_closeouts = 0
        self.reviews_without_verdict = 0
        for key in ledger_keys:
            old = self.counters_for(key)
            if old.violation:
                self.pardons[key] = old.violation
            self.counters[key] = LedgerCounters(
                findings=old.findings, needs_rerun=old.needs_rerun, tried=old.tried
            )

    def ask_for_draft(self) -> None:
        self.plan_stage = PlanStage.DRAFT

    def submit_draft(self, *, has_new_gates: bool) -> None:
        """Pass a sound draft on. With no new gate and no task, the critic has nothing to judge."""
        if has_new_gates or self.task:
            self.plan_stage = PlanStage.CRITIQUE
        else:
            self.plan_stage = PlanStage.FIRST_RUN

    def send_plan_back(self, feedback: str) -> None:
        self.plan_stage = PlanStage.DRAFT
        self.plan_feedback = feedback

    def pass_critique(self) -> None:
        self.plan_stage = PlanStage.FIRST_RUN
        self.plan_feedback = ""

    def accept_plan(self) -> None:
        self.plan_stage = PlanStage.NONE
        self.plan_feedback = ""
        self.plans = 0
        self.gates_before_plan = None


def gate_identity(ledger_key: str, gate_id: str, keys: KeyValues) -> str:
    """How `gates_before_plan` names a gate. One whose check has changed is another gate."""
    return f"{ledger_key}:{gate_id}:{keys.get('CHECK')}"


def load(project: Project) -> LoopState:
    return store.load(project.root, _file_name(project), LoopState) or LoopState()


def save(project: Project, state: LoopState) -> bool:
    return store.save(project.root, _file_name(project), state)


def _file_name(project: Project) -> str:
    return f"loop/{store.key(project.scope or '')}.json"
