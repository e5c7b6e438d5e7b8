"""Cursor, as its documentation describes it. It also runs the hooks in Claude's settings."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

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
    StopDecision,
    WorkerCommand,
    WorkerJob,
)
from gate_check.system import environment

if TYPE_CHECKING:
    from gate_check.hosts.settings import JsonSettings

_PROJECT_FILE = ".cursor/hooks.json"
_MOST_WORKSPACES = 20


class _Hooks(common.DefaultHooks):
    def __init__(self) -> None:
        self.event_names = {
            Event.STOP: "stop",
            Event.SESSION_START: "sessionStart",
            Event.PROMPT: "beforeSubmitPrompt",
        }
        self.shared_file = _PROJECT_FILE
        self.local_file = _PROJECT_FILE
        self.user_file = "hooks.json"
        self.files_for_the_top = (_PROJECT_FILE,)
        self.project_variables = ("CURSOR_PROJECT_DIR",)
        self.install_notes = ("Cursor runs a project's hooks only in a workspace that it trusts",)

    def settings_format(self) -> "JsonSettings":
        from gate_check.hosts.settings import JsonSettings

        return JsonSettings(self.event_names, _handler, group_key=None, preamble={"version": 1})

    def recognises(self, sent: Json) -> bool:
        return "cursor_version" in sent or "conversation_id" in sent

    def read_payload(self, sent: Json) -> Payload:
        payload = common.read_payload(NAME, sent)
        continuing = None
        stop_id = ""
        loop_count = sent.get("loop_count")
        if isinstance(loop_count, int):
            continuing = loop_count > 0
            stop_id = f"{common.first_text(sent, 'generation_id')[:100]} {loop_count}"
        folders = list(filter(None, [payload.cwd, *_workspaces(sent)])) or [""]
        source = payload.source
        if not source and "status" not in sent and "loop_count" not in sent:
            source = "clear"  # a new chat is how its users clear one
        return payload._replace(
            cwd=folders[0],
            other_folders=tuple(folders[1:]),
            session=common.first_text(sent, "conversation_id") or payload.session,
            continuing=continuing,
            stop_id=stop_id,
            source=source,
            was_interrupted=sent.get("status") in ("aborted", "error"),
        )

    def stop_answer(self, decision: StopDecision) -> str:
        """It has no way to tell the user anything."""
        if not decision.block_reason:
            return ""
        return json.dumps({"followup_message": decision.block_reason})

    def session_start_answer(self, reminder: str) -> str:
        return json.dumps({"additional_context": reminder})

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        return common.why_version_is_wrong(self.settings_format().load(file))


def _workspaces(sent: Json) -> list[str]:
    listed = sent.get("workspace_roots")
    if not isinstance(listed, list):
        return []
    folders = [folder for folder in listed[:_MOST_WORKSPACES] if isinstance(folder, str)]
    if sys.platform == "win32":
        return [re.sub(r"^/(?=[A-Za-z]:)", "", folder) for folder in folders]
    return folders


def _handler(line: HookLine) -> Json:
    handler: Json = {"command": line.native, "timeout": HOOK_TIMEOUT_SECONDS}
    if line.event is Event.STOP:
        handler["loop_limit"] = None  # its own 5 would end a turn that is making progress
    return handler


NAME = "cursor"
PROGRAM = "agent"
LAIZY_NAME: str | None = None
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = True
SESSION_VARIABLES: tuple[str, ...] = ("CURSOR_CONVERSATION_ID",)
SHELL_VARIABLES: tuple[str, ...] = ("CURSOR_AGENT",)
SESSION_IS_FOUND_BY_PROCESS = False
PRIVATE_FILES: tuple[str, ...] = ()
HOOKS: Hooks | None = _Hooks()
ROLES: Roles | None = None


def home() -> Path:
    return environment.home().absolute() / ".cursor"


def worker_command(job: WorkerJob) -> WorkerCommand:
    """It takes its prompt as an argument, for which a brief may be too long.

    A reviewer is not given `--mode ask`, in which it could write no scratch file.
    """
    words = ["--print", "--trust", "--output-format", "json", *common.model_option(job.model)]
    words.append("--force")
    words.append(f"Your whole task is in the file {job.brief}. Read it, and do as it says.")
    return WorkerCommand(words)


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, _read_events)


def _read_events(events: list[Json]) -> Answer:
    return Answer(common.first_text(events[-1], "result"))
