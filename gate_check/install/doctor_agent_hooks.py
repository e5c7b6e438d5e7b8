"""Finding each host's installed hooks, and trying them on a project with an open gate."""

import json
import re
import sys
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.coordination import sessions
from gate_check.hosts import registry
from gate_check.hosts.protocol import Event, Hooks, Host
from gate_check.hosts.settings import InstalledHook
from gate_check.install import agent_hooks, git_exclude, hook_lines, trial
from gate_check.install.agent_hooks import Reach
from gate_check.install.findings import Finding, Level
from gate_check.system import installation, programs, worktree

_PAYLOAD = '{"session_id": "doctor", "source": "resume", "stop_hook_active": false}'
_PROMPT = "a trial prompt"


def examine(root: Path) -> list[Finding]:
    repeats = []
    findings = []
    for host in registry.ALL:
        if not host.HOOKS:
            continue
        examiner = _HostExaminer(host, host.HOOKS, root)
        findings += examiner.examine()
        subject = examiner.subject(Event.STOP)
        if sum(finding.subject == subject for finding in findings) > 1:
            message = "it is installed more than once, which only costs time; uninstall one"
            repeats.append(Finding(subject, Level.NOTE, message))
    if not findings:
        message = f"not installed, unless by the plugin: {installation.command('install')}"
        fired = sessions.load(root).fired
        if fired:
            message += f"; one last fired on a ledger here {max(fired.values())}"
        return [Finding("Stop hook", Level.NOTE, message)]
    return repeats + findings


class _HostExaminer:
    """Examines one host's hooks for the project at `root`."""

    def __init__(self, host: Host, hooks: Hooks, root: Path) -> None:
        self._host = host
        self._hooks = hooks
        self._root = root

    def subject(self, event: Event) -> str:
        return f"{self._host.NAME} {self._hooks.event_names[event]} hook"

    def examine(self) -> list[Finding]:
        findings = []
        seen = set()
        reach_of: dict[Event, Reach] = {}  # of our hooks
        for folder, reach in self._places():
            try:
                file = agent_hooks.settings_file(self._host, self._hooks, folder, reach)
                if file in seen:
                    continue
                installed = agent_hooks.installed(self._hooks, file)
            except GateCheckError as error:
                message = f"{error} (the host skips such a file in silence)"
                findings.append(Finding(f"{self._host.NAME} settings", Level.PROBLEM, message))
                continue
            seen.add(file)
            for hook in installed:
                findings += self._examine_hook(hook, file, folder, reach)
                if hook_lines.is_ours(hook.command):
                    reach_of[hook.event] = reach
        lacks_prompt_hook = Event.PROMPT in self._hooks.event_names and Event.PROMPT not in reach_of
        if Event.STOP in reach_of and lacks_prompt_hook:
            remedy = self._install_command(reach_of[Event.STOP])
            message = f"not installed, so requests and turns are not known: {remedy}"
            findings.append(Finding(self.subject(Event.PROMPT), Level.NOTE, message))
        return findings

    def _places(self) -> list[tuple[Path, Reach]]:
        """Where to look: in the project, at the top of its worktree, and in the user's home."""
        folders = [self._root]
        top = worktree.find_top(self._root)
        if top and top != self._root:
            folders.append(top)
        places = []
        for folder in folders:
            if self._hooks.shared_file != self._hooks.local_file:
                places.append((folder, Reach.SHARED))
            places.append((folder, Reach.LOCAL))
        places.append((self._root, Reach.GLOBAL))
        return places

    def _examine_hook(
        self, hook: InstalledHook, file: Path, folder: Path, reach: Reach
    ) -> list[Finding]:
        subject = self.subject(hook.event)
        if hook_lines.is_unlazys(hook.command):
            message = f"{file} still has unlazy's hook; replace it: {self._install_command(reach)}"
            return [Finding(subject, Level.PROBLEM, message)]
        if not hook_lines.is_ours(hook.command):
            return []

        in_force = agent_hooks.files_in_force(self._host, self._hooks, folder)
        fault = (
            self._why_not_run(file, hook.command)
            or self._why_broken(hook)
            or self._hooks.why_disabled(file, in_force)
        )
        if fault:
            message = f"{file}: {fault}; run: {self._install_command(reach)}"
            findings = [Finding(subject, Level.PROBLEM, message)]
        elif hook.event is Event.STOP:
            findings = [Finding(subject, Level.OK, f"{file}: works; {self._last_fired()}")]
        else:
            findings = [Finding(subject, Level.OK, f"{file}: works")]
        if hook.event in (Event.STOP, Event.PROMPT):
            findings += self._trust(file, hook)
        is_misplaced = agent_hooks.best_folder(self._hooks, folder, reach) != folder
        if hook.event is Event.STOP and is_misplaced and "--scope" not in hook.command:
            message = (
                f"{file} is read only by a session that starts in {folder}; "
                f"to move it, run: {self._install_command(reach)}"
            )
            findings.append(Finding(f"{self._host.NAME} settings", Level.NOTE, message))
        return findings

    def _why_broken(self, hook: InstalledHook) -> str | None:
        command = self._as_the_host_runs(hook.command)
        if hook.event.word == Event.PROMPT.word:
            fault = _why_no_prompt_is_kept(command)
        else:
            scope_option = re.search(r"--scope[ =]([A-Za-z0-9][\w.-]*)", hook.command)
            fault = _why_no_gate_is_noticed(command, scope_option[1] if scope_option else None)
        if not fault and not hook_lines.fails_open(hook.command):
            return f"it lacks `{hook_lines.FAIL_OPEN}`, so a broken install would block"
        return fault

    def _as_the_host_runs(self, line: str) -> str | list[str]:
        if sys.platform == "win32" and self._hooks.uses_powershell:
            powershell = programs.find("pwsh") or programs.find("powershell")
            if powershell:
                return [powershell, "-NoProfile", "-Command", line]
        return line

    def _install_command(self, reach: Reach) -> str:
        words = ["install", "stop-hook", "--host", self._host.NAME]
        if reach is not Reach.LOCAL:
            words.append(f"--{reach}")
        return installation.command(*words)

    def _why_not_run(self, file: Path, command: str) -> str | None:
        """Refuse a command that came with a clone, unless we would write the same one."""
        if file.is_relative_to(self._host.home()) or not git_exclude.is_tracked(file):
            return None
        if hook_lines.is_this_installations(command):
            return None
        return "its command is committed and is not this installation's, so it was not run"

    def _last_fired(self) -> str:
        fired = sessions.load(self._root).fired.get(self._host.NAME)
        if fired:
            return f"last fired on a ledger here {fired}"
        return "it has not fired on a ledger here yet"

    def _trust(self, file: Path, hook: InstalledHook) -> list[Finding]:
        subject = f"{self._host.NAME} trust"
        if hook.event is not Event.STOP:
            subject += f" in the {self._hooks.event_names[hook.event]} hook"
        try:
            note = self._hooks.check_trust(file, hook)
        except GateCheckError as error:
            return [Finding(subject, Level.PROBLEM, str(error))]
        if note:
            return [Finding(subject, Level.NOTE, note)]
        return []


def _why_no_prompt_is_kept(command: str | list[str]) -> str | None:
    with trial.scratch_project() as folder:
        payload = json.dumps({"session_id": "doctor", "prompt": _PROMPT})
        result = trial.run(command, folder, payload, state_home=folder)
        is_kept = any(_PROMPT.encode() in file.read_bytes() for file in folder.rglob("*.json"))
    if result.code != 0 or not is_kept:
        return f"it did not keep a prompt ({result.summary})"
    return None


def _why_no_gate_is_noticed(command: str | list[str], scope: str | None) -> str | None:
    with trial.scratch_project(scope) as folder:
        result = trial.run(command, folder, _PAYLOAD)
    if result.code != 0 or trial.GATE_ID not in result.out:
        return f"it did not notice an open gate ({result.summary})"
    return None
