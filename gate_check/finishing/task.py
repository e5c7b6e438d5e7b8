"""Which ledgers `finish` is about."""

from collections.abc import Sequence

from gate_check.agents import caller
from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited
from gate_check.coordination import sessions
from gate_check.ledger import discovery, last_finished, layout
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status import advice
from gate_check.system import environment
from gate_check.tasks import retire


def find(names: Sequence[str], root: str | None, scope: str | None) -> Project:
    """The open task, or else the last one that was finished here; and the standing gates."""
    if caller.worker_role():
        raise GateCheckError("a worker of the loop finishes nothing; the loop ends its own task")
    if environment.is_inside_a_check():
        raise GateCheckError("a CHECK cannot finish a task; use --status or --reverify there")
    retire.complete_interrupted(discovery.find_root(root))
    project = discovery.find(names, root, scope)
    if project.named:
        _refuse_a_part(project)
    if not project.ledgers:
        finished = last_finished.find(project.root, scope)
        if finished and not _is_anothers(finished, discovery.with_standing(project)):
            project = finished
    return discovery.with_standing(project)


def _is_anothers(finished: Project, standing: Project) -> bool:
    """An agent that never worked on that task means the standing gates."""
    own = {sessions.name(session_id) for session_id in caller.session_ids()}
    if not own or not standing.ledgers:
        return False
    record = sessions.load(finished.root)
    return all(own.isdisjoint(record.who_worked_on(ledger)) for ledger in finished.ledgers)


def _refuse_a_part(project: Project) -> None:
    for ledger in project.ledgers:
        if ledger.closed is not None:
            raise GateCheckError("is closed; to reopen it, delete its CLOSED: line", ledger.file)
    others = advice.left_out(project)
    if others and any(map(_is_found_by_itself, project.ledgers)):
        raise GateCheckError(
            f"finish ends a whole task, and this leaves out {join_limited(others)}; name no file"
        )


def _is_found_by_itself(ledger: Ledger) -> bool:
    return ledger.is_open and ledger.path in layout.ledgers_in(layout.home_of(ledger.path))
