"""What several hosts do in the same way."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gate_check.base import json_input
from gate_check.hosts.protocol import Answer, Json, Payload, StopDecision, UserPrompt
from gate_check.system import environment

if TYPE_CHECKING:
    from gate_check.hosts.settings import InstalledHook

_FROM_THE_HOST = "<task-notification>"


class DefaultHooks:
    """What a host's `Hooks` need not say, if it does as most do."""

    files_for_the_top: tuple[str, ...] = ()
    project_variables: tuple[str, ...] = ()
    install_notes: tuple[str, ...] = ()
    asks_trust_in_every_hook = False
    line_names_the_host = True
    submits_a_block_as_a_prompt = True
    uses_powershell = True

    def project_folder(self, root: Path) -> Path:
        return root

    def recognises(self, sent: Json) -> bool:
        return False

    def stop_answer(self, decision: StopDecision) -> str:
        return stop_answer(decision)

    def session_start_answer(self, reminder: str) -> str:
        return reminder

    def why_disabled(self, file: Path, files_in_force: list[Path]) -> str | None:
        return None

    def check_trust(self, file: Path, hook: "InstalledHook") -> str | None:
        return None


def home(variable: str, default_name: str) -> Path:
    """The folder that `variable` names, or else `default_name` in the user's home."""
    folder = os.environ.get(variable) or environment.home() / default_name
    return Path(folder).absolute()


def first_text(sent: Json, *keys: str) -> str:
    """The value of the first of these keys that holds a string, or an empty one."""
    for key in keys:
        value = sent.get(key)
        if isinstance(value, str):
            return value
    return ""


def read_payload(host: str, sent: Json, *, turn_key: str = "") -> Payload:
    """Read a payload in the form that Claude Code began and other hosts copied."""
    continuing = sent.get("stop_hook_active")
    if not isinstance(continuing, bool):
        continuing = None
    tasks = sent.get("background_tasks")
    return Payload(
        host=host,
        cwd=first_text(sent, "cwd"),
        session=first_text(sent, "session_id", "sessionId") or "anonymous",
        turn=first_text(sent, turn_key)[:100],
        continuing=continuing,
        source=first_text(sent, "source"),
        planning=first_text(sent, "permission_mode") == "plan",
        awaiting_agents=isinstance(tasks, list) and any(map(_is_running_agent, tasks)),
        prompt=_typed_prompt(sent),
        stop_id=_stop_id(sent),
    )


def _stop_id(sent: Json) -> str:
    """When the host stopped, or else how long its transcript was by then."""
    timestamp = first_text(sent, "timestamp")
    if timestamp:
        return timestamp[:100]
    try:
        return str(os.path.getsize(first_text(sent, "transcript_path")))
    except (OSError, ValueError):
        return ""


def _typed_prompt(sent: Json) -> UserPrompt | None:
    """A subagent's brief and the news that one has ended also come as prompts."""
    text = sent.get("prompt")
    if not isinstance(text, str) or sent.get("agent_id"):
        return None
    if text.lstrip().startswith(_FROM_THE_HOST):
        return None
    return UserPrompt(text)


def _is_running_agent(task: object) -> bool:
    """Whether a background task is an agent at work. A shell, such as a server, may never end."""
    if not isinstance(task, dict):
        return False
    if task.get("status", "running") not in ("running", "pending"):
        return False
    return is_agent(str(task.get("type")))


def is_agent(kind: str) -> bool:
    """Whether a background task of this kind is an agent."""
    return "agent" in kind or "workflow" in kind or "teammate" in kind


def stop_answer(decision: StopDecision, *, hint: str = "") -> str:
    """Write a decision in the form that goes with `read_payload`. `hint` ends a block's reason."""
    answer = {}
    if decision.block_reason:
        answer["decision"] = "block"
        answer["reason"] = decision.block_reason + hint
    if decision.user_message:
        answer["systemMessage"] = decision.user_message
    if not answer:
        return ""
    return json.dumps(answer, separators=(",", ":"))


def why_version_is_wrong(settings: Json) -> str | None:
    if settings.get("version") != 1:
        return 'the file needs `"version": 1`; add that'
    return None


def model_option(model: str | None) -> list[str]:
    if model:
        return ["--model", model]
    return []


def read_json_output(
    host: str, code: int, out: str, err: str, read_events: Callable[[list[Json]], Answer]
) -> Answer:
    """Read a worker that prints JSON objects.

    `read_events` is given at least one. It reports any error as an outage, in the host's own words.
    """
    from gate_check.hosts import worker_errors

    events = json_events(out)
    if not events:
        if code <= 0:
            return Answer(out)
        return worker_errors.without_events(host, code, out, err)
    answer = read_events(events)
    return worker_errors.classify(host, answer)


def json_events(out: str) -> list[Json]:
    """The objects in the output: one a line, or a single one that is spread over lines."""
    if out.startswith("{\n"):
        pieces = [out]
    else:
        pieces = out.split("\n")
    parsed = [json_input.parse_object(piece) for piece in pieces]
    return [event for event in parsed if event is not None]


def cost(value: object) -> float:
    """A reported cost in dollars, or 0 if it cannot be one."""
    if isinstance(value, int | float) and 0 <= value < 1e6:
        return float(value)
    return 0
