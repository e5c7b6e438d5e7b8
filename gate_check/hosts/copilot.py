"""GitHub's Copilot CLI. It also runs the hooks in a project's Claude settings."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from gate_check.base.json_input import dig
from gate_check.hosts import common
from gate_check.hosts.protocol import (
    HOOK_TIMEOUT_SECONDS,
    Answer,
    Event,
    HookLine,
    Hooks,
    Json,
    Payload,
    Roles,
    WorkerCommand,
    WorkerJob,
)

if TYPE_CHECKING:
    from gate_check.hosts.settings import InstalledHook, JsonSettings

_PROJECT_FILE = ".github/hooks/gate-check.json"


class _Hooks(common.DefaultHooks):
    def __init__(self) -> None:
        # Under these names it sends the keys that Claude Code does.
        self.event_names = {
            Event.STOP: "Stop",
            Event.SESSION_START: "SessionStart",
            Event.PROMPT: "UserPromptSubmit",
        }
        self.shared_file = _PROJECT_FILE
        self.local_file = _PROJECT_FILE
        self.user_file = "hooks/gate-check.json"
        self.files_for_the_top = (_PROJECT_FILE,)
        self.project_variables = ("COPILOT_PROJECT_DIR",)
        self.install_notes = (
            "Copilot runs a project's hooks only in a folder that it trusts; "
            "with -p, give it --trust-folder",
        )

    def settings_format(self) -> "JsonSettings":
        from gate_check.hosts.settings import JsonSettings

        return JsonSettings(
            self.event_names,
            _handler,
            group_key=None,
            preamble={"version": 1},
            windows_key="powershell",
        )

    def recognises(self, sent: Json) -> bool:
        """Another host that was started from Copilot's shell has the variable, and no timestamp."""
        is_its_stop = "stop_reason" in sent
        return "timestamp" in sent and (is_its_stop or bool(os.environ.get("COPILOT_CLI")))

    def read_payload(self, sent: Json) -> Payload:
        payload = common.read_payload(NAME, sent)
        return payload._replace(is_subagent=bool(sent.get("agent_id")))

    def session_start_answer(self, reminder: str) -> str:
        return json.dumps({"additionalContext": reminder})

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        settings = self.settings_format().load(file)
        if settings.get("disableAllHooks"):
            return "it sets disableAllHooks; delete that"
        return common.why_version_is_wrong(settings)

    def check_trust(self, file: Path, hook: "InstalledHook") -> str | None:
        if hook.event is not Event.STOP or file.is_relative_to(home()):
            return None
        return self.install_notes[0]


def _handler(line: HookLine) -> Json:
    return {
        "type": "command",
        "command": line.posix,
        "powershell": line.powershell,
        "timeout": HOOK_TIMEOUT_SECONDS,
    }


NAME = "copilot"
PROGRAM = "copilot"
LAIZY_NAME: str | None = None
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = True
SESSION_VARIABLES: tuple[str, ...] = ("COPILOT_AGENT_SESSION_ID",)
SHELL_VARIABLES: tuple[str, ...] = ("COPILOT_CLI",)
SESSION_IS_FOUND_BY_PROCESS = True  # a subagent's shell has an id that no hook is given
PRIVATE_FILES: tuple[str, ...] = (_PROJECT_FILE,)
HOOKS: Hooks | None = _Hooks()
ROLES: Roles | None = None


def home() -> Path:
    return common.home("COPILOT_HOME", ".copilot")


def worker_command(job: WorkerJob) -> WorkerCommand:
    """Without all paths, it refuses to call a program that is outside the project."""
    words = ["--output-format", "json", "--no-ask-user", *common.model_option(job.model)]
    words += ["--allow-all-tools", "--allow-all-paths"]
    if job.read_only:
        words.append("--deny-tool=write")
    elif job.skip_permissions:
        words.append("--allow-all-urls")
    return WorkerCommand(words, has_answered=_has_answered)


def _has_answered(events: list[Json]) -> bool:
    """Whether it is idle, and no subagent is left whose news would wake it."""
    is_idle = False
    subagents = set()
    for event in events:
        kind = event.get("type")
        call = str(dig(event, "data", "toolCallId"))
        if kind == "subagent.started":
            subagents.add(call)
        elif kind in ("subagent.completed", "subagent.failed"):
            subagents.discard(call)
        elif kind in ("assistant.idle", "assistant.turn_start") and not event.get("agentId"):
            is_idle = kind == "assistant.idle"
    return is_idle and not subagents


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, _read_events)


def _read_events(events: list[Json]) -> Answer:
    """A background shell that ends wakes it, so it may give several final replies."""
    replies = []
    outage = None
    for event in events:
        if event.get("agentId"):  # a subagent's
            continue
        content = dig(event, "data", "content")
        if event.get("type") == "assistant.message" and content:
            outage = None
            if not dig(event, "data", "toolRequests"):
                replies.append(str(content))
        elif event.get("type") == "session.error":
            outage = str(dig(event, "data", "message"))
    return Answer("\n".join(replies), outage=outage)
