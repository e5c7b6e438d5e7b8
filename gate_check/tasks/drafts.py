"""New ledgers: their text, and writing them all or none."""

import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import backticks_around
from gate_check.contract import carried_over
from gate_check.contract.from_history import LocalContract
from gate_check.coordination import sessions
from gate_check.inputs.index import InputIndex
from gate_check.ledger import discovery, edit, keys, layout, markup, parse, syntax
from gate_check.ledger.archive import archive
from gate_check.system import fs, installation
from gate_check.tasks import ending, retire
from gate_check.tasks.imported_text import as_title, harmless
from gate_check.tree import shape
from gate_check.tree.names import Number


@dataclass
class DraftGate:
    """A gate to be written. Without an `id`, it is numbered by its position."""

    title: str
    keys: dict[str, str] = field(default_factory=dict)
    id: str = ""


@dataclass(eq=False)
class Draft:
    """A ledger to be written, with the ledgers below it."""

    title: str
    gates: list[DraftGate] = field(default_factory=list)
    children: list["Draft"] = field(default_factory=list)
    needs: list["Draft"] = field(default_factory=list)
    header: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def render(root: Draft, home: Path) -> dict[Path, str]:
    """The path and the text of each ledger in a tree of drafts."""
    names = {root: "GATES"} | _names_below(root, ())
    folder = fs.real_folder(home, layout.LEDGER_FOLDER)
    texts = {}
    for draft, name in names.items():
        parent = home if draft is root else folder
        texts[parent / f"{name}.md"] = _ledger_text(draft, names)
    return texts


def _names_below(parent: Draft, parent_number: Number) -> dict[Draft, str]:
    """Name each descendant after its place in the tree, as in `leaf-1.2`."""
    names = {}
    for position, child in enumerate(parent.children, 1):
        number = (*parent_number, position)
        kind = "node" if child.children else "leaf"
        names[child] = f"{kind}-{'.'.join(map(str, number))}"
        names |= _names_below(child, number)
    return names


def _ledger_text(draft: Draft, names: dict[Draft, str]) -> str:
    paragraphs = [f"# Gates: {as_title(draft.title)}"]

    header = {}
    if draft.needs:
        header["NEEDS"] = ", ".join(names[need] for need in draft.needs)
    header |= draft.header
    if header:
        lines = []
        for key, value in header.items():
            lines += _key_lines(key, harmless(value))
        paragraphs.append("\n".join(lines))

    for number, gate in enumerate(draft.gates or [_default_gate(draft)], 1):
        gate_id = gate.id or f"G{number}"
        lines = [f"- [ ] {gate_id}: {as_title(gate.title)}"]
        for key, value in gate.keys.items():
            lines += [f"  {line}" for line in _key_lines(key, value)]
        lines.append(f"  EVIDENCE: {edit.PENDING}")
        paragraphs.append("\n".join(lines))

    notes = "\n".join(harmless(note) for note in draft.notes).strip("\n")
    if notes:
        # The notes are fenced, so that none of them is read as a key.
        fence = backticks_around(notes, 3)
        paragraphs.append(f"## From the plan\n\n{fence}text\n{notes}\n{fence}")
    return "\n\n".join(paragraphs) + "\n"


def _key_lines(key: str, value: str) -> list[str]:
    """A value goes in a code span, or in a fence, where no line of it is read as a key."""
    text = "\n".join(harmless(line) for line in value.split("\n"))
    if key in keys.EXACT and "\n" not in text:
        text = syntax.without_code_span(text)
    return markup.key_lines(keys.BY_NAME[key], text)


def _default_gate(draft: Draft) -> DraftGate:
    """The manual gate of a draft for which the plan gives none."""
    if draft.children:
        return DraftGate(f"{draft.title}: the parts work together")
    return DraftGate(draft.title)


def write(texts: dict[Path, str], root: Path, scope: str | None, *, validate: bool) -> None:
    """Write all of the ledgers, or none. A closed ledger that is in the way is archived."""
    retire.complete_interrupted(root)
    for path in texts:
        if os.path.lexists(path) and parse.load(path).closed is None:
            file = fs.label(path, Path.cwd())
            close = installation.command("close", file)
            raise GateCheckError(
                f"exists and is not a closed ledger; edit it, or close it first with `{close}`",
                file,
            )
    if validate:
        _validate(texts, root, scope)
    if any(map(_is_closed_as_unlazys, texts)):
        # Once it is archived, nothing shows that its contract has ended.
        project = discovery.discover(root, [scope] if scope else [])
        LocalContract(project, InputIndex(project.ledgers)).forget_closed_elsewhere()
    with ExitStack() as undo:
        for path, text in texts.items():
            _make_folder(path.parent, undo)
            if os.path.lexists(path):
                archived = archive(path)
                undo.callback(os.rename, archived, path)
            fs.replace(path, text.encode())
            undo.callback(os.unlink, path)
        undo.pop_all()
    scope = scope or layout.scope_of(next(iter(texts)))
    ending.release_last_finished(root, scope)
    sessions.release_ended(root, scope)


def _is_closed_as_unlazys(path: Path) -> bool:
    return os.path.lexists(path) and parse.load(path).closed == carried_over.CLOSED_TEXT


def _validate(texts: dict[Path, str], root: Path, scope: str | None) -> None:
    """Raise unless the new ledgers parse, and form a sound tree with those that are there."""
    scopes = [scope] if scope else []
    project = discovery.discover(root, scopes)
    ledgers = list(project.ledgers)
    problems = []
    for path, text in texts.items():
        ledger = parse.parse(text.encode(), path, fs.label(path, root))
        ledgers.append(ledger)
        problems += ledger.errors
    problems += shape.build(project._replace(ledgers=ledgers)).errors
    if problems:
        raise GateCheckError.of(
            [
                problem._replace(message=f"{problem.message}; nothing was written")
                for problem in problems
            ]
        )


def _make_folder(folder: Path, undo: ExitStack) -> None:
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    for path in reversed(missing):
        path.mkdir()
        undo.callback(_remove_folder, path)


def _remove_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
