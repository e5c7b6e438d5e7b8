"""Every ledger under a folder, as a commit or the disk has it. There may be several projects."""

import re
from collections.abc import Iterable
from pathlib import Path

from gate_check.contract import diff, terms
from gate_check.inputs import entry, snapshot
from gate_check.inputs.snapshot import Listing
from gate_check.ledger import archive, layout, parse, source
from gate_check.ledger.model import Ledger
from gate_check.system import fs, git

Ledgers = dict[Path, Ledger]  # by the file that holds each

_LEDGER = f"(?:^|/){layout.LEDGER_PATTERN}$"
# A ledger below one of these is a specimen, or somebody else's.
_NOT_A_PROJECT = (
    r"(?:^|/)(?:fixtures?|templates?|tests?|testdata|__\w+__"
    r"|vendor|third_party|node_modules|\.[^/]+)(?:/|$)"
)
# So is one below these, unless its folder has standing gates.
_SELDOM_A_PROJECT = r"(?:^|/)(?:examples?|samples?|docs?)(?:/|$)"


class Versions:
    def __init__(self, root: Path, top: Path) -> None:
        self._root = root
        self._top = top
        self._parsed: dict[tuple[Path, bytes], Ledger] = {}

    def at(self, commit: str) -> Ledgers:
        entries = snapshot.tree_entries(self._top, commit)
        names = self._among(name for name in entries if entry.is_regular_file(entries[name]))
        contents = git.blobs(self._top, [entry.blob_of(entries[name]) for name in names])
        ledgers = {}
        for name in names:
            path = git.on_disk(self._top, name)
            ledgers[path] = self._parse(contents[entry.blob_of(entries[name])], path)
        return ledgers

    def on_disk(self) -> Ledgers:
        """A sparse checkout's are as they are staged."""
        listed = snapshot.working(self._top)
        ledgers = {}
        for name in self._among(listed.entries):
            path = git.on_disk(self._top, name)
            if name in listed.absent:
                blob = entry.blob_of(listed.entries[name])
                data = git.blobs(self._top, [blob])[blob]
            else:
                data = fs.read(path, source.LARGEST)
            ledgers[path] = self._parse(data, path)
        return ledgers

    def _parse(self, data: bytes, path: Path) -> Ledger:
        """An archived ledger is read as if it were still where it was open."""
        if (path, data) not in self._parsed:
            origin = git.on_disk(self._top, archive.origin_of(git.name_of(path, self._top)))
            self._parsed[path, data] = parse.parse(data, origin, fs.label(path, self._root))
        return self._parsed[path, data]

    def _among(self, names: Iterable[str]) -> list[str]:
        found = []
        for name in names:
            if not name.endswith(".md") or not re.search(_LEDGER, archive.origin_of(name)):
                continue
            if git.on_disk(self._top, name).is_relative_to(self._root):
                found.append(name)
        return sorted(found)

    def renamed(self, commit: str, gone: set[Path], new: set[Path]) -> dict[Path, Path]:
        """For each folder that is gone since `commit`, the new one that has the very same files."""
        if not gone or not new:
            return {}
        before = snapshot.tree_entries(self._top, commit)
        after = snapshot.working(self._top).entries
        found = {}
        for old in gone:
            for folder in new:
                is_same = self._inside(old, before) == self._inside(folder, after)
                if is_same and not self._inside(old, after):
                    found[old] = folder
        return found

    def _inside(self, folder: Path, listing: Listing) -> Listing:
        prefix = ""
        if folder != self._top:
            prefix = f"{git.name_of(folder, self._top)}/"
        names = [name for name in listing if name.startswith(prefix)]
        return {name.removeprefix(prefix): listing[name] for name in names}

    def is_a_specimen(self, ledger: Ledger, among: Ledgers) -> bool:
        if not ledger.root.is_relative_to(self._root):
            return True
        folder = fs.label(ledger.root, self._root)
        if folder == ".":
            return False
        if re.search(_SELDOM_A_PROJECT, folder):
            if ledger.root / layout.STANDING_LEDGER not in among:
                return True
        return bool(re.search(_NOT_A_PROJECT, folder))


def differ(before: Ledger, after: Ledger) -> bool:
    """In what they ask or claim. A formatter's changes and new evidence do not count."""
    if before is after:
        return False
    if before.errors or after.errors:
        return before.source.lines != after.source.lines
    old = terms.of_ledger(before, {})
    new = terms.of_ledger(after, {})
    if any(diff.changes(old, new)) or any(diff.changes(new, old)):
        return True
    return _claims(before) != _claims(after)


def _claims(ledger: Ledger) -> object:
    ticked = {gate.id for gate in ledger.gates if gate.ticked}
    covers = {(gate.id, line.value) for gate in ledger.gates for line in gate.covers}
    statements = sorted((one.key, one.id) for one in ledger.statements)
    context = {line.value for line in ledger.context}
    return ticked, covers, statements, context, ledger.closed is None


def pairs(before: Ledgers, after: Ledgers) -> dict[Path, Path]:
    """For each file of `before` that can still be found, where it is in `after`.

    A ledger that has gone into `gates/closed/` is known by its title and the place it came from.
    """
    moved_to = {}
    for path, ledger in after.items():
        if path not in before and path != ledger.origin:
            moved_to[ledger.origin, ledger.title] = path
    found = {}
    for path, ledger in before.items():
        is_in_place = path in after and after[path].title == ledger.title
        if not is_in_place and not ledger.is_standing and (ledger.origin, ledger.title) in moved_to:
            found[path] = moved_to.pop((ledger.origin, ledger.title))
        elif path in after:
            found[path] = path
    return found
