"""What a turn with no task has done to the means by which the standing gates judge."""

from gate_check.contract import agreed_tests, work
from gate_check.evidence.state import State
from gate_check.review import gates
from gate_check.runners.file_roles import Role
from gate_check.status.model import ProjectStatus


def changed_files(status: ProjectStatus) -> list[str]:
    """The runner's settings, the scripts that checks call, and tests that were deleted."""
    passed = [one for one in status.gates if one.ledger.is_standing and one.state is State.PASSED]
    if not passed or status.project.task_ledgers:
        return []
    the_work = work.of(status.project, status.files)
    if the_work is None:
        return []
    names = []
    tests = agreed_tests.present(the_work)
    for name in agreed_tests.changed_since(agreed_tests.AT_BASE, tests, the_work):
        is_a_test = the_work.role_of(name) in (Role.TEST, Role.SUPPORT)
        if not is_a_test or name not in the_work.after:
            names.append(the_work.project_files.from_root(name))
    items = gates.of_changed_checks(passed, the_work)
    return list(dict.fromkeys([*names, *(item.file for item in items)]))
