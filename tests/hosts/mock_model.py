#!/usr/bin/env python3
"""A scripted model for the real `claude` and `codex` clients. Standard library only.

usage (inside isolate.sh): mock_model.py STEPS_JSON COMMAND [ARG ...]

Serves the Messages and Responses APIs on 127.0.0.1, points both clients at it, runs
COMMAND and exits with its status. Requests are appended to $SCRATCH/requests.jsonl.
STEPS_JSON is a list, one step per model request; once it runs out the reply is "done".
    {"text": "..."}                     a final message
    {"tool": "Bash", "input": {...}}    a tool call (codex also takes "namespace")
    {"status": 400}                     an HTTP error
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


def messages_events(step, model, uid):
    if "tool" in step:
        block = {"type": "tool_use", "id": f"toolu_{uid}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
        stop = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
        stop = "end_turn"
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


ROUTES = {"/v1/messages": messages_events, "/v1/responses": responses_events}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        events = ROUTES.get(self.path.split("?")[0])
        with self.server.lock:
            with self.server.log.open("a") as log:
                log.write(
                    json.dumps({"method": self.command, "path": self.path, "body": body}) + "\n"
                )
            # Side requests (titles, classifiers) carry no tools and must not use up a step.
            has_tools = body.get("tools") or any(
                item.get("type") == "additional_tools" for item in body.get("input", [])
            )
            if events and has_tools and self.server.steps:
                step = self.server.steps.pop(0)
            else:
                step = {"text": "done"}
        if not events or "status" in step:
            error = {
                "type": "error",
                "error": {"type": "invalid_request_error", "message": "mock error"},
            }
            self.reply(step.get("status", 404), "application/json", json.dumps(error))
            return
        self.reply(
            200,
            "text/event-stream",
            "".join(
                f"event: {e['type']}\ndata: {json.dumps(e)}\n\n"
                for e in events(step, body.get("model"), uuid.uuid4().hex)
            ),
        )

    do_GET = do_POST
    do_HEAD = do_POST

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


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "SCRATCH" not in os.environ:
        sys.exit("mock_model.py: run me through isolate.sh")
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.steps = json.loads(sys.argv[1])
    server.log = Path(os.environ["SCRATCH"], "requests.jsonl")
    server.lock = threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config = Path(os.environ["CODEX_HOME"], "config.toml")
    if not config.exists():
        config.write_text(CODEX_CONFIG)
    env = dict(
        os.environ,
        ANTHROPIC_BASE_URL=f"http://127.0.0.1:{PORT}",
        ANTHROPIC_API_KEY="dummy-not-a-key",
        MOCK_API_KEY="dummy-not-a-key",
    )
    return subprocess.call(sys.argv[2:], env=env)


if __name__ == "__main__":
    sys.exit(main())
