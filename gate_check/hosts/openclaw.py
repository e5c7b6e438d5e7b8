"""OpenClaw. It takes the skill and can be a worker, but has no hooks and no agent files."""

import re
from pathlib import Path

from gate_check.base.json_input import dig
from gate_check.hosts import common
from gate_check.hosts.protocol import Answer, Hooks, Json, Roles, WorkerCommand, WorkerJob

NAME = "openclaw"
PROGRAM = "openclaw"
LAIZY_NAME: str | None = None
SKILLS_FOLDER = "skills"
READS_SHARED_SKILLS = True
SESSION_VARIABLES: tuple[str, ...] = ()
SHELL_VARIABLES: tuple[str, ...] = ()
SESSION_IS_FOUND_BY_PROCESS = False
PRIVATE_FILES: tuple[str, ...] = ()
HOOKS: Hooks | None = None
ROLES: Roles | None = None


def home() -> Path:
    return common.home("OPENCLAW_STATE_DIR", ".openclaw")


def worker_command(job: WorkerJob) -> WorkerCommand:
    words = ["agent", "exec", "--message-file", "-", "--cwd", str(job.root), "--json"]
    words += ["--timeout", str(job.budget)]  # its own is 600 s
    return WorkerCommand(words + common.model_option(job.model))


def read_answer(code: int, out: str, err: str) -> Answer:
    return common.read_json_output(NAME, code, out, err, lambda events: _read_events(events, err))


def _read_events(events: list[Json], log: str) -> Answer:
    result = events[-1]
    error = dig(result, "error", "message")
    outage = None
    if error and result.get("status") != "timeout":
        outage = str(error)
        # It calls a usage limit a rate limit. Only its log has the provider's words.
        provider_errors = re.findall(r"rawError=(.+)", log)
        if provider_errors and "rate limit" in outage:
            outage = provider_errors[-1]
    return Answer(str(result.get("final") or ""), common.cost(result.get("costUsd")), outage)
