"""Matching globs against one project's files: git's listing, ignored files and link targets."""

import os
import posixpath
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from gate_check.base import globs
from gate_check.base.text import join_limited
from gate_check.inputs import disk, exclusions, snapshot
from gate_check.inputs.entry import LINK_MODE, names_with_mode
from gate_check.inputs.listed_files import ListedFiles
from gate_check.inputs.moved_back import MovedBack
from gate_check.inputs.selection import NOTHING, Selection
from gate_check.inputs.snapshot import Listing, Snapshot
from gate_check.ledger import layout
from gate_check.system import git

# Git ignores a file of this name if a rule such as `build/*` covers all that is in its folder.
_ANY_FILE = "any-file-at-all"
_MOST_PATHS_SHOWN = 5

_FixedListing = frozenset[tuple[str, str]]  # the items of a listing, which can be part of a key


class Purpose(Enum):
    # What a check can read: not the files that a sparse checkout leaves out.
    INPUTS = auto()
    # What the work may have changed: not the project's ledgers, which have their contract.
    COMPARISON = auto()


def _empty_snapshot(_top: Path) -> Snapshot:
    return Snapshot({}, set())


class ProjectFiles:
    """The files of one project.

    Names are from the top of its worktree or, if `top` is None because git does not list the
    project, from its root. `declared_globs` are all those in its ledgers. `from_disk` says that
    `take_snapshot` lists the working tree, and not a commit or the index. With `retired_folder`,
    they are the files as that task's ledgers knew them.
    """

    def __init__(
        self,
        root: Path,
        top: Path | None,
        declared_globs: set[str],
        take_snapshot: Callable[[Path], Snapshot],
        *,
        from_disk: bool,
        retired_folder: Path | None = None,
    ) -> None:
        self.root = root
        self.top = top or root
        self.in_git = top is not None
        self._declared_globs = declared_globs
        self._root_name = git.name_of(root, self.top)
        if not self.in_git:
            take_snapshot = _empty_snapshot
        self._moved = MovedBack(self.top, retired_folder)
        self._listed = ListedFiles(root, self.top, take_snapshot, self._moved, from_disk=from_disk)
        self._selections: dict[tuple[tuple[str, ...], Purpose, _FixedListing], Selection] = {}
        self._unlisted_by_scope: dict[str, _FixedListing] = {}
        self._matches_by_glob: dict[str, Listing] = {}
        self._unlisted_by_prefix: dict[str, list[str]] = {}

    def git_entry(self, name: str) -> str | None:
        """A file's entry as git has it. In a selection, a file that holds gates has another."""
        return self._listed.snapshot.entries.get(name)

    def is_untracked(self, name: str) -> bool:
        return name in self._listed.snapshot.untracked or name not in self._listed.snapshot.entries

    def from_root(self, name: str) -> str:
        """A path as `INPUTS:` would spell it."""
        return posixpath.relpath(f"/{name}", f"/{self._root_name}")

    def format_paths(self, names: list[str]) -> str:
        """The first few paths, from the root, and a count of the rest."""
        shown = [self.from_root(name) for name in names[:_MOST_PATHS_SHOWN]]
        return join_limited(shown + names[_MOST_PATHS_SHOWN:], _MOST_PATHS_SHOWN)

    def select(
        self, patterns: tuple[str, ...], ledger: Path, purpose: Purpose = Purpose.INPUTS
    ) -> Selection:
        """The files that the globs name, for the ledger at this path."""
        scope = layout.scope_of(ledger)
        scope_files: _FixedListing = frozenset()
        if scope and purpose is Purpose.INPUTS and self._starts_from_default(patterns):
            scope_files = self._unlisted_for_scope(scope)
        # Scopes with the same files share one selection, and so one digest.
        key = (patterns, purpose, scope_files)
        if key not in self._selections:
            self._selections[key] = self._fit_to(purpose, self._select(patterns, dict(scope_files)))
        selection = self._selections[key]

        # A ledger in an unusual place is its own input on the same terms as one in a usual place.
        name = git.name_of(ledger, self.top)
        if name not in selection.entries:
            return selection
        if purpose is Purpose.INPUTS and self._is_asked_for(name, patterns):
            return selection
        return selection.without({name})

    def _starts_from_default(self, patterns: tuple[str, ...]) -> bool:
        if not self.in_git:
            return False
        inclusions = globs.inclusions(patterns)
        for glob in inclusions:
            for prefix, rest in self._split(glob):
                if "**" in rest and self._is_everything(prefix, rest):
                    return True
        return not inclusions

    def _unlisted_for_scope(self, scope: str) -> _FixedListing:
        """The files that git does not list in a scope's folder, and directly in `.unlazy/`.

        That folder is usually ignored, and a scope's checks often keep their scripts there.
        """
        if scope not in self._unlisted_by_scope:
            folder = posixpath.join(self._root_name, layout.SCOPES_FOLDER)
            shared = [f"{folder}/{name}" for name in disk.files_in(self.top, folder)]
            names = [name for name in shared if name not in self._listed.snapshot.entries]
            names += self._unlisted_under(f"{folder}/{scope}")
            entries = self._listed.unlisted(names, with_own=False, with_caches=False)
            self._unlisted_by_scope[scope] = frozenset(entries.items())
        return self._unlisted_by_scope[scope]

    def _is_asked_for(self, name: str, patterns: tuple[str, ...]) -> bool:
        for glob in globs.inclusions(patterns):
            for prefix, rest in self._split(glob):
                if not self._is_everything(prefix, rest) and globs.matching([name], prefix, rest):
                    return True
        return False

    def _is_everything(self, prefix: str, rest: str) -> bool:
        """Whether a glob is `**` or the like, which stands for the default and asks for no more."""
        return not rest.strip("*/") and bool(globs.under([self._root_name], prefix))

    def _fit_to(self, purpose: Purpose, selection: Selection) -> Selection:
        if not selection.entries:
            return selection
        if purpose is Purpose.INPUTS:
            return selection.without(self._listed.snapshot.absent)
        markdown = [name for name in selection.entries if name.endswith(".md")]
        return selection.without(
            {name for name in markdown if exclusions.is_ledger_of(name, self.root, self.top)}
        )

    def _select(self, patterns: tuple[str, ...], scope_files: Listing) -> Selection:
        inclusions = globs.inclusions(patterns)
        if not inclusions and not self.in_git:
            return NOTHING
        default = self._listed.default
        if not patterns and not scope_files and not names_with_mode(default, LINK_MODE):
            return Selection(default)

        entries = dict(scope_files)
        if not inclusions:
            entries.update(default)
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
        parts = []
        for alternative in globs.expand_braces(glob):
            prefix_from_root, rest = globs.split(alternative)
            prefix = posixpath.normpath(posixpath.join(self._root_name, prefix_from_root))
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
                    entries.update(self._entries_at(real_prefix, rest, is_glob=True))
                if real_prefix != prefix:
                    entries.update(self._listed.on_disk(self._links_along(prefix)))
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

    def _entries_at(
        self, prefix: str, rest: str = "", *, is_glob: bool = False, search_disk: bool = False
    ) -> Listing:
        """The files that a split glob names: those that git lists, and the others that count.

        With `is_glob`, a user wrote it, and so it also takes what the default leaves out.
        """
        with_own = is_glob and not self._is_everything(prefix, rest)
        below_root = prefix.removeprefix(f"{self._root_name}/")
        with_caches = with_own and (disk.is_in_a_cache(below_root) or exclusions.is_cache(prefix))
        entries = self._listed.matching(prefix, rest, with_own=with_own, with_caches=with_caches)

        if search_disk or with_caches or not self.in_git or self._is_ignored_prefix(prefix):
            unlisted = globs.matching(self._unlisted_under(prefix), prefix, rest)
        else:
            candidates = self._unlisted_in_one_folder(prefix, rest)
            unlisted = [name for name in candidates if name in self._ignored_names]
        entries.update(self._listed.unlisted(unlisted, with_own=with_own, with_caches=with_caches))
        return entries

    def _is_ignored_prefix(self, prefix: str) -> bool:
        return prefix in self._ignored_names or f"{prefix}/{_ANY_FILE}" in self._ignored_names

    def _unlisted_under(self, prefix: str) -> list[str]:
        """The sorted files at or under `prefix` that git does not list."""
        if prefix not in self._unlisted_by_prefix:
            listed = self._listed.snapshot.entries
            names = [name for name in self._moved.walk(prefix) if name not in listed]
            self._unlisted_by_prefix[prefix] = sorted(names)
        return self._unlisted_by_prefix[prefix]

    def _unlisted_in_one_folder(self, prefix: str, rest: str) -> list[str]:
        """The files that git does not list, and that a declared glob such as `data/*.csv` names."""
        pattern = rest
        if prefix == self._root_name:
            pattern = rest.removeprefix("**/")
        if "/" in pattern or not pattern.strip("*") or (prefix, rest) not in self._declared_parts:
            return []
        in_folder = sorted(posixpath.join(prefix, name) for name in disk.files_in(self.top, prefix))
        names = globs.matching(in_folder, prefix, pattern)
        return [name for name in names if name not in self._listed.snapshot.entries]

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
        if globs.under(self._listed.default_names, name) or not self.in_git:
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
