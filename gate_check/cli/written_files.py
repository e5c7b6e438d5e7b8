"""What a run says of the files that changed while its checks ran."""

from gate_check.base.text import join_limited
from gate_check.checks.changes import ChangedFiles
from gate_check.cli.said import Said
from gate_check.runners.file_roles import Role, role_of

_MOST_EXCLUDED = 5


def notes(changed: ChangedFiles, said: Said) -> list[str]:
    found = []
    snapshots = set(filter(_is_snapshot, changed.litter))
    names = join_limited(sorted(snapshots))
    if names and said.is_news("new snapshots", names):
        found.append(f"the checks wrote new snapshots: {names}; review them, and commit them")
    names = join_limited(sorted(changed.litter - snapshots))
    if names and said.is_news("litter", names):
        found.append(
            f"the checks left files behind: {names}; add them to .gitignore, "
            "unless another check reads them"
        )
    if changed.invalidated:
        edited = sorted(changed.edited)
        note = (
            f"{join_limited(edited)} changed during the run, which leaves "
            f"{join_limited(changed.invalidated)} stale"
        )
        remedy = _remedy_for(edited)
        if said.is_news("edited", remedy):
            note += f". {remedy}"
        found.append(note)
    return found


def _is_snapshot(name: str) -> bool:
    """Any other new file among the tests is more likely a log or a database."""
    return role_of(name) is Role.SUPPORT and ("snap" in name.lower() or name.endswith(".golden"))


def _remedy_for(edited: list[str]) -> str:
    """Tests are never to be left out of the inputs."""
    if any(role_of(name) in (Role.TEST, Role.SUPPORT) for name in edited):
        return (
            "Does a check rewrite tests or snapshots, as with -u or --update-snapshots? "
            "Then take that out of it, and review what it wrote. If not, run again"
        )
    excluded = ", ".join(f"!{name}" for name in edited[:_MOST_EXCLUDED])
    return (
        f"Run again; or, if that is a check's own output, add `INPUTS: {excluded}` and "
        "`AMENDED: <id> <why>`. If it is this run's output, send that outside the project"
    )
