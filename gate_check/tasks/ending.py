"""What follows the end of a task, whether it was closed or retired."""

from collections.abc import Container, Sequence
from pathlib import Path

from gate_check.contract.from_history import LocalContract
from gate_check.coordination import leases, sessions
from gate_check.inputs.index import InputIndex
from gate_check.ledger import last_finished
from gate_check.ledger.last_finished import Task
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.storage import journal, store


def release_lease(ledger: Ledger) -> None:
    lease = leases.wanted_by(ledger)
    leases.release(ledger.root, lease.scope, lease.leaf)


def record(root: Path, keys: Sequence[str], text: str) -> None:
    """Nobody owns these ledgers any more, and the journal says why."""
    sessions.forget(root, keys)
    journal.add_all(root, [{"event": "closed", "ledger": key, "text": text} for key in keys])


def notes_on_servers(paths: Container[Path], ledgers: Sequence[Ledger]) -> list[str]:
    """What the checks of the ledgers at these paths left running."""
    from gate_check.checks import left_running, server_notes

    servers = [left for left in left_running.left_by_any_call() if left.origin.ledger in paths]
    return server_notes.after_close(servers, ledgers)


def release_last_finished(root: Path, scope: str | None, successor: Task | None = None) -> None:
    """A later task has begun or ended, so the finished one is no longer the matter in hand.

    A task in one scope leaves those of the other scopes alone.
    """
    if not successor and not last_finished.tasks(root):
        return
    with store.locked(root):
        earlier = last_finished.tasks(root)
        kept = [task for task in earlier if scope and task.scope not in (None, scope)]
        released = [task for task in earlier if task not in kept]
        if successor:
            kept.append(successor)
        last_finished.save(root, kept)
    contract = contract_of(root)
    for task in released:
        if successor and task.folder_name == successor.folder_name:
            continue
        for key in task.ledgers:
            contract.end(root, task.retired_key(key), None)


def contract_of(root: Path) -> LocalContract:
    """For changes to baselines that go by their keys alone."""
    return LocalContract(Project(root, [], []), InputIndex([]))
