"""Which files a gate's evidence depends on, and their digest."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gate_check.base import digests, globs
from gate_check.inputs import disk, snapshot
from gate_check.inputs.project_files import ProjectFiles, Purpose
from gate_check.inputs.selection import NOTHING, Selection
from gate_check.inputs.snapshot import EarlySnapshot, Listing, Snapshot
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.system import git, worktree


class InputIndex:
    """The files around some ledgers.

    Each worktree is listed once, when first needed, and each glob is matched once. `source` gives
    another view than the working tree, such as the staged content. `early` is a listing of a
    working tree that has already been begun.
    """

    def __init__(
        self,
        ledgers: Sequence[Ledger],
        source: Callable[[Path], Snapshot] | None = None,
        *,
        early: EarlySnapshot | None = None,
    ) -> None:
        self._ledgers = ledgers
        self._from_disk = source is None
        self._snapshots = _Snapshots(source, early)
        self._selections: dict[tuple[Path, tuple[str, ...], Purpose], Selection] = {}
        self._folders: dict[Path, str] = {}
        self._projects: dict[tuple[Path, Path | None], ProjectFiles] = {}

    @classmethod
    def of_commit(cls, top: Path, commit: str | None) -> "InputIndex":
        return cls([], lambda _: snapshot.committed(top, commit))

    def project_files(self, root: Path) -> ProjectFiles:
        return self._files_of(root, None)

    def _files_of(self, root: Path, retired_folder: Path | None) -> ProjectFiles:
        if (root, retired_folder) not in self._projects:
            self._projects[root, retired_folder] = ProjectFiles(
                root,
                _worktree_that_lists(root),
                self._declared_globs(root),
                self._snapshots.of,
                from_disk=self._from_disk,
                retired_folder=retired_folder,
            )
        return self._projects[root, retired_folder]

    def _select(self, ledger: Ledger, patterns: tuple[str, ...], purpose: Purpose) -> Selection:
        if patterns == NO_INPUTS:
            return NOTHING
        key = (ledger.path, patterns, purpose)
        if key not in self._selections:
            files = self._files_of(ledger.root, ledger.retired_folder)
            self._selections[key] = files.select(patterns, ledger.origin, purpose)
        return self._selections[key]

    def select(self, ledger: Ledger, patterns: tuple[str, ...]) -> Selection:
        """The files that `INPUTS:` globs name. No globs mean the default."""
        return self._select(ledger, patterns, Purpose.INPUTS)

    def to_compare(self, ledger: Ledger, patterns: tuple[str, ...]) -> Selection:
        """As `select`, but for seeing what has changed since some earlier time."""
        return self._select(ledger, patterns, Purpose.COMPARISON)

    def protected(self, ledger: Ledger) -> Listing:
        """The files that a ledger's `PROTECT:` names. Unlike `INPUTS:`, it has no default."""
        if not ledger.protect:
            return {}
        return self.to_compare(ledger, ledger.protect).entries

    def digest(self, ledger: Ledger, patterns: tuple[str, ...], *about: str) -> str:
        """What evidence records as `inputs=`. `about` is the gate's definition and directory."""
        if ledger.path not in self._folders:
            top = self.project_files(ledger.root).top
            self._folders[ledger.path] = git.name_of(ledger.origin.parent, top)
        folder = self._folders[ledger.path]
        files_digest = self.select(ledger, patterns).digest
        return digests.of_values("gate-check.inputs", 1, about, folder, patterns, files_digest)[:32]

    def _declared_globs(self, root: Path) -> set[str]:
        """The inclusions in every `INPUTS:` and `PROTECT:` of one project's ledgers."""
        declared: set[str] = set()
        for ledger in self._ledgers:
            if ledger.root != root:
                continue
            declared.update(ledger.protect)
            declared.update(ledger.inputs or ())
            for gate in ledger.gates:
                if gate.inputs:
                    declared.update(gate.inputs)
        return set(globs.inclusions(declared))


class _Snapshots:
    """Each worktree's listing, taken once.

    It is apart from the index so that nothing which an index holds refers back to it. A walk over
    commits drops one index for each, and a cycle would keep them all until a garbage collection.
    """

    def __init__(
        self, source: Callable[[Path], Snapshot] | None, early: EarlySnapshot | None
    ) -> None:
        self._source = source
        self._early = early
        self._snapshots: dict[Path, Snapshot] = {}

    def of(self, top: Path) -> Snapshot:
        if top not in self._snapshots:
            if self._source:
                self._snapshots[top] = self._source(top)
            elif self._early and self._early.top == top:
                self._snapshots[top] = self._early.result()
            else:
                self._snapshots[top] = snapshot.working(top)
        return self._snapshots[top]


def _worktree_that_lists(root: Path) -> Path | None:
    """The top of the worktree around `root`, unless there is none or it ignores `root`."""
    top = worktree.find_top(root)
    if top and top != root and disk.ignored([root]):
        return None
    return top
