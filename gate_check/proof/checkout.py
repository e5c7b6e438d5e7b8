"""A commit's files as a checkout would write them, with its line ends and the user's filters.

It all happens in scratch repositories, so nothing is fetched and the real `.git` is only read.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path, PurePosixPath

from gate_check.base.errors import GateCheckError, cause
from gate_check.inputs import entry, snapshot
from gate_check.proof import scratch_repository, worktree_copy
from gate_check.proof.worktree_copy import CopyError, WorktreeCopy
from gate_check.system import git

_LFS = "lfs"
_LARGEST_LFS_POINTER = 1024
_LFS_POINTER = (
    rb"version https://git-lfs\S+\n(?P<extensions>(?:ext-.*\n)*)oid sha256:(?P<id>\w{64})"
)
# The parts of `.git` that are large, or that a scratch repository must not have.
_NOT_FOR_FILTERS = {
    "annex",
    "hooks",
    "index",
    "info",
    "lfs",
    "logs",
    "modules",
    "objects",
    "refs",
    "reftable",
    "rr-cache",
    "worktrees",
}
_OVERRIDES = {
    "core.symlinks": "false",  # a link is written as a file that holds its target
    "core.sparseCheckout": "false",
    # Git LFS would fetch, so its files are taken from its store instead.
    "filter.lfs.process": "",
    "filter.lfs.smudge": "",
    "filter.lfs.required": "false",
}


class CheckoutError(Exception):
    """Some file cannot be had as a checkout would write it. The text says why."""


def write_files(copy: WorktreeCopy, commit: str, names: list[str], target: Path) -> None:
    """Write these files of a commit under `target`. Afterwards the copy needs a `reset`."""
    try:
        _write_repository(copy, "", commit, names, target)
    except CopyError:
        raise
    except GateCheckError as error:
        raise CheckoutError(error.problems[0].message) from error
    except OSError as error:
        raise worktree_copy.copy_error(cause(error)) from error


def _write_repository(
    copy: WorktreeCopy, prefix: str, commit: str, names: list[str], target: Path
) -> None:
    """Write the files of the repository at `prefix`, which is empty or ends in a slash."""
    original = git.on_disk(copy.original, prefix)
    entries = snapshot.tree_entries(original, commit)
    own_names = [name for name in names if name in entries]
    if own_names:
        try:
            _Checkout(copy, prefix, commit).write(own_names, git.on_disk(target, prefix))
        except GateCheckError:
            # In a partial clone this raises a better error, which says how to fetch the rest.
            git.blobs(original, [entry.blob_of(entries[name]) for name in own_names])
            raise

    for submodule in entry.names_with_mode(entries, entry.SUBMODULE_MODE):
        folder = f"{submodule}/"
        inner_names = [name.removeprefix(folder) for name in names if name.startswith(folder)]
        if inner_names:
            inner_commit = entry.blob_of(entries[submodule])
            _write_repository(copy, prefix + folder, inner_commit, inner_names, target)


class _Checkout:
    """A scratch repository whose index holds one commit, and so that commit's attributes."""

    def __init__(self, copy: WorktreeCopy, prefix: str, commit: str) -> None:
        self._copy = copy
        self._prefix = prefix
        original = git.on_disk(copy.original, prefix)
        self._original_git_folder = scratch_repository.common_folder(original)
        self._settings = scratch_repository.settings_of(original)
        self._top = Path(tempfile.mkdtemp(dir=copy.folder))
        scratch_repository.create(self._top, self._original_git_folder, self._settings)

        self._config = {}
        for name, value in self._settings.items():
            if name.startswith("filter.") or name == "core.attributesfile":
                self._config[name] = value
        self._config |= _OVERRIDES
        self._git("read-tree", commit)

    def _git(self, *arguments: str, names: list[str] | None = None) -> list[str]:
        stdin = git.join_paths(names or [])
        return git.split_paths(git.run(self._top, *arguments, stdin=stdin, config=self._config))

    def write(self, names: list[str], target: Path) -> None:
        # Each answer is three records: the path, the word `filter`, and the filter's name.
        answers = self._git("check-attr", "--cached", "-z", "--stdin", "filter", names=names)
        filter_by_name = dict(zip(answers[0::3], answers[2::3], strict=True))
        programs = {name for name in filter_by_name.values() if self._runs_a_program(name)}
        if programs:
            self._prepare_for_filters(names)
        for name in programs:
            # Otherwise git would take the stored bytes when the filter fails.
            self._config[f"filter.{name}.required"] = "true"

        target.mkdir(parents=True, exist_ok=True)
        self._git("checkout-index", f"--prefix={target.as_posix()}/", "-z", "--stdin", names=names)
        for name in names:
            # An old git exits 0 when it cannot write a file.
            if not os.path.lexists(git.on_disk(target, name)):
                raise GateCheckError(f"git did not write {self._prefix}{name}; run `git fsck`")
            if filter_by_name[name] == _LFS:
                self._replace_lfs_pointer(name, git.on_disk(target, name))

    def _runs_a_program(self, filter_name: str) -> bool:
        keys = (f"filter.{filter_name}.smudge", f"filter.{filter_name}.process")
        return any(self._config.get(key) for key in keys)

    def _prepare_for_filters(self, names: list[str]) -> None:
        """Give filters what they may read: settings, keys in `.git`, and the project's scripts."""
        git_folder = self._top / ".git"
        original_config = str(self._original_git_folder / "config")
        scratch_repository.add_settings(self._top, {"include.path": original_config})
        for child in self._original_git_folder.iterdir():
            if child.name in _NOT_FOR_FILTERS or os.path.lexists(git_folder / child.name):
                continue
            if child.is_dir():
                shutil.copytree(child, git_folder / child.name)
            elif child.is_file() and not child.name.endswith((".lock", ".worktree")):
                shutil.copy2(child, git_folder)

        self._copy.reset()
        # git reads attributes from the index only where the worktree has none.
        folders = {folder for name in names for folder in PurePosixPath(name).parents}
        for folder in folders:
            self._copy.delete(f"{self._prefix}{folder / '.gitattributes'}")
        self._top = self._copy.give_repository(self._prefix, git_folder)

    def _replace_lfs_pointer(self, name: str, path: Path) -> None:
        if path.stat().st_size > _LARGEST_LFS_POINTER:
            return
        pointer = re.match(_LFS_POINTER, path.read_bytes().replace(b"\r\n", b"\n"))
        if not pointer:
            return
        if pointer["extensions"]:
            raise CheckoutError(f"{self._prefix}{name} uses an extension of Git LFS")
        object_id = pointer["id"].decode()
        storage = self._original_git_folder / self._settings.get("lfs.storage", _LFS)
        content = storage / "objects" / object_id[:2] / object_id[2:4] / object_id
        if not content.is_file():
            raise CheckoutError(
                f"Git LFS has not fetched that version of {self._prefix}{name}; "
                "run `git lfs fetch --all`"
            )
        shutil.copyfile(content, path)
