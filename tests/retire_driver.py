"""Retires a task in a process of its own, where a fault can strike at any step."""

import errno
import json
import os
import sys

from gate_check.base.errors import GateCheckError
from gate_check.ledger import discovery, last_finished
from gate_check.status.measure import measure
from gate_check.tasks import retire

KILLED = 9


def changes_a_folder(event, arguments):
    if event == "os.mkdir":
        return not os.path.lexists(arguments[0])
    if event == "os.remove":
        return os.path.lexists(arguments[0])
    return event == "os.rename"


def strike_at(step, fault):
    """Each change to a folder's entries is a step."""
    seen = 0

    def audit(event, arguments):
        nonlocal seen
        if changes_a_folder(event, arguments):
            seen += 1
            if seen == step:
                fault()

    sys.addaudithook(audit)


def kill():
    os._exit(KILLED)  # as with SIGKILL, nothing is cleaned up


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def describe(project):
    if project is None:
        return None
    status = measure(project)
    return {
        "verdict": status.verdict,
        "files": [ledger.file for ledger in project.ledgers],
        "gates": [gate.id for gate in status.gates],
        "tree": {node.name: node.parent and node.parent.name for node in status.tree.nodes},
        "reasons": [disclosure.explanation for disclosure in status.disclosures],
    }


def main(action, names=(), scope=None, kill_at=0, full_at=0, edit=None):
    root = discovery.find_root()
    if action == "complete":
        retire.complete_interrupted(root)
    if action != "retire":
        return describe(last_finished.find(root, scope))
    status = measure(discovery.find(names, None, scope))
    if edit:
        with open(edit, "a") as file:
            file.write("\n- [ ] G9: one more outcome holds\n")
    strike_at(kill_at, kill)
    strike_at(full_at, fill_the_disk)
    retired = retire.retire(status)
    folder = retired.folder.relative_to(root).as_posix()
    return {"folder": folder, "notes": retired.notes, **describe(retired.project)}


if __name__ == "__main__":
    try:
        print(json.dumps(main(**json.loads(sys.argv[1]))))
    except GateCheckError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
