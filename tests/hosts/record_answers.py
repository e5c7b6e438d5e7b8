"""Record what the real clients print as workers, into tests/data/worker-answers/.

usage: HOSTS_PREFIX=DIR python -m tests.hosts.record_answers HOST [CASE ...]

The clients are real, and the errors that the scripted model sends them are in provider_errors.py.
"""

import json
import re
import shlex
import sys
import tempfile
from pathlib import Path

from gate_check.hosts import common, registry
from gate_check.hosts.protocol import WorkerJob
from tests.clients import background_step, shell_step, try_session
from tests.hosts import provider_errors
from tests.support import CHECKOUT, Sandbox

FOLDER = CHECKOUT / "tests/data/worker-answers"
VERDICT = {"text": "It works.\nREVIEW: accept"}
# Bulky, and read by nothing.
DROPPED_KEYS = {
    *("tools", "slash_commands", "skills", "agents", "plugins", "memory_paths", "capabilities"),
    *("usage", "modelUsage", "subagent_stats", "stats", "responseHeaders", "transformedContent"),
    *("uuid", "session_id", "sessionID", "timestamp", "written_at", "parentId", "interactionId"),
    *("messaging_socket_path", "toolTelemetry", "stack"),
}
DROPPED_EVENTS = r"model\.|session\.(skills|mcp|tools|background)|.*(_delta|_partial_result)$"
WAIT_FOR_VERDICT = "until grep -q REVIEW[:] $SCRATCH/out; do sleep 0.1; done; sleep 2"
# Clients retry some errors for minutes.
FEW_RETRIES = "export CLAUDE_CODE_MAX_RETRIES=1"


def cases(host):
    """Each case's steps, and a shell line that comes before the client."""
    found = {"done": ([shell_step(host, "echo a >a.txt"), {"text": "I wrote a.txt."}], "")}
    for name in provider_errors.NAMES:
        found[name] = ([provider_errors.step(host, name)], FEW_RETRIES)
    if host in ("claude", "copilot"):
        steps = [background_step(host, WAIT_FOR_VERDICT), VERDICT, {"text": "The shell ended."}]
        found["woken"] = (steps, "")
        found["subagent"] = ([subagent_step(host), {"text": "One."}, {"text": "Two."}], "")
    if host == "claude":
        outside = {"tool": "Write", "input": {"file_path": "../outside.txt", "content": ""}}
        found["ampersand"] = ([shell_step(host, "sleep 500 &"), outside], "")
        for kind in ("deny", "ask"):
            settings = json.dumps({"permissions": {kind: ["Bash(python3 *)"]}})
            write = f"echo '{settings}' >$CLAUDE_CONFIG_DIR/settings.json"
            found[f"{kind}-rule"] = ([shell_step(host, "python3 mend.py")], write)
        found["logged-out"] = ([], "unset ANTHROPIC_API_KEY")
    if host == "codex":
        found["denied"] = ([shell_step(host, "touch .git/mine")], "")
        found["logged-out"] = ([], "unset MOCK_API_KEY")
    if host == "gemini":
        found["logged-out"] = ([], "unset GEMINI_API_KEY")
    if host == "opencode":
        overflow = provider_errors.step(host, "overflow") | {"repeat": False}
        found["compacted"] = ([overflow, VERDICT], "")
    if host == "openclaw":
        found["logged-out"] = ([], "unset OPENCLAW_CONFIG_PATH")
    return found


def subagent_step(host):
    task = {"description": "a", "prompt": "Help."}
    if host == "claude":
        return {"tool": "Agent", "input": task}
    task |= {"agent_type": "general-purpose", "name": "a", "mode": "background"}
    return {"tool": "task", "input": task}


def record(host, steps, preparation):
    with tempfile.TemporaryDirectory() as base:
        project = Sandbox(base)
        project.git("init", "-q")
        job = WorkerJob(project.root, None, Path("brief"), False, False, budget=1800)
        worker = registry.BY_NAME[host].worker_command(job)
        variables = [f"{name}={value}" for name, value in (worker.variables or {}).items()]
        command = shlex.join(["env", *variables, host, *worker.arguments])
        script = f"{preparation}\necho Work. | {command} >$SCRATCH/out"
        done, _ = try_session(project, script, steps)
        out = without_paths(project.read("../out"), project.base)
        events = common.json_events(out)
        err_lines = without_paths(done.err, project.base).splitlines(keepends=True)
        if events:
            err_lines = [line for line in err_lines if "rawError=" in line]
        return {
            "code": done.code,
            "stderr": "".join(err_lines)[-1000:],
            "events": [trimmed(event) for event in events if is_kept(event)],
        }


def without_paths(text, base):
    text = text.replace(str(base), "")
    return re.sub(r"/tmp/[^\s\"\\]*", "/scratch", text)


def is_kept(event):
    return not re.match(DROPPED_EVENTS, event.get("type", ""))


def trimmed(value):
    if isinstance(value, list):
        return [trimmed(item) for item in value]
    if isinstance(value, dict):
        return {key: trimmed(item) for key, item in value.items() if key not in DROPPED_KEYS}
    return value


def save(path, recording):
    """The first line has the exit code and standard error. The rest is standard output."""
    events = recording.pop("events")
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [json.dumps(line, separators=(",", ":")) + "\n" for line in (recording, *events)]
    path.write_text("".join(lines), encoding="utf-8")


def main(host, *names):
    known = cases(host)
    for name in names or known:
        save(FOLDER / host / f"{name}.jsonl", record(host, *known[name]))
        print(host, name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
