"""How hooks are written in a host's settings file."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gate_check.base import json_input, json_splice
from gate_check.base.errors import GateCheckError
from gate_check.base.json_splice import KeyPath
from gate_check.hosts.protocol import Event, HookLine, Json
from gate_check.system import fs


class InstalledHook(NamedTuple):
    event: Event
    command: str  # the one that is run on this system
    position: tuple[int, ...]  # among the event's hooks; one index for each level of nesting


class SettingsFormat(Protocol):
    """Reads and edits the text of a settings file. None stands for no file."""

    empty: str  # what is left in a file that has nothing in it but cannot be deleted

    def hooks(self, text: str) -> list[InstalledHook]:
        """Everyone's hooks for our events. Raises ValueError if the text is not valid."""

    def add(self, text: str | None, line: HookLine) -> str:
        """Add a hook after the event's others."""

    def replace(self, text: str, hook: InstalledHook, line: HookLine) -> str:
        """Put our hook in the position of `hook`."""

    def remove(self, text: str, hook: InstalledHook) -> str | None:
        """Take out `hook`, and whatever was added only to hold it."""


def read(file: Path) -> bytes | None:
    """A settings file's content, or None if there is no file."""
    if not os.path.exists(file):
        return None
    return fs.read(file.resolve(), 8 << 20)


def decode(data: bytes) -> str:
    """A settings file's text. `encode` gives the same bytes back, or makes UTF-16 into UTF-8."""
    encoding = json.detect_encoding(data)
    if encoding == "utf-8-sig":
        encoding = "utf-8"  # which keeps the byte order mark
    return data.decode(encoding, "surrogatepass")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def invalid(file: Path, error: ValueError) -> GateCheckError:
    message = f"is not valid settings ({error}); mend it or delete it, then try again"
    return GateCheckError(message, file, json_input.line_of(error))


class JsonSettings:
    """Settings of the form `{"hooks": {EVENT: [ENTRY, ...]}}`, among any other keys.

    With a `group_key`, an entry is a group that lists its handlers under that key. Without one,
    an entry is a handler. `handler` makes one from a command line. `matchers` name the only tool
    that an event is for. A new file begins with `preamble`. A handler's `windows_key` holds the
    command that Windows runs in place of the usual one.
    """

    empty = "{}\n"

    def __init__(
        self,
        event_names: dict[Event, str],
        handler: Callable[[HookLine], Json],
        *,
        group_key: str | None,
        matchers: dict[Event, str] | None = None,
        preamble: Json | None = None,
        windows_key: str | None = None,
        allows_comments: bool = False,
    ) -> None:
        self._preamble = preamble or {}
        self._windows_key = windows_key
        self._allows_comments = allows_comments
        self._matchers = matchers or {}
        self._event_names = event_names
        self._handler = handler
        self._group_key = group_key

    def load(self, file: Path) -> Json:
        """All the settings in a file. Raises GateCheckError if they are not valid."""
        data = read(file)
        if data is None:
            return {}
        try:
            return self._parse(decode(data))
        except ValueError as error:
            raise invalid(file, error) from error

    def hooks(self, text: str) -> list[InstalledHook]:
        events = {name: event for event, name in self._event_names.items()}
        hooks = []
        for name, entries in self._parse(text).get("hooks", {}).items():
            if name in events:
                for position, handler in self._handlers(name, entries).items():
                    hooks.append(InstalledHook(events[name], self._command(handler), position))
        return hooks

    def _command(self, handler: Json) -> str:
        if sys.platform == "win32" and self._windows_key in handler:
            return str(handler[self._windows_key])
        return str(handler.get("command"))

    def add(self, text: str | None, line: HookLine) -> str:
        name = self._event_names[line.event]
        entry = self._handler(line)
        if self._group_key:
            entry = {self._group_key: [entry]}
        if line.event in self._matchers:
            entry = {"matcher": self._matchers[line.event], **entry}
        if text is None:
            return json_splice.replace(self._new_file(), ("hooks",), {name: [entry]})
        settings = self._parse(text)
        if "hooks" not in settings:
            return json_splice.append(text, (), {name: [entry]}, key="hooks")
        if name not in settings["hooks"]:
            return json_splice.append(text, ("hooks",), [entry], key=name)
        return json_splice.append(text, ("hooks", name), entry)

    def _new_file(self) -> str:
        return json.dumps({**self._preamble, "hooks": {}}, indent=2) + "\n"

    def replace(self, text: str, hook: InstalledHook, line: HookLine) -> str:
        path = self._path(hook)
        handler = self._handler(line)
        if json_splice.value_at(text, path) == handler:
            return text
        return json_splice.replace(text, path, handler)

    def remove(self, text: str, hook: InstalledHook) -> str | None:
        path = self._path(hook)
        if self._group_key and _is_only_item(text, path):
            path = path[:-2]  # the group, whatever other keys it has
        while path and _is_only_item(text, path) and _is_ours_to_remove(text, path[:-1]):
            path = path[:-1]
        if not path:
            return None
        if self._preamble and path == ("hooks",):
            if json_splice.replace(text, path, {}) == self._new_file():
                return None
        return json_splice.remove(text, path)

    def _path(self, hook: InstalledHook) -> KeyPath:
        name = self._event_names[hook.event]
        if self._group_key:
            group, index = hook.position
            return ("hooks", name, group, self._group_key, index)
        return ("hooks", name, *hook.position)

    def _parse(self, text: str) -> Json:
        if self._allows_comments:
            text = json_splice.without_comments(text)
        parsed = json_input.parse(text.removeprefix("\ufeff"), object_pairs_hook=_without_repeats)
        settings = _as_object(parsed, "the file")
        for name, entries in _as_object(settings.get("hooks", {}), "hooks").items():
            self._handlers(name, entries)
        return settings

    def _handlers(self, event_name: str, entries: object) -> dict[tuple[int, ...], Json]:
        """An event's handlers by position. Raises ValueError if they have the wrong shape."""
        handlers: dict[tuple[int, ...], Json] = {}
        for at, entry in enumerate(_as_list(entries, event_name)):
            if self._group_key:
                group = _as_object(entry, f"each {event_name} group")
                members = _as_list(group.get(self._group_key), f"a group's {self._group_key}")
                for index, handler in enumerate(members):
                    handlers[at, index] = _as_object(handler, "each handler")
            else:
                handlers[(at,)] = _as_object(entry, "each handler")
        return handlers


def _is_ours_to_remove(text: str, path: KeyPath) -> bool:
    return not json_splice.was_empty(text, path) and not json_splice.has_comment(text, path)


def _is_only_item(text: str, path: KeyPath) -> bool:
    return len(json_splice.value_at(text, path[:-1])) == 1


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is given twice, and saving would lose one")
    return members


def _as_object(value: object, what: str) -> Json:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be an object")
    return value


def _as_list(value: object, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{what} must be a list")
    return value
