"""What a worker is told. It knows nothing else, and nobody will answer it."""

from gate_check.agents import roles
from gate_check.base.text import visible
from gate_check.ledger import layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.loop import brief_for_building, brief_for_planning, brief_for_reviewing
from gate_check.loop.brief_parts import quoted
from gate_check.loop.decide import Decision, Step
from gate_check.loop.loop_state import LedgerCounters, LoopState
from gate_check.status.model import ProjectStatus

_ON_YOUR_OWN = (
    "Nobody will answer a question. Where something is unclear, take the reading that the user "
    "most likely meant, and say which. Do not commit, stash or switch branches. End any process "
    "that you start."
)


def ledger_of(step: Step, project: Project) -> Ledger | None:
    for ledger in project.ledgers:
        if ledger.name == step.ledger:
            return ledger
    return None


def plan_folder(project: Project) -> str:
    """What goes before the names of a new plan's ledgers: a scope's folder, or nothing."""
    if not project.scope:
        return ""
    return f"{layout.SCOPES_FOLDER}/{project.scope}/"


def brief(step: Step, status: ProjectStatus, state: LoopState, budget: int | None = None) -> str:
    """The text for whoever carries out a step. `budget` is in seconds."""
    project = status.project
    ledger = ledger_of(step, project)
    if not step.role:
        return _instruction(step.decision, ledger, project)

    paragraphs = [roles.prompt(step.role).body]
    paragraphs.append(f"The project is in {visible(str(project.root))}. Work from there.")
    paragraphs += _what_was_asked(status, state)
    if step.decision is Decision.PLAN and step.role == "plan-critic":
        paragraphs += brief_for_reviewing.of_a_plan(status)
    elif step.decision is Decision.PLAN:
        paragraphs += brief_for_planning.paragraphs(ledger, status, state, plan_folder(project))
    elif ledger and step.role in roles.READERS:
        paragraphs += brief_for_reviewing.of_a_gate(ledger, status, state)
    elif ledger:
        counters = state.counters.get(ledger.key, LedgerCounters())
        paragraphs += brief_for_building.paragraphs(ledger, status, counters, step)
    if state.notes:
        paragraphs.append(quoted("Notes from the user, newest last", "\n".join(state.notes)))
    paragraphs.append(_ON_YOUR_OWN + _time_allowed(budget))
    return "\n\n".join(paragraphs) + "\n"


def _what_was_asked(status: ProjectStatus, state: LoopState) -> list[str]:
    paragraphs = []
    if state.task:
        paragraphs.append(quoted("The task, in the user's words", state.task))
    if status.requirements:
        lines = [f"{one.id}: {one.text}" for one in status.requirements]
        paragraphs.append(quoted("Its requirements", "\n".join(lines)))
    return paragraphs


def _time_allowed(budget: int | None) -> str:
    if not budget:
        return ""
    if budget >= 120:
        return f" You have {budget // 60} minutes."
    return f" You have {budget} seconds."


def _instruction(decision: Decision, ledger: Ledger | None, project: Project) -> str:
    """The brief of a step that needs no worker."""
    hand_over = f"hand over the output of `{project.command('report')}`"
    if decision is Decision.VERIFY and ledger:
        return f"Run `{project.command('--only', ledger.name)}`."
    if decision is Decision.VERIFY:
        return f"Run `{project.command()}`."
    if decision is Decision.CLOSEOUT and any(one.requirements for one in project.ledgers):
        return f"Run `{project.command('finish')}`, and hand over its report."
    if decision is Decision.CLOSEOUT:
        return f"Run `{project.command('--reverify')}`, then {hand_over}."
    if decision is Decision.HANDOFF:
        return f"Stop, and {hand_over}. Do not call the work done."
    if decision is Decision.RECOVER:
        return (
            "Find out whether the worker is alive. If not, release its lease, and settle its wave."
        )
    return "Wait, then ask again."
