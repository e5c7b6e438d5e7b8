"""The programs that do the loop's work: which one each role gets, and whether it can start.

A backend is a host, or any command of the user's.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gate_check.agents import roles
from gate_check.base import json_input
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.text import one_line, shorten
from gate_check.hosts import registry
from gate_check.hosts.protocol import Answer, Json, WorkerJob
from gate_check.system import fs, programs, shells

HOSTS = tuple(registry.BY_NAME)
OUTAGE_EXIT = 75  # EX_TEMPFAIL, by which a command reports an outage

# Laizy's configuration has these too. They are accepted and ignored.
_LAIZY_ROLE = "watchdog"
_LAIZY_KEYS = {"preferredRuntime", "supportedBackends"}

_ENTRY_KEYS = {"backend", "command", "model", *_LAIZY_KEYS}
_SHELL_KEYWORDS = {"if", "case", "for"}
_SHELL_BUILTINS = {"cd", "exec", "exit", "read", "set", "export", ":", ".", "echo"}


class Backend(NamedTuple):
    kind: str  # one of HOSTS, or `command`
    command: str | None = None
    model: str | None = None


def configure(
    backend: str | None, backend_command: str | None, backend_config: str | None
) -> dict[str, Backend]:
    """Choose a backend for every role. An unlisted reviewer gets the verifier's."""
    if backend and backend_command:
        raise GateCheckError("--backend and --backend-command each choose the worker; give one")
    listed = {}
    if backend_config:
        listed = _read_config(backend_config)

    if backend_command:
        default = Backend("command", backend_command)
    elif backend:
        default = _named(backend)
    elif listed:
        first_listed = next(iter(listed.values()))
        default = listed.get("default") or listed.get("implementer") or first_listed
    else:
        default = _first_installed()

    by_role = {}
    for role in roles.ALL:
        if role in listed:
            by_role[role] = listed[role]
        elif role in roles.READERS:
            by_role[role] = listed.get("verifier", default)
        else:
            by_role[role] = default
    return by_role


def _first_installed() -> Backend:
    for host in registry.ALL:
        if registry.has_program(host):
            return Backend(host.NAME)
    raise GateCheckError(
        f"none of {', '.join(HOSTS)} is on the PATH; install one, or give --backend-command"
    )


def _named(name: object) -> Backend:
    for host in registry.ALL:
        if str(name) in (host.NAME, host.LAIZY_NAME):
            return Backend(host.NAME)
    raise GateCheckError(f"there is no backend called {name}; use {', '.join(HOSTS)}, or a command")


def _read_config(json_or_file: str) -> dict[str, Backend]:
    source: str | bytes
    if json_or_file.lstrip().startswith(("{", "[")):
        place = "--backend-config"
        source = json_or_file
    else:
        place = json_or_file
        source = fs.read_through_links(Path(json_or_file), 1 << 20)
    try:
        config = json_input.parse(source)
    except ValueError as error:
        line = json_input.line_of(error)
        raise GateCheckError(f"is not JSON ({error}); mend it", place, line) from error
    if not isinstance(config, dict):
        example = f'{{"implementer": "{registry.EXAMPLE.NAME}"}}'
        raise GateCheckError(f"must map roles to backends, as in {example}", place)
    config.pop(_LAIZY_ROLE, None)
    for role in config:
        if role != "default" and role not in roles.ALL:
            raise GateCheckError(
                f"names no role of ours: {role}; use default, {', '.join(roles.ALL)}", place
            )
    return {role: _read_entry(role, entry, place) for role, entry in config.items()}


def _read_entry(role: str, entry: object, place: str) -> Backend:
    if not isinstance(entry, dict):
        return _named(entry)
    if not _is_valid_entry(entry):
        forms = f'{{"backend": "{registry.EXAMPLE.NAME}", "model": "..."}} or {{"command": "..."}}'
        raise GateCheckError(
            f"the entry for {role} is not understood; write a backend's name, {forms}", place
        )
    if entry.get("command"):
        return Backend("command", entry["command"])
    return _named(entry["backend"])._replace(model=entry.get("model"))


def _is_valid_entry(entry: dict[str, object]) -> bool:
    """Whether an entry has only known keys, and names either a backend or a command."""
    if entry.keys() - _ENTRY_KEYS:
        return False
    for key in ("command", "model"):
        value = entry.get(key)
        is_text = isinstance(value, str) and bool(value.strip())
        if value is not None and not is_text:
            return False
    has_command = bool(entry.get("command"))
    has_backend = "backend" in entry
    return has_command != has_backend


def probe(backend: Backend, root: Path) -> str | None:
    """Why the backend cannot start, if it cannot. No model is called."""
    if backend.command:
        return _probe_command(backend.command, root)
    name = registry.BY_NAME[backend.kind].PROGRAM
    program = programs.find(name)
    if not program:
        return _not_installed(name)
    try:
        process = subprocess.run(
            [program, "--version"],
            env=programs.with_absolute_search_paths(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        )
    except OSError as error:
        return f"{program} does not start ({cause(error)}); install it again"
    except subprocess.TimeoutExpired:
        return f"{program} does not start (no answer); install it again"
    if process.returncode:
        complaint = shorten(one_line(process.stderr.decode("utf-8", "replace")), 200)
        return f"`{program} --version` exits {process.returncode} ({complaint}); install it again"
    return None


def _probe_command(command: str, root: Path) -> str | None:
    try:
        words = shlex.split(command, posix=sys.platform != "win32")
    except ValueError as error:
        return f"the command {command} does not parse ({error}); check its quotes"
    program = _program_of(words)
    if program in _SHELL_KEYWORDS | _SHELL_BUILTINS or re.search(r"[$~({;<>|&%]", program):
        return None  # only the shell can tell what this runs
    location = program
    if "/" in program or "\\" in program:
        location = str(root / program)
    if programs.find(location):
        return None
    return f"{program or 'the command'} is not an executable program; check its path"


def _program_of(words: list[str]) -> str:
    """The first word that does not set a variable."""
    for word in words:
        if not re.match(r"\w+=", word):
            return word.strip('"')
    return ""


class Launch(NamedTuple):
    command: str | list[str]
    variables: dict[str, str]
    has_answered: Callable[[list[Json]], bool] | None = None  # see WorkerCommand


def launch(
    backend: Backend, role: str, root: Path, brief: Path, *, skip_permissions: bool, budget: int
) -> Launch:
    """How to start a worker. It takes its brief on standard input."""
    if backend.command:
        if sys.platform == "win32":
            return Launch(shells.cmd_exe_line(shells.default(), backend.command), {})
        return Launch([shells.default(), "-c", backend.command], {})
    host = registry.BY_NAME[backend.kind]
    job = WorkerJob(root, backend.model, brief, role in roles.READERS, skip_permissions, budget)
    worker = host.worker_command(job)
    program = programs.find(host.PROGRAM)
    if not program:
        raise GateCheckError(_not_installed(host.PROGRAM))
    return Launch([program, *worker.arguments], worker.variables or {}, worker.has_answered)


def _not_installed(program: str) -> str:
    return f"{program} is not on the PATH; install it, or choose another backend"


def read_answer(backend: Backend, code: int, out: str, err: str) -> Answer:
    if not backend.command:
        return registry.BY_NAME[backend.kind].read_answer(code, out, err)
    if code == OUTAGE_EXIT:
        return Answer(out, outage=f"exit {code}")
    return Answer(out)
