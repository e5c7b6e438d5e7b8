"""Which files a gate's evidence depends on, and their digest."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gate_check.base import digests, globs
from gate_check.base.text import join_limited
from gate_check.inputs import disk, exclusions, snapshot
from gate_check.inputs.snapshot import Listing, Snapshot
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.storage import store
from gate_check.system import git, worktree


@dataclass(eq=False, repr=False)
class Selection:
    """The files that some globs name, at one moment."""

    entries: Listing
    unmatched: tuple[str, ...] = ()
    bound: bool = True  # False when there is nothing to expire with
    _saved_in: set[Path] = field(default_factory=set)

    @cached_property
    def listing(self) -> bytes:
        entries = self.entries
        return git.join_paths([f"{entries[name]}\t{name}" for name in sorted(entries)])

    @cached_property
    def digest(self) -> str:
        return digests.of_bytes(self.listing)

    def saved_in(self, root: Path) -> str:
        """Keep the listing in local history, so that a later change can be named. Returns its blob."""
        if root not in self._saved_in:
            self._saved_in.add(root)
            store.save_blob(root, self.listing)
        return self.digest


NOTHING = Selection({}, bound=False)
_ANY_FILE = (
    "any-file-at-all"  # git ignores it if a rule such as `build/*` covers a folder's whole content
)


def parse_listing(listing: bytes) -> Listing:
    return {
        name: entry
        for entry, _, name in (record.partition("\t") for record in git.split_paths(listing))
    }


def differences(before: Listing, after: Listing) -> list[str]:
    return sorted({name for name, _ in before.items() ^ after.items()})


class InputIndex:
    """The files around some ledgers. Each worktree is listed once, when first needed, and each glob matched once.

    `source` gives another view than the working tree, such as the staged content.
    """

    def __init__(
        self, ledgers: Sequence[Ledger], source: Callable[[Path], Snapshot] | None = None
    ) -> None:
        self._ledgers = ledgers
        self._source = source
        self._snapshots: dict[Path, Snapshot] = {}
        self._areas: dict[Path, ProjectFiles] = {}

    def project_files(self, root: Path) -> "ProjectFiles":
        if root not in self._areas:
            top = worktree.find_top(root)
            if top and top != root and _ignored([root]):
                top = None
            named = {
                g
                for one in self._ledgers
                if one.root == root
                for g in _declared(one)
                if not g.startswith("!")
            }
            self._areas[root] = ProjectFiles(
                root, top, named, self._snapshot, from_disk=self._source is None
            )
        return self._areas[root]

    def select(self, ledger: Ledger, patterns: tuple[str, ...]) -> Selection:
        """The files that `INPUTS:` or `PROTECT:` globs name. No globs mean the default."""
        return (
            NOTHING
            if patterns == NO_INPUTS
            else self.project_files(ledger.root).select(patterns, ledger.path)
        )

    def protected(self, ledger: Ledger) -> Listing:
        """The files that its `PROTECT:` names. Unlike `INPUTS:`, it has no default."""
        return self.select(ledger, ledger.protect).entries if ledger.protect else {}

    def digest(self, ledger: Ledger, patterns: tuple[str, ...], *about: str) -> str:
        """What evidence records as `inputs=`. `about` is the gate's definition and directory."""
        area = self.project_files(ledger.root)
        folder = git.name_of(ledger.path.parent, area.top)
        return digests.of_values(
            "gate-check.inputs", 1, about, folder, patterns, self.select(ledger, patterns).digest
        )[:32]

    def _snapshot(self, top: Path) -> Snapshot:
        if top not in self._snapshots:
            self._snapshots[top] = (self._source or snapshot.working)(top)
        return self._snapshots[top]


def _declared(ledger: Ledger) -> Iterable[str]:
    yield from (*ledger.protect, *(ledger.inputs or ()))
    for gate in ledger.gates:
        yield from gate.inputs or ()


class ProjectFiles:
    """The files of one project. Paths are from the top of its worktree, or from its root when git does not see it."""

    def __init__(
        self,
        root: Path,
        top: Path | None,
        named: set[str],
        take: Callable[[Path], Snapshot],
        *,
        from_disk: bool,
    ) -> None:
        self.root, self.top, self.in_git = root, top or root, top is not None
        self._named, self._take, self._from_disk = named, take, from_disk
        self._matches: dict[str, Listing] = {}
        self._selections: dict[tuple[str, ...], Selection] = {}
        self._unlisted: dict[str, list[str]] = {}
        self._hashed: dict[str, str | None] = {}

    def is_untracked(self, name: str) -> bool:
        return name in self._snapshot.untracked or name not in self._snapshot.entries

    def from_root(self, name: str) -> str:
        """A path as `INPUTS:` would spell it."""
        return posixpath.relpath(f"/{name}", f"/{git.name_of(self.root, self.top)}")

    def format_paths(self, names: list[str]) -> str:
        return join_limited([*map(self.from_root, names[:5]), *names[5:]], 5)

    def select(self, patterns: tuple[str, ...], ledger: Path) -> Selection:
        if patterns not in self._selections:
            self._selections[patterns] = self._select(patterns)
        selection = self._selections[patterns]
        if (
            itself := git.name_of(ledger, self.top)
        ) in selection.entries:  # a ledger with nothing to know it by
            return Selection(
                {k: v for k, v in selection.entries.items() if k != itself}, selection.unmatched
            )
        return selection

    def _select(self, patterns: tuple[str, ...]) -> Selection:
        included = [glob for glob in patterns if not glob.startswith("!")]
        if not included and not self.in_git:
            return NOTHING
        is_plain_default = not patterns and not snapshot.with_mode(self._listed, snapshot.LINK_MODE)
        if is_plain_default:
            return Selection(self._listed)
        entries = {} if included else dict(self._listed)
        for glob in included:
            entries |= self._match(glob)
        self._add_link_targets(entries)
        if excluded := [
            part for glob in patterns if glob.startswith("!") for part in self._split(glob[1:])
        ]:
            names = sorted(entries)
            for prefix, rest in excluded:
                for name in globs.matching(names, prefix, rest):
                    entries.pop(name, None)
        return Selection(entries, tuple(glob for glob in included if not self._match(glob)))

    def _split(self, glob: str) -> list[tuple[str, str]]:
        """Each alternative of a glob, as a fixed path from the top and a pattern below it."""
        parts = []
        for fixed, rest in map(globs.split, globs.expand_braces(glob)):
            prefix = posixpath.normpath(posixpath.join(git.name_of(self.root, self.top), fixed))
            if prefix.split("/")[0] != "..":
                parts.append(("" if prefix == "." else prefix, rest))
        return parts

    def _match(self, glob: str) -> Listing:
        if glob not in self._matches:
            found = self._matches[glob] = {}
            for prefix, rest in self._split(glob):
                real = self._resolved(prefix)
                found |= self._entries_at(real, rest) if real is not None else {}
                for link in _ancestry(prefix) if real != prefix else ():
                    if (
                        git.on_disk(self.top, link).is_symlink()
                        and self._resolved(posixpath.dirname(link)) is not None
                    ):
                        found |= self._from_the_disk([link])
        return self._matches[glob]

    def _entries_at(self, prefix: str, rest: str = "", *, search_disk: bool = False) -> Listing:
        found = {name: self._listed[name] for name in globs.matching(self._sorted, prefix, rest)}
        if (
            search_disk
            or not self.in_git
            or not self._ignored_names.isdisjoint((prefix, f"{prefix}/{_ANY_FILE}"))
        ):
            if prefix not in self._unlisted:
                self._unlisted[prefix] = sorted(
                    n for n in disk.walk(self.top, prefix) if n not in self._snapshot.entries
                )
            names = globs.matching(self._unlisted[prefix], prefix, rest)
        else:
            names = [
                name for name in self._unlisted_by_name(prefix, rest) if name in self._ignored_names
            ]
        ours = (
            exclusions.own_files(
                names, Snapshot({}, set(names)), self.top, self.root, self._read_disk
            )
            if names
            else ()
        )
        return found | self._from_the_disk(name for name in names if name not in ours)

    def _unlisted_by_name(self, prefix: str, rest: str) -> list[str]:
        """The files that git does not list, and that a glob such as `data/*.csv` spells out in one folder."""
        pattern = rest if prefix else rest.removeprefix("**/")
        if "/" in pattern or not pattern.strip("*") or (prefix, rest) not in self._declared_parts:
            return []
        siblings = [posixpath.join(prefix, name) for name in disk.files_in(self.top, prefix)]
        return [
            name
            for name in globs.matching(sorted(siblings), prefix, pattern)
            if name not in self._snapshot.entries
        ]

    def _from_the_disk(self, names: Iterable[str]) -> Listing:
        found = {}
        for name in names:
            if name not in self._hashed:
                self._hashed[name] = self._listed.get(name) or disk.entry(self.top, name)
            if entry := self._hashed[name]:
                found[name] = entry
        return found

    def _add_link_targets(self, entries: Listing) -> None:
        links = snapshot.with_mode(entries, snapshot.LINK_MODE)
        while links:
            if (target := self._resolved(links.pop())) is not None:
                is_unlisted = not globs.under(self._sorted, target) and self._is_ignored_target(
                    target
                )
                found = self._entries_at(target, search_disk=is_unlisted)
                links += [
                    name
                    for name in snapshot.with_mode(found, snapshot.LINK_MODE)
                    if name not in entries
                ]
                entries |= found

    def _is_ignored_target(self, name: str) -> bool:
        in_cache = not {".git", *snapshot.CACHES}.isdisjoint(name.split("/"))
        return self.in_git and not in_cache and bool(_ignored([git.on_disk(self.top, name)]))

    def _resolved(self, name: str) -> str | None:
        """Where a path leads once links are followed, or None if that is outside."""
        real = Path(os.path.realpath(git.on_disk(self.top, name)))
        return git.name_of(real, self.top) if real.is_relative_to(self.top) else None

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self._take(self.top) if self.in_git else Snapshot({}, set())

    @cached_property
    def _listed(self) -> Listing:
        """The default inputs."""
        entries = dict(self._snapshot.entries)
        read = self._read_disk if self._from_disk else self._read_blobs
        ours = exclusions.own_files(list(entries), self._snapshot, self.top, self.root, read)
        for name in ours | exclusions.transient_files(self._snapshot, self.top, ours):
            entries.pop(name, None)
        return entries

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._listed)

    @cached_property
    def _declared_parts(self) -> set[tuple[str, str]]:
        parts = (
            (self._resolved(prefix), rest)
            for glob in self._named
            for prefix, rest in self._split(glob)
        )
        return {(prefix, rest) for prefix, rest in parts if prefix is not None}

    @cached_property
    def _ignored_names(self) -> set[str]:
        """Asked of git in one go, for all the globs that the ledgers declare."""
        present = {
            prefix
            for prefix, _ in self._declared_parts
            if prefix and git.on_disk(self.top, prefix).exists()
        }
        names = present | {
            f"{prefix}/{_ANY_FILE}" for prefix in present if git.on_disk(self.top, prefix).is_dir()
        }
        names |= {name for part in self._declared_parts for name in self._unlisted_by_name(*part)}
        return {
            git.name_of(path, self.top)
            for path in _ignored([git.on_disk(self.top, name) for name in names])
        }

    def _read_disk(self, names: list[str]) -> dict[str, bytes]:
        return exclusions.read_from_disk(self.top, names)

    def _read_blobs(self, names: list[str]) -> dict[str, bytes]:
        ids = {name: self._snapshot.entries[name].split()[1] for name in names}
        stored = git.blobs(self.top, list(ids.values()))
        on_disk = self._read_disk([name for name in names if ids[name] not in stored])
        return on_disk | {name: stored[blob] for name, blob in ids.items() if blob in stored}


def _ancestry(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def _ignored(paths: list[Path]) -> list[Path]:
    """Those that an ignore rule of their own repository covers."""
    by_top: dict[Path, dict[str, Path]] = defaultdict(dict)
    tops = {folder: worktree.find_top(folder) for folder in {path.parent for path in paths}}
    for path in paths:
        if top := tops[path.parent]:
            by_top[top][f"./{git.name_of(path, top)}"] = path
    ask = ("check-ignore", "--no-index", "-z", "--stdin")
    return [
        asked[name]
        for top, asked in by_top.items()
        for name in git.split_paths(
            git.run(top, *ask, stdin=git.join_paths(list(asked)), allow=(1,))
        )
    ]
