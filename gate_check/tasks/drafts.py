"""New ledgers: their text, and writing them all or none."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import backticks_around, one_line, visible
from gate_check.ledger import discovery, layout, parse
from gate_check.ledger.archive import archive
from gate_check.system import fs, installation
from gate_check.tree import shape

__all__ = ["Draft", "DraftGate", "archive", "as_prose", "render", "write"]


@dataclass
class DraftGate:
    title: str
    keys: dict[str, str] = field(default_factory=dict)
    id: str = ""


@dataclass(eq=False)
class Draft:
    title: str
    gates: list[DraftGate] = field(default_factory=list)
    children: list["Draft"] = field(default_factory=list)
    needs: list["Draft"] = field(default_factory=list)
    header: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def render(root: Draft, home: Path) -> dict[Path, str]:
    names = dict(_named(root, ()))
    folder = fs.real_folder(home, layout.LEDGER_FOLDER)
    return {
        (home if draft is root else folder) / f"{name}.md": _text(draft, names)
        for draft, name in names.items()
    }


def _named(draft: Draft, number: shape.Number) -> Iterator[tuple[Draft, str]]:
    yield (
        draft,
        f"{'node' if draft.children else 'leaf'}-{'.'.join(map(str, number))}"
        if number
        else "GATES",
    )
    for position, child in enumerate(draft.children, 1):
        yield from _named(child, (*number, position))


def _text(draft: Draft, names: dict[Draft, str]) -> str:
    header = (
        {"NEEDS": ", ".join(names[need] for need in draft.needs)} if draft.needs else {}
    ) | draft.header
    parts = [
        f"# Gates: {as_prose(draft.title)}",
        "\n".join(f"{key}: {visible(value)}" for key, value in header.items()),
    ]
    whole = DraftGate(f"{draft.title}: the parts work together" if draft.children else draft.title)
    for number, gate in enumerate(draft.gates or [whole], 1):
        keys = "".join(
            f"\n  {key}: {visible(value)}"
            for key, value in (gate.keys | {"EVIDENCE": "pending"}).items()
        )
        parts.append(f"- [ ] {gate.id or f'G{number}'}: {as_prose(gate.title)}{keys}")
    if notes := "\n".join(visible(note.expandtabs(4)) for note in draft.notes).strip("\n"):
        fence = backticks_around(notes, 3)
        parts.append(
            f"## From the plan\n\n{fence}text\n{notes}\n{fence}"
        )  # fenced, so that none of it reads as a key
    return "\n\n".join(filter(None, parts)) + "\n"


def as_prose(text: str) -> str:
    """Text that a ledger will take as a title and nothing more."""
    return re.sub(
        r"(CHECK|EXPECT)\**:|(<)(?=!--)",
        lambda found: f"{found[1]} -" if found[1] else "&lt;",
        one_line(text),
    )


def write(texts: dict[Path, str], root: Path, scope: str | None, *, validate: bool) -> None:
    for path in filter(os.path.lexists, texts):
        if parse.load(path).closed is None:
            remedy = f"edit it, or retire it first with `{installation.command('close', fs.label(path, Path.cwd()))}`"
            raise GateCheckError(
                f"exists and is not a closed ledger; {remedy}", fs.label(path, Path.cwd())
            )
    if validate:
        _validate(texts, root, scope)
    with ExitStack() as undo:
        for path, text in texts.items():
            _make_folder(path.parent, undo)
            if os.path.lexists(path):
                undo.callback(os.rename, archive(path), path)
            fs.replace(path, text.encode())
            undo.callback(os.unlink, path)
        undo.pop_all()


def _validate(texts: dict[Path, str], root: Path, scope: str | None) -> None:
    present = discovery.discover(root, [scope] if scope else [])
    new = [parse.parse(text.encode(), path, fs.label(path, root)) for path, text in texts.items()]
    problems = [problem for ledger in new for problem in ledger.errors]
    problems += shape.build(replace(present, ledgers=[*present.ledgers, *new])).errors
    if problems:
        raise GateCheckError.of(
            [one._replace(message=f"{one.message}; nothing was written") for one in problems]
        )


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for one in reversed([one for one in (folder, *folder.parents) if not os.path.lexists(one)]):
        one.mkdir()
        undo.callback(_remove_folder, one)


def _remove_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
