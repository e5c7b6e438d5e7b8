"""Trying an installation for real. Hooks are run in a scratch project that has one open gate."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gate_check.agents import caller
from gate_check.base import json_input
from gate_check.base.errors import GateCheckError, cause
from gate_check.base.text import one_line, shorten
from gate_check.checks import approvals, resolve
from gate_check.coordination import sessions
from gate_check.inputs import snapshot
from gate_check.install import agent_hooks, git_hook, skill
from gate_check.ledger import layout
from gate_check.system import fs, git, installation, worktree

_PROBE = "- [x] PROBE: a false tick\n  CHECK: exit 1\n  EVIDENCE: pending\n"


class Finding(NamedTuple):
    subject: str
    level: str  # ok, note or problem
    message: str


def examine(root: Path) -> Iterator[Finding]:
    yield from _guarded("git", lambda: _git(root))
    yield from _guarded("shell", _shell)
    yield from _guarded("approval store", lambda: _approvals(root))
    for host in ("claude", "codex", "openclaw"):
        if os.path.lexists(skill.folder(host)):
            yield from _guarded(f"{host} skill", partial(_skill, host))
    hooks = [finding for host in ("claude", "codex") for finding in _agent_hooks(host, root)]
    for subject, places_found in Counter(
        one.subject for one in hooks if one.subject.endswith("Stop hook")
    ).items():
        if places_found > 1:
            yield Finding(
                subject,
                "note",
                "it is installed more than once, so a stop may count twice; uninstall one",
            )
    yield from hooks or [
        Finding(
            "Stop hook", "note", f"not installed: {installation.command('install', 'stop-hook')}"
        )
    ]
    if top := worktree.find_top(root):
        yield from _guarded("commit hook", lambda: _commit_hook(top))


def _guarded(subject: str, check: Callable[[], tuple[str, str]]) -> Iterator[Finding]:
    try:
        yield Finding(subject, *check())
    except GateCheckError as error:
        yield Finding(subject, "problem", str(error))
    except OSError as error:
        yield Finding(
            subject,
            "problem",
            f"{error.filename}: {cause(error)}; check that it exists and is permitted",
        )


def _git(root: Path) -> tuple[str, str]:
    top = worktree.find_top(root)
    if not top:
        return (
            "note",
            "this folder is outside git, so a pass expires only with the files that INPUTS: names",
        )
    return (
        "ok",
        f"{git.line(top, 'version')} lists {len(snapshot.working(top).entries)} files in {top}",
    )


def _shell() -> tuple[str, str]:
    shell = resolve.shell()
    if (
        _call(
            [shell, "/c" if shell.lower().endswith("cmd.exe") else "-c", "exit 7"], Path.cwd()
        ).returncode
        != 7
    ):
        return "problem", f"{shell} does not run commands; choose another with GATE_CHECK_SHELL"
    return "ok", shell


def _approvals(root: Path) -> tuple[str, str]:
    folder = approvals.ApprovalStore(root).folder
    try:
        tempfile.TemporaryFile(
            dir=next(one for one in (folder, *folder.parents) if os.path.lexists(one))
        ).close()
    except OSError as error:
        return (
            "problem",
            f"{folder} cannot be written ({cause(error)}); set GATE_CHECK_APPROVAL_DIR to a private folder",
        )
    return "ok", str(folder)


def _skill(host: str) -> tuple[str, str]:
    folder, remedy = skill.folder(host), installation.command("install", "skill", "--host", host)
    done = _call([sys.executable, str(folder / skill.LAUNCHER), "--version"], Path.cwd())
    if done.returncode or not (folder / "SKILL.md").is_file():
        return "problem", f"{folder} does not work ({_said(done)}); run: {remedy}"
    if (
        not skill.is_checkout(folder)
        and (folder / "SKILL.md").read_bytes() != skill.contents()["SKILL.md"]
    ):
        return "note", f"{folder} is from another version; run: {remedy}"
    return "ok", str(folder)


def _agent_hooks(host: str, root: Path) -> Iterator[Finding]:
    folders = dict.fromkeys([root, worktree.find_top(root) or root])
    reaches = [(folder, reach) for folder in folders for reach in ("shared", "local")] + [
        (root, "global")
    ]
    seen = set()
    for folder, reach in (
        reaches if host == "claude" else [one for one in reaches if one[1] != "shared"]
    ):
        try:
            file = agent_hooks.settings_file(host, folder, reach)
            commands = [] if file in seen else list(agent_hooks.installed(file))
        except GateCheckError as error:
            yield Finding(
                f"{host} settings", "problem", f"{error} (the host skips such a file in silence)"
            )
            continue
        seen.add(file)
        remedy = installation.command(
            "install", "stop-hook", "--host", host, *([f"--{reach}"] * (reach != "local"))
        )
        for event, command in commands:
            subject = f"{host} {event} hook"
            if agent_hooks.is_unlazys(command):
                yield Finding(
                    subject, "problem", f"{file} still has unlazy's hook; replace it: {remedy}"
                )
            elif agent_hooks.is_ours(command):
                fault = (
                    _why_not_run(file, command)
                    or _why_broken(command)
                    or _why_disabled(host, file, folder)
                )
                fired = sessions.load(root).fired.get(host)
                when = (
                    f"; last fired on a ledger here {fired}"
                    if fired
                    else "; it has not fired on a ledger here yet"
                )
                said = f"{fault}; run: {remedy}" if fault else f"works{when * (event == 'Stop')}"
                yield Finding(subject, "problem" if fault else "ok", f"{file}: {said}")
                if host == "codex" and event == "Stop":
                    yield _codex_trust(file)


def _why_not_run(file: Path, command: str) -> str | None:
    """A command that came with a clone is a stranger's, unless it is one that we would write ourselves."""
    top = worktree.find_top(file.parent)
    if (
        not top
        or file.is_relative_to(agent_hooks.host_home("claude"))
        or not _is_tracked(top, file)
    ):
        return None
    programs = "|".join(map(re.escape, ("gate-check", agent_hooks.program())))
    if re.fullmatch(rf"(?:{programs}) hook [a-z-]+(?: --scope [\w.-]+)?(?: \|\| exit 1)?", command):
        return None
    return "its command is committed and is not this installation's, so it was not run"


def _is_tracked(top: Path, file: Path) -> bool:
    return bool(git.run(top, "ls-files", "--", f":(literal){git.name_of(file, top)}"))


def _why_broken(command: str) -> str | None:
    scope = re.search(r"--scope[ =]([A-Za-z0-9][\w.-]*)", command)
    with _scratch_project(scope[1] if scope else None) as folder:
        payload = '{"session_id": "doctor", "source": "resume", "stop_hook_active": false}'
        done = _call(command, folder, payload)
    if done.returncode == 0 and b"PROBE" in done.stdout:
        return (
            None
            if command.endswith("|| exit 1")
            else "it lacks `|| exit 1`, so a broken install would block"
        )
    return f"it did not notice an open gate ({_said(done)})"


def _why_disabled(host: str, file: Path, root: Path) -> str | None:
    if host == "codex":
        extra = sorted(agent_hooks.load(file).keys() - {"hooks", "description"})
        return (
            f"Codex drops the whole file because of its key {extra[0]}; delete that"
            if extra
            else None
        )
    for reach in ("local", "shared", "global"):
        with suppress(GateCheckError):
            if agent_hooks.load(other := agent_hooks.settings_file(host, root, reach)).get(
                "disableAllHooks"
            ):
                return f"{other} sets disableAllHooks; delete that"
    return None


def _codex_trust(file: Path) -> Finding:
    config: dict[str, Any] = {}
    with suppress(OSError, ValueError):
        config = tomllib.loads(
            (agent_hooks.host_home("codex") / "config.toml").read_text(encoding="utf-8")
        )
    key = next(
        f"{file}:stop:{at}:{index}"
        for at, group in enumerate(agent_hooks.load(file)["hooks"]["Stop"])
        for index, handler in enumerate(group["hooks"])
        if agent_hooks.is_ours(str(handler.get("command")))
    )
    is_global = file.parent == agent_hooks.host_home("codex")
    is_trusted = any(
        json_input.dig(config, "projects", str(folder), "trust_level") == "trusted"
        for folder in file.parents
    )
    step = "start `codex` in the project, trust the project, and review the hook (/hooks)"
    if False in (
        json_input.dig(config, "features", "hooks"),
        json_input.dig(config, "hooks", "state", key, "enabled"),
    ):
        return Finding(
            "codex trust",
            "problem",
            "the hook is turned off in Codex's config.toml; turn it on (/hooks)",
        )
    if json_input.dig(config, "hooks", "state", key, "trusted_hash") and (is_global or is_trusted):
        return Finding(
            "codex trust",
            "note",
            f"the hook was trusted once. If its command has changed since, {step}",
        )
    return Finding(
        "codex trust", "problem", f"Codex skips a hook in silence until you trust it; {step}"
    )


def _commit_hook(top: Path) -> tuple[str, str]:
    place, remedy = git_hook.locate(top), installation.command("install", "pre-commit")
    if not place.call:
        with suppress(GateCheckError):
            if re.search(
                rb"(?m)^[^#\n]*id: *['\"]?gate-check",
                fs.read(top / ".pre-commit-config.yaml", 1 << 20),
            ):
                is_hooked = place.file.suffix == ".legacy"
                return (
                    ("ok", "run by the pre-commit framework")
                    if is_hooked
                    else ("problem", "run: pre-commit install")
                )
        if git_hook.is_bypassed(top, place):
            return "problem", f"core.hooksPath now bypasses it; run: {remedy}"
        return "note", f"not installed: {remedy}"
    if not os.access(place.file, os.X_OK) and place.file.parent.name != ".husky":
        return (
            "problem",
            f"{place.file} is not executable, so git skips it; run: chmod +x {place.file}",
        )
    if not place.has_our_shim and place.ignores_our_answer:
        return (
            "problem",
            f"{place.file} would not stop a commit; move our line to the top, and end it with `|| exit 1`",
        )
    if place.is_managed and place.call.removesuffix(" hook pre-commit") not in (
        "gate-check",
        agent_hooks.program(),
    ):
        return "note", f"{place.file} calls another installation, so it was not run"
    with _scratch_project(None) as folder:
        git.run(folder, "init", "-q")
        done = _call(place.call, folder)
    if done.returncode != 1 or b"PROBE" not in done.stderr:
        return "problem", f"{place.file} did not refuse a false tick ({_said(done)}); run: {remedy}"
    return (
        "ok",
        f"{place.file}: works (it writes nothing, so there is no record of when it last fired)",
    )


@contextmanager
def _scratch_project(scope: str | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gate-check-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        home = layout.scope_folder(folder, scope, create=True) if scope else folder
        (home / layout.ROOT_LEDGER).write_text(_PROBE)
        yield folder


def _call(
    command: str | list[str], cwd: Path, stdin: str = ""
) -> "subprocess.CompletedProcess[bytes]":
    unwanted = ("CLAUDE_PROJECT_DIR", caller.ROLE_VARIABLE, "GATE_CHECK_SCOPE", "UNLAZY_SCOPE")
    variables = {
        name: value for name, value in git.plain_environment().items() if name not in unwanted
    }
    try:
        is_line = isinstance(command, str)
        return subprocess.run(
            command,
            shell=is_line,
            cwd=cwd,
            env=variables,
            input=stdin.encode(),
            capture_output=True,
            timeout=60,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, b"", b"no answer in 60 s")


def _said(done: "subprocess.CompletedProcess[bytes]") -> str:
    text = one_line((done.stderr or done.stdout).decode("utf-8", "replace"))
    return f"exit {done.returncode}: {shorten(text, 200) or 'no output'}"
