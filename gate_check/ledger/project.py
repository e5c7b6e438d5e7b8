"""The ledgers that one command is about."""

from pathlib import Path

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.structs import Struct
from gate_check.base.text import join_limited, plural
from gate_check.ledger import layout, retired
from gate_check.ledger.model import Gate, Ledger, stem
from gate_check.system import fs, installation


class Project(Struct):
    """A folder, and those of its ledgers that were found or named."""

    root: Path
    ledgers: list[Ledger]  # the open ones, broken or not
    closed: list[Ledger]
    scopes: tuple[str, ...] = ()
    named: bool = False  # the user listed files, so there was no discovery
    arguments: tuple[str, ...] = ()  # the words that find the same ledgers again
    takes_in_standing: bool = False  # it answers for the standing ledger, even a deleted one
    sessions: tuple[str, ...] = ()  # the ids of the agent sessions that are asking
    base: str | None = None  # in `ci`, the commit that the work is measured from
    # In CI, the last commits of the branch that HEAD merges. What was attested there holds.
    branch_tips: tuple[str, ...] = ()

    @property
    def task_ledgers(self) -> list[Ledger]:
        return [ledger for ledger in self.ledgers if not ledger.only_guards]

    def tasks(self) -> list["Project"]:
        """A branch may hold several. Anywhere else, there is one at most."""
        if not self.base:
            return [self] if self.task_ledgers else []
        grouped: dict[tuple[Path, Path | None], list[Ledger]] = {}
        for ledger in self.task_ledgers:
            grouped.setdefault((ledger.root, ledger.retired_folder), []).append(ledger)
        tasks = []
        for (root, _), ledgers in grouped.items():
            scopes = tuple(sorted({ledger.scope for ledger in ledgers if ledger.scope}))
            closed = [ledger for ledger in self.closed if ledger.root == root]
            tasks.append(self._replace(root=root, ledgers=ledgers, closed=closed, scopes=scopes))
        return tasks

    @property
    def scope(self) -> str | None:
        if len(self.scopes) == 1:
            return self.scopes[0]
        return None

    @property
    def root_ledger_path(self) -> Path:
        """Where the task's root ledger is, or would be."""
        if self.scope:
            return layout.scope_folder(self.root, self.scope) / layout.ROOT_LEDGER
        return self.root / layout.ROOT_LEDGER

    @property
    def retired_folder(self) -> Path | None:
        """Where the task's first ledger lies, if they are all retired."""
        ledgers = self.task_ledgers
        if ledgers and all(ledger.is_retired for ledger in ledgers):
            return ledgers[0].retired_folder
        return None

    @property
    def has_ended_tasks(self) -> bool:
        """Whether it holds closed ledgers or retired ones."""
        return bool(self.closed or retired.folders_in(self.root))

    @property
    def errors(self) -> list[Problem]:
        return [problem for ledger in self.ledgers for problem in ledger.errors]

    @property
    def warnings(self) -> list[Problem]:
        return [problem for ledger in self.ledgers for problem in ledger.warnings]

    def command(self, *words: str) -> str:
        """A remedy that acts on these same ledgers."""
        return installation.command(*words, *self.arguments)

    def nothing_found(self, *, has_last_finished: bool = False) -> Problem:
        """The error for a project that has no open ledger."""
        skipped = []
        if self.closed:
            skipped.append(f"{plural(len(self.closed), 'closed ledger')} skipped")
        finished = [fs.label(folder, self.root) for folder in retired.folders_in(self.root)]
        if finished:
            count = plural(len(finished), "finished task")
            skipped.append(f"{count} skipped: {join_limited(finished, 2)}")
        looked = "; ".join(skipped) or "GATES.md, gates/*.md"
        remedy = f"name a file, or start one with `{installation.command('init')}`"
        if has_last_finished:
            remedy += f"; `{self.command('finish')}` checks the last finished task again"
        return Problem(f"no gate files found in {self.root} ({looked}); {remedy}")

    def require_sound(self) -> "Project":
        """Raise unless there are open ledgers and all of them parse."""
        if self.errors:
            raise GateCheckError.of(self.errors)
        if not self.ledgers:
            raise GateCheckError.of([self.nothing_found()])
        return self

    def ledgers_called(self, name: str) -> list[Ledger]:
        exact = [ledger for ledger in self.ledgers if name in (ledger.name, ledger.file)]
        return exact or [ledger for ledger in self.ledgers if stem(ledger.path) == name]

    def gates_called(self, name: str) -> list[tuple[Ledger, Gate]]:
        """The gates that `G1` names in any ledger, or `leaf-1:G1` in one."""
        ledger_name, _, gate_id = name.rpartition(":")
        ledgers = self.ledgers
        if ledger_name:
            ledgers = self.ledgers_called(ledger_name)
        matches = []
        for ledger in ledgers:
            matches += [(ledger, gate) for gate in ledger.gates if gate.id == gate_id]
        return matches

    def gate(self, name: str) -> tuple[Ledger, Gate]:
        """The gate of this name. Raises unless there is exactly one."""
        matches = self.gates_called(name)
        if len(matches) > 1:
            choices = join_limited(ledger.qualified(gate) for ledger, gate in matches)
            raise GateCheckError(f"several gates are called {name}; name one of {choices}")
        if not matches:
            names = []
            for ledger in self.ledgers:
                names += [ledger.qualified(gate) for gate in ledger.gates]
            raise GateCheckError(
                f"no gate is called {name}; the gates are {join_limited(names, 12)}"
            )
        return matches[0]
