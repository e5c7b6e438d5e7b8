"""A copy of git's index, in which git can hash files without writing to `.git`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gate_check.inputs import large_files
from gate_check.system import cleanup, git

_FEW = 20  # changed files, few enough to ask for by name


class PrivateIndex:
    def __init__(self, top: Path, scratch: Path, *, is_nested: bool) -> None:
        self._top = top
        self._file = scratch / "index"
        self._config = {"lfs.storage": str(scratch / "lfs")}
        if is_nested:
            self._config |= git.without_local_filters(top)
        if (top / ".git").is_dir():
            real = top / ".git" / "index"
        else:
            real = top / git.line(top, "rev-parse", "--git-path", "index")
        try:
            with open(real, "rb") as original:
                data = original.read()
                written = os.fstat(original.fileno()).st_mtime_ns
        except FileNotFoundError:
            return  # a new repository has none
        self._file.write_bytes(data)
        # git looks twice at files as new as its index, and so sees an edit in the same second.
        os.utime(self._file, ns=(written, written))

    def _git(self, *arguments: str, names: Sequence[str] = ()) -> list[str]:
        stdin = git.join_paths(list(names))
        output = git.run(self._top, *arguments, stdin=stdin, index=self._file, config=self._config)
        return git.split_paths(output)

    def tagged_records(self) -> list[str]:
        """Each is `tag mode id stage<TAB>path`."""
        return self._git("ls-files", "-z", "--stage", "-v")

    def others(self, excluded: Sequence[str]) -> list[str]:
        """What is neither tracked nor ignored. A nested repository ends in a slash."""
        excludes = [f"--exclude={name}" for name in excluded]
        return self._git("ls-files", "-z", "--others", "--exclude-standard", *excludes)

    def changes(self) -> dict[str, bool]:
        """For each path that may differ from the index, whether it still exists."""
        records = self._git(
            "diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty"
        )
        exists = {}
        for about, name in zip(records[0::2], records[1::2], strict=True):
            mode_on_disk = about.split()[1]
            exists[name] = int(mode_on_disk) != 0
        return exists

    def reveal_hidden_edits(self, tagged_records: list[str], absent: set[str]) -> bool:
        """Clear the flags that tell git not to look at a file. False if there were none."""
        assumed = []
        skipped = []
        for record in [record for record in tagged_records if record[0] not in "HM"]:
            tag = record[0]
            name = record.partition("\t")[2]
            if tag.islower():
                assumed.append(name)
            if tag in "Ss" and name not in absent:
                skipped.append(name)
        if assumed:
            self._git("update-index", "--no-assume-unchanged", "-z", "--stdin", names=assumed)
        if skipped:
            self._git("update-index", "--no-skip-worktree", "-z", "--stdin", names=skipped)
        return bool(assumed or skipped)

    def updated(
        self, entries: dict[str, str], deleted: list[str], to_hash: list[str]
    ) -> dict[str, str]:
        if deleted:
            self._git("update-index", "--force-remove", "-z", "--stdin", names=deleted)
        large = large_files.entries(self._top, to_hash, entries)
        if large:
            lines = [f"{large_entry}\t{name}" for name, large_entry in large.items()]
            self._git("update-index", "-z", "--index-info", names=lines)
        small = [name for name in to_hash if name not in large]
        if small:
            flags = ("--add", "--remove", "--replace", "--info-only")
            self._git("update-index", *flags, "-z", "--stdin", names=small)
        changed = deleted + to_hash
        if len(changed) > _FEW or not "".join(changed).isascii():
            return parse_stage_records(self._git("ls-files", "-z", "--stage"))
        for name in changed:
            entries.pop(name, None)
        records = self._git("--literal-pathspecs", "ls-files", "-z", "--stage", "--", *changed)
        return entries | parse_stage_records(records)


def left_out_by_sparse_checkout(top: Path, tagged_records: list[str]) -> set[str]:
    skipped = [record.partition("\t")[2] for record in tagged_records if record[0] in "Ss"]
    if not skipped:
        return set()
    if git.line(top, "config", "--bool", "core.sparseCheckout", allow=(1,)) != "true":
        return set()
    return {name for name in skipped if not os.path.lexists(git.on_disk(top, name))}


def parse_stage_records(records: list[str], start: int = 0) -> dict[str, str]:
    """From column `start`, each is `mode id stage<TAB>path`. All ids are of one length."""
    if not records:
        return {}
    tab = records[0].index("\t")
    return {record[tab + 1 :]: record[start : tab - 2] for record in records}


@contextmanager
def private_index(top: Path, *, is_nested: bool) -> Iterator[PrivateIndex]:
    with cleanup.guarded(_make_scratch_folder, _remove_scratch_folder) as scratch:
        yield PrivateIndex(top, scratch, is_nested=is_nested)


# tempfile and shutil are slow to import, so these two keep them for when the plain way fails.
def _make_scratch_folder() -> Path:
    parent = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    folder = Path(parent, f"gate-check-{os.urandom(8).hex()}").absolute()
    try:
        folder.mkdir(mode=0o700)
    except OSError:
        from tempfile import mkdtemp

        return Path(mkdtemp(prefix="gate-check-"))
    return folder


def _remove_scratch_folder(folder: Path) -> None:
    try:
        (folder / "index").unlink(missing_ok=True)
        folder.rmdir()
    except OSError:
        from shutil import rmtree

        rmtree(folder, ignore_errors=True)
