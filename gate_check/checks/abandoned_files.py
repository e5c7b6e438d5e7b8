"""Removing the temporary files that a killed gate-check left in a project."""

from contextlib import suppress

from gate_check.base.errors import GateCheckError
from gate_check.evidence import attachments
from gate_check.ledger import layout
from gate_check.ledger.project import Project
from gate_check.system import fs, temporary_files


def remove(project: Project) -> None:
    """Look in the folders of ledgers, attachments, leases and waves."""
    root = project.root
    places: list[tuple[str, ...]] = [(), (layout.LEDGER_FOLDER,), attachments.FOLDER]
    places.append((layout.LEDGER_FOLDER, layout.ARCHIVE_FOLDER))
    with suppress(GateCheckError):
        scopes = fs.names_in(fs.real_folder(root, layout.SCOPES_FOLDER))
        places.extend((layout.SCOPES_FOLDER, name) for name in scopes)
        places.extend((layout.SCOPES_FOLDER, name, layout.LEDGER_FOLDER) for name in scopes)

    folders = {ledger.path.parent for ledger in project.ledgers}
    for place in places:
        with suppress(GateCheckError):  # it is a link, or a file
            folders.add(fs.real_folder(root, *place))
    for folder in folders:
        temporary_files.remove_abandoned(folder)
