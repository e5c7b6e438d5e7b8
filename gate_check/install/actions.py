"""What `install` and `uninstall` do for each part, and what they say about it."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.hosts.protocol import Event, Hooks, Host
from gate_check.install import agent_hooks, git_exclude, git_hook, hook_lines, managers, skill
from gate_check.install.agent_hooks import Reach
from gate_check.install.managers.manager import Manager
from gate_check.ledger import layout
from gate_check.storage import prompts
from gate_check.system import fs, installation, worktree

# Each line is said as soon as it is true, since a later step may be refused.
Say = Callable[[str], None]
NOTHING_TO_REMOVE = "Nothing to remove"


class Part(StrEnum):
    SKILL = "skill"
    STOP_HOOK = "stop-hook"
    PRE_COMMIT = "pre-commit"


@dataclass(frozen=True)
class InstallOptions:
    part: Part
    host: Host
    roles: bool
    reach: Reach
    scope: str | None
    allow_unmet: bool
    is_one_of_many: bool = False  # what holds for all of them is then said once, at the end


def why_unsupported(options: InstallOptions) -> str | None:
    """Why the host cannot take what is asked for, if it cannot."""
    host = options.host
    lacks_hooks = options.part is Part.STOP_HOOK and not host.HOOKS
    lacks_roles = options.roles and not host.ROLES
    if not lacks_hooks and not lacks_roles:
        return None
    if host.HOOKS:
        return f"--host {host.NAME} does not take --roles"
    if host.ROLES:
        return f"--host {host.NAME} takes only the skill"
    return f"--host {host.NAME} takes only the skill, without --roles"


def install(options: InstallOptions, say: Say) -> None:
    if options.part is Part.SKILL:
        _install_skill(options, say)
    elif options.part is Part.STOP_HOOK:
        _install_stop_hook(options, say)
    else:
        _install_commit_hook(options, say)


def uninstall(options: InstallOptions, say: Say) -> None:
    if options.part is Part.SKILL:
        _uninstall_skill(options, say)
    elif options.part is Part.STOP_HOOK:
        _uninstall_stop_hook(options, say)
    else:
        _uninstall_commit_hook(say)


def _installed(what: str, place: Path, changed: bool) -> str:
    if changed:
        return f"Installed {what} into {place}"
    return f"Already installed in {place}"


def _removed(what: str, place: Path, changed: bool) -> str:
    if changed:
        return f"Removed {what} from {place}"
    return f"{NOTHING_TO_REMOVE} from {place}"


def _install_skill(options: InstallOptions, say: Say) -> None:
    host = options.host
    role_files = None
    if options.roles and host.ROLES:
        role_files = skill.RoleFiles(host, host.ROLES)
        role_files.refuse_foreign()
    changed = skill.install(host)
    say(_installed("the gate-check skill", skill.folder(host), changed))
    if role_files:
        changed = role_files.install()
        say(_installed("the roles", role_files.folder, changed))


def _uninstall_skill(options: InstallOptions, say: Say) -> None:
    host = options.host
    if host.ROLES:
        role_files = skill.RoleFiles(host, host.ROLES)
        if role_files.uninstall():
            say(_removed("the roles", role_files.folder, changed=True))
    folder = skill.folder(host)
    if options.is_one_of_many and skill.is_checkout(folder):
        say(f"Left {folder}, which gate-check did not put there")
        return
    changed = skill.uninstall(host)
    say(_removed("the gate-check skill", folder, changed))


def project_root() -> Path:
    return layout.find_root(Path.cwd()) or worktree.find_top(Path.cwd()) or Path.cwd()


def _hooks_of(host: Host) -> Hooks:
    assert host.HOOKS, "why_unsupported() is asked first"
    return host.HOOKS


def settings_files(options: InstallOptions) -> list[Path]:
    """Where the hooks belong, and then where an earlier release put them, if that differs."""
    hooks = _hooks_of(options.host)
    root = project_root()
    folders = [agent_hooks.best_folder(hooks, root, options.reach), root]
    if options.scope:
        folders = [root]  # the other projects of the worktree do not have that scope
    files = [agent_hooks.settings_file(options.host, hooks, one, options.reach) for one in folders]
    return list(dict.fromkeys(files))


def _install_stop_hook(options: InstallOptions, say: Say) -> None:
    hooks = _hooks_of(options.host)
    file, *earlier_files = settings_files(options)
    portable = options.reach is Reach.SHARED
    lines = hook_lines.write(options.host, hooks, options.scope, portable=portable)
    is_new = not os.path.lexists(file)
    is_excluded = False
    # This comes first, so that a file which git cannot be told of is not written.
    if not portable and options.is_one_of_many and options.reach is Reach.LOCAL and is_new:
        is_excluded = git_exclude.set_excluded(file, excluded=True)
    update = agent_hooks.update(hooks, file, lines)
    if portable:
        git_exclude.set_excluded(file, excluded=False)
    say(_installed("the gate-check Stop hook", file, update.changed))
    for earlier in earlier_files:
        if agent_hooks.update(hooks, earlier, {}).changed:
            say(f"  note: it replaces the one in {earlier}")

    command = _stop_command(hooks, file)
    if not options.is_one_of_many:
        say(f"  command: {command}")
    if update.removed_unlazys:
        say("  note: it replaces unlazy's Stop hook, which was in this file")
    _name_unlazys_hooks(hooks, file, say)
    if portable and hook_lines.is_portable(command):
        say("  warning: everyone needs gate-check on their PATH")
    elif portable:
        say("  warning: the path is for this machine only")
    elif is_excluded:
        say("  note: the path is for this machine only, so git was told to ignore the file")
    elif options.reach is Reach.LOCAL and (update.changed or not options.is_one_of_many):
        name = fs.label(file, project_root())
        say(f"  note: the path is for this machine only, so keep {name} out of git")
    if options.reach is not Reach.GLOBAL or hooks.asks_trust_in_every_hook:
        for note in hooks.install_notes:
            say(f"  note: {note}")
    in_force = agent_hooks.files_in_force(options.host, hooks, project_root())
    fault = hooks.why_disabled(file, in_force)
    if fault:
        say(f"  warning: it will not run: {fault}")
    if not options.is_one_of_many:
        if Event.PROMPT in lines:
            say(f"  note: a prompt hook comes with it. {prompts_note('uninstall stop-hook')}")
        say(f"  check it with: {installation.command('doctor')}")


def prompts_note(undoing: str) -> str:
    return (
        f"It keeps your latest prompts for three days in {prompts.folder()}, "
        f"where only you can read them; `{undoing}` deletes them"
    )


def _stop_command(hooks: Hooks, file: Path) -> str:
    stops = [hook for hook in agent_hooks.installed(hooks, file) if hook.event is Event.STOP]
    return next(hook.command for hook in stops if hook_lines.is_ours(hook.command))


def _uninstall_stop_hook(options: InstallOptions, say: Say) -> None:
    hooks = _hooks_of(options.host)
    files = settings_files(options)
    is_any_changed = False
    for file in files:
        update = agent_hooks.update(hooks, file, {})
        is_any_changed |= update.changed
        if update.changed and options.reach is not Reach.GLOBAL:
            git_exclude.set_excluded(file, excluded=False)
        if update.removed_ours:
            say(_removed("the gate-check Stop hook", file, changed=True))
        if update.removed_unlazys:
            say(_removed("unlazy's Stop hook", file, changed=True))
        _name_unlazys_hooks(hooks, file, say)
    if not is_any_changed:
        say(_removed("the gate-check Stop hook", files[0], changed=False))
    if prompts.delete_all():
        say(f"Deleted the kept prompts from {prompts.folder()}")


def _name_unlazys_hooks(hooks: Hooks, file: Path, say: Say) -> None:
    """Name those that were left, because they are part of a longer command."""
    for hook in agent_hooks.installed(hooks, file):
        if hook_lines.is_unlazys(hook.command):
            say(f"  note: a command of yours still calls unlazy's hook; edit it: {hook.command}")


def _worktree_top() -> Path:
    top = worktree.find_top(Path.cwd())
    if not top:
        raise GateCheckError(
            "is not in a git worktree; run this inside the repository, or `git init` first",
            Path.cwd(),
        )
    return top


def _install_commit_hook(options: InstallOptions, say: Say) -> None:
    top = _worktree_top()
    hook_options = ""
    if options.allow_unmet:
        hook_options += " --allow-unmet"
    root = project_root()
    if root != top:
        hook_options += f" --root {shlex.quote(fs.label(root, top))}"

    manager = managers.find(top)
    if not manager:
        hook = git_hook.place_of_shim(top)
        changed = git_hook.install(hook, hook_options)
        say(_installed("the gate-check commit hook", hook.file, changed))
    elif manager.has_entry:
        _confirm_entry(manager, options, say)
    else:
        raise manager.how_to_add(hook_options)


def _confirm_entry(manager: Manager, options: InstallOptions, say: Say) -> None:
    """The user has already written our entry in a hook manager's file."""
    if options.allow_unmet and not manager.allows_unmet:
        raise GateCheckError(f"is yours to edit; {manager.how_to_allow_unmet()}", manager.file)
    say(_installed("the gate-check commit hook", manager.file, changed=False))
    if manager.allows_unmet and not options.allow_unmet:
        say("  note: it has --allow-unmet; delete that there to refuse every unmet gate")
    _remove_set_aside_shim(manager.top, say)
    fault = manager.why_not_run()
    if fault:
        say(f"  warning: {fault}")


def _uninstall_commit_hook(say: Say) -> None:
    top = _worktree_top()
    hook = git_hook.place_of_shim(top)
    was_set_aside = _remove_set_aside_shim(top, say)
    was_in_place = git_hook.uninstall(hook)
    if was_in_place:
        say(_removed("the gate-check commit hook", hook.file, changed=True))
    manager = managers.find(top)
    if manager and manager.has_entry:
        raise GateCheckError(f"is yours to edit; delete {manager.ENTRY}", manager.file)
    if not was_in_place and not was_set_aside:
        file = manager.file if manager else hook.file
        say(_removed("the gate-check commit hook", file, changed=False))


def _remove_set_aside_shim(top: Path, say: Say) -> bool:
    changed = git_hook.remove_set_aside_shim(top)
    if changed:
        file = git_hook.set_aside_by_lefthook(top).file
        say(_removed("the gate-check commit hook that lefthook had set aside", file, changed))
    return changed
