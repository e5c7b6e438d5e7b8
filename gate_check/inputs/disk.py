"""Files that git does not list: ignored ones, and those of a project outside git."""

import fnmatch
import hashlib
import os
import re
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.inputs.entry import EXECUTABLE_MODE, FILE_MODE, LINK_MODE, format_entry
from gate_check.inputs.snapshot import CACHES
from gate_check.ledger import source
from gate_check.system import fs, git, worktree


@cache
def _skipped_name() -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, (".git", *CACHES))))


def _children(folder: Path) -> list[Path]:
    """What is in a folder, other than `.git` and caches."""
    return [folder / name for name in fs.names_in(folder) if not _skipped_name().match(name)]


def is_in_a_cache(name: str) -> bool:
    """Whether a path is, or is inside, something that `walk` would skip as a cache."""
    return any(segment != ".git" and _skipped_name().match(segment) for segment in name.split("/"))


def read_small(top: Path, names: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each file that can be read and is small enough to be a ledger, with its content."""
    for name in names:
        try:
            data = fs.read(git.on_disk(top, name), source.LARGEST, allow_hard_links=True)
        except GateCheckError:
            continue
        yield name, data


def size(top: Path, name: str) -> int:
    """A file's size in bytes, or 0 if it is not there."""
    try:
        return os.lstat(git.on_disk(top, name)).st_size
    except OSError:
        return 0


def files_in(top: Path, folder: str) -> list[str]:
    """The base names of the files directly in a folder."""
    path = git.on_disk(top, folder)
    return [git.name_of(child, path) for child in _children(path) if os.path.isfile(child)]


def walk(top: Path, name: str) -> Iterator[str]:
    """The file `name`, or the files under it. Links are listed, and not followed."""
    waiting = [git.on_disk(top, name)]
    while waiting:
        path = waiting.pop()
        if path.is_symlink() or path.is_file():
            yield git.name_of(path, top)
        else:
            waiting.extend(_children(path))


def entry(top: Path, name: str) -> str | None:
    """The mode and blob id that git would give a file's bytes, or None if it has just gone."""
    path = git.on_disk(top, name)
    try:
        file_stat = os.lstat(path)
        if stat.S_ISLNK(file_stat.st_mode):
            target = os.fsencode(os.readlink(path))
            blob = hashlib.sha1(_blob_header(len(target)) + target)
            return format_entry(LINK_MODE, blob.hexdigest())
        with open(os.open(path, os.O_RDONLY | fs.OPEN_FLAGS), "rb") as file:
            blob = hashlib.file_digest(file, lambda: hashlib.sha1(_blob_header(file_stat.st_size)))
    except FileNotFoundError:
        return None
    except OSError as error:
        remedy = f"make it readable, or leave it out with `INPUTS: !{name}`"
        message = f"is an input but cannot be read ({cause(error)}); {remedy}"
        raise GateCheckError(message, path) from error
    if file_stat.st_mode & stat.S_IXUSR and sys.platform != "win32":
        return format_entry(EXECUTABLE_MODE, blob.hexdigest())
    return format_entry(FILE_MODE, blob.hexdigest())


def _blob_header(size: int) -> bytes:
    return b"blob %d\0" % size


def ignored(paths: list[Path]) -> list[Path]:
    """The paths that an ignore rule of their own repository covers."""
    folders = {path.parent for path in paths}
    top_of = {folder: worktree.find_top(folder) for folder in folders}
    paths_by_top: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in paths:
        top = top_of[path.parent]
        if top:
            # With `./`, git cannot take a name that starts with a colon for pathspec magic.
            paths_by_top[top][f"./{git.name_of(path, top)}"] = path

    ignored_paths: list[Path] = []
    for top, path_by_name in paths_by_top.items():
        names = git.join_paths(list(path_by_name))
        output = git.run(
            top, "check-ignore", "--no-index", "-z", "--stdin", stdin=names, allow=(1,)
        )
        ignored_paths.extend(path_by_name[name] for name in git.split_paths(output))
    return ignored_paths
