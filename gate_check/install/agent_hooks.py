"""Installing the Stop, session-start and prompt hooks in a host's settings."""

import os
import re
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.hosts import settings
from gate_check.hosts.protocol import Event, Hooks, Host
from gate_check.hosts.settings import InstalledHook, SettingsFormat
from gate_check.system import fs, installation, locks, programs, shells

# A host may read another exit code as "block", so a broken install must not give one.
FAIL_OPEN = "|| exit 1"

_OUR_CALL = r"""gate.check(?:\.exe)?['"]? hook (?:stop|session-start|prompt)\b"""


class Reach(StrEnum):
    """Whom a settings file applies to."""

    LOCAL = "local"  # this user, in this project
    SHARED = "shared"  # everyone in this project
    GLOBAL = "global"  # this user, in every project


class SettingsUpdate(NamedTuple):
    changed: bool
    removed_unlazys: bool = False
    removed_ours: bool = False


def settings_file(host: Host, hooks: Hooks, root: Path, reach: Reach) -> Path:
    """Where the hooks go. Only the user's own file may be a link, as into a dotfiles folder."""
    if reach is Reach.GLOBAL:
        return host.home() / hooks.user_file
    name = hooks.shared_file if reach is Reach.SHARED else hooks.local_file
    *folders, file_name = name.split("/")
    file = fs.real_folder(hooks.project_folder(root), *folders) / file_name
    if file.is_symlink():
        raise GateCheckError(
            "is a link, which could lead out of the project; replace it with a copy", file
        )
    return file


def program(*, portable: bool = False) -> str:
    """How a hook's command line starts gate-check."""
    if portable and programs.find("gate-check"):
        return "gate-check"
    if sys.platform == "win32":
        return " ".join(_for_windows(word) for word in installation.argv())
    return installation.shell_line(installation.argv())


def _for_windows(word: str) -> str:
    """Spell a path so that both cmd.exe and Git's shell can read it."""
    if "\\" not in word:
        return word
    return '"' + word.replace("\\", "/") + '"'


def commands(hooks: Hooks, scope: str | None, *, portable: bool) -> dict[Event, str]:
    """The command line for each event. Keep these stable: a host may trust a line by its hash."""
    start = program(portable=portable)
    options = f" --scope {scope}" if scope else ""
    return {event: f"{start} hook {event.word}{options} {FAIL_OPEN}" for event in hooks.event_names}


def is_ours(command: str) -> bool:
    """Whether a command is our hook, and not a compound command of the user's that calls it."""
    return bool(re.search(_OUR_CALL, command)) and not _is_compound(command)


def _is_compound(command: str) -> bool:
    unquoted = re.sub(shells.QUOTED, "", command).removesuffix(FAIL_OPEN)
    return bool(re.search("[;&|]", unquoted))


def is_unlazys(command: str) -> bool:
    words = re.sub("['\"]", "", command).split()
    marks = {word for word in words if word.startswith("--unlazy-")}
    if marks:
        return marks == {"--unlazy-hook-v2"}
    return "stop-hook.mjs" in command.lower() and "unlazy" in command.lower()


def installed(hooks: Hooks, file: Path) -> list[InstalledHook]:
    """Everyone's hooks for our events in a settings file."""
    data = settings.read(file)
    if data is None:
        return []
    try:
        return hooks.settings_format().hooks(settings.decode(data))
    except ValueError as error:
        raise settings.invalid(file, error) from error


def update(hooks: Hooks, file: Path, wanted: dict[Event, str]) -> SettingsUpdate:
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
    return SettingsUpdate(
        changed=True,
        removed_unlazys=any(map(is_unlazys, displaced)),
        removed_ours=any(map(is_ours, displaced)),
    )


def edit(
    settings_format: SettingsFormat, text: str | None, wanted: dict[Event, str]
) -> tuple[str | None, list[str]]:
    """The text with `wanted` as our only hooks, and the commands that made way for them."""
    displaced = []
    for event in Event:
        command = wanted.get(event)
        old_hooks = _replaceable(settings_format, text, event)
        displaced += [hook.command for hook in old_hooks]
        if command and text and old_hooks:
            # The first keeps its position, since a host may trust a hook by its position.
            text = settings_format.replace(text, old_hooks.pop(0), command)
        elif command:
            text = settings_format.add(text, event, command)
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
        if is_ours(hook.command) or (is_unlazys(hook.command) and not _is_compound(hook.command)):
            replaceable.append(hook)
    return replaceable
