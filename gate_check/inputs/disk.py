"""Files that git does not list: ignored ones that a glob names, and those of a project outside git."""

import fnmatch
import hashlib
import os
import re
import stat
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.inputs.snapshot import CACHES, LINK_MODE
from gate_check.system import fs, git


@cache
def _skipped() -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, (".git", *CACHES))))


def files_in(top: Path, folder: str) -> list[str]:
    path = git.on_disk(top, folder)
    names = (name for name in fs.names_in(path) if not _skipped().match(name))
    return [git.name_of(path / name, path) for name in names if os.path.isfile(path / name)]


def walk(top: Path, name: str) -> Iterator[str]:
    """The file `name`, or the files under it. Links are listed and not followed; caches inside it are skipped."""
    waiting = [git.on_disk(top, name)]
    while waiting:
        path = waiting.pop()
        if path.is_symlink() or path.is_file():
            yield git.name_of(path, top)
        else:
            waiting += (path / child for child in fs.names_in(path) if not _skipped().match(child))


def entry(top: Path, name: str) -> str | None:
    """The mode and blob id that git would give a file's bytes, or None if it has just gone."""
    path = git.on_disk(top, name)
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            target = os.fsencode(os.readlink(path))
            return (
                f"{LINK_MODE} {hashlib.sha1(b'blob %d%c%b' % (len(target), 0, target)).hexdigest()}"
            )
        with open(os.open(path, os.O_RDONLY | fs.OPEN_FLAGS), "rb") as file:
            blob = hashlib.file_digest(file, lambda: hashlib.sha1(b"blob %d\0" % status.st_size))
    except FileNotFoundError:
        return None
    except OSError as error:
        remedy = f"make it readable, or leave it out with `INPUTS: !{name}`"
        raise GateCheckError(
            f"is an input but cannot be read ({cause(error)}); {remedy}", path
        ) from error
    is_executable = status.st_mode & stat.S_IXUSR and sys.platform != "win32"
    return f"{'100755' if is_executable else '100644'} {blob.hexdigest()}"
