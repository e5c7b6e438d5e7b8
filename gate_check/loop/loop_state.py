"""What the loop remembers across restarts. It limits work and shapes briefs; it never makes a gate met."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Annotated

from gate_check.agents import roles
from gate_check.base import digests
from gate_check.base.records import Stored
from gate_check.contract.terms import Terms
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.storage import journal, store

_MOST_NOTES = 5
_VOLATILE = re.compile(
    r"\d+(?:\.\d+)? ?(?:m?s|sec\w*)\b|0x[0-9a-f]+|\S*[/\\]te?mp\S*|\d\d:\d\d:[\d.]+", re.IGNORECASE
)


@dataclass
class Failure:
    signature: Annotated[str, Stored("signature")]
    repeats: Annotated[int, Stored("repeats")]


@dataclass
class LedgerCounters:
    """One ledger's."""

    attempts: Annotated[int, Stored("attempts")] = 0
    failures: Annotated[dict[str, Failure], Stored("failures")] = field(
        default_factory=dict
    )  # by gate id
    findings: Annotated[dict[str, str], Stored("findings")] = field(
        default_factory=dict
    )  # of each review that has not been overturned
    rejected: Annotated[bool, Stored("rejected")] = False  # since the last attempt
    spoiled: Annotated[int, Stored("spoiled")] = 0
    worker_died: Annotated[bool, Stored("worker_died")] = False
    owes_a_run: Annotated[bool, Stored("owes_a_run")] = (
        False  # a worker has returned, and the loop has not yet run the gates itself
    )
    strays: Annotated[list[str], Stored("strays")] = field(
        default_factory=list
    )  # files changed outside its OWNS, which a check may yet own up to
    offence: Annotated[str | None, Stored("offence")] = None

    def note_failure(self, gate_id: str, text: str) -> None:
        signature = digests.of_text(_VOLATILE.sub("", text))[:16]
        last = self.failures.get(gate_id)
        self.failures[gate_id] = Failure(
            signature, last.repeats + 1 if last and last.signature == signature else 1
        )


@dataclass
class Baseline:
    """A ledger as the last person, or the accepted plan, left it."""

    terms: Annotated[Terms, Stored("terms")]
    manual: Annotated[dict[str, str], Stored("manual")]  # the evidence of each ticked manual gate
    wording: Annotated[str, Stored("wording")]
    tampering: Annotated[str | None, Stored("tampering")] = None


@dataclass
class Worker:
    name: Annotated[str, Stored("name")]  # of its transcript and its lock
    role: Annotated[str, Stored("role")]
    ledger: Annotated[str | None, Stored("ledger")]
    started: Annotated[float, Stored("started")]
    listing_blob: Annotated[str, Stored("listing_blob")]  # the files when it began
    may_change: Annotated[
        list[str], Stored("may_change")
    ]  # its OWNS, and those of whoever worked beside it
    gate: Annotated[str | None, Stored("gate")] = None  # that it reviews
    pid: Annotated[int, Stored("pid")] = 0
    lease: Annotated[list[str], Stored("lease")] = field(default_factory=list)  # scope and leaf


@dataclass
class LoopState:
    task: Annotated[str, Stored("task")] = ""
    promise: Annotated[str, Stored("promise")] = ""
    plan_stage: Annotated[str, Stored("plan_stage")] = (
        ""  # draft, critique, baseline, or empty once there is a plan
    )
    plans: Annotated[int, Stored("plans")] = 0
    plan_feedback: Annotated[str, Stored("plan_feedback")] = ""
    unplanned: Annotated[list[str] | None, Stored("unplanned")] = (
        None  # while a plan is being made: the gates that were there before it
    )
    unasked: Annotated[list[str], Stored("unasked")] = field(
        default_factory=list
    )  # the definitions of checks that builders added
    silences: Annotated[int, Stored("silences")] = 0  # reviews in a row that gave no verdict
    tallies: Annotated[dict[str, LedgerCounters], Stored("tallies")] = field(
        default_factory=dict
    )  # these two by ledger key
    baselines: Annotated[dict[str, Baseline], Stored("baselines")] = field(default_factory=dict)
    workers: Annotated[list[Worker], Stored("workers")] = field(default_factory=list)
    launches: Annotated[int, Stored("launches")] = 0  # since the limits were last reset
    failed_closeouts: Annotated[int, Stored("failed_closeouts")] = 0
    cost: Annotated[float, Stored("cost")] = 0
    notes: Annotated[list[str], Stored("notes")] = field(default_factory=list)
    notes_read_at: Annotated[str, Stored("notes_read_at")] = ""

    def tally(self, key: str) -> LedgerCounters:
        return self.tallies.setdefault(key, LedgerCounters())

    def offence(self, key: str) -> str | None:
        baseline, tally = self.baselines.get(key), self.tallies.get(key)
        return (baseline.tampering if baseline else None) or (tally.offence if tally else None)

    def count_attempt(self, worker: Worker, number: int) -> None:
        if worker.role == "planner":
            self.plans += number
        elif worker.role in roles.BUILDERS and worker.ledger:
            self.tally(worker.ledger).attempts += number

    def accept_plan(self) -> None:
        self.plan_stage, self.plan_feedback, self.plans, self.unplanned = "", "", 0, None

    def reset_limits(self, keys: list[str]) -> None:
        self.launches = self.plans = self.failed_closeouts = self.silences = 0
        for key in keys:
            old = self.tally(key)
            self.tallies[key] = LedgerCounters(findings=old.findings, owes_a_run=old.owes_a_run)


def load(project: Project) -> LoopState:
    return store.load(project.root, _name(project), LoopState) or LoopState()


def save(project: Project, memory: LoopState) -> bool:
    return store.save(project.root, _name(project), memory)


def _name(project: Project) -> str:
    return f"loop/{store.key(project.scope or '')}.json"


def wording(ledger: Ledger) -> str:
    """Changes with any edit but those that runs make: to boxes and evidence."""
    lines = list(ledger.source.lines)
    for gate in ledger.gates:
        lines[gate.row] = f"{gate.id}: {gate.title}"
        if evidence := gate.fields.get("EVIDENCE"):
            lines[evidence.row] = ""
    return digests.of_values(list(filter(None, lines)))[:32]


def apply_user_input(memory: LoopState, project: Project) -> None:
    """A person's note resets every limit. Their edit, made while no worker ran, resets that ledger's.

    Only an edit forgives tampering: a note may well be asking for it to be undone.
    """
    events = list(
        takewhile(
            lambda event: event["at"] > memory.notes_read_at, journal.newest_first(project.root)
        )
    )
    notes = [str(event.get("text")) for event in reversed(events) if event["event"] == "note"]
    memory.notes_read_at = events[0]["at"] if events else memory.notes_read_at
    memory.notes = [*memory.notes, *notes][-_MOST_NOTES:]
    present = {ledger.key: wording(ledger) for ledger in project.ledgers}
    edited = [
        key
        for key, base in memory.baselines.items()
        if not memory.workers and base.wording != present.get(key, "")
    ]
    steered = list({*memory.tallies, *memory.baselines}) if notes else edited
    if notes or edited:
        memory.reset_limits(steered)
    for key in edited:
        del memory.baselines[key]  # taken afresh before the next launch
