"""Which files go with a finished task, what their folder is called, and moving them there."""

import os
import time
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gate_check.base import digests
from gate_check.base.errors import GateCheckError
from gate_check.ledger import discovery, layout, retired, source
from gate_check.ledger.model import Ledger
from gate_check.system import fs
from gate_check.tree import coverage, shape

_LONGEST_TITLE = 48  # at four bytes each, a name still fits any file system


def safe_title(title: str) -> str:
    """The letters and digits of any script, in lower case, with a dash between words."""
    title = unicodedata.normalize("NFC", title.lower()).strip()
    title = title.removeprefix("gates:")
    words = "".join(map(_safe_character, title)).split()
    return "-".join(words)[:_LONGEST_TITLE].rstrip("-") or "task"


def _safe_character(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    try:
        os.fsencode(character)
    except UnicodeEncodeError:
        return " "
    return character


def unused_folder_name(root: Path, ledger: Ledger) -> str:
    title = ledger.title
    if not ledger.subject:
        title = ledger.gates[0].title  # or two branches' tasks would get one folder, and conflict
    plain = f"{time.strftime('%Y-%m-%d')}-{safe_title(title)}"
    parent = fs.real_folder(root, *retired.PARENT)
    name = plain
    number = 1
    while os.path.lexists(parent / name):
        number += 1
        name = f"{plain}-{number}"
    return name


def plans_that_go_along(root: Path, ledgers: Sequence[Ledger]) -> list[Path]:
    """Each PLAN.md that has an inventory, and that no ledger which stays open can be using."""
    leaving = {ledger.path for ledger in ledgers}
    everything = discovery.in_every_scope(root, ledgers).ledgers
    going = [ledger for ledger in everything if ledger.path in leaving]
    staying = [ledger for ledger in everything if ledger.path not in leaving]
    homes = []
    if going and not staying:
        homes.append(root)
    for scope in {ledger.scope for ledger in going} - {ledger.scope for ledger in staying}:
        if scope:
            homes.append(layout.scope_folder(root, scope))
    plans = [home / layout.PLAN for home in sorted(homes)]
    return [plan for plan in plans if digest_of(plan) and coverage.has_inventory(plan)]


def refuse_if_needed(root: Path, ledgers: Sequence[Ledger]) -> None:
    """A ledger that stays open would be left with a `NEEDS:` that names nothing."""
    leaving = {ledger.path for ledger in ledgers}
    everything = discovery.in_every_scope(root)
    for node in shape.build(everything).nodes:
        needed = [need.ledger for need in node.needs if need.ledger.path in leaving]
        if needed and node.ledger.path not in leaving:
            close = everything.command("close", fs.label(needed[0].path, Path.cwd()))
            raise GateCheckError(
                f"NEEDS {needed[0].name} and is still open, so nothing was retired; "
                f"finish them together, or run `{close}`",
                node.ledger.file,
                node.ledger.header_line("NEEDS"),
            )


def digest_of(path: Path) -> str | None:
    """None for a file that is missing, unreadable or a link."""
    try:
        return digests.of_bytes(fs.read(path, source.LARGEST))
    except GateCheckError:
        return None


def move(root: Path, old_key: str, new_key: str) -> None:
    """Rename one file, through no link. It is whole in one place or the other at every moment."""
    *old_folders, old_name = old_key.split("/")
    *new_folders, new_name = new_key.split("/")
    old = fs.real_folder(root, *old_folders) / old_name
    new = fs.real_folder(root, *new_folders, create=True) / new_name
    os.rename(old, new)


def remove_empty_folders(root: Path, key: str) -> None:
    """Those above the file that has this key, or would have had it."""
    for folder in Path(key).parents[:-1]:
        with suppress(OSError, GateCheckError):
            fs.real_folder(root, *folder.parts).rmdir()
