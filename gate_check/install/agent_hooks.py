"""Installing the Stop and session-start hooks in a host's settings."""

import codecs
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.system import environment, fs, git, installation, locks, worktree

Json = dict[str, Any]


class Outcome(NamedTuple):
    changed: bool
    replaced_unlazy: bool = False


def host_home(host: str) -> Path:
    variable = {
        "claude": "CLAUDE_CONFIG_DIR",
        "codex": "CODEX_HOME",
        "openclaw": "OPENCLAW_STATE_DIR",
    }[host]
    return Path(os.environ.get(variable) or environment.home() / f".{host}").absolute()


def settings_file(host: str, root: Path, reach: str) -> Path:
    """`reach` is `local`, `shared` or `global`. Only the user's own file may be a link, as into a dotfiles folder."""
    name = (
        "hooks.json"
        if host == "codex"
        else "settings.local.json"
        if reach == "local"
        else "settings.json"
    )
    if reach == "global":
        return host_home(host) / name
    top = worktree.find_top(root)
    if host == "codex" and top and worktree.is_linked(top):  # Codex reads only the main checkout's
        root = (
            top / git.line(top, "rev-parse", "--git-common-dir")
        ).resolve().parent / root.relative_to(top)
    file = fs.real_folder(root, f".{host}") / name
    if file.is_symlink():
        raise GateCheckError(
            "is a link, which could lead out of the project; replace it with a copy", file
        )
    return file


def program(*, portable: bool = False) -> str:
    """How a hook starts gate-check. On Windows the line must suit both cmd.exe and Git's shell."""
    if portable and shutil.which("gate-check"):
        return "gate-check"
    if sys.platform == "win32":
        return " ".join(
            f'"{word}"'.replace("\\", "/") if "\\" in word else word for word in installation.argv()
        )
    return installation.shell_line(installation.argv())


def handlers(scope: str | None, *, portable: bool) -> dict[str, Json]:
    wanted: dict[str, Json] = json.loads(installation.asset("hooks/agent-hooks.json").read_bytes())
    for handler in wanted.values():
        with_options = handler["command"].replace("@OPTIONS@", f" --scope {scope}" if scope else "")
        handler["command"] = with_options.replace("@GATE_CHECK@", program(portable=portable))
    return wanted


def is_ours(command: str) -> bool:
    """Not a compound command of the user's own that merely ends in ours."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", command).removesuffix("|| exit 1")
    return bool(
        re.search(r"""gate.check(?:\.exe)?['"]? hook (?:stop|session-start)\b""", command)
    ) and not re.search("[;&|]", unquoted)


def is_unlazys(command: str) -> bool:
    words = re.sub("['\"]", "", command).split()
    if any(word.startswith("--unlazy-") for word in words):
        return all(word == "--unlazy-hook-v2" for word in words if word.startswith("--unlazy-"))
    return "stop-hook.mjs" in command.lower() and "unlazy" in command.lower()


def installed(file: Path) -> Iterator[tuple[str, str]]:
    """Each event and command in a settings file."""
    for event, groups in load(file).get("hooks", {}).items():
        if event in ("Stop", "SessionStart"):
            yield from (
                (event, str(handler.get("command")))
                for group in groups
                for handler in group["hooks"]
            )


def update(file: Path, wanted: dict[str, Json]) -> Outcome:
    """Make `wanted` our only handlers. One that is already there keeps its position, since Codex trusts by position."""
    if not wanted and not os.path.lexists(file):
        return Outcome(changed=False)
    file.parent.mkdir(parents=True, exist_ok=True)
    with locks.locked(file.parent):
        data = _read(file)
        settings = _parse(data, file)
        hooks = settings.setdefault("hooks", {})
        taken = [
            c for event in ("Stop", "SessionStart") for c in _put(hooks, event, wanted.get(event))
        ]
        if not hooks:
            del settings["hooks"]
        if settings == _parse(data, file) or not (wanted or taken):
            return Outcome(changed=False)
        if not settings and not file.is_symlink():
            file.unlink()
        elif not fs.replace(file.resolve(), _serialised(settings, data or b""), expected=data):
            raise GateCheckError("changed while it was being updated; try again", file)
    with suppress(OSError):
        file.parent.rmdir()  # only if that left it empty
    return Outcome(True, any(map(is_unlazys, taken)))


def _put(hooks: Json, event: str, handler: Json | None) -> list[str]:
    """Returns the commands that were taken out."""
    taken, groups, is_placed = [], [], handler is None
    for group in hooks.get(event, []):
        kept = []
        for present in group["hooks"]:
            command = str(present.get("command"))
            if is_ours(command) or (handler and is_unlazys(command)):
                taken.append(command)
                kept += [] if is_placed else [handler]
                is_placed = True
            else:
                kept.append(present)
        groups += [group | {"hooks": kept}] if kept or not group["hooks"] else []
    hooks[event] = groups if is_placed else [*groups, {"hooks": [handler]}]
    if not hooks[event]:
        del hooks[event]
    return taken


def load(file: Path) -> Json:
    return _parse(_read(file), file)


def _read(file: Path) -> bytes | None:
    return fs.read(file.resolve(), 8 << 20) if os.path.exists(file) else None


def _parse(data: bytes | None, file: Path) -> Json:
    try:
        settings = {} if data is None else json.loads(data, object_pairs_hook=_without_repeats)
        hooks = _expect(_expect(settings, dict, "the file").get("hooks", {}), dict, "hooks")
        for event, groups in hooks.items():
            for group in _expect(groups, list, event):
                for handler in _expect(
                    _expect(group, dict, f"each {event} group").get("hooks"),
                    list,
                    "a group's hooks",
                ):
                    _expect(handler, dict, "each handler")
    except (ValueError, RecursionError) as error:
        message = f"is not valid settings ({error}); mend it or delete it, then try again"
        raise GateCheckError(message, file, getattr(error, "lineno", None)) from error
    return dict(settings)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice, and saving would lose one")
    return dict(pairs)


def _expect(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{what} must be {'an object' if kind is dict else 'a list'}")
    return value


def _serialised(settings: Json, old: bytes) -> bytes:
    """In the old file's indent and line ends."""
    indent = re.search(rb"\n([ \t]+)\"", old)
    text = (
        json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    )
    data = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode(
        "utf-8", "backslashreplace"
    )
    return codecs.BOM_UTF8 + data if old.startswith(codecs.BOM_UTF8) else data
