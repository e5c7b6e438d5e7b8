"""Claude Code."""

import json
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
    from gate_check.hosts.settings import JsonSettings

_LOCAL_SETTINGS = ".claude/settings.local.json"
_PLAN_TOOL = "ExitPlanMode"
_REVIEWER_TOOLS = ("Read", "Grep", "Glob", "Bash", "WebFetch", "WebSearch")
_VITAL_TOOLS = {"Bash", "Write", "Edit"}
_WORKER_ADVICE = (
    "Your run ends with your final reply, and background commands end with it, so never stop to "
    "wait for one. To start a server, use run_in_background: a command that ends in & is denied. "
    "Write scratch files with Bash, in a folder from mktemp -d."
)


class _Hooks(common.DefaultHooks):
    """It recognises no payload, since others send the same keys. It gets the unclaimed ones."""

    def __init__(self) -> None:
        self.event_names = {
            Event.STOP: "Stop",
            Event.SESSION_START: "SessionStart",
            Event.PROMPT: "UserPromptSubmit",
            Event.PLAN_APPROVED: "PostToolUse",
        }
        self.shared_file = ".claude/settings.json"
        self.local_file = _LOCAL_SETTINGS
        self.user_file = "settings.json"
        self.files_for_the_top = (_LOCAL_SETTINGS,)
        self.project_variables = ("CLAUDE_PROJECT_DIR",)
        self.line_names_the_host = False
        self.submits_a_block_as_a_prompt = False
        self.uses_powershell = False

    def settings_format(self) -> "JsonSettings":
        from gate_check.hosts.settings import JsonSettings

        matchers = {Event.PLAN_APPROVED: _PLAN_TOOL}
        return JsonSettings(self.event_names, _handler, group_key="hooks", matchers=matchers)

    def read_payload(self, sent: Json) -> Payload:
        payload = common.read_payload(NAME, sent, turn_key="prompt_id")
        plan = _approved_plan(sent)
        if plan:
            return payload._replace(prompt=UserPrompt(plan, is_plan=True, begins_a_turn=False))
        return payload

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        for other in files_in_force:
            try:
                settings = self.settings_format().load(other)
            except GateCheckError:
                continue
            if settings.get("disableAllHooks"):
                return f"{other} sets disableAllHooks; delete that"
        return None


def _approved_plan(sent: Json) -> str | None:
    """The tool has a response only once the user has approved."""
    if sent.get("tool_name") != _PLAN_TOOL or sent.get("agent_id"):
        return None
    plan = dig(sent, "tool_response", "plan")
    if not isinstance(plan, str) or dig(sent, "tool_response", "isAgent"):
        return None
    return plan


def _handler(line: HookLine) -> Json:
    return {"type": "command", "command": line.posix, "timeout": HOOK_TIMEOUT_SECONDS}


class _Roles:
    folder = "agents"
    suffix = ".md"

    def definition(
        self, *, name: str, description: str, prompt: str, read_only: bool, comment: str
    ) -> str:
        lines = ["---", f"# {comment}", f"name: {name}", f"description: {json.dumps(description)}"]
        if read_only:
            lines.append(f"tools: {', '.join(_REVIEWER_TOOLS)}")
        lines += ["---", "", prompt]
        return "\n".join(lines) + "\n"


NAME = "claude"
PROGRAM = "claude"
LAIZY_NAME: str | None = "claude-code"
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = False
SESSION_VARIABLES: tuple[str, ...] = ("CLAUDE_CODE_SESSION_ID",)
SHELL_VARIABLES: tuple[str, ...] = ("CLAUDECODE",)
SESSION_IS_FOUND_BY_PROCESS = False
PRIVATE_FILES: tuple[str, ...] = (_LOCAL_SETTINGS,)
HOOKS: Hooks | None = _Hooks()
ROLES: Roles | None = _Roles()


def home() -> Path:
    return common.home("CLAUDE_CONFIG_DIR", ".claude")


def worker_command(job: WorkerJob) -> WorkerCommand:
    words = ["--print", "--output-format", "stream-json", "--verbose"]
    words += ["--append-system-prompt", _WORKER_ADVICE, *common.model_option(job.model)]
    if job.read_only:
        words += ["--permission-mode", "dontAsk"]
        words += ["--disallowedTools", "Write,Edit,NotebookEdit"]
        words += ["--allowedTools", ",".join(_REVIEWER_TOOLS)]
    elif job.skip_permissions:
        words.append("--dangerously-skip-permissions")
    else:
        words += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read"]
    return WorkerCommand(words, has_answered=_has_answered)


def _has_answered(events: list[Json]) -> bool:
    """Whether a turn has ended, and no agent is left whose news would begin another."""
    turn_has_ended = False
    tasks: list[object] = []
    for event in events:
        if event.get("type") == "result":
            turn_has_ended = not event.get("queued_turn_count")
        elif event.get("type") == "assistant" or event.get("subtype") == "init":
            turn_has_ended = False
        elif event.get("subtype") == "background_tasks_changed":
            tasks = _items(event, "tasks")
    awaits_an_agent = any(common.is_agent(str(dig(task, "task_type"))) for task in tasks)
    return turn_has_ended and not awaits_an_agent


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, _read_events)


def _read_events(events: list[Json]) -> Answer:
    """A background task that ends begins another turn, and each turn has a result."""
    replies = []
    cost = 0.0
    outage = None
    for result in events:
        if result.get("type") != "result":
            continue
        text = str(result.get("result") or "")
        cost = common.cost(result.get("total_cost_usd"))  # of all turns so far
        outage = None
        # The subtype is `success` even after an API error.
        if result.get("subtype") == "success" and result.get("is_error"):
            outage = text or "API error"
        elif text:
            replies.append(text)
    return Answer("\n".join(replies), cost, outage, denied=_denied_tools(events))


def _denied_tools(events: list[Json]) -> str | None:
    """Say which vital tools the settings denied. Claude exits 0 even if all of them were.

    What it denies of its own accord, such as a command that ends in `&`, can be done another way,
    and no setting would allow it.
    """
    calls = _calls_denied_by_rules(events)
    tools = set()
    for event in events:
        for denial in _items(event, "permission_denials"):
            if str(dig(denial, "tool_use_id")) in calls:
                tools.add(str(dig(denial, "tool_name")))
    tools &= _VITAL_TOOLS
    if not tools:
        return None
    return (
        f"claude was denied {', '.join(sorted(tools))}; remove the rule from permissions.deny or "
        "permissions.ask in Claude's settings"
    )


def _calls_denied_by_rules(events: list[Json]) -> set[str]:
    calls = set()
    for event in events:
        # A rule under `ask` shows only here.
        if event.get("decision_reason_type") == "rule":
            calls.add(str(event.get("tool_use_id")))
        for outcome in _items(event, "tool_result_meta"):
            if dig(outcome, "refused_by") == "rule":
                calls.add(str(dig(outcome, "id")))
    return calls


def _items(event: Json, key: str) -> list[object]:
    value = event.get(key)
    if isinstance(value, list):
        return value
    return []
