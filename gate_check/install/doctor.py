"""Trying an installation for real: git, the shell, the skills, the hooks and the backends."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.checks import approvals, resolve
from gate_check.hosts import registry
from gate_check.hosts.protocol import Host
from gate_check.inputs import snapshot
from gate_check.install import doctor_agent_hooks, doctor_commit_hook, skill, trial
from gate_check.install.findings import Diagnosis, Finding, Level
from gate_check.loop import backends
from gate_check.storage import store
from gate_check.system import git, installation, programs, worktree


def examine(root: Path) -> list[Finding]:
    """Try everything but the backends."""
    findings = [
        _finding("git", partial(_git, root)),
        _finding("shell", _shell),
        _finding("approval store", partial(_approval_store, root)),
    ]
    findings += _unsafe_surroundings(root)
    seen = set()
    for host in registry.ALL:
        folder = skill.folder(host)
        if os.path.lexists(folder) and folder not in seen:
            seen.add(folder)
            findings.append(_finding(f"{host.NAME} skill", partial(_skill, host)))
    findings += doctor_agent_hooks.examine(root)
    top = worktree.find_top(root)
    if top:
        findings.append(_finding("commit hook", partial(doctor_commit_hook.examine, top)))
    return findings


def examine_backends(
    root: Path, backend_name: str | None, backend_command: str | None, backend_config: str | None
) -> list[Finding]:
    """Try the backends that are named. If none is, try every host, and require none."""
    if backend_name or backend_command or backend_config:
        by_role = backends.configure(backend_name, backend_command, backend_config)
        candidates = list(dict.fromkeys(by_role.values()))
        fault_level = Level.PROBLEM
    else:
        candidates = [backends.Backend(host.NAME) for host in registry.ALL]
        fault_level = Level.NOTE
    findings = []
    for backend in candidates:
        subject = f"backend {backend.kind}"
        fault = backends.probe(backend, root)
        if fault:
            findings.append(Finding(subject, fault_level, fault))
        else:
            findings.append(Finding(subject, Level.OK, "starts (its login was not tried)"))
    return findings


def _finding(subject: str, check: Callable[[], Diagnosis]) -> Finding:
    """Run one check. If it fails, that is the finding."""
    try:
        level, message = check()
    except GateCheckError as error:
        return Finding(subject, Level.PROBLEM, str(error))
    except OSError as error:
        message = f"{error.filename}: {cause(error)}; check that it exists and is permitted"
        return Finding(subject, Level.PROBLEM, message)
    return Finding(subject, level, message)


def _unsafe_surroundings(root: Path) -> list[Finding]:
    findings = []
    for name in programs.relative_search_paths(os.environ):
        message = (
            "has an empty or relative entry, by which a project's code can run before "
            "gate-check starts; keep only absolute folders in it"
        )
        findings.append(Finding(name, Level.NOTE, message))
    try:
        store.refuse_if_tracked(root)
    except GateCheckError as error:
        findings.append(Finding("local history", Level.PROBLEM, str(error)))
    return findings


def _git(root: Path) -> Diagnosis:
    top = worktree.find_top(root)
    if not top:
        return (
            Level.NOTE,
            "this folder is outside git, so a pass expires only with the files that INPUTS: names",
        )
    version = git.line(top, "version")
    if git.version(top) < git.OLDEST_VERSION:
        major, minor = git.OLDEST_VERSION
        return Level.PROBLEM, f"{version} is too old; install git {major}.{minor} or newer"
    return Level.OK, f"{version} lists {len(snapshot.working(top).entries)} files in {top}"


def _shell() -> Diagnosis:
    shell = resolve.shell()
    flag = "/c" if shell.lower().endswith("cmd.exe") else "-c"
    if trial.run([shell, flag, "exit 7"], Path.cwd()).code != 7:
        return Level.PROBLEM, f"{shell} does not run commands; choose another with GATE_CHECK_SHELL"
    return Level.OK, shell


def _approval_store(root: Path) -> Diagnosis:
    folder = approvals.ApprovalStore(root).folder
    existing = [path for path in (folder, *folder.parents) if os.path.lexists(path)]
    try:
        tempfile.TemporaryFile(dir=existing[0]).close()
    except OSError as error:
        remedy = "set GATE_CHECK_APPROVAL_DIR to a private folder"
        return Level.PROBLEM, f"{folder} cannot be written ({cause(error)}); {remedy}"
    return Level.OK, str(folder)


def _skill(host: Host) -> Diagnosis:
    folder = skill.folder(host)
    instructions = folder / "SKILL.md"
    launcher = str(folder / skill.LAUNCHER)
    if skill.is_checkout(folder):
        from gate_check.system import bootstrap

        # A clone gets its libraries from whichever Python the agent starts it with.
        python = bootstrap.usual_python()
        if not python:
            fault = f"{folder} needs a Python on the PATH, outside gate-check's own virtualenv"
            return Level.PROBLEM, f"{fault}; install Python 3.11 or newer"
        command = [python, launcher, "--version"]
        result = trial.run(command, Path.cwd())
        if result.code:
            fault = f"{folder} does not start with {python} ({result.summary})"
            remedy = installation.shell_line(command)
            return Level.PROBLEM, f"{fault}; outside any sandbox, with the network, run: {remedy}"
        return Level.OK, f"{folder} starts with {python}"
    remedy = installation.command("install", "skill", "--host", host.NAME)
    result = trial.run([sys.executable, launcher, "--version"], Path.cwd())
    if result.code or not instructions.is_file():
        return Level.PROBLEM, f"{folder} does not work ({result.summary}); run: {remedy}"
    if instructions.read_bytes() != skill.contents()["SKILL.md"]:
        return Level.NOTE, f"{folder} is from another version; run: {remedy}"
    return Level.OK, str(folder)
