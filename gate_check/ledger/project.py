"""The ledgers that one command is about."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gate_check import environment, files, installation
from gate_check.errors import GateCheckError, Problem
from gate_check.ledger import edit, parse, places
from gate_check.ledger.model import Gate, Ledger, stem
from gate_check.text import count, some


@dataclass(eq=False, repr=False)
class Project:
    root: Path
    ledgers: list[Ledger]  # the open ones, broken or not
    closed: list[Ledger]
    scopes: tuple[str, ...] = ()
    named: bool = False  # the user listed files, so there was no discovery
    arguments: tuple[str, ...] = ()  # the words that find the same ledgers again

    @property
    def scope(self) -> str | None:
        return self.scopes[0] if len(self.scopes) == 1 else None

    @property
    def errors(self) -> list[Problem]:
        return [problem for ledger in self.ledgers for problem in ledger.errors]

    def command(self, *words: str) -> str:
        """A remedy that acts on these same ledgers."""
        return installation.command(*words, *self.arguments)

    def nothing_found(self) -> Problem:
        looked = f"{count(len(self.closed), 'closed ledger')} skipped" if self.closed else "GATES.md, gates/*.md"
        remedy = f"name a file, or start one with `{installation.command('init')}`"
        return Problem(f"no gate files found in {self.root} ({looked}); {remedy}")

    def require_sound(self) -> "Project":
        if self.errors or not self.ledgers:
            raise GateCheckError.of(self.errors or [self.nothing_found()])
        return self

    def reread(self) -> "Project":
        """The same ledgers as they are now, with any that have appeared since."""
        if self.named:
            return replace(self, ledgers=[edit.reread(ledger) for ledger in self.ledgers])
        return replace(discover(self.root, self.scopes, [*self.ledgers, *self.closed]), arguments=self.arguments)

    def ledgers_called(self, name: str) -> list[Ledger]:
        exact = [ledger for ledger in self.ledgers if name in (ledger.name, ledger.file)]
        return exact or [ledger for ledger in self.ledgers if stem(ledger.path) == name]

    def gates_called(self, name: str) -> list[tuple[Ledger, Gate]]:
        """`G1` in any ledger, or `leaf-1:G1`."""
        ledger_name, _, gate_id = name.rpartition(":")
        ledgers = self.ledgers_called(ledger_name) if ledger_name else self.ledgers
        return [(ledger, gate) for ledger in ledgers for gate in ledger.gates if gate.id == gate_id]

    def gate(self, name: str) -> tuple[Ledger, Gate]:
        found = self.gates_called(name)
        if len(found) > 1:
            choices = some(ledger.qualified(gate) for ledger, gate in found)
            raise GateCheckError(f"several gates are called {name}; name one of {choices}")
        if not found:
            known = some((ledger.qualified(gate) for ledger in self.ledgers for gate in ledger.gates), 12)
            raise GateCheckError(f"no gate is called {name}; the gates are {known}")
        return found[0]


def find_root(root: str | None = None) -> Path:
    """`--root`, else the nearest folder upward that holds ledgers, else the current one."""
    if root is None:
        return places.find_root(Path.cwd()) or Path.cwd()
    if not os.path.isdir(root):
        raise GateCheckError("--root is not a directory; name the project's folder", root)
    return Path(os.path.realpath(root))


def choose_scope(root: Path, scope: str | None) -> str | None:
    """`--scope`, else the environment's, else the only one there is."""
    scope = scope or environment.setting("SCOPE")
    present = places.scopes(root)
    if scope and not places.scope_folder(root, scope).is_dir():
        raise GateCheckError(f'no such scope "{scope}" under .unlazy/ (have: {some(present, 12) or "none"})')
    if not scope and len(present) > 1:
        raise GateCheckError(f"{len(present)} pipelines present ({some(present, 12)}); choose one with --scope")
    return scope or next(iter(present), None)


def find(names: Sequence[str] = (), root: str | None = None, scope: str | None = None) -> Project:
    """The project as the command line describes it."""
    arguments = (*(("--root", root) if root else ()), *(("--scope", scope) if scope else ()), *names)
    if not names:
        folder = find_root(root)
        chosen = choose_scope(folder, scope)
        return replace(discover(folder, [chosen] if chosen else []), arguments=arguments)
    if scope:
        raise GateCheckError("files and --scope each choose the ledgers; give one or the other")
    start = find_root(root) if root else Path.cwd()
    paths = list(dict.fromkeys(ledger_path(name, start) for name in names))
    for path in paths:
        if not os.path.lexists(path):
            raise GateCheckError(f"no such gate file: {files.label(path, start)}; check the name, or see --help")
    ledgers = named_apart([parse.load(path, files.label(path, start)) for path in paths])
    return Project(start if root else ledgers[0].root, ledgers, [], named=True, arguments=arguments)


def ledger_path(name: str, start: Path) -> Path:
    """Links are resolved up to the ledger's base. Below it they could have been planted, so they are refused."""
    path = Path(os.path.abspath(start / name))
    base = places.base_of(path)
    return files.real_folder(Path(os.path.realpath(base)), *path.parent.relative_to(base).parts) / path.name


def discover(root: Path, scopes: Sequence[str] = (), known: Sequence[Ledger] = ()) -> Project:
    """The root's own ledgers and those of `scopes`. One in `known` is parsed again only if it has changed."""
    folders = [root, *(places.scope_folder(root, scope) for scope in scopes)]
    parsed = {ledger.path: ledger for ledger in known}
    ledgers = [
        edit.reread(parsed[path]) if path in parsed else parse.load(path, files.label(path, root))
        for folder in folders
        for path in places.ledgers_in(folder)
    ]
    still_open = named_apart([ledger for ledger in ledgers if ledger.closed is None])
    return Project(root, still_open, [ledger for ledger in ledgers if ledger.closed is not None], tuple(scopes))


def named_apart(ledgers: list[Ledger]) -> list[Ledger]:
    """Ledgers with the same file name are told apart by their folders, as in `api/GATES`."""
    uses = Counter(stem(ledger.path) for ledger in ledgers)
    for ledger in ledgers:
        if uses[stem(ledger.path)] > 1:
            ledger.name = ledger.file.removeprefix(f"{places.SCOPES_FOLDER}/").removesuffix(".md")
    return ledgers
