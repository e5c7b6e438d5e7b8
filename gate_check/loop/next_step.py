"""Choosing the next step, for `loop` and `next` alike. Nothing here runs a check or writes."""

from gate_check.base.errors import GateCheckError
from gate_check.checks.approvals import ApprovalStore
from gate_check.ledger.project import Project
from gate_check.loop import baselines, briefs, liveness, loop_state, planning, situation, user_input
from gate_check.loop.decide import Step, decide
from gate_check.loop.loop_state import LoopState, PlanStage, Worker
from gate_check.loop.situation import Limits
from gate_check.status.model import ProjectStatus


def choose(
    status: ProjectStatus,
    state: LoopState,
    approvals: ApprovalStore,
    limits: Limits,
    live_workers: list[Worker],
    just_ran: str | None = None,
) -> Step:
    """Gather the facts and decide. `just_ran` is the key of a ledger that ran a moment ago."""
    return decide(situation.observe(status, state, approvals, limits, live_workers, just_ran))


def preview(project: Project, stall: int | None, shell: str | None) -> tuple[Step, str]:
    """The step that the stored state calls for, and its brief. The state is not saved."""
    status = situation.measure_for_loop(project)
    state = loop_state.load(project)
    if status.errors and state.plan_stage is not PlanStage.DRAFT:
        raise GateCheckError.of(status.errors)
    user_input.apply(status, state)
    baselines.refresh(status, state)
    live_workers = [worker for worker in state.workers if liveness.is_alive(project.root, worker)]
    limits = Limits(stall=stall or situation.DEFAULT_STALL, shell=shell)
    step = choose(status, state, ApprovalStore(project.root), limits, live_workers)
    if step.role == "planner":
        planning.begin_draft(status, state)
    return step, briefs.brief(step, status, state)
