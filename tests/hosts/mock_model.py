#!/usr/bin/env python3
"""A scripted model for the real clients that install.sh installs. Standard library only.

usage (inside isolate.sh): mock_model.py STEPS_JSON COMMAND [ARG ...]

Serves the Messages, Responses, Chat Completions and Gemini APIs on 127.0.0.1, points every
client at it, runs COMMAND and exits with its status. Requests are appended to
$SCRATCH/requests.jsonl. A variable given to isolate.sh overrides one in MORE_CLIENTS.
STEPS_JSON is a list, one step per model request; once it runs out the reply is "done".
    {"text": "..."}                     a final message
    {"tool": "Bash", "input": {...}}    a tool call (codex also takes "namespace")
                                        in copilot and opencode, a "text" may come before it
    {"status": 400}                     an HTTP error. It may have an "error", which is the object
                                        to send, and "repeat": true, to answer each later request
The shell tool is Bash {command} in claude, exec_command {cmd} in codex, run_shell_command
{command} in gemini, bash {command, description} in copilot and opencode, and exec {command} in
openclaw.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8765  # always free: every run has its own network namespace
DEFAULT_ERROR = {"type": "invalid_request_error", "message": "mock error"}
CODEX_CONFIG = f"""\
model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[features]
plugins = false
apps = false
[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{PORT}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
GEMINI_SETTINGS = {  # added to ~/.gemini/settings.json wherever a test has not set the same key
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
OPENCODE_CONFIG = {
    "model": "mock/mock-model",
    "autoupdate": False,
    "share": "disabled",
    "enabled_providers": ["mock"],
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"http://127.0.0.1:{PORT}/v1", "apiKey": "dummy-not-a-key"},
            "models": {"mock-model": {"cost": {"input": 1, "output": 1}}},
        }
    },
}
OPENCLAW_CONFIG = {
    "agents": {"defaults": {"model": {"primary": "mock/mock-model"}}},
    "plugins": {"enabled": False},  # they only make it slower to start
    "models": {
        "providers": {
            "mock": {
                "baseUrl": f"http://127.0.0.1:{PORT}/v1",
                "apiKey": "dummy-not-a-key",
                "api": "openai-completions",
                "models": [{"id": "mock-model", "name": "mock-model", "contextWindow": 200_000}],
            }
        }
    },
}
MORE_CLIENTS = {
    "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{PORT}",
    "GEMINI_API_KEY": "dummy-not-a-key",
    "GEMINI_MODEL": "mock-model",  # a named model, so that no routing request is made
    "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{PORT}/v1",
    "COPILOT_PROVIDER_API_KEY": "dummy-not-a-key",
    "COPILOT_MODEL": "mock-model",
    "OPENCODE_CONFIG_CONTENT": json.dumps(OPENCODE_CONFIG),
}


def messages_events(step, model, uid):
    if "tool" in step:
        block = {"type": "tool_use", "id": f"toolu_{uid}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
    stop = "tool_use" if "tool" in step else "end_turn"
    return [
        {
            "type": "message_start",
            "message": {
                "id": f"msg_{uid}",
                "type": "message",
                "role": "assistant",
                "model": model,
                "content": [],
                "stop_reason": None,
                "usage": {"input_tokens": 100, "output_tokens": 1},
            },
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]


def responses_events(step, model, uid):
    if "tool" in step:
        item = {
            "type": "function_call",
            "call_id": f"call_{uid}",
            "name": step["tool"],
            "arguments": json.dumps(step["input"]),
        }
        if "namespace" in step:
            item["namespace"] = step["namespace"]
    else:
        item = {
            "type": "message",
            "id": f"msg_{uid}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step["text"]}],
        }
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": {"id": f"resp_{uid}", "model": model}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{uid}", "usage": usage}},
    ]


def chat_events(step, model, uid):
    delta = {}
    if "text" in step:
        delta["content"] = step["text"]
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
        call = {"index": 0, "id": f"call_{uid}", "type": "function", "function": function}
        delta["tool_calls"] = [call]
    head = {"id": f"chat_{uid}", "object": "chat.completion.chunk", "created": 0, "model": model}
    stop = "tool_calls" if "tool" in step else "stop"
    return [
        {
            **head,
            "choices": [
                {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}
            ],
        },
        {
            **head,
            "choices": [{"index": 0, "delta": {}, "finish_reason": stop}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        },
        "[DONE]",
    ]


def gemini_events(step, model, uid):
    if "tool" in step:
        part = {"functionCall": {"name": step["tool"], "args": step["input"]}}
    else:
        part = {"text": step["text"]}
    return [
        {
            "responseId": uid,
            "candidates": [
                {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
            ],
            "usageMetadata": {
                "promptTokenCount": 100,
                "candidatesTokenCount": 10,
                "totalTokenCount": 110,
            },
        }
    ]


def frame(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"


# Gemini's paths are /v1beta/models/MODEL:VERB, and are looked up by VERB.
ROUTES = {
    "/v1/messages": messages_events,
    "/v1/responses": responses_events,
    "/v1/chat/completions": chat_events,
    "streamGenerateContent": gemini_events,
    "generateContent": gemini_events,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        route = self.path.split("?")[0].split(":")[-1]
        events = ROUTES.get(route)
        with self.server.lock:
            with self.server.log.open("a") as log:
                log.write(
                    json.dumps({"method": self.command, "path": self.path, "body": body}) + "\n"
                )
            # Side requests (titles, classifiers) carry no tools and must not use up a step.
            has_tools = body.get("tools") or any(
                item.get("type") == "additional_tools" for item in body.get("input", [])
            )
            scripted = events and has_tools and self.server.steps
            # From its 30th turn gemini asks whether it is looping, and retries until it gets JSON.
            wants_json = (
                body.get("generationConfig", {}).get("responseMimeType") == "application/json"
            )
            step = {"text": "{}" if wants_json else "done"}
            if self.server.repeated_step:
                step = self.server.repeated_step
            elif scripted:
                step = self.server.steps.pop(0)
            if step.get("repeat"):
                self.server.repeated_step = step
        if not events or "status" in step:
            error = {"type": "error", "error": step.get("error", DEFAULT_ERROR)}
            self.reply(step.get("status", 404), "application/json", json.dumps(error))
            return
        answer = events(step, body.get("model"), uuid.uuid4().hex)
        if route == "generateContent":
            self.reply(200, "application/json", json.dumps(answer[0]))
        else:
            self.reply(200, "text/event-stream", "".join(map(frame, answer)))

    do_GET = do_HEAD = do_POST

    def reply(self, status, content_type, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *args):
        pass


def with_defaults(given, defaults):
    if not (isinstance(given, dict) and isinstance(defaults, dict)):
        return given
    return {
        **defaults,
        **{key: with_defaults(value, defaults.get(key)) for key, value in given.items()},
    }


def configure_gemini(path):
    if not Path(os.environ.get("HOSTS_PREFIX", ""), "bin", "gemini").exists():
        return
    try:
        given = json.loads(path.read_text()) if path.exists() else {}
    except ValueError:
        return  # a test of broken or commented settings keeps its file
    if (wanted := with_defaults(given, GEMINI_SETTINGS)) != given:
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(wanted, indent=2) + "\n")


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "SCRATCH" not in os.environ:
        sys.exit("mock_model.py: run me through isolate.sh")
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.steps = json.loads(sys.argv[1])
    server.log = Path(os.environ["SCRATCH"], "requests.jsonl")
    server.repeated_step = None
    server.lock = threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config = Path(os.environ["CODEX_HOME"], "config.toml")
    if not config.exists():
        config.write_text(CODEX_CONFIG)
    configure_gemini(Path(os.environ["HOME"], ".gemini", "settings.json"))
    # Not in its home, where `gate-check install` would take it for a sign of the host.
    openclaw_config = Path(os.environ["SCRATCH"], "openclaw.json")
    openclaw_config.write_text(json.dumps(OPENCLAW_CONFIG))
    env = dict(
        {**MORE_CLIENTS, "OPENCLAW_CONFIG_PATH": str(openclaw_config), **os.environ},
        ANTHROPIC_BASE_URL=f"http://127.0.0.1:{PORT}",
        ANTHROPIC_API_KEY="dummy-not-a-key",
        MOCK_API_KEY="dummy-not-a-key",
    )
    return subprocess.call(sys.argv[2:], env=env)


if __name__ == "__main__":
    sys.exit(main())
