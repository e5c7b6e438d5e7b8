"""Google's Gemini CLI."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from gate_check.base.errors import GateCheckError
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
    UserPrompt,
    WorkerCommand,
    WorkerJob,
)

if TYPE_CHECKING:
    from gate_check.hosts.settings import InstalledHook, JsonSettings

_ADDED_CONTEXT = r"(?s)\A\s*<hook_context>.*?</hook_context>\s*"
_TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
_HOW_TO_TRUST = "start `gemini` there and trust the folder, or install with --global"


class _Hooks(common.DefaultHooks):
    def __init__(self) -> None:
        self.event_names = {
            Event.STOP: "AfterAgent",
            Event.SESSION_START: "SessionStart",
            Event.PROMPT: "BeforeAgent",
        }
        self.shared_file = ".gemini/settings.json"
        self.local_file = self.shared_file
        self.user_file = "settings.json"
        self.project_variables = ("GEMINI_PROJECT_DIR",)
        self.install_notes = (
            "Gemini runs a project's hooks only if it is started in that folder, and trusts it",
        )

    def settings_format(self) -> "JsonSettings":
        from gate_check.hosts.settings import JsonSettings

        return JsonSettings(self.event_names, _handler, group_key="hooks", allows_comments=True)

    def recognises(self, sent: Json) -> bool:
        return sent.get("hook_event_name") in ("AfterAgent", "BeforeAgent")

    def read_payload(self, sent: Json) -> Payload:
        payload = common.read_payload(NAME, sent)
        # It says false again once a tool has run, so only true tells anything.
        payload = payload._replace(continuing=payload.continuing or None)
        if payload.prompt:
            typed = re.sub(_ADDED_CONTEXT, "", payload.prompt.text)
            return payload._replace(prompt=UserPrompt(typed))
        return payload

    def session_start_answer(self, reminder: str) -> str:
        context = {"hookEventName": "SessionStart", "additionalContext": reminder}
        return json.dumps({"hookSpecificOutput": context})

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        for other in files_in_force:
            try:
                enabled = dig(self.settings_format().load(other), "hooksConfig", "enabled")
            except GateCheckError:
                continue
            if enabled is False:
                return f"{other} sets hooksConfig.enabled to false; delete that"
            if enabled:
                break  # the narrowest file decides
        return None

    def check_trust(self, file: Path, hook: "InstalledHook") -> str | None:
        if hook.event is not Event.STOP or file.parent == home() or _is_trusted(file.parent.parent):
            return None
        return f"Gemini skips a project's hooks unless it trusts the folder; {_HOW_TO_TRUST}"


def _is_trusted(folder: Path) -> bool:
    from gate_check.base import json_input

    if os.environ.get(_TRUST_VARIABLE) == "true":
        return True
    try:
        rules = json_input.parse_object((home() / "trustedFolders.json").read_bytes())
    except OSError:
        return False
    for path in (folder, *folder.parents):
        rule = dig(rules, str(path))
        if rule:
            return rule in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _handler(line: HookLine) -> Json:
    return {"type": "command", "command": line.native, "timeout": HOOK_TIMEOUT_SECONDS * 1000}


NAME = "gemini"
PROGRAM = "gemini"
LAIZY_NAME: str | None = None
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = True
SESSION_VARIABLES: tuple[str, ...] = ()
SHELL_VARIABLES: tuple[str, ...] = ("GEMINI_CLI",)
SESSION_IS_FOUND_BY_PROCESS = True
PRIVATE_FILES: tuple[str, ...] = ()
HOOKS: Hooks | None = _Hooks()
ROLES: Roles | None = None


def home() -> Path:
    return common.home("GEMINI_CLI_HOME", "") / ".gemini"


def worker_command(job: WorkerJob) -> WorkerCommand:
    """No mode but `yolo` runs every command. The loop voids a review that changes files."""
    words = ["--output-format", "stream-json", "--approval-mode", "yolo"]
    return WorkerCommand(words + common.model_option(job.model), {_TRUST_VARIABLE: "true"})


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, _read_events)


def _read_events(events: list[Json]) -> Answer:
    text = ""
    outage = None
    for event in events:
        if event.get("type") == "tool_use":
            text = ""
        elif event.get("type") == "message" and event.get("role") == "assistant":
            text += common.first_text(event, "content")
        elif event.get("type") == "result" and event.get("status") == "error":
            outage = str(dig(event, "error", "message"))
    return Answer(text, outage=outage)
