"""A project's ledgers as each commit had them."""

from collections.abc import Iterator
from functools import lru_cache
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
        self._blobs: dict[str, str] = {}  # by name, at HEAD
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
        blobs_at = lru_cache(maxsize=8)(self._blobs_at)
        at_start = blobs_at(start)
        self._retired_at_start = set(filter(_is_retired, at_start))
        names = [name for name in at_start if not _is_retired(name)]
        yield start, self._versions(names, at_start, with_archive=False)
        for commit, parents in self._commits_since(start):
            blobs = blobs_at(commit)
            names = _changed(blobs, [blobs_at(parent) for parent in parents] or [{}])
            # A commit on an older base shows nothing of a ledger that upstream has changed since.
            fork = git.line(self._top, "merge-base", start, commit, allow=(1,)) or start
            upstreams = set(_changed(at_start, [blobs_at(fork)]))
            old = self._retired_at_start.intersection(names)
            self._retired_at_start -= old - blobs.keys()  # it was reopened, and may come back
            names = [name for name in names if name not in upstreams and name not in old]
            yield commit, self._versions(names, blobs, with_archive=True)
        self._blobs = blobs_at("HEAD")

    def _commits_since(self, start: str) -> list[tuple[str, list[str]]]:
        """Those that touch a ledger, oldest first, each with its parents."""
        options = ("--reverse", "--topo-order", "--full-history", "--format=%H %P")
        log = ("rev-list", *options, f"{start}..HEAD", "--", *self._watched)
        commits = []
        for line in git.line(self._top, "--literal-pathspecs", *log).splitlines():
            commit, *parents = line.split()
            if commit != "commit":
                commits.append((commit, parents))
        return commits

    def _versions(
        self, names: list[str], blobs: dict[str, str], *, with_archive: bool
    ) -> list[Version]:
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
        names = [name for name in entries if _is_archived(name)]
        if self._project.named:
            names += [name for name in self._watched if name in entries]
        else:
            root = git.name_of(self._project.root, self._top)
            names += layout.ledgers_among(entries, root)
            for name in entries:
                if _is_retired(name):
                    if layout.ledgers_among([retired.origin_of_name(name)], root):
                        names.append(name)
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


def _changed(blobs: dict[str, str], others: list[dict[str, str]]) -> list[str]:
    """The names that differ from every one of the others, as only a merge's own changes do."""
    names = dict.fromkeys(name for listing in (blobs, *others) for name in listing)
    return [name for name in names if all(blobs.get(name) != one.get(name) for one in others)]


def _is_retired(name: str) -> bool:
    return retired.origin_of_name(name) != name


def _is_archived(name: str) -> bool:
    return archive.origin_of(name) != name
