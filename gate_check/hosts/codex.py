"""OpenAI's Codex CLI."""

import json
import re
import sys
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
    StopDecision,
    UserPrompt,
    WorkerCommand,
    WorkerJob,
)
from gate_check.system import fs, worktree

if TYPE_CHECKING:
    from gate_check.hosts.settings import InstalledHook, JsonSettings

_APPROVES_THE_PLAN = "Implement the plan."
_BEFORE_PLAN_FILE = "Read the approved plan at "
_LARGEST_PLAN = 8 << 20
_TRUST_NAMES = {Event.STOP: "stop", Event.PROMPT: "user_prompt_submit"}
_BLOCK_HINT = " To wait for a subagent, call wait_agent; do not stop."
_HOW_TO_TRUST = "start `codex` in the project, trust the project, and review the hook (/hooks)"
_SANDBOX_REFUSAL = r"Read-only file system|bwrap:|sandbox_apply: |sandbox.{0,20}denied"


class _Hooks(common.DefaultHooks):
    def __init__(self) -> None:
        self.event_names = {
            Event.STOP: "Stop",
            Event.SESSION_START: "SessionStart",
            Event.PROMPT: "UserPromptSubmit",
        }
        self.shared_file = ".codex/hooks.json"
        self.local_file = self.shared_file
        self.user_file = "hooks.json"
        self.line_names_the_host = False
        self.submits_a_block_as_a_prompt = False
        self.asks_trust_in_every_hook = True
        self.install_notes = (
            "Codex skips a hook, silently, until you trust it. "
            "Start `codex` here and review it (/hooks)",
        )

    def project_folder(self, root: Path) -> Path:
        """In a linked worktree, Codex reads only the main checkout's settings."""
        from gate_check.system import git

        top = worktree.find_top(root)
        if not top or not worktree.is_linked(top):
            return root
        git_folder = top / git.line(top, "rev-parse", "--git-common-dir")
        return git_folder.resolve().parent / root.relative_to(top)

    def settings_format(self) -> "JsonSettings":
        from gate_check.hosts.settings import JsonSettings

        return JsonSettings(
            self.event_names, _handler, group_key="hooks", windows_key="commandWindows"
        )

    def recognises(self, sent: Json) -> bool:
        return "turn_id" in sent

    def read_payload(self, sent: Json) -> Payload:
        """Only the transcript says that a turn is for planning, and what the plan was."""
        payload = common.read_payload(NAME, sent, turn_key="turn_id")
        attached = _attached_plan(payload.prompt)
        if attached:
            return payload._replace(prompt=UserPrompt(attached, is_plan=True))
        transcript = common.first_text(sent, "transcript_path")
        if not transcript or (payload.prompt and payload.prompt.text != _APPROVES_THE_PLAN):
            return payload
        from gate_check.hosts import codex_transcript

        if payload.prompt:
            plan = codex_transcript.last_plan(transcript)
            if plan:
                return payload._replace(prompt=UserPrompt(plan, is_plan=True))
        elif codex_transcript.is_planning(transcript, payload.turn):
            return payload._replace(planning=True)
        return payload

    def stop_answer(self, decision: StopDecision) -> str:
        return common.stop_answer(decision, hint=_BLOCK_HINT)

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        unknown_keys = self.settings_format().load(file).keys() - {"hooks", "description"}
        if unknown_keys:
            return f"Codex drops the whole file because of its key {min(unknown_keys)}; delete that"
        return None

    def check_trust(self, file: Path, hook: "InstalledHook") -> str | None:
        config = _read_config()
        group, index = hook.position
        state = dig(config, "hooks", "state", f"{file}:{_TRUST_NAMES[hook.event]}:{group}:{index}")
        if False in (dig(config, "features", "hooks"), dig(state, "enabled")):
            raise GateCheckError(
                "the hook is turned off in Codex's config.toml; turn it on (/hooks)"
            )
        if not dig(state, "trusted_hash") or not _is_in_trusted_folder(file, config):
            raise GateCheckError(
                f"Codex skips a hook in silence until you trust it; {_HOW_TO_TRUST}"
            )
        return f"the hook was trusted once. If its command has changed since, {_HOW_TO_TRUST}"


def _attached_plan(prompt: UserPrompt | None) -> str | None:
    """A plan that is approved with a clear context reaches a new session as a file."""
    if not prompt or not prompt.text.startswith(_BEFORE_PLAN_FILE):
        return None
    file = Path(prompt.text.removeprefix(_BEFORE_PLAN_FILE).removesuffix(" and implement it."))
    if file.name != "approved-plan.md" or file.parent.parent.name != "attachments":
        return None
    try:
        return fs.read(file, _LARGEST_PLAN).decode("utf-8", "replace")
    except (GateCheckError, ValueError):
        return None


def _handler(line: HookLine) -> Json:
    handler = {"type": "command", "command": line.posix, "timeout": HOOK_TIMEOUT_SECONDS}
    # Only there, since Codex drops its trust in a hook that changes.
    if sys.platform == "win32":
        handler["commandWindows"] = line.powershell
    return handler


def _read_config() -> Json:
    import tomllib

    try:
        return tomllib.loads((home() / "config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def _is_in_trusted_folder(file: Path, config: Json) -> bool:
    if file.parent == home():
        return True
    levels = [dig(config, "projects", str(folder), "trust_level") for folder in file.parents]
    return "trusted" in levels


class _Roles:
    folder = "agents"
    suffix = ".toml"

    def definition(
        self, *, name: str, description: str, prompt: str, read_only: bool, comment: str
    ) -> str:
        keys = {"name": name, "description": description, "developer_instructions": prompt}
        if read_only:
            # In `read-only` there is no temporary folder, which even `--status` needs.
            keys["sandbox_mode"] = "workspace-write"
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items()]
        return f"# {comment}\n" + "".join(lines)


NAME = "codex"
PROGRAM = "codex"
LAIZY_NAME: str | None = "codex-cli"
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = True
# A subagent has a thread of its own, but the Stop hook knows it by its parent's session.
SESSION_VARIABLES: tuple[str, ...] = ("CODEX_SESSION_ID", "CODEX_THREAD_ID")
SHELL_VARIABLES: tuple[str, ...] = ()
SESSION_IS_FOUND_BY_PROCESS = False
PRIVATE_FILES: tuple[str, ...] = ()
HOOKS: Hooks | None = _Hooks()
ROLES: Roles | None = _Roles()


def home() -> Path:
    return common.home("CODEX_HOME", ".codex")


def worker_command(job: WorkerJob) -> WorkerCommand:
    """A reviewer is not given `read-only`, which has no temporary folder."""
    words = ["exec", "--json"]
    if job.skip_permissions and not job.read_only:
        words.append("--dangerously-bypass-approvals-and-sandbox")
    else:
        words += ["--sandbox", "workspace-write"]
    words += ["--skip-git-repo-check", *common.model_option(job.model), "-C", str(job.root), "-"]
    return WorkerCommand(words)


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, _read_events)


def _read_events(events: list[Json]) -> Answer:
    text = None
    outage = None
    denied = None
    for event in events:
        # Items of type `error` include mere warnings, so only a failed turn is an outage.
        if event.get("type") == "turn.failed":
            outage = str(dig(event, "error", "message"))
        elif event.get("type") == "item.completed":
            item = event.get("item")
            if dig(item, "type") == "agent_message":
                text = str(dig(item, "text"))
            if re.search(_SANDBOX_REFUSAL, str(dig(item, "aggregated_output"))):
                denied = (
                    "codex's sandbox refused its commands; "
                    "mend the sandbox, or give --skip-permissions"
                )
    if text is None and outage is None and events[-1].get("type") == "error":
        # It ended while it was still reconnecting.
        outage = str(events[-1].get("message"))
    return Answer(text or "", outage=outage, denied=denied)
