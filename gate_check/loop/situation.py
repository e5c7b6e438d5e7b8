"""The facts that the decision is made from. This only reads."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from gate_check.agents import roles
from gate_check.base.text import join_limited
from gate_check.checks import resolve
from gate_check.checks.approvals import ApprovalStore
from gate_check.coordination import leases
from gate_check.evidence import run_history, state
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger import layout
from gate_check.ledger.model import Gate, Ledger
from gate_check.loop import audit, liveness
from gate_check.loop.decide import Item, Situation
from gate_check.loop.loop_state import LedgerCounters, LoopState, Worker
from gate_check.status.verdict import ProjectStatus
from gate_check.storage import store
from gate_check.system import git
from gate_check.tree import progress
from gate_check.tree.progress import NodeState, Progress

DEFAULT_STALL = 15 * 60
DEFAULT_LAUNCHES = 60
AWAITING_APPROVAL = "waiting for approval (read the checks with `gate-check --status`, then run `gate-check --approve`)"


@dataclass(frozen=True)
class Limits:
    slots: int = 1
    stall: int = DEFAULT_STALL
    launches: int | None = None
    shell: str | None = None


def reviewer_of(gate: Gate) -> str | None:
    """None when only a person can attest it."""
    role = (gate.by or "verifier").lower()
    return role if role in roles.READERS else None


def observe(
    status: ProjectStatus,
    memory: LoopState,
    store: ApprovalStore,
    limits: Limits,
    alive: list[Worker],
    just_ran: str | None = None,
) -> Situation:
    """`just_ran` is a ledger that the loop ran a moment ago. Other workers' edits do not call for another run."""
    project = status.project
    own_leases = {"/".join(worker.lease) for worker in memory.workers}
    foreign = [lease for lease in leases.live(project.root) if lease.holder not in own_leases]
    nodes = {} if status.errors else progress.compute(status.tree, status.gates, [])
    observer = _Observer(
        status, memory, store, resolve.shell(limits.shell), alive, foreign, just_ran
    )
    items = [observer.item(nodes[node]) for node in status.tree.work_order if node in nodes]
    present = {ledger.key for ledger in project.ledgers}
    items += [
        Item(key, offence=base.tampering)
        for key, base in memory.baselines.items()
        if key not in present
    ]
    planning = {"draft": "planner", "critique": "plan-critic"}.get(memory.plan_stage)
    is_empty = not project.ledgers and not any(item.offence for item in items)
    wanted = [
        item
        for item in items
        if item.ready or item.only_stale or item.in_flight or item.obstacle or item.offence
    ]
    return Situation(
        items=tuple(wanted),
        planning=planning or ("planner" if is_empty else None),
        plans=memory.plans,
        all_met=status.verdict == "met" and bool(project.ledgers),
        workers=len(alive),
        others_at_work=any(wave.is_unfinished for _, wave in status.waves) or observer.is_held_up,
        slots=limits.slots,
        stalled=has_stalled(status, memory, limits.stall),
        out_of_launches=limits.launches is not None and memory.launches >= limits.launches,
    )


@dataclass
class _Observer:
    status: ProjectStatus
    memory: LoopState
    store: ApprovalStore
    shell: str
    alive: list[Worker]
    foreign: list[leases.Lease]
    just_ran: str | None
    is_held_up: bool = False  # by someone else's lease

    def item(self, node: Progress) -> Item:
        ledger = node.node.ledger
        tally = self.memory.tallies.get(ledger.key, LedgerCounters())
        unmet = [one for one in node.gates if one.state.is_unmet]
        real = [one for one in unmet if not one.gate.placeholder]
        checks = [one for one in real if one.gate.check]
        approved = [
            one
            for one in checks
            if self.store.holds(ledger.path, resolve.check(ledger, one.gate, self.shell))
        ]
        past = run_history.load(ledger) if approved else run_history.RunHistory()
        unrun = any(
            one.state is State.STALE or not self._ran_on_these_files(one, past) for one in approved
        )
        unrun &= not (self.alive and self.just_ran == ledger.key)
        failing = any(one.state is State.OPEN for one in approved) or (
            tally.rejected and not checks
        )
        reviewer = next(
            filter(None, (reviewer_of(one.gate) for one in real if not one.gate.check)), None
        )
        is_leased = any(lease.holder == leases.wanted_by(ledger).holder for lease in self.foreign)
        is_crowded_out = any(
            leases.overlap(lease.globs, leases.claimed_globs(ledger)) for lease in self.foreign
        )
        self.is_held_up |= bool(unmet) and (is_leased or is_crowded_out)
        needs_worker = failing and not unrun
        is_ready = node.state is NodeState.READY
        return Item(
            ledger.name,
            ready=is_ready and (needs_worker or unrun or not self.alive),
            only_stale=bool(unmet)
            and all(one.state is State.STALE for one in unmet)
            and not self.alive,
            only_placeholders=bool(unmet) and not real,
            unrun=unrun,
            failing=failing,
            reviewer=reviewer,
            obstacle=None
            if approved or (reviewer and not checks)
            else _obstacle(node, real, checks),
            offence=self.memory.offence(ledger.key),
            attempts=tally.attempts,
            repeats=max((failure.repeats for failure in tally.failures.values()), default=0),
            spoiled=tally.spoiled if unmet else 0,
            worker_died=tally.worker_died
            or any(w.ledger == ledger.key and w not in self.alive for w in self.memory.workers),
            in_flight=bool(unmet or self.alive)
            and (is_leased or any(one.ledger == ledger.key for one in self.alive)),
            can_join=not is_crowded_out
            and all(self._is_apart(ledger, worker) for worker in self.alive),
        )

    def _ran_on_these_files(self, status: GateStatus, past: run_history.RunHistory) -> bool:
        ledger, gate = status.ledger, status.gate
        last, cwd = (
            past.of(gate),
            resolve.recorded_cwd(ledger, resolve.check(ledger, gate, self.shell)),
        )
        return bool(
            last
            and last.outcome != "passed"
            and last.inputs == state.inputs_digest(self.status.files, ledger, gate, cwd)
        )

    def _is_apart(self, ledger: Ledger, worker: Worker) -> bool:
        """A ledger with no OWNS may change anything, and a review needs the files to stand still."""
        theirs = next(
            (
                leases.claimed_globs(one)
                for one in self.status.project.ledgers
                if one.key == worker.ledger
            ),
            (),
        )
        is_writing = worker.role in roles.BUILDERS
        return (
            is_writing
            and bool(ledger.owns and theirs)
            and not leases.overlap(leases.claimed_globs(ledger), theirs)
        )


def _obstacle(node: Progress, real: list[GateStatus], checks: list[GateStatus]) -> str | None:
    if checks:
        return AWAITING_APPROVAL
    if real:
        return (
            f"{join_limited(one.gate.id for one in real)} waiting for {real[0].gate.by} to attest"
        )
    handoffs = [f"{one.gate.id} is {one.state}" for one in node.gates if one.state.is_handoff]
    return (
        join_limited(handoffs)
        if handoffs and not any(one.state.is_unmet for one in node.gates)
        else None
    )


def has_stalled(status: ProjectStatus, memory: LoopState, stall: int) -> bool:
    """Work has begun here, and no ledger, transcript, record or input has been written to lately."""
    root = status.project.root
    has_begun = os.path.lexists(root / store.FOLDER / "journal.jsonl") or os.path.lexists(
        root / layout.SCOPES_FOLDER
    )
    return has_begun and all(_age(path) > stall for path in _signs_of_life(status, memory))


def _signs_of_life(status: ProjectStatus, memory: LoopState) -> Iterator[os.PathLike[str]]:
    project = status.project
    yield project.root / store.FOLDER / "journal.jsonl"
    yield from (
        liveness.transcript(project.root, worker, kind)
        for worker in memory.workers
        for kind in ("out", "err")
    )
    yield project.root / layout.SCOPES_FOLDER / "locks"
    yield from (
        project.root / layout.SCOPES_FOLDER / scope / "status.log"
        for scope in ("", *project.scopes)
    )
    yield from (ledger.path for ledger in project.ledgers)
    top = status.files.project_files(project.root).top
    yield from (git.on_disk(top, name) for name in audit.everything(project, status.files).entries)


def _age(path: os.PathLike[str]) -> float:
    with suppress(OSError):
        age = time.time() - os.lstat(path).st_mtime
        return age if age > -60 else float("inf")  # a date in the future is no sign of life
    return float("inf")
