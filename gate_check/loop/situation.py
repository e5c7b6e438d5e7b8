"""Gathering the facts that the decision is made from. This only reads."""

from dataclasses import dataclass
from pathlib import Path

from gate_check.agents import roles
from gate_check.base.text import join_limited
from gate_check.checks import resolve
from gate_check.checks.approvals import ApprovalStore
from gate_check.coordination import leases
from gate_check.evidence import check_folder, run_history
from gate_check.evidence.state import GateStatus, State, inputs_digest
from gate_check.ledger import layout
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.loop import reviews, stall
from gate_check.loop.decide import LedgerFacts, Situation
from gate_check.loop.loop_state import LedgerCounters, LoopState, Worker
from gate_check.status.measure import Needs, measure
from gate_check.status.model import Effect, ProjectStatus, Verdict
from gate_check.system import installation
from gate_check.tree import progress
from gate_check.tree.gate_filter import EVERYTHING, GateFilter
from gate_check.tree.progress import NodeState, Progress

DEFAULT_STALL = 15 * 60


@dataclass(frozen=True)
class Limits:
    workers: int = 1
    stall: int = DEFAULT_STALL
    launches: int | None = None
    shell: str | None = None  # an approval holds for one shell only


def measure_for_loop(project: Project, gate_filter: GateFilter = EVERYTHING) -> ProjectStatus:
    """The status of a project, in which having no ledger yet is no error."""
    return measure(project, gate_filter=gate_filter, needs=Needs.NOTHING)


def awaiting_approval(project: Project) -> str:
    status = project.command("--status")
    approve = project.command("--approve")
    return f"waiting for approval (read the checks with `{status}`, then run `{approve}`)"


def note_command(project: Project, text: str) -> str:
    words = ["log"]
    if layout.find_root(Path.cwd()) != project.root:
        words += ["--root", str(project.root)]
    return f'{installation.command(*words)} -m "{text}"'


def ledger_of(worker: Worker, project: Project) -> Ledger | None:
    for ledger in project.ledgers:
        if ledger.key == worker.ledger_key:
            return ledger
    return None


def observe(
    status: ProjectStatus,
    state: LoopState,
    approvals: ApprovalStore,
    limits: Limits,
    live_workers: list[Worker],
    just_ran: str | None,
) -> Situation:
    """Gather the facts. `just_ran` is the key of a ledger that the loop ran a moment ago."""
    project = status.project
    own_holders = {"/".join(worker.lease) for worker in state.workers}
    other_leases = [lease for lease in leases.live(project.root) if lease.holder not in own_holders]
    shell = resolve.shell(limits.shell)
    observer = _Observer(status, state, approvals, shell, live_workers, other_leases, just_ran)

    nodes = []
    if not status.errors:
        by_node = progress.compute(status.tree, status.gates, [])
        nodes = [by_node[node] for node in status.tree.work_order if node in by_node]
    ledgers = [observer.facts_of(node) for node in nodes]
    present_keys = {ledger.key for ledger in project.ledgers}
    for key, baseline in state.baselines.items():
        if key not in present_keys:
            ledgers.append(LedgerFacts(key, violation=baseline.tampering))

    planning_role = state.plan_stage.role
    has_violation = any(ledger.violation for ledger in ledgers)
    if not planning_role and not project.ledgers and not has_violation:
        planning_role = "planner"
    has_unfinished_wave = any(wave.is_unfinished for _, wave in status.waves)
    other_blockers = [
        f"{blocker.id}: {blocker.reason}"
        for blocker in status.blockers_that_are(Effect.UNMET)
        if not blocker.gate_status
    ]
    return Situation(
        ledgers=tuple(ledger for ledger in ledgers if _bears_on_decision(ledger)),
        planning_role=planning_role,
        plans=state.plans,
        all_met=status.verdict is Verdict.MET,
        uncovered=tuple(one.qualified_id for one in status.uncovered),
        other_blockers=tuple(other_blockers),
        workers=len(live_workers),
        others_at_work=has_unfinished_wave or any(map(observer.waits_for_a_lease, nodes)),
        most_workers=limits.workers,
        stalled=stall.has_stalled(status, state, limits.stall),
        out_of_launches=limits.launches is not None and state.launches >= limits.launches,
    )


def _bears_on_decision(ledger: LedgerFacts) -> bool:
    if ledger.obstacle or ledger.violation or ledger.is_sent_back:
        return True
    return ledger.ready or ledger.only_stale or ledger.in_flight


@dataclass(frozen=True)
class _Observer:
    status: ProjectStatus
    state: LoopState
    approvals: ApprovalStore
    shell: str
    live_workers: list[Worker]
    other_leases: list[leases.Lease]  # those that the loop's workers do not hold
    just_ran: str | None

    def facts_of(self, node: Progress) -> LedgerFacts:
        ledger = node.node.ledger
        counters = self.state.counters.get(ledger.key, LedgerCounters())
        unmet = [status for status in node.gates if status.state.is_unmet]
        filled_in = [status for status in unmet if not status.gate.placeholder]
        checks = [status for status in filled_in if status.gate.check]
        approved = [status for status in checks if self._is_approved(status)]
        to_review = reviews.next_to_review([status.gate for status in filled_in])
        reviewer = reviews.reviewer_of(to_review) if to_review else None
        needs_run = self._needs_run(ledger, approved)

        if checks:
            failing = any(status.state is State.OPEN for status in approved)
            can_proceed = bool(approved)
        else:
            failing = counters.rejected
            can_proceed = bool(reviewer)
        obstacle = None
        if not can_proceed:
            obstacle = _obstacle(node, filled_in, self.status.project)

        ready = node.state is NodeState.READY
        only_stale = bool(unmet) and all(status.state is State.STALE for status in unmet)
        is_sent_back = bool(counters.faults_at_closeout)
        if is_sent_back:
            ready = failing = True
            needs_run = only_stale = False
        if self.live_workers:
            # Reviews and stale gates wait until the files stop changing.
            ready = ready and (failing or needs_run)
            only_stale = False
            has_worker = any(worker.ledger_key == ledger.key for worker in self.live_workers)
            in_flight = has_worker or self._is_leased(ledger)
        else:
            in_flight = bool(unmet) and self._is_leased(ledger)

        return LedgerFacts(
            ledger.name,
            ready=ready,
            only_stale=only_stale,
            only_placeholders=bool(unmet) and not filled_in,
            needs_run=needs_run,
            failing=failing,
            reviewer=reviewer,
            obstacle=obstacle,
            violation=self._violation(ledger, counters),
            is_sent_back=is_sent_back,
            attempts=counters.attempts,
            repeats=max((failure.repeats for failure in counters.failures.values()), default=0),
            runs_changing_inputs=counters.runs_changing_inputs if unmet else 0,
            worker_died=counters.worker_died or self._has_dead_worker(ledger),
            in_flight=in_flight,
            can_join=self._can_join(ledger),
        )

    def _violation(self, ledger: Ledger, counters: LedgerCounters) -> str | None:
        violation = self.state.violation(ledger.key)
        if not violation or violation != counters.violation:
            return violation
        remedy = f"to go on all the same, run `{note_command(self.status.project, '<why>')}`"
        if counters.originals:
            remedy = f"undo that, or have git ignore it; or, {remedy}"
        return f"{violation} ({remedy})"

    def waits_for_a_lease(self, node: Progress) -> bool:
        """Whether someone else's lease keeps the loop from a ledger that has unmet gates."""
        if not any(status.state.is_unmet for status in node.gates):
            return False
        return self._is_leased(node.node.ledger) or self._overlaps_a_lease(node.node.ledger)

    def _is_approved(self, status: GateStatus) -> bool:
        check = resolve.check(status.ledger, status.gate, self.shell)
        return self.approvals.holds(status.ledger.path, check)

    def _needs_run(self, ledger: Ledger, approved: list[GateStatus]) -> bool:
        if not approved:
            return False
        if self.live_workers and self.just_ran == ledger.key:
            return False  # or every edit by another worker would call for one more run
        history = run_history.load(ledger)
        for status in approved:
            if status.state is State.STALE:
                return True
            if not self._failed_on_present_files(ledger, status.gate, history):
                return True
        return False

    def _failed_on_present_files(
        self, ledger: Ledger, gate: Gate, history: run_history.RunHistory
    ) -> bool:
        last_run = history.last_run(gate)
        if not last_run or (last_run.outcome.is_success and not last_run.is_vacuous):
            return False
        cwd = check_folder.as_recorded(check_folder.of_gate(ledger, gate), ledger)
        return last_run.inputs == inputs_digest(self.status.files, ledger, gate, cwd)

    def _has_dead_worker(self, ledger: Ledger) -> bool:
        workers = [worker for worker in self.state.workers if worker.ledger_key == ledger.key]
        return any(worker not in self.live_workers for worker in workers)

    def _is_leased(self, ledger: Ledger) -> bool:
        return any(lease.holder == leases.wanted_by(ledger).holder for lease in self.other_leases)

    def _overlaps_a_lease(self, ledger: Ledger) -> bool:
        return any(
            leases.overlap(lease.globs, leases.claimed_globs(ledger)) for lease in self.other_leases
        )

    def _can_join(self, ledger: Ledger) -> bool:
        """Whether a ledger can be worked beside other people's leases and the live workers."""
        if self._overlaps_a_lease(ledger):
            return False
        for worker in self.live_workers:
            if worker.role not in roles.BUILDERS:
                return False  # a review needs the files to stay as they are
            other = ledger_of(worker, self.status.project)
            if not other or not other.owns or not ledger.owns:
                return False  # a ledger with no OWNS may change anything
            if leases.overlap(leases.claimed_globs(ledger), leases.claimed_globs(other)):
                return False
        return True


def _obstacle(node: Progress, unmet: list[GateStatus], project: Project) -> str | None:
    """What a person must do for a ledger in which the loop can neither run nor review a gate."""
    if any(status.gate.check for status in unmet):
        return awaiting_approval(project)
    if unmet:
        gate_ids = join_limited(status.gate.id for status in unmet)
        by = str(unmet[0].gate.by)
        attest = project.command("attest", unmet[0].id, "--by", by)
        return f'{gate_ids} waiting for {by} to attest (`{attest} -m "<what was seen>"`)'
    if any(status.state.is_unmet for status in node.gates):
        return None  # these are placeholders, which the planner fills in
    handoffs = [status for status in node.gates if status.state.is_handoff]
    if not handoffs:
        return None
    listed = join_limited(f"{status.gate.id} is {status.state}" for status in handoffs)
    first = handoffs[0]
    if first.gate.handoff:
        place = f"{first.ledger.file}:{first.gate.handoff.line}"
        return f"{listed} (once that is settled, delete the line at {place})"
    attest = project.command("attest", first.id, "--by", str(first.gate.by))
    return f'{listed} (a person has to look, and run `{attest} -m "<what was seen>"`)'
