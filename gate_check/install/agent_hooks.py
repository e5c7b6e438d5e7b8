"""Installing the Stop, session-start and prompt hooks in a host's settings."""

import os
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.hosts import settings
from gate_check.hosts.protocol import Event, HookLine, Hooks, Host
from gate_check.hosts.settings import InstalledHook, SettingsFormat
from gate_check.install.hook_lines import is_compound, is_ours, is_unlazys
from gate_check.system import fs, locks, worktree


class Reach(StrEnum):
    """Whom a settings file applies to."""

    LOCAL = "local"  # this user, in this project
    SHARED = "shared"  # everyone in this project
    GLOBAL = "global"  # this user, in every project


class SettingsUpdate(NamedTuple):
    changed: bool
    removed_unlazys: bool = False
    removed_ours: bool = False


def best_folder(hooks: Hooks, root: Path, reach: Reach) -> Path:
    """The folder from which the host reads a project's settings in the most sessions."""
    if reach is not Reach.GLOBAL and _project_file(hooks, reach) in hooks.files_for_the_top:
        return worktree.find_top(root) or root
    return root


def _project_file(hooks: Hooks, reach: Reach) -> str:
    if reach is Reach.SHARED:
        return hooks.shared_file
    return hooks.local_file


def settings_file(host: Host, hooks: Hooks, root: Path, reach: Reach) -> Path:
    """Where the hooks go. Only the user's own file may be a link, as into a dotfiles folder."""
    if reach is Reach.GLOBAL:
        return host.home() / hooks.user_file
    *folders, file_name = _project_file(hooks, reach).split("/")
    file = fs.real_folder(hooks.project_folder(root), *folders) / file_name
    if file.is_symlink():
        raise GateCheckError(
            "is a link, which could lead out of the project; replace it with a copy", file
        )
    return file


def files_in_force(host: Host, hooks: Hooks, folder: Path) -> list[Path]:
    """The settings that apply in `folder`, narrowest first, less any that cannot be used."""
    files = []
    for reach in Reach:
        with suppress(GateCheckError):
            files.append(settings_file(host, hooks, folder, reach))
    return files


def installed(hooks: Hooks, file: Path) -> list[InstalledHook]:
    """Everyone's hooks for our events in a settings file."""
    data = settings.read(file)
    if data is None:
        return []
    try:
        return hooks.settings_format().hooks(settings.decode(data))
    except ValueError as error:
        raise settings.invalid(file, error) from error


def update(hooks: Hooks, file: Path, wanted: dict[Event, HookLine]) -> SettingsUpdate:
    """Make `wanted` our only hooks in `file`, and change nothing else in it."""
    if not wanted and not os.path.lexists(file):
        return SettingsUpdate(changed=False)
    settings_format = hooks.settings_format()
    file.parent.mkdir(parents=True, exist_ok=True)
    with locks.locked(file.parent):
        old_data = settings.read(file)
        old_text = None
        try:
            if old_data is not None:
                old_text = settings.decode(old_data)
            text, displaced = edit(settings_format, old_text, wanted)
        except ValueError as error:
            raise settings.invalid(file, error) from error
        if text == old_text:
            return SettingsUpdate(changed=False)
        if text is None and not file.is_symlink():
            file.unlink()
        else:
            data = settings.encode(text or settings_format.empty)
            if not fs.replace(file.resolve(), data, expected=old_data):
                raise GateCheckError("changed while it was being updated; try again", file)
    with suppress(OSError):
        file.parent.rmdir()  # only if that left it empty
        if not file.parent.name.startswith(".") and file.parent.parent.name.startswith("."):
            file.parent.parent.rmdir()
    return SettingsUpdate(
        changed=True,
        removed_unlazys=any(map(is_unlazys, displaced)),
        removed_ours=any(map(is_ours, displaced)),
    )


def edit(
    settings_format: SettingsFormat, text: str | None, wanted: dict[Event, HookLine]
) -> tuple[str | None, list[str]]:
    """The text with `wanted` as our only hooks, and the commands that made way for them."""
    displaced = []
    for event in Event:
        line = wanted.get(event)
        old_hooks = _replaceable(settings_format, text, event)
        displaced += [hook.command for hook in old_hooks]
        if line and text and old_hooks:
            # The first keeps its position, since a host may trust a hook by its position.
            text = settings_format.replace(text, old_hooks.pop(0), line)
        elif line:
            text = settings_format.add(text, line)
        for hook in reversed(old_hooks):  # last first, so that the others' positions hold
            assert text is not None
            text = settings_format.remove(text, hook)
    return text, displaced


def _replaceable(
    settings_format: SettingsFormat, text: str | None, event: Event
) -> list[InstalledHook]:
    if text is None:
        return []
    replaceable = []
    for hook in settings_format.hooks(text):
        if hook.event is not event:
            continue
        if is_ours(hook.command) or (is_unlazys(hook.command) and not is_compound(hook.command)):
            replaceable.append(hook)
    return replaceable
