"""husky 9. git runs a stub in `.husky/_`, which runs the user's script one folder up."""

import os
import re
from pathlib import Path

from gate_check.install import git_hook
from gate_check.install.git_hook import HookFile
from gate_check.install.managers.hooks_path import HooksPath
from gate_check.install.managers.manager import EditByHand, npm_program, switched_off_by
from gate_check.system import fs

_SWITCHES_OFF = r"""(?m)^(?:export +)?HUSKY=["']?0\b"""


class Husky(HooksPath):
    USUAL_FOLDER = ".husky"
    STUBS = "_"

    def __init__(self, top: Path, folder: Path) -> None:
        super().__init__(top, folder / "pre-commit")
        self._folder = folder
        self._stub = HookFile(folder / self.STUBS / "pre-commit")

    @property
    def is_configured(self) -> bool:
        if self.has_entry:
            return True
        return self._folder.is_dir() and "husky" in HookFile(self.top / "package.json").text

    def how_to_add(self, options: str) -> EditByHand:
        remedy = self._add_the_line(options)
        if not os.path.lexists(self.file):
            remedy = f"create it, and {remedy}"
        if not self._is_installed:
            remedy = f"run `{self._install_command}`; then {remedy}"
        return EditByHand(
            f"husky runs the hooks, so that file is yours to edit; {remedy}", self.file
        )

    def why_not_run(self) -> str | None:
        if os.environ.get("HUSKY") == "0":
            return switched_off_by("HUSKY")
        settings_folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        startup = HookFile(Path(settings_folder, "husky", "init.sh"))
        if re.search(_SWITCHES_OFF, startup.text):
            return f"HUSKY=0 switches it off; delete that line from {startup.file}"
        if not self._is_installed:
            # git ignores the stubs, so each new clone and each new worktree lacks them.
            return f"husky is not installed in this worktree; run: {self._install_command}"
        script = HookFile(self.file)
        return self._stub.why_git_skips_it or script.why_our_answer_is_lost(stops_on_error=True)

    @property
    def _is_installed(self) -> bool:
        return git_hook.run_by_git(self.top) == self._stub and self._stub.file.exists()

    @property
    def _install_command(self) -> str:
        words = npm_program("husky")
        if self._folder != self.top / self.USUAL_FOLDER:
            words.append(fs.label(self._folder, self.top))
        return self._at_top(words)
