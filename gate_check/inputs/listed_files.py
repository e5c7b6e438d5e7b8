"""One project's files, each with the entry that it counts by."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from gate_check.base import globs
from gate_check.inputs import disk, exclusions
from gate_check.inputs.entry import FILE_MODE, blob_of, format_entry, mode_of
from gate_check.inputs.exclusions import Reader, SetApart
from gate_check.inputs.moved_back import MovedBack
from gate_check.inputs.snapshot import Listing, Snapshot, is_mount_point
from gate_check.ledger import parse, source
from gate_check.system import git

_FILES_PER_READ = 200
_BYTES_PER_READ = 16 << 20


class ListedFiles:
    """`from_disk` says that the snapshot is of the working tree, and not a commit or the index."""

    def __init__(
        self,
        root: Path,
        top: Path,
        take_snapshot: Callable[[Path], Snapshot],
        moved: MovedBack,
        *,
        from_disk: bool,
    ) -> None:
        self._root = root
        self._top = top
        self._take_snapshot = take_snapshot
        self._moved = moved
        self._from_disk = from_disk
        self._disk_entries: dict[str, str | None] = {}

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._moved.snapshot(self._take_snapshot(self._top))

    @cached_property
    def default(self) -> Listing:
        """The default inputs: all that git lists, less gate-check's own files and caches."""
        entries = dict(self.snapshot.entries)
        _leave_out_evidence(entries, self._apart)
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
        names = [name for name in names if not is_mount_point(self._top, name)]
        if not names:
            return {}
        apart = exclusions.set_apart(names, set(names), self._top, self._root, self._read_disk)
        left_out: set[str] = set()
        if not with_own:
            left_out |= apart.own
        if not with_caches:
            left_out |= apart.caches
        entries = self.on_disk([name for name in names if name not in left_out])
        _leave_out_evidence(entries, apart)
        entries.update(self._less_evidence(sorted(apart.own - left_out), self._read_disk))
        return entries

    def on_disk(self, names: list[str]) -> Listing:
        """Entries for these files. Those that git does not list are hashed, once each."""
        entries = {}
        for name in names:
            if name not in self._disk_entries:
                on_disk = self._moved.on_disk(name)
                self._disk_entries[name] = self.default.get(name) or disk.entry(self._top, on_disk)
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
        for name, data in read([name for name in own_names if name.endswith(".md")]):
            ledger = parse.parse(data, git.on_disk(self._top, name))
            if ledger.source.data == data:  # or it is not text
                entries[name] = format_entry(FILE_MODE, exclusions.id_less_evidence(ledger))
        return entries

    def _read_listed(self, names: list[str]) -> Iterator[tuple[str, bytes]]:
        if self._from_disk:
            return self._read_disk(names)
        return self._read_blobs(names)

    def _read_disk(self, names: list[str]) -> Iterator[tuple[str, bytes]]:
        name_of = {self._moved.on_disk(name): name for name in names}
        for on_disk, data in disk.read_small(self._top, list(name_of)):
            yield name_of[on_disk], data

    def _read_blobs(self, names: list[str]) -> Iterator[tuple[str, bytes]]:
        """Read files from the repository. Those that it lacks, such as a submodule's, from disk."""
        for batch in _batches(self._top, names):
            blob_by_name = {name: blob_of(self.snapshot.entries[name]) for name in batch}
            stored = git.blobs_at_hand(self._top, list(blob_by_name.values()))
            for name, blob in blob_by_name.items():
                if blob not in stored:
                    yield from self._read_disk([name])
                elif len(stored[blob]) <= source.LARGEST:
                    yield name, stored[blob]


def _leave_out_evidence(entries: Listing, apart: SetApart) -> None:
    """Make each file that holds gates count by the rest of its text, and by its mode."""
    for name, text_id in apart.with_gates.items():
        if name in entries:
            entries[name] = format_entry(mode_of(entries[name]), text_id)


def _batches(top: Path, names: list[str]) -> list[list[str]]:
    """Groups of files that are small enough to hold in memory together.

    A file's size on disk stands for its blob's, which it would take another call to git to learn.
    """
    batches: list[list[str]] = []
    total = 0
    for name in names:
        size = disk.size(top, name)
        if not batches or len(batches[-1]) == _FILES_PER_READ or total + size > _BYTES_PER_READ:
            batches.append([])
            total = 0
        batches[-1].append(name)
        total += size
    return batches
