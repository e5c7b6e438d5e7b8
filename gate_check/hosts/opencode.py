"""OpenCode. It has no hooks, so a plugin of ours calls them: `hooks/opencode-plugin.js`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from gate_check.base.json_input import dig
from gate_check.hosts import common
from gate_check.hosts.protocol import (
    Answer,
    Event,
    Hooks,
    Json,
    Payload,
    Roles,
    WorkerCommand,
    WorkerJob,
)

if TYPE_CHECKING:
    from gate_check.hosts.plugin_file import PluginFile

_PROJECT_FILE = ".opencode/plugins/gate-check.js"


class _Hooks(common.DefaultHooks):
    def __init__(self) -> None:
        self.event_names = {
            Event.STOP: "stop",
            Event.SESSION_START: "resume",
            Event.PROMPT: "prompt",
        }
        self.shared_file = _PROJECT_FILE
        self.local_file = _PROJECT_FILE
        self.user_file = "plugins/gate-check.js"
        self.files_for_the_top = (_PROJECT_FILE,)
        self.uses_powershell = False

    def settings_format(self) -> "PluginFile":
        from gate_check.hosts.plugin_file import PluginFile

        return PluginFile("hooks/opencode-plugin.js", self.event_names)

    def read_payload(self, sent: Json) -> Payload:
        payload = common.read_payload(NAME, sent, turn_key="turn")
        return payload._replace(is_provisional=sent.get("provisional") is True)


NAME = "opencode"
PROGRAM = "opencode"
LAIZY_NAME: str | None = None
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = True
SESSION_VARIABLES: tuple[str, ...] = ("OPENCODE_SESSION_ID",)  # our plugin sets it
SHELL_VARIABLES: tuple[str, ...] = ("OPENCODE",)
SESSION_IS_FOUND_BY_PROCESS = False
PRIVATE_FILES: tuple[str, ...] = (_PROJECT_FILE,)
HOOKS: Hooks | None = _Hooks()
ROLES: Roles | None = None


def home() -> Path:
    return common.home("XDG_CONFIG_HOME", ".config") / "opencode"


def worker_command(job: WorkerJob) -> WorkerCommand:
    """A permission that it would have to ask for ends its run, so each is settled here."""
    words = ["run", "--format", "json", "--dir", str(job.root), *common.model_option(job.model)]
    permissions = {"external_directory": "allow"}
    if job.read_only:
        permissions["edit"] = "deny"
    elif job.skip_permissions:
        words.append("--auto")
    return WorkerCommand(words, {"OPENCODE_PERMISSION": json.dumps(permissions)})


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, _read_events)


def _read_events(events: list[Json]) -> Answer:
    text = ""
    cost = 0.0
    outage = None
    has_recovered = False
    for event in events:
        if event.get("type") == "text" and not dig(event, "part", "synthetic"):
            text = str(dig(event, "part", "text") or "")
        elif event.get("type") == "step_finish":
            cost += common.cost(dig(event, "part", "cost"))
        elif event.get("type") == "step_start" and outage:
            # It goes on after some errors, as by compacting its context, but still exits 1.
            outage = None
            has_recovered = True
        elif event.get("type") == "error":
            message = dig(event, "error", "data", "message") or dig(event, "error", "name")
            outage = str(message)
            has_recovered = False
    return Answer(text, cost, outage, has_recovered=has_recovered)
