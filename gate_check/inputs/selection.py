"""The files that some globs name, with their digest."""

from collections.abc import Set
from functools import cached_property
from pathlib import Path

from gate_check.base import digests
from gate_check.base.structs import Struct, field
from gate_check.inputs.snapshot import Listing
from gate_check.storage import store
from gate_check.system import git


class Selection(Struct):
    """The files that some globs name, at one moment."""

    entries: Listing
    unmatched: tuple[str, ...] = ()  # the globs that name no file
    bound: bool = True  # False when there is nothing to expire with
    _saved_in: set[Path] = field(default_factory=set)

    @cached_property
    def listing(self) -> bytes:
        entries = self.entries
        return git.join_paths([f"{entries[name]}\t{name}" for name in sorted(entries)])

    @cached_property
    def digest(self) -> str:
        return digests.of_bytes(self.listing)

    def without(self, names: Set[str]) -> "Selection":
        if not names:
            return self
        entries = {name: entry for name, entry in self.entries.items() if name not in names}
        return Selection(entries, self.unmatched)

    def saved_in(self, root: Path) -> str:
        """Keep the listing in local history, and return its digest.

        With the listing, a later run can say which files have changed.
        """
        if root not in self._saved_in:
            self._saved_in.add(root)
            store.save_blob(root, self.listing)
        return self.digest


NOTHING = Selection({}, bound=False)


def parse_listing(listing: bytes) -> Listing:
    """The inverse of `Selection.listing`."""
    entries = {}
    for record in git.split_paths(listing):
        entry, _, name = record.partition("\t")
        entries[name] = entry
    return entries


def differences(before: Listing, after: Listing) -> list[str]:
    """The files that were added, changed or removed."""
    return sorted({name for name, _ in before.items() ^ after.items()})
