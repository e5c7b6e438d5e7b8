"""When a loop refuses to start. These are checked before anything is written."""

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.ledger.project import Project
from gate_check.loop import loop_state
from gate_check.system import installation


def refuse_nested_loop() -> None:
    if caller.worker_role():
        raise GateCheckError(
            "a worker of the loop cannot start another loop; do the work in your brief"
        )


def require_work(project: Project, task: str | None) -> None:
    """Refuse a project with nothing to work on, or with a ledger that no worker can have broken."""
    state = loop_state.load(project)
    if not (task or state.task or state.baselines or project.ledgers):
        remedy = f'{installation.command("loop")} "<the task>"'
        raise GateCheckError(f"there is no task and no ledger; give one: {remedy}")
    if project.errors and not (state.task or state.workers):
        raise GateCheckError.of(project.errors)
