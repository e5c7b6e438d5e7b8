"""One project's files, each with the entry that it counts by."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from gate_check.base import globs
from gate_check.inputs import disk, exclusions
from gate_check.inputs.entry import blob_of
from gate_check.inputs.exclusions import Reader, SetApart
from gate_check.inputs.snapshot import Listing, Snapshot
from gate_check.ledger import parse
from gate_check.system import git


class ListedFiles:
    """`from_disk` says that the snapshot is of the working tree, and not a commit or the index."""

    def __init__(
        self, root: Path, top: Path, take_snapshot: Callable[[Path], Snapshot], *, from_disk: bool
    ) -> None:
        self._root = root
        self._top = top
        self._take_snapshot = take_snapshot
        self._from_disk = from_disk
        self._disk_entries: dict[str, str | None] = {}

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._take_snapshot(self._top)

    @cached_property
    def default(self) -> Listing:
        """The default inputs: all that git lists, less gate-check's own files and caches."""
        entries = self.snapshot.entries | self._apart.with_gates
        for name in self._apart.own | self._apart.caches:
            del entries[name]
        return entries

    @cached_property
    def default_names(self) -> list[str]:
        return sorted(self.default)

    def matching(self, prefix: str, rest: str, *, with_own: bool, with_caches: bool) -> Listing:
        """Those of git's files that a split glob matches."""
        names = globs.matching(self.default_names, prefix, rest)
        entries = {name: self.default[name] for name in names}
        if with_own:
            own = globs.matching(self._own_names, prefix, rest)
            entries.update((name, self.snapshot.entries[name]) for name in own)
            entries.update(self._less_evidence(own, self._read_listed))
        if with_caches:
            caches = globs.matching(sorted(self._apart.caches), prefix, rest)
            entries.update((name, self.snapshot.entries[name]) for name in caches)
        return entries

    def unlisted(self, names: list[str], *, with_own: bool, with_caches: bool) -> Listing:
        """The entries of files that git does not list, by the same rules as for those it does."""
        if not names:
            return {}
        apart = exclusions.set_apart(names, set(names), self._top, self._root, self._read_disk)
        left_out: set[str] = set()
        if not with_own:
            left_out |= apart.own
        if not with_caches:
            left_out |= apart.caches
        entries = self.on_disk([name for name in names if name not in left_out])
        entries.update(apart.with_gates)
        entries.update(self._less_evidence(sorted(apart.own - left_out), self._read_disk))
        return entries

    def on_disk(self, names: list[str]) -> Listing:
        """Entries for these files. Those that git does not list are hashed, once each."""
        entries = {}
        for name in names:
            if name not in self._disk_entries:
                self._disk_entries[name] = self.default.get(name) or disk.entry(self._top, name)
            entry = self._disk_entries[name]
            if entry:
                entries[name] = entry
        return entries

    @cached_property
    def _apart(self) -> SetApart:
        names = list(self.snapshot.entries)
        untracked = self.snapshot.untracked
        return exclusions.set_apart(names, untracked, self._top, self._root, self._read_listed)

    @cached_property
    def _own_names(self) -> list[str]:
        return sorted(self._apart.own)

    def _less_evidence(self, own_names: list[str], read: Reader) -> Listing:
        """Entries for the Markdown among our own files. A run must not change its own inputs."""
        entries = {}
        for name, data in read([name for name in own_names if name.endswith(".md")]).items():
            ledger = parse.parse(data, git.on_disk(self._top, name))
            if ledger.source.data == data:  # or it is not text
                entries[name] = exclusions.entry_less_evidence(ledger)
        return entries

    def _read_listed(self, names: list[str]) -> dict[str, bytes]:
        if self._from_disk:
            return self._read_disk(names)
        return self._read_blobs(names)

    def _read_disk(self, names: list[str]) -> dict[str, bytes]:
        return disk.read_small(self._top, names)

    def _read_blobs(self, names: list[str]) -> dict[str, bytes]:
        """Read files from the repository. Those that it lacks, such as a submodule's, from disk."""
        blob_by_name = {name: blob_of(self.snapshot.entries[name]) for name in names}
        stored = git.blobs_at_hand(self._top, list(blob_by_name.values()))
        contents = self._read_disk([name for name in names if blob_by_name[name] not in stored])
        for name, blob in blob_by_name.items():
            if blob in stored:
                contents[name] = stored[blob]
        return contents
