"""Tasks that a session has closed or finished, and still answers for if it edits their files."""

from collections.abc import Iterator
from pathlib import Path

from gate_check.contract.finished import was_closed_as_finished
from gate_check.coordination.sessions import Sessions
from gate_check.ledger import discovery, last_finished
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status.measure import measure
from gate_check.status.model import ProjectStatus


def worked_on_by(
    session: str, root: Path, scope: str | None, record: Sessions
) -> Iterator[ProjectStatus]:
    """A ledger that was closed with a reason was given up, and is left alone."""
    if not record.ended:
        return

    def is_ours(ledger: Ledger) -> bool:
        is_watched = scope is None or ledger.scope in (None, scope)
        return is_watched and session in record.who_worked_on(ledger)

    for task in last_finished.tasks(root):
        project = last_finished.load(root, task)
        is_whole = all(ledger.path.exists() and not ledger.closed for ledger in project.ledgers)
        if is_whole and any(map(is_ours, project.ledgers)):
            yield measure(project, with_leases_and_waves=False)

    closed = discovery.in_every_scope(root).closed
    ours = [one for one in closed if was_closed_as_finished(one) and is_ours(one)]
    if ours:
        yield measure(
            Project(root, ours, [], named=True),
            disclose=lambda _project, _files: [],  # their contract ended with them
            with_leases_and_waves=False,
        )
