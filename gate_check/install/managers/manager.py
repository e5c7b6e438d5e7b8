"""What `install`, `uninstall`, `doctor` and a refused commit ask of a hook manager."""

import os
import re
from abc import ABC, abstractmethod
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.install import hook_lines
from gate_check.system import installation, programs

ALLOW_UNMET = "--allow-unmet"


class EditByHand(GateCheckError):
    """`entry` is the lines to write, if the message does not hold them."""

    def __init__(self, message: str, file: Path, entry: str = "") -> None:
        super().__init__(message, file)
        self.entry = entry


class Manager(ABC):
    ENTRY = "its `hook pre-commit` line"
    DISPLACES_OUR_SHIM = "core.hooksPath now bypasses it"

    def __init__(self, top: Path, file: Path) -> None:
        self.top = top
        self.file = file  # which holds our entry, or should

    @property
    @abstractmethod
    def entry_text(self) -> str:
        """Our entry, with its options. Empty if there is none."""

    @property
    @abstractmethod
    def call(self) -> str:
        """The entry's command, as far as `hook pre-commit`."""

    @abstractmethod
    def how_to_add(self, options: str) -> EditByHand:
        """`options` follow `hook pre-commit`, each after a space."""

    @abstractmethod
    def why_not_run(self) -> str | None:
        """Why a commit in this worktree could get past our entry, with the remedy."""

    @property
    def has_entry(self) -> bool:
        return bool(self.entry_text)

    @property
    def allows_unmet(self) -> bool:
        return ALLOW_UNMET in self.entry_text

    def how_to_allow_unmet(self) -> str:
        return add_allow_unmet_in(str(self.file))

    def _at_top(self, words: list[str]) -> str:
        """A command that has to be run at the top of the worktree."""
        command = installation.shell_line(words)
        if Path.cwd() == self.top:
            return command
        return f"{installation.shell_line(['cd', str(self.top)])} && {command}"


def add_allow_unmet_in(place: str) -> str:
    return f"add `{ALLOW_UNMET}` after `hook pre-commit` in {place}"


def our_command(options: str) -> str:
    """For a file that is shared with others, so by name if gate-check is on the PATH."""
    return f"{hook_lines.program(portable=True)} hook pre-commit{options}"


def npm_program(name: str) -> list[str]:
    """How to start a program that a project usually has in node_modules."""
    if programs.find(name):
        return [name]
    return ["npx", name]


def listed_in(variable: str) -> set[str]:
    """The names in an environment variable, which has commas between them."""
    return set(re.findall(r"[^,\s]+", os.environ.get(variable, "")))


def switched_off_by(variable: str) -> str:
    return f"{variable}={os.environ[variable]} switches it off; run: unset {variable}"
