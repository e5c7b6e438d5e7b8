"""A copy of a worktree, with its ignored files, in which checks cannot affect the original."""

import os
import re
import shutil
import stat
import sys
import time
from pathlib import Path

from gate_check.checks import editable_installs
from gate_check.inputs.entry import is_executable, is_link
from gate_check.proof import scratch_repository
from gate_check.storage import store
from gate_check.system import environment, fs, git, path_mentions, worktree

_HOME_IN_SHELL = r'(?<![\w/])~(?=/)|\$HOME\b"?|\$\{HOME\}"?'
_SHELL_QUOTING = r"""["']|\\(?=\W)"""
_Signature = tuple[int, int, int]


class WorktreeCopy:
    """The copy lives in `folder`, and is empty until `reset` is called."""

    def __init__(self, original: Path, folder: Path) -> None:
        self.original = original
        self.top = folder / "copy" / original.name
        self.redirected_installs: set[str] = set()  # editable installs now pointing at the copy
        self.folder = folder
        self._repository = folder / "repository"
        self._signatures: dict[str, _Signature] = {}  # of each file when it was copied
        self._created_at = time.time()
        self.top.mkdir(parents=True)
        scratch_repository.create_twin(self._repository, original)

    def mentions_original(self, command: str) -> bool:
        expanded = re.sub(_HOME_IN_SHELL, lambda _: str(environment.home().resolve()), command)
        unquoted = re.sub(_SHELL_QUOTING, "", expanded)
        return any(path_mentions.find(text, self.original) for text in (expanded, unquoted))

    def redirect_environment(self, variables: dict[str, str]) -> dict[str, str]:
        """Make PATH, PYTHONPATH, VIRTUAL_ENV and the like lead into the copy."""
        return {name: self._redirect(value) for name, value in variables.items()}

    def _redirect(self, text: str) -> str:
        return path_mentions.redirected(text, self.original, self.top)

    def reset(self) -> None:
        """Make the copy like the original, so that one trial's leftovers cannot decide the next."""
        self._sync(str(self.original), str(self.top))
        shutil.copytree(self._repository / ".git", self.top / ".git")

    def _sync(self, source: str, target: str) -> None:
        os.chmod(target, 0o755)
        with os.scandir(source) as children:
            wanted = {child.name: child for child in children if self._should_copy(child)}

        for name in os.listdir(target):
            path = os.path.join(target, name)
            if name not in wanted or not self._can_keep(path, wanted[name]):
                remove(path)

        for name, child in wanted.items():
            path = os.path.join(target, name)
            if child.is_dir(follow_symlinks=False):
                os.makedirs(path, exist_ok=True)
                self._sync(child.path, path)
            elif not os.path.lexists(path):
                try:
                    self._copy_file(child, path)
                    self._signatures[path] = _signature(path)
                except FileNotFoundError:
                    pass  # it was deleted after it was listed

    def _should_copy(self, source: "os.DirEntry[str]") -> bool:
        if source.name in (".git", store.FOLDER) or source.path == str(self.folder):
            return False
        if source.is_dir(follow_symlinks=False):
            return os.access(source.path, os.R_OK) and not worktree.is_linked(Path(source.path))
        return source.is_symlink() or (source.is_file() and os.access(source.path, os.R_OK))

    def _can_keep(self, path: str, source: "os.DirEntry[str]") -> bool:
        """Whether `path` is still a folder, or a file that is untouched since it was copied."""
        if source.is_dir(follow_symlinks=False) and _is_real_folder(path):
            return True
        return self._signatures.get(path) == _signature(path)

    def _copy_file(self, source: "os.DirEntry[str]", path: str) -> None:
        if source.is_symlink():
            os.symlink(self._link_target(Path(source.path), os.readlink(source.path)), path)
            return
        shutil.copy2(source.path, path)

        # Editable installs and a virtualenv's scripts hold the original's absolute path.
        is_install = editable_installs.is_install_file(source.name)
        if not is_install and not _is_virtualenv_script(source.path):
            return
        if source.stat().st_size >= editable_installs.LARGEST_FILE:
            return
        data = Path(path).read_bytes()
        if b"\0" in data:
            return
        text = data.decode("utf-8", "surrogateescape")
        redirected = self._redirect(text).encode("utf-8", "surrogateescape")
        if redirected == data:
            return
        os.chmod(path, source.stat().st_mode | stat.S_IWUSR)
        Path(path).write_bytes(redirected)
        if is_install:
            self.redirected_installs.add(fs.label(Path(source.path), self.original))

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

    def delete(self, name: str) -> None:
        """Remove a file from the copy, and the folders that this leaves empty."""
        path = git.on_disk(self.top, name)
        folders = self._folders_above(path)
        if not all(_is_real_folder(str(folder)) for folder in folders):
            return
        remove(str(path))
        for folder in reversed(folders):
            if set(os.listdir(folder)) <= {"__pycache__"}:
                remove(str(folder))

    def give_repository(self, name: str, git_folder: Path) -> Path:
        """Make a folder of the copy a worktree until the next `reset`, and return the folder."""
        path = git.on_disk(self.top, name) / ".git"
        self._clear_the_way(path)
        git_folder.rename(path)
        return path.parent

    def _clear_the_way(self, path: Path) -> None:
        """Leave real folders above a path, and nothing at it."""
        for folder in self._folders_above(path):
            if not _is_real_folder(str(folder)):
                remove(str(folder))
                folder.mkdir()
        remove(str(path))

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


def _is_virtualenv_script(path: str) -> bool:
    grandparent = os.path.dirname(os.path.dirname(path))
    return os.path.isfile(os.path.join(grandparent, "pyvenv.cfg"))


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _signature(path: str) -> _Signature:
    """A value that changes when the file does."""
    file_stat = os.lstat(path)
    if sys.platform == "win32":
        changed_at = file_stat.st_mtime_ns  # st_ctime is the time of creation there
    else:
        changed_at = file_stat.st_ctime_ns
    return file_stat.st_ino, file_stat.st_size, changed_at


def remove(path: str) -> None:
    """Delete a file or a whole folder, even a read-only one. Links are not followed."""
    if _is_real_folder(path):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    elif os.path.lexists(path):
        if sys.platform == "win32" and not os.path.islink(path):
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)
