"""Hooks that are written as a JavaScript plugin, in a file that is all ours."""

import json
import re

from gate_check.base import json_input
from gate_check.hosts.protocol import Event, HookLine
from gate_check.hosts.settings import InstalledHook
from gate_check.system import installation

_COMMANDS = r"(?ms)^const GATE_CHECK_COMMANDS = JSON\.parse\(String\.raw`(.*?)`\)"


class PluginFile:
    """A `SettingsFormat`. Each edit writes the template afresh, around the commands."""

    empty = ""

    def __init__(self, template: str, event_names: dict[Event, str]) -> None:
        self._template = template
        self._event_names = event_names

    def hooks(self, text: str) -> list[InstalledHook]:
        commands = _commands_in(text)
        return [
            InstalledHook(event, str(commands[name]), ())
            for event, name in self._event_names.items()
            if name in commands
        ]

    def add(self, text: str | None, line: HookLine) -> str:
        commands = _commands_in(text or "")
        commands[self._event_names[line.event]] = line.posix
        return self._with(commands)

    def replace(self, text: str, hook: InstalledHook, line: HookLine) -> str:
        return self.add(text, line)

    def remove(self, text: str, hook: InstalledHook) -> str | None:
        commands = _commands_in(text)
        del commands[self._event_names[hook.event]]
        if not commands:
            return None
        return self._with(commands)

    def _with(self, commands: dict[str, object]) -> str:
        """The JSON is in a template string, which no formatter rewrites."""
        written = json.dumps(commands, indent=2).replace("`", "\\u0060").replace("$", "\\u0024")
        template = installation.asset(self._template).read_text(encoding="utf-8")
        return template.replace("@COMMANDS@", written)


def _commands_in(text: str) -> dict[str, object]:
    if not text.strip():
        return {}
    match = re.search(_COMMANDS, text)
    commands = None
    if match:
        commands = json_input.parse_object(match[1])
    if commands is None:
        raise ValueError("it is not the plugin that gate-check writes")
    return commands
