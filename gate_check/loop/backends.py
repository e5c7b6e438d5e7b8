"""The programs that work: which one each role gets, how it is started, and how to read what it says."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.agents import roles
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.json_input import dig
from gate_check.base.text import one_line, shorten
from gate_check.system import fs

HOSTS = ("claude", "codex", "openclaw")
OUTAGE_EXIT = 75  # EX_TEMPFAIL, by which a command reports an outage
_LAIZY_NAMES = {"claude-code": "claude", "codex-cli": "codex"}
_ENTRY_KEYS = {"backend", "command", "model", "preferredRuntime", "supportedBackends"}
_LOGGED_OUT = re.compile(
    r"(?i)not logged in|/login|api[ _]key|unauthorized|\b40[13]\b|missing environment variable"
)
_SANDBOX_REFUSAL = re.compile(r"Read-only file system|bwrap:|sandbox.{0,20}denied")


class Backend(NamedTuple):
    kind: str  # one of HOSTS, or `command`
    command: str | None = None
    model: str | None = None


class Answer(NamedTuple):
    text: str
    cost: float = 0
    outage: str | None = None  # the service failed, not the worker
    refusal: str | None = None  # nothing will work until a person acts
    denied: str | None = None  # the same, if the worker also got nothing done


def configure(
    backend: str | None, backend_command: str | None, backend_config: str | None
) -> dict[str, Backend]:
    """A backend for every role. An unlisted reviewer gets the verifier's."""
    if backend and backend_command:
        raise GateCheckError("--backend and --backend-command each choose the worker; give one")
    listed = _read_config(backend_config) if backend_config else {}
    chosen = (
        Backend("command", backend_command)
        if backend_command
        else _named(backend)
        if backend
        else None
    )
    installed = next((Backend(host) for host in HOSTS if shutil.which(host)), None)
    default = (
        chosen
        or listed.get("default")
        or listed.get("implementer")
        or next(iter(listed.values()), installed)
    )
    if not default:
        raise GateCheckError(
            f"none of {', '.join(HOSTS)} is on the PATH; install one, or give --backend-command"
        )
    reviewer = listed.get("verifier", default)
    return {
        role: listed.get(role, reviewer if role in roles.READERS else default) for role in roles.ALL
    }


def _named(name: object) -> Backend:
    kind = _LAIZY_NAMES.get(str(name), str(name))
    if kind not in HOSTS:
        raise GateCheckError(
            f"there is no backend called {name}; use {', '.join(HOSTS)}, or a command"
        )
    return Backend(kind)


def _read_config(given: str) -> dict[str, Backend]:
    is_inline = given.lstrip().startswith(("{", "["))
    place = "--backend-config" if is_inline else given
    try:
        config = json.loads(given if is_inline else fs.read_through_links(Path(given), 1 << 20))
    except (ValueError, RecursionError) as error:
        raise GateCheckError(
            f"is not JSON ({error}); mend it", place, getattr(error, "lineno", None)
        ) from error
    if not isinstance(config, dict):
        raise GateCheckError('must map roles to backends, as in {"implementer": "codex"}', place)
    for role in config.keys() - {*roles.ALL, "default", "watchdog"}:
        raise GateCheckError(
            f"names no role of ours: {role}; use default, {', '.join(roles.ALL)}", place
        )
    return {
        role: _entry(role, entry, place) for role, entry in config.items() if role != "watchdog"
    }


def _entry(role: str, entry: object, place: str) -> Backend:
    if not isinstance(entry, dict):
        return _named(entry)
    command, model = entry.get("command"), entry.get("model")
    are_texts = all(
        value is None or (isinstance(value, str) and value.strip()) for value in (command, model)
    )
    if entry.keys() - _ENTRY_KEYS or not are_texts or bool(command) == ("backend" in entry):
        form = '{"backend": "codex", "model": "..."} or {"command": "..."}'
        raise GateCheckError(
            f"the entry for {role} is not understood; write a backend's name, {form}", place
        )
    return (
        Backend("command", command) if command else _named(entry["backend"])._replace(model=model)
    )


def probe(backend: Backend, root: Path) -> str | None:
    """Why the backend cannot start. No model is called."""
    if backend.command:
        return _command_fault(backend.command, root)
    program = shutil.which(backend.kind)
    if not program:
        return f"{backend.kind} is not on the PATH; install it, or choose another backend"
    try:
        done = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        why = cause(error) if isinstance(error, OSError) else "no answer"
        return f"{program} does not start ({why}); install it again"
    said = shorten(one_line(done.stderr.decode("utf-8", "replace")), 200)
    return (
        f"`{program} --version` exits {done.returncode} ({said}); install it again"
        if done.returncode
        else None
    )


def _command_fault(command: str, root: Path) -> str | None:
    try:
        words = shlex.split(command, posix=sys.platform != "win32")
    except ValueError as error:
        return f"the command {command} does not parse ({error}); check its quotes"
    program = next((word.strip('"') for word in words if not re.match(r"\w+=", word)), "")
    is_shell_syntax = program in (
        "cd",
        "exec",
        "exit",
        "if",
        "case",
        "for",
        "read",
        "set",
        "export",
        ":",
        ".",
        "echo",
    )
    if is_shell_syntax or re.search(r"[$~({;<>|&%]", program):
        return None
    is_found = shutil.which(str(root / program) if re.search(r"[/\\]", program) else program)
    return (
        None
        if is_found
        else f"{program or 'the command'} is not an executable program; check its path"
    )


def command_line(
    backend: Backend, role: str, root: Path, *, skip_permissions: bool
) -> str | list[str]:
    """Each takes its brief on standard input."""
    if backend.command:
        shell = os.environ.get("COMSPEC", "cmd.exe")
        return (
            f'"{shell}" /d /s /c "{backend.command}"'
            if sys.platform == "win32"
            else ["/bin/sh", "-c", backend.command]
        )
    words = [shutil.which(backend.kind) or backend.kind]
    model = ["--model", backend.model] if backend.model else []
    is_reader = role in roles.READERS
    if backend.kind == "claude":
        words += ["--print", "--output-format", "stream-json", "--verbose", *model]
        if is_reader:
            words += [
                "--permission-mode",
                "dontAsk",
                "--disallowedTools",
                "Write,Edit,NotebookEdit",
            ]
            return [*words, "--allowedTools", "Read,Grep,Glob,Bash,WebFetch,WebSearch"]
        permitted = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
        return words + (["--dangerously-skip-permissions"] if skip_permissions else permitted)
    if backend.kind == "codex":
        access = ["--sandbox", "read-only" if is_reader else "workspace-write"]
        access = (
            ["--dangerously-bypass-approvals-and-sandbox"]
            if skip_permissions and not is_reader
            else access
        )
        return [
            *words,
            "exec",
            "--json",
            *access,
            "--skip-git-repo-check",
            *model,
            "-C",
            str(root),
            "-",
        ]
    return [*words, "agent", "exec", "--message-file", "-", "--cwd", str(root), "--json", *model]


def read_answer(backend: Backend, code: int, out: str, err: str) -> Answer:
    events = list(_events(out))
    if backend.command:
        return Answer(out, outage=f"exit {code}" if code == OUTAGE_EXIT else None)
    if not events:
        said = shorten(one_line(err or out), 300)
        return Answer(
            out,
            refusal=f"{backend.kind} did not start work (exit {code}: {said})"
            if code > 0
            else None,
        )
    answer = {"claude": _claude, "codex": _codex, "openclaw": _openclaw}[backend.kind](events)
    if answer.outage and _LOGGED_OUT.search(answer.outage):
        return answer._replace(
            outage=None, refusal=f"{backend.kind} is not logged in ({answer.outage}); log in"
        )
    return answer


def _events(out: str) -> Iterator[dict[str, Any]]:
    for text in [out] if out.startswith("{\n") else out.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(event := json.loads(text), dict):
                yield event


def _cost(value: object) -> float:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e6 else 0


def _claude(events: list[dict[str, Any]]) -> Answer:
    """It exits 0 with every tool denied, and calls an API error a `success`."""
    result: dict[str, Any] = next(
        (event for event in reversed(events) if event.get("type") == "result"), {}
    )
    text, denials = str(result.get("result") or ""), result.get("permission_denials")
    tools = {str(dig(one, "tool_name")) for one in denials} if isinstance(denials, list) else set()
    vital = ", ".join(sorted(tools & {"Bash", "Write", "Edit"}))
    remedy = (
        "allow them in Claude's settings (look under permissions.deny), or give --skip-permissions"
    )
    is_outage = result.get("terminal_reason") == "api_error" or bool(result.get("api_error_status"))
    outage = shorten(one_line(text), 300) or "API error" if is_outage else None
    return Answer(
        text,
        _cost(result.get("total_cost_usd")),
        outage,
        denied=vital and f"claude was denied {vital}; {remedy}",
    )


def _codex(events: list[dict[str, Any]]) -> Answer:
    """Its `error` items include mere warnings, so only a failed turn counts."""
    items = [event.get("item") for event in events if event.get("type") == "item.completed"]
    said = [str(dig(item, "text")) for item in items if dig(item, "type") == "agent_message"]
    failed = [
        str(dig(event, "error", "message"))
        for event in events
        if event.get("type") == "turn.failed"
    ]
    if (
        not said and not failed and events[-1].get("type") == "error"
    ):  # ended while it was still reconnecting
        failed = [str(events[-1].get("message"))]
    is_denied = any(_SANDBOX_REFUSAL.search(str(dig(item, "aggregated_output"))) for item in items)
    denied = (
        "codex's sandbox refused its commands; mend the sandbox, or give --skip-permissions"
        if is_denied
        else None
    )
    return Answer(
        said[-1] if said else "",
        outage=shorten(one_line(failed[-1]), 300) if failed else None,
        denied=denied,
    )


def _openclaw(events: list[dict[str, Any]]) -> Answer:
    result = events[-1]
    message = dig(result, "error", "message")
    outage = (
        shorten(one_line(str(message)), 300)
        if message and result.get("status") != "timeout"
        else None
    )
    return Answer(str(result.get("final") or ""), _cost(result.get("costUsd")), outage)


def review_verdict(text: str) -> str | None:
    """`accept` or `reject`, if that is how the answer ends."""
    found = re.fullmatch(
        r"[*`_]*REVIEW:[*`_]* *[*`_]*(?i:(accept|reject))[*`_.]*",
        text.strip().rpartition("\n")[2].strip(),
    )
    return found[1].lower() if found else None
