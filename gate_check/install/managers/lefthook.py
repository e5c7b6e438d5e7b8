"""lefthook. It owns git's hook file, and runs the commands that its settings list."""

import json
import os
import re
import shlex
from pathlib import Path

from gate_check.install import git_hook
from gate_check.install.git_hook import HookFile
from gate_check.install.managers import outline
from gate_check.install.managers.manager import (
    EditByHand,
    Manager,
    listed_in,
    npm_program,
    our_command,
    switched_off_by,
)
from gate_check.install.managers.outline import Node
from gate_check.system import fs, installation, programs

_NAMES = ("lefthook", ".lefthook", ".config/lefthook")
_SUFFIXES = (".yml", ".yaml", ".json", ".jsonc", ".toml")
_HOOK = "pre-commit"
# With one of these on our entry, or around it, lefthook leaves it out of some commits.
_CONDITIONS = ("skip", "only", "glob", "exclude", "file_types", "root")
# The hook file names the program that wrote it, for when there is none on the PATH.
_PROGRAM_IN_HOOK = r"""(?m)^\s*elif ["']?((?:/|\w:).*?)["']? -h >"""


class Lefthook(Manager):
    ENTRY = "the command that runs `hook pre-commit`"
    DISPLACES_OUR_SHIM = "lefthook will set it aside when it next installs its hooks"

    def __init__(self, top: Path) -> None:
        self._settings = {file: outline.read(file) for file in _settings_files(top)}
        super().__init__(top, next(iter(self._settings), top / "lefthook.yml"))
        # From the hook down to our command. It is empty if there is no such command.
        self._trail: list[Node] = []
        for file, settings in self._settings.items():
            trail = _trail_to_our_command(settings.get(_HOOK))
            if trail:
                self.file = file
                self._trail = trail

    @property
    def is_configured(self) -> bool:
        return bool(self._settings)

    @property
    def entry_text(self) -> str:
        if not self._trail:
            return ""
        return self._trail[-1].text_of("run")

    @property
    def call(self) -> str:
        return git_hook.call_in(self.entry_text)

    def how_to_add(self, options: str) -> EditByHand:
        message = (
            "lefthook runs the hooks, so that file is yours to edit; add this entry, inside any "
            f"`{_HOOK}` and `commands` that it has, and then run: {self._install_command}"
        )
        return EditByHand(message, self.file, self._entry(options))

    def why_not_run(self) -> str | None:
        if os.environ.get("LEFTHOOK") in ("0", "false"):
            return switched_off_by("LEFTHOOK")
        if listed_in("LEFTHOOK_EXCLUDE") & self._names:
            return switched_off_by("LEFTHOOK_EXCLUDE")
        lost = git_hook.why_its_exit_code_is_lost(self.entry_text, self.file)
        return lost or self._why_not_started() or self._why_skipped()

    def _entry(self, options: str) -> str:
        """lefthook skips a command when nothing is staged, unless it has `{files}` of its own.

        So it is given one file that is sure to exist, in a comment.
        """
        run = json.dumps(f"{our_command(options)} # {{files}}", ensure_ascii=False)
        files = json.dumps(self._files_command, ensure_ascii=False)
        if self.file.suffix == ".toml":
            return f"[{_HOOK}.commands.gate-check]\nrun = {run}\nfiles = {files}"
        if self.file.suffix in (".json", ".jsonc"):
            command = f'"gate-check": {{"run": {run}, "files": {files}}}'
            return f'"{_HOOK}": {{"commands": {{{command}}}}}'
        return f"{_HOOK}:\n  commands:\n    gate-check:\n      run: {run}\n      files: {files}"

    @property
    def _files_command(self) -> str:
        return f"echo {shlex.quote(fs.label(self.file, self.top))}"

    @property
    def _names(self) -> set[str]:
        """The name and the tags by which our command can be left out."""
        command = self._trail[-1]
        return {command.text_of("name") or command.key} | command.words_of("tags")

    @property
    def _install_command(self) -> str:
        command = installation.shell_line([*npm_program("lefthook"), "install"])
        if git_hook.set_aside_by_lefthook(self.top).has_our_shim:
            # We clear that name first, since lefthook may need it and will not overwrite it.
            return f"{installation.command('install', 'pre-commit')} && {command}"
        return command

    def _why_not_started(self) -> str | None:
        hook = git_hook.run_by_git(self.top)
        if not hook.is_lefthooks:
            return f"lefthook is configured, but not installed; run: {self._install_command}"
        if not self._can_be_found_by(hook):
            return (
                f"{hook.file} cannot find lefthook, and so lets every commit through; "
                f"install lefthook, and run: {self._install_command}"
            )
        return hook.why_git_skips_it

    def _can_be_found_by(self, hook: HookFile) -> bool:
        if os.environ.get("LEFTHOOK_BIN") or programs.find("lefthook"):
            return True
        if any(settings.get("lefthook") for settings in self._settings.values()):
            return True  # the settings say how to start it
        if (self.top / "node_modules/lefthook").exists():
            return True
        return any(os.access(path, os.X_OK) for path in re.findall(_PROGRAM_IN_HOOK, hook.text))

    def _why_skipped(self) -> str | None:
        for file, settings in self._settings.items():
            # The local settings are laid over the shared ones, key by key.
            for node in _same_trail_in(settings, self._trail):
                keys = [key for key in _CONDITIONS if node.text_of(key) not in ("", "false")]
                if node.key == _HOOK:
                    keys = [key for key in keys if key in ("skip", "only")]
                if node.words_of("exclude_tags") & self._names:
                    keys.append("exclude_tags")
                if keys:
                    place = node.text_of("name") or node.key
                    remedy = f"delete `{keys[0]}` from `{place}` in {file}"
                    return f"lefthook skips it for some commits; {remedy}"
        if "{files}" not in self.entry_text or not self._trail[-1].get("files"):
            return (
                "lefthook skips it when nothing is staged; delete its entry from "
                f"{self.file}, and run: {installation.command('install', 'pre-commit')}"
            )
        return None


def _settings_files(top: Path) -> list[Path]:
    """The shared file and then the user's local one, as far as they exist."""
    shared = [top / f"{name}{suffix}" for suffix in _SUFFIXES for name in _NAMES]
    local = [top / f"{name}-local{suffix}" for suffix in _SUFFIXES for name in _NAMES]
    if os.environ.get("LEFTHOOK_CONFIG"):
        shared = [top / os.environ["LEFTHOOK_CONFIG"]]
    files = []
    for candidates in (shared, local):
        existing = [file for file in candidates if file.is_file()]
        files += existing[:1]
    return files


def _trail_to_our_command(node: Node | None) -> list[Node]:
    if not node:
        return []
    if git_hook.call_in(node.text_of("run")):
        return [node]
    for child in node.children:
        trail = _trail_to_our_command(child)
        if trail:
            return [node, *trail]
    return []


def _same_trail_in(settings: Node, trail: list[Node]) -> list[Node]:
    """As much of a trail as these settings have. Items of a list are matched by their names."""
    found = []
    parent = settings
    for step in trail:
        matches = [child for child in parent.children if _is_same_step(child, step)]
        if not matches:
            break
        parent = matches[0]
        # The keys of `commands` are the user's names for them, and no settings.
        if parent.key != "commands":
            found.append(parent)
    return found


def _is_same_step(node: Node, step: Node) -> bool:
    if step.key != outline.ITEM:
        return node.key == step.key
    name = step.text_of("name")
    return node is step or (bool(name) and node.text_of("name") == name)
