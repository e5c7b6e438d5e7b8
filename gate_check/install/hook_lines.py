"""The command lines of agents' hooks: writing them for each shell, and knowing them again."""

import re
import sys

from gate_check.hosts.protocol import Event, HookLine, Hooks, Host
from gate_check.system import installation, programs, shells

# A host may read another exit code as "block", so a broken install must not give one.
FAIL_OPEN = "|| exit 1"
_FAIL_OPEN_IN_POWERSHELL = "; exit 0"  # version 5 has no `||`
_ON_THE_PATH = "gate-check"
_OUR_CALL = r"""gate.check(?:\.exe)?['"]? hook (?:stop|session-start|prompt)\b"""
_OUR_WORDS = r"hook [a-z-]+(?: --scope [\w.-]+)?(?: --host \w+)?"


def program(*, portable: bool = False) -> str:
    """How a hook's command line starts gate-check."""
    if portable and programs.find(_ON_THE_PATH):
        return _ON_THE_PATH
    if sys.platform == "win32":
        return " ".join(_for_windows(word) for word in installation.argv())
    return installation.shell_line(installation.argv())


def _for_windows(word: str) -> str:
    """Spell a path so that both cmd.exe and Git's shell can read it."""
    if "\\" not in word:
        return word
    return '"' + word.replace("\\", "/") + '"'


def _program_in_powershell() -> str:
    """Without `&`, a quoted program is only a string. Curly quotes end a string too."""
    words = [re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) for word in installation.argv()]
    return "& " + " ".join(f"'{word}'" for word in words)


def write(host: Host, hooks: Hooks, scope: str | None, *, portable: bool) -> dict[Event, HookLine]:
    """The line for each event. Keep these stable: a host may trust a line by its hash."""
    options = ""
    if scope:
        options += f" --scope {scope}"
    if hooks.line_names_the_host:
        options += f" --host {host.NAME}"
    start = program(portable=portable)
    is_portable = start == _ON_THE_PATH
    powershell_start = start if is_portable else _program_in_powershell()

    lines = {}
    for event in hooks.event_names:
        words = f"hook {event.word}{options}"
        posix = f"{start} {words} {FAIL_OPEN}"
        powershell = f"{powershell_start} {words}{_FAIL_OPEN_IN_POWERSHELL}"
        # With no path in it, PowerShell's line suits a POSIX shell too.
        native = powershell if is_portable or sys.platform == "win32" else posix
        lines[event] = HookLine(event, posix, powershell, native)
    return lines


def is_portable(command: str) -> bool:
    return command.startswith(f"{_ON_THE_PATH} ")


def fails_open(command: str) -> bool:
    return command.endswith((FAIL_OPEN, _FAIL_OPEN_IN_POWERSHELL))


def _bare(command: str) -> str:
    return command.removesuffix(FAIL_OPEN).removesuffix(_FAIL_OPEN_IN_POWERSHELL).rstrip()


def is_ours(command: str) -> bool:
    """Whether a command is our hook, and not a compound command of the user's that calls it."""
    return bool(re.search(_OUR_CALL, command)) and not is_compound(command)


def is_this_installations(command: str) -> bool:
    """Whether `write` could have given this command."""
    starts = "|".join(map(re.escape, (_ON_THE_PATH, program(), _program_in_powershell())))
    return bool(re.fullmatch(f"(?:{starts}) {_OUR_WORDS}", _bare(command)))


def is_compound(command: str) -> bool:
    unquoted = re.sub(shells.QUOTED, "", _bare(command).removeprefix("& "))
    return bool(re.search("[;&|]", unquoted))


def is_unlazys(command: str) -> bool:
    words = re.sub("['\"]", "", command).split()
    marks = {word for word in words if word.startswith("--unlazy-")}
    if marks:
        return marks == {"--unlazy-hook-v2"}
    return "stop-hook.mjs" in command.lower() and "unlazy" in command.lower()
