"""What a refused commit needs to know about how its hook is installed."""

from pathlib import Path

from gate_check.install import git_hook, managers
from gate_check.install.managers.manager import ALLOW_UNMET, add_allow_unmet_in
from gate_check.ledger import layout
from gate_check.system import git, installation


def how_to_allow_unmet(top: Path, root: str | None, users_folder: Path) -> str:
    """`root` is the hook's own `--root`."""
    manager = managers.find(top)
    if manager and manager.has_entry:
        return manager.how_to_allow_unmet()
    hook = git_hook.place_of_shim(top)
    if hook.call and not hook.has_our_shim:
        return add_allow_unmet_in(str(hook.file))
    configured = git_hook.configured_name(top)
    if configured:
        return add_allow_unmet_in(f"git's setting hook.{configured}.command")

    command = installation.command("install", "pre-commit", ALLOW_UNMET)
    # The installer takes its --root from the folder that it is run in.
    if root and layout.find_root(users_folder) != top / root:
        command = f"({installation.shell_line(['cd', str(top / root)])} && {command})"
    return f"run `{command}`"


def runs_first(top: Path) -> bool:
    """Whether it is certain that no other hook has run before ours."""
    if git_hook.run_by_git(top) != git_hook.usual(top):
        return False
    hook = git_hook.place_of_shim(top)
    if not hook.has_our_shim or hook.earlier.file.exists():
        return False
    return not git.settings(top, r"^hook\..*\.event$")
