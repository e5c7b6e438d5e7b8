"""Matching globs against one project's files: git's listing, ignored files and link targets."""

import os
import posixpath
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from gate_check.base import globs
from gate_check.base.text import join_limited
from gate_check.inputs import disk, exclusions, snapshot
from gate_check.inputs.entry import LINK_MODE, blob_of, names_with_mode
from gate_check.inputs.selection import NOTHING, Selection
from gate_check.inputs.snapshot import Listing, Snapshot
from gate_check.system import git

# Git ignores a file of this name if a rule such as `build/*` covers all that is in its folder.
_ANY_FILE = "any-file-at-all"
_MOST_PATHS_SHOWN = 5


class ProjectFiles:
    """The files of one project.

    Names are from the top of its worktree or, if `top` is None because git does not list the
    project, from its root. `declared_globs` are all those in its ledgers. `from_disk` says that
    `take_snapshot` lists the working tree, and not a commit or the index.
    """

    def __init__(
        self,
        root: Path,
        top: Path | None,
        declared_globs: set[str],
        take_snapshot: Callable[[Path], Snapshot],
        *,
        from_disk: bool,
    ) -> None:
        self.root = root
        self.top = top or root
        self.in_git = top is not None
        self._declared_globs = declared_globs
        self._take_snapshot = take_snapshot
        self._from_disk = from_disk
        self._selections: dict[tuple[str, ...], Selection] = {}
        self._matches_by_glob: dict[str, Listing] = {}
        self._unlisted_by_prefix: dict[str, list[str]] = {}
        self._disk_entries: dict[str, str | None] = {}

    def is_untracked(self, name: str) -> bool:
        return name in self._snapshot.untracked or name not in self._snapshot.entries

    def from_root(self, name: str) -> str:
        """A path as `INPUTS:` would spell it."""
        return posixpath.relpath(f"/{name}", f"/{git.name_of(self.root, self.top)}")

    def format_paths(self, names: list[str]) -> str:
        """The first few paths, from the root, and a count of the rest."""
        shown = [self.from_root(name) for name in names[:_MOST_PATHS_SHOWN]]
        return join_limited(shown + names[_MOST_PATHS_SHOWN:], _MOST_PATHS_SHOWN)

    def select(self, patterns: tuple[str, ...], ledger: Path) -> Selection:
        """The files that the globs name, other than the ledger itself."""
        if patterns not in self._selections:
            self._selections[patterns] = self._select(patterns)
        selection = self._selections[patterns]

        # The ledger is still there only if neither its name nor its content marks it as one.
        ledger_name = git.name_of(ledger, self.top)
        if ledger_name not in selection.entries:
            return selection
        entries = dict(selection.entries)
        del entries[ledger_name]
        return Selection(entries, selection.unmatched)

    def _select(self, patterns: tuple[str, ...]) -> Selection:
        inclusions = globs.inclusions(patterns)
        if not inclusions and not self.in_git:
            return NOTHING
        if not patterns and not names_with_mode(self._default_entries, LINK_MODE):
            return Selection(self._default_entries)

        entries: Listing = {}
        if not inclusions:
            entries.update(self._default_entries)
        for glob in inclusions:
            entries.update(self._matches(glob))
        self._add_link_targets(entries)
        self._remove_matches(entries, globs.exclusions(patterns))
        unmatched = tuple(glob for glob in inclusions if not self._matches(glob))
        return Selection(entries, unmatched)

    def _remove_matches(self, entries: Listing, excluded_globs: list[str]) -> None:
        if not excluded_globs:
            return
        names = sorted(entries)
        for glob in excluded_globs:
            for prefix, rest in self._split(glob):
                for name in globs.matching(names, prefix, rest):
                    entries.pop(name, None)

    def _split(self, glob: str) -> list[tuple[str, str]]:
        """Each alternative of a glob, as a fixed path from the top and a pattern below it."""
        root_name = git.name_of(self.root, self.top)
        parts = []
        for alternative in globs.expand_braces(glob):
            prefix_from_root, rest = globs.split(alternative)
            prefix = posixpath.normpath(posixpath.join(root_name, prefix_from_root))
            if prefix == ".":
                parts.append(("", rest))
            elif prefix.split("/")[0] != "..":
                parts.append((prefix, rest))
        return parts

    def _matches(self, glob: str) -> Listing:
        """The files that a glob names, and the links that its fixed path goes through."""
        if glob not in self._matches_by_glob:
            entries: Listing = {}
            self._matches_by_glob[glob] = entries
            for prefix, rest in self._split(glob):
                real_prefix = self._real_name(prefix)
                if real_prefix is not None:
                    entries.update(self._entries_at(real_prefix, rest))
                if real_prefix != prefix:
                    entries.update(self._entries_on_disk(self._links_along(prefix)))
        return self._matches_by_glob[glob]

    def _links_along(self, name: str) -> list[str]:
        """The links inside the project among a path and the folders above it."""
        segments = name.split("/")
        links = []
        for depth in range(1, len(segments) + 1):
            step = "/".join(segments[:depth])
            is_link = git.on_disk(self.top, step).is_symlink()
            if is_link and self._real_name(posixpath.dirname(step)) is not None:
                links.append(step)
        return links

    def _entries_at(self, prefix: str, rest: str = "", *, search_disk: bool = False) -> Listing:
        """The files that a split glob names: those that git lists, and the ignored that count."""
        listed = globs.matching(self._default_names, prefix, rest)
        entries = {name: self._default_entries[name] for name in listed}

        if search_disk or not self.in_git or self._is_ignored_prefix(prefix):
            unlisted = globs.matching(self._unlisted_under(prefix), prefix, rest)
        else:
            candidates = self._unlisted_in_one_folder(prefix, rest)
            unlisted = [name for name in candidates if name in self._ignored_names]
        if unlisted:
            all_untracked = Snapshot({}, set(unlisted))
            own_files = exclusions.own_files(
                unlisted, all_untracked, self.top, self.root, self._read_disk
            )
            inputs = [name for name in unlisted if name not in own_files]
            entries.update(self._entries_on_disk(inputs))
        return entries

    def _is_ignored_prefix(self, prefix: str) -> bool:
        return prefix in self._ignored_names or f"{prefix}/{_ANY_FILE}" in self._ignored_names

    def _unlisted_under(self, prefix: str) -> list[str]:
        """The sorted files at or under `prefix` that git does not list."""
        if prefix not in self._unlisted_by_prefix:
            listed = self._snapshot.entries
            names = [name for name in disk.walk(self.top, prefix) if name not in listed]
            self._unlisted_by_prefix[prefix] = sorted(names)
        return self._unlisted_by_prefix[prefix]

    def _unlisted_in_one_folder(self, prefix: str, rest: str) -> list[str]:
        """The files that git does not list, and that a declared glob such as `data/*.csv` names."""
        pattern = rest
        if not prefix:
            pattern = rest.removeprefix("**/")
        if "/" in pattern or not pattern.strip("*") or (prefix, rest) not in self._declared_parts:
            return []
        in_folder = sorted(posixpath.join(prefix, name) for name in disk.files_in(self.top, prefix))
        names = globs.matching(in_folder, prefix, pattern)
        return [name for name in names if name not in self._snapshot.entries]

    def _entries_on_disk(self, names: list[str]) -> Listing:
        """Entries for these files. Those that git does not list are hashed, once each."""
        entries = {}
        for name in names:
            if name not in self._disk_entries:
                listed_entry = self._default_entries.get(name)
                self._disk_entries[name] = listed_entry or disk.entry(self.top, name)
            entry = self._disk_entries[name]
            if entry:
                entries[name] = entry
        return entries

    def _add_link_targets(self, entries: Listing) -> None:
        """Add the files inside the project that the links among `entries` lead to."""
        links = names_with_mode(entries, LINK_MODE)
        while links:
            target = self._real_name(links.pop())
            if target is None:
                continue
            targets = self._entries_at(target, search_disk=self._is_ignored_target(target))
            for link in names_with_mode(targets, LINK_MODE):
                if link not in entries:
                    links.append(link)
            entries.update(targets)

    def _is_ignored_target(self, name: str) -> bool:
        """Whether git ignores a link's target and lists nothing in it. Caches do not count."""
        if globs.under(self._default_names, name) or not self.in_git:
            return False
        if any(segment == ".git" or segment in snapshot.CACHES for segment in name.split("/")):
            return False
        return bool(disk.ignored([git.on_disk(self.top, name)]))

    def _real_name(self, name: str) -> str | None:
        """Where a path leads once links are followed, or None if that is outside the top."""
        real_path = Path(os.path.realpath(git.on_disk(self.top, name)))
        if not real_path.is_relative_to(self.top):
            return None
        return git.name_of(real_path, self.top)

    @cached_property
    def _snapshot(self) -> Snapshot:
        if not self.in_git:
            return Snapshot({}, set())
        return self._take_snapshot(self.top)

    @cached_property
    def _default_entries(self) -> Listing:
        """The default inputs: all that git lists, less gate-check's own files."""
        entries = dict(self._snapshot.entries)
        read = self._read_disk if self._from_disk else self._read_blobs
        own_files = exclusions.own_files(list(entries), self._snapshot, self.top, self.root, read)
        transient_files = exclusions.transient_files(self._snapshot, self.top, own_files)
        for name in own_files | transient_files:
            entries.pop(name, None)
        return entries

    @cached_property
    def _default_names(self) -> list[str]:
        return sorted(self._default_entries)

    @cached_property
    def _declared_parts(self) -> set[tuple[str, str]]:
        """The declared globs, split, and with the links in their fixed paths followed."""
        parts = set()
        for glob in self._declared_globs:
            for prefix, rest in self._split(glob):
                real_prefix = self._real_name(prefix)
                if real_prefix is not None:
                    parts.add((real_prefix, rest))
        return parts

    @cached_property
    def _ignored_names(self) -> set[str]:
        """The ignored paths among those that the declared globs spell out. Git is asked once."""
        names = set()
        for prefix, rest in self._declared_parts:
            path = git.on_disk(self.top, prefix)
            if prefix and path.exists():
                names.add(prefix)
                if path.is_dir():
                    names.add(f"{prefix}/{_ANY_FILE}")
            names.update(self._unlisted_in_one_folder(prefix, rest))
        ignored = disk.ignored([git.on_disk(self.top, name) for name in names])
        return {git.name_of(path, self.top) for path in ignored}

    def _read_disk(self, names: list[str]) -> dict[str, bytes]:
        return exclusions.read_from_disk(self.top, names)

    def _read_blobs(self, names: list[str]) -> dict[str, bytes]:
        """Read files from the repository. Those that it lacks, such as a submodule's, from disk."""
        blob_by_name = {name: blob_of(self._snapshot.entries[name]) for name in names}
        stored = git.blobs(self.top, list(blob_by_name.values()))
        contents = self._read_disk([name for name in names if blob_by_name[name] not in stored])
        for name, blob in blob_by_name.items():
            if blob in stored:
                contents[name] = stored[blob]
        return contents
