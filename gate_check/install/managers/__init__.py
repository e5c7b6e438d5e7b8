"""Hook managers. Their files are the user's, so we only read them and say what to write."""

from pathlib import Path

from gate_check.install import git_hook
from gate_check.install.managers.framework import Framework
from gate_check.install.managers.hooks_path import HooksPath
from gate_check.install.managers.husky import Husky
from gate_check.install.managers.lefthook import Lefthook
from gate_check.install.managers.manager import Manager


def find(top: Path) -> Manager | None:
    """The manager that runs this worktree's hooks, or will once it is installed.

    None means that our shim is the way in. It lives beside the pre-commit framework, so that is
    the manager only when its configuration names us.
    """
    hook = git_hook.run_by_git(top)
    lefthook = Lefthook(top)
    if hook.is_lefthooks:
        return lefthook
    if hook != git_hook.usual(top):
        if hook.file.parent.name == Husky.STUBS:
            return Husky(top, hook.file.parent.parent)
        return HooksPath(top, hook.file)

    shim = git_hook.place_of_shim(top)
    framework = Framework(top)
    candidates: list[Manager] = []
    if not hook.is_frameworks:
        # lefthook replaces a hook that is in its way, at any install or change of its settings.
        if lefthook.is_configured:
            candidates.append(lefthook)
        husky = Husky(top, top / Husky.USUAL_FOLDER)
        if husky.is_configured and not shim.call:
            candidates.append(husky)
    if framework.has_entry and not shim.call:
        candidates.append(framework)
    for candidate in candidates:
        if candidate.has_entry:
            return candidate
    if candidates:
        return candidates[0]
    return None
