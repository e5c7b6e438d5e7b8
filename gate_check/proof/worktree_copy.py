"""A copy of a worktree, with its ignored files, in which checks cannot affect the original."""

import os
import re
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError, cause
from gate_check.checks import editable_installs
from gate_check.inputs.entry import is_executable, is_link
from gate_check.proof import (
    cargo_folders,
    file_copy,
    parallel_copy,
    scratch_folder,
    scratch_repository,
)
from gate_check.proof.file_copy import Pair, Signature
from gate_check.proof.outside_installs import OutsideInstalls
from gate_check.proof.scratch_folder import is_real_folder, remove
from gate_check.storage import store
from gate_check.system import environment, fs, git, path_mentions, worktree

_HOME_IN_SHELL = r'(?<![\w/])~(?=/)|\$HOME\b"?|\$\{HOME\}"?'
_SHELL_QUOTING = r"""["']|\\(?=\W)"""


class CopyError(GateCheckError):
    """The copy could not be made or changed. That says nothing of the work."""


@contextmanager
def _as_copy_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise copy_error(cause(error)) from error
    except GateCheckError as error:
        raise copy_error(error.problems[0].message) from error


def copy_error(reason: str) -> CopyError:
    return CopyError(f"cannot copy the project ({reason}); free space or set TMPDIR")


@contextmanager
def temporary(original: Path) -> Iterator["WorktreeCopy"]:
    """A copy that is deleted afterwards, whatever happens."""
    with ExitStack() as clean_up:
        with _as_copy_error():
            folder = clean_up.enter_context(scratch_folder.created())
        yield WorktreeCopy(original, folder)


def mentions(command: str, original: Path) -> bool:
    """Whether a command names the original by its absolute path."""
    expanded = re.sub(_HOME_IN_SHELL, lambda _: str(environment.home().resolve()), command)
    unquoted = re.sub(_SHELL_QUOTING, "", expanded)
    return any(path_mentions.find(text, original) for text in (expanded, unquoted))


class _FilesToCopy(NamedTuple):
    plain: list[Pair]
    to_redirect: list[Pair]  # these may hold the original's absolute path


class WorktreeCopy:
    """The copy lives in `folder`, and is empty until `reset` is called."""

    def __init__(self, original: Path, folder: Path) -> None:
        self.original = original
        self.top = folder / "copy" / original.name
        self.redirected_installs: set[str] = set()  # editable installs now pointing at the copy
        self.folder = folder
        self._repository = folder / "repository"
        self._signatures: dict[str, Signature] = {}  # of each file when it was copied
        self._created_at = time.time()
        self._cargo_output = folder / "cargo"
        with _as_copy_error():
            self.top.mkdir(parents=True)
            scratch_repository.create_twin(self._repository, original)
            self._outside_installs = OutsideInstalls(original, self.top, folder)

    @property
    def unredirected_installs(self) -> list[str]:
        """The editable installs that may have led the checks so far to the original."""
        return self._outside_installs.unredirected()

    def installs_reached_by(self, command: str) -> list[str]:
        """The same for one check that has run, which may have dropped PYTHONPATH."""
        return self._outside_installs.unredirected(command)

    def redirect_environment(self, variables: dict[str, str]) -> dict[str, str]:
        """Make PATH, VIRTUAL_ENV, Python's imports, cargo's output and so on lead into the copy."""
        redirected = {name: self._redirect(value) for name, value in variables.items()}
        redirected |= cargo_folders.private_variables(
            redirected, self.original, self.top, self._cargo_output
        )
        return self._outside_installs.with_hook(redirected)

    def _redirect(self, text: str) -> str:
        return path_mentions.redirected(text, self.original, self.top)

    @_as_copy_error()
    def reset(self) -> None:
        """Make the copy like the original, so that one trial's leftovers cannot decide the next."""
        remove(str(self._cargo_output))
        to_copy = _FilesToCopy([], [])
        self._sync(str(self.original), str(self.top), to_copy)
        (self.top / ".git").mkdir()
        self._sync(str(self._repository / ".git"), str(self.top / ".git"), to_copy)
        self._copy_files(to_copy.plain)
        self._copy_files(to_copy.to_redirect)
        for source, path in to_copy.to_redirect:
            with suppress(FileNotFoundError):  # it could not be copied
                self._redirect_file(source, path)
                self._signatures[path] = file_copy.signature(path)

    def _sync(self, source: str, target: str, to_copy: _FilesToCopy) -> None:
        """Remove what differs, make the folders and links, and list the files that are missing."""
        os.chmod(target, 0o755)
        try:
            with os.scandir(source) as children:
                missing = {child.name: child for child in children}
        except FileNotFoundError:
            missing = {}  # it was deleted after it was listed

        with os.scandir(target) as children:
            present = list(children)
        for copied in present:
            child = missing.get(copied.name)
            if child and self._is_untouched(copied.path):
                del missing[copied.name]
            elif child and is_real_folder(copied.path) and self._is_folder_to_copy(child):
                self._sync(child.path, copied.path, to_copy)
                del missing[copied.name]
            else:
                remove(copied.path)

        holds_launchers = bool(missing) and _holds_launchers(source)
        for child in filter(self._should_copy, missing.values()):
            path = target + os.sep + child.name
            if _is_folder(child):
                os.mkdir(path)
                self._sync(child.path, path, to_copy)
            elif child.is_symlink():
                with suppress(FileNotFoundError):  # it was deleted after it was listed
                    self._copy_link(child, path)
            elif holds_launchers or editable_installs.is_install_file(child.name):
                to_copy.to_redirect.append((child.path, path))
            else:
                to_copy.plain.append((child.path, path))

    def _is_folder_to_copy(self, source: "os.DirEntry[str]") -> bool:
        return _is_folder(source) and self._should_copy(source)

    def _should_copy(self, source: "os.DirEntry[str]") -> bool:
        if source.name in (".git", store.FOLDER) or source.path == str(self.folder):
            return False
        if _is_folder(source):
            return os.access(source.path, os.R_OK) and not worktree.is_linked(source.path)
        if source.is_symlink():
            return not cargo_folders.is_link_to_build_folder(source.path)
        return source.is_file()

    def _is_untouched(self, path: str) -> bool:
        """Whether `path` is a file that is still as it was copied."""
        return path in self._signatures and self._signatures[path] == file_copy.signature(path)

    def _copy_link(self, source: "os.DirEntry[str]", path: str) -> None:
        os.symlink(self._link_target(Path(source.path), os.readlink(source.path)), path)
        self._signatures[path] = file_copy.signature(path)

    def _copy_files(self, pairs: list[Pair]) -> None:
        for (_, path), signature in zip(pairs, parallel_copy.copy_each(pairs), strict=True):
            if signature:
                self._signatures[path] = signature

    def _redirect_file(self, source: str, path: str) -> None:
        file_stat = os.stat(path)
        if file_stat.st_size >= editable_installs.LARGEST_FILE:
            return
        data = Path(path).read_bytes()
        if b"\0" in data:
            return
        text = data.decode("utf-8", "surrogateescape")
        redirected = self._redirect(text).encode("utf-8", "surrogateescape")
        if redirected == data:
            return
        os.chmod(path, file_stat.st_mode | stat.S_IWUSR)
        Path(path).write_bytes(redirected)
        if editable_installs.is_install_file(os.path.basename(source)):
            self.redirected_installs.add(fs.label(Path(source), self.original))

    def _link_target(self, link: Path, target: str) -> str:
        """The target for the copy of a link.

        A link into the project leads into the copy. A link out of it leads where it did.
        """
        absolute_target = os.path.normpath(link.parent / target)
        if not os.path.isabs(target) and Path(absolute_target).is_relative_to(self.original):
            return target
        real_target = Path(os.path.realpath(link.parent / target))
        if real_target.is_relative_to(self.original):
            return str(self.top / real_target.relative_to(self.original))
        return absolute_target

    @_as_copy_error()
    def delete(self, name: str) -> None:
        """Remove a file from the copy, and the folders that this leaves empty."""
        path = git.on_disk(self.top, name)
        folders = self._folders_above(path)
        if not all(is_real_folder(str(folder)) for folder in folders):
            return
        remove(str(path))
        for folder in reversed(folders):
            if set(os.listdir(folder)) <= {"__pycache__"}:
                remove(str(folder))

    @_as_copy_error()
    def give_repository(self, name: str, git_folder: Path) -> Path:
        """Make a folder of the copy a worktree until the next `reset`, and return the folder."""
        path = git.on_disk(self.top, name) / ".git"
        self._clear_the_way(path)
        git_folder.rename(path)
        return path.parent

    def _clear_the_way(self, path: Path) -> None:
        """Leave real folders above a path, and nothing at it."""
        for folder in self._folders_above(path):
            if not is_real_folder(str(folder)):
                remove(str(folder))
                folder.mkdir()
        remove(str(path))

    @_as_copy_error()
    def restore(self, name: str, entry: str, content: Path) -> None:
        """Give a file in the copy the mode of an entry, and the bytes of another file."""
        path = git.on_disk(self.top, name)
        self._clear_the_way(path)

        if is_link(entry):
            original_link = git.on_disk(self.original, name)
            os.symlink(self._link_target(original_link, os.fsdecode(content.read_bytes())), path)
            return
        shutil.copyfile(content, path)
        if is_executable(entry):
            path.chmod(0o755)
        else:
            path.chmod(0o644)
        # Python and make compare whole seconds, and must see that this file has changed.
        changed_at = self._created_at + 2
        os.utime(path, (changed_at, changed_at))

    def _folders_above(self, path: Path) -> list[Path]:
        """The folders between the top of the copy and a path, outermost first."""
        parents = path.relative_to(self.top).parents[:-1]
        return [self.top / parent for parent in reversed(parents)]


def _is_folder(entry: "os.DirEntry[str]") -> bool:
    return entry.is_dir(follow_symlinks=False)


def _holds_launchers(folder: str) -> bool:
    """A virtualenv's scripts, and pnpm's, hold the original's absolute path."""
    parent, name = os.path.split(folder)
    return name == ".bin" or os.path.isfile(os.path.join(parent, "pyvenv.cfg"))
