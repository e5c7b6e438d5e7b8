"""A project's ledgers as each commit had them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.inputs import entry, snapshot
from gate_check.ledger import archive, layout, parse, retired, source
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.system import fs, git


class Version(NamedTuple):
    path: Path  # for an archived ledger, where it was when it was open
    ledger: Ledger | None  # None once it is deleted


class CommittedVersions:
    def __init__(self, project: Project, top: Path) -> None:
        self._project = project
        self._top = top
        self._blobs: dict[str, str] = {}  # by name, at the last commit that was read
        self._retired_at_start: set[str] = set()  # these are no part of the work since
        if project.named:
            inside = [ledger for ledger in project.ledgers if ledger.path.is_relative_to(top)]
            paths = [path for ledger in inside for path in (ledger.origin, ledger.path)]
        else:
            usual = (layout.ROOT_LEDGER, layout.LEDGER_FOLDER, layout.SCOPES_FOLDER)
            paths = [project.root / name for name in usual]
        self._watched = [git.name_of(path, top) for path in dict.fromkeys(paths)]

    def since(self, start: str) -> Iterator[tuple[str, list[Version]]]:
        """Every ledger at `start`, then each later commit with the ledgers that it changed."""
        self._blobs = self._blobs_at(start)
        self._retired_at_start = set(filter(_is_retired, self._blobs))
        self._blobs = {name: blob for name, blob in self._blobs.items() if not _is_retired(name)}
        yield start, self._versions(list(self._blobs), with_archive=False)
        log = ("rev-list", "--reverse", "--topo-order", f"{start}..HEAD", "--", *self._watched)
        for commit in git.line(self._top, "--literal-pathspecs", *log).split():
            yield commit, self._changed_by(commit)

    def _changed_by(self, commit: str) -> list[Version]:
        before = self._blobs
        after = self._blobs_at(commit)
        self._blobs = after
        changed = [name for name in after | before if after.get(name) != before.get(name)]
        return self._versions(changed, with_archive=True)

    def _versions(self, names: list[str], *, with_archive: bool) -> list[Version]:
        blobs = self._blobs
        contents = git.blobs(self._top, [blobs[name] for name in names if name in blobs])
        versions = []
        for name in names:
            data = contents.get(blobs.get(name, ""))
            if not _is_archived(name) or (data and with_archive):
                versions.append(self._version(name, data))
        return versions

    def _blobs_at(self, commit: str) -> dict[str, str]:
        """A ledger that was closed and archived between two commits is last seen in the archive.

        The archive comes first, since it is older than the ledger that took its place.
        """
        entries = snapshot.tree_entries(self._top, commit, self._watched)
        self._retired_at_start &= entries.keys()  # one that was reopened may come back changed
        names = [name for name in entries if _is_archived(name)]
        if self._project.named:
            names += [name for name in self._watched if name in entries]
        else:
            root = git.name_of(self._project.root, self._top)
            names += layout.ledgers_among(entries, root)
            for name in entries:
                if name not in self._retired_at_start and _is_retired(name):
                    if layout.ledgers_among([retired.origin_of_name(name)], root):
                        names.append(name)
        names = [name for name in names if name not in self._retired_at_start]
        return {name: entry.blob_of(entries[name]) for name in names}

    def retired_on_disk(self) -> dict[Path, Ledger]:
        """The ledgers that have been retired since the start, as they are now."""
        project = self._project
        if project.named:
            paths = [ledger.path for ledger in project.ledgers if ledger.is_retired]
        else:
            folders = retired.folders_in(project.root)
            paths = [path for folder in folders for path in layout.ledgers_with_scopes(folder)]
        known = {ledger.path: ledger for ledger in project.ledgers}
        ledgers = {}
        for path in paths:
            if not path.is_relative_to(self._top):
                continue
            if git.name_of(path, self._top) not in self._retired_at_start:
                ledgers[path] = known.get(path) or parse.load(path, fs.label(path, project.root))
        return ledgers

    def archived_since_the_last_commit(self) -> list[Version]:
        folder = archive.folder_in(self._project.root)
        versions = []
        for file_name in fs.names_in(folder):
            name = git.name_of(folder / file_name, self._top)
            if name in self._blobs or not _is_archived(name):
                continue
            try:
                data = fs.read(folder / file_name, source.LARGEST)
            except GateCheckError:
                continue
            versions.append(self._version(name, data))
        return versions

    def _version(self, name: str, data: bytes | None) -> Version:
        path = git.on_disk(self._top, archive.origin_of(name))
        if data is None:
            return Version(path, None)
        return Version(path, parse.parse(data, path, fs.label(path, self._project.root)))


def _is_retired(name: str) -> bool:
    return retired.origin_of_name(name) != name


def _is_archived(name: str) -> bool:
    return archive.origin_of(name) != name
