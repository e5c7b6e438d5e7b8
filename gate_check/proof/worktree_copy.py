"""A copy of a worktree, ignored dependencies included, that nothing done in it can reach back from."""

import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.inputs import snapshot
from gate_check.storage import store
from gate_check.system import environment, fs, git, worktree

_EDITABLE_INSTALL = re.compile(r".*\.(?:pth|egg-link)|__editable__.*\.py|_editable_impl_.*\.py")
Signature = tuple[int, int, int]


class WorktreeCopy:
    def __init__(self, original: Path, folder: Path) -> None:
        self.original, self.top = original, folder / "copy" / original.name
        self.redirected: set[str] = set()  # editable installs that now point at the copy
        self._folder, self._repository = folder, folder / "repository"
        self._mention = re.compile(re.escape(os.fsencode(original)) + rb"(?![\w.-])")
        self._copied: dict[str, Signature] = {}
        self._clock = time.time()
        self.top.mkdir(parents=True)
        self._make_repository()

    def mentions_original(self, text: str) -> bool:
        expanded = re.sub(
            r'(?<![\w/])~(?=/)|\$HOME\b"?|\$\{HOME\}"?',
            lambda _: str(environment.home().resolve()),
            text,
        )
        return bool(self._mention.search(expanded.encode("utf-8", "surrogateescape")))

    def redirect(self, data: bytes) -> bytes:
        return self._mention.sub(lambda _: os.fsencode(self.top), data)

    def redirect_all(self, base: dict[str, str]) -> dict[str, str]:
        """PATH, PYTHONPATH, VIRTUAL_ENV and the like lead into the copy."""
        return {
            name: os.fsdecode(self.redirect(os.fsencode(value))) for name, value in base.items()
        }

    def _make_repository(self) -> None:
        """It borrows the original's objects, which git only ever reads, and has no remote to push to."""
        self._repository.mkdir()
        hashing = git.line(self.original, "rev-parse", "--show-object-format")
        git.run(self._repository, "init", "-q", "--template=", f"--object-format={hashing}")
        own = self._repository / ".git"
        theirs = self.original / git.line(self.original, "rev-parse", "--git-common-dir")
        (own / "objects/info").mkdir(exist_ok=True)
        (own / "objects/info/alternates").write_bytes(os.fsencode(theirs / "objects") + b"\n")
        (own / "info").mkdir(exist_ok=True)
        for name in ("shallow", "info/exclude"):
            with suppress(FileNotFoundError):
                shutil.copyfile(theirs / name, own / name)
        (own / "packed-refs").write_bytes(
            git.run(self.original, "for-each-ref", "--format=%(objectname) %(refname)")
        )
        branch = git.branch(self.original)
        (own / "HEAD").write_bytes(
            os.fsencode(f"ref: {branch}\n" if branch else f"{git.head(self.original)}\n")
        )
        git.run(
            self._repository,
            "update-index",
            "-z",
            "--index-info",
            stdin=git.run(self.original, "ls-files", "-sz"),
        )

    def reset(self) -> None:
        """Make the copy like the original again, so that one trial's leftovers cannot decide the next."""
        self._sync(str(self.original), str(self.top))
        shutil.copytree(self._repository / ".git", self.top / ".git")

    def _sync(self, source: str, target: str) -> None:
        os.chmod(target, 0o755)
        with os.scandir(source) as entries:
            wanted = {entry.name: entry for entry in entries if self._is_copied(entry)}
        for name in os.listdir(target):
            path = os.path.join(target, name)
            is_folder = (
                name in wanted
                and wanted[name].is_dir(follow_symlinks=False)
                and _is_real_folder(path)
            )
            if not is_folder and (name not in wanted or self._copied.get(path) != _signature(path)):
                remove(path)
        for name, entry in wanted.items():
            path = os.path.join(target, name)
            if entry.is_dir(follow_symlinks=False):
                os.makedirs(path, exist_ok=True)
                self._sync(entry.path, path)
            elif not os.path.lexists(path):
                with suppress(FileNotFoundError):
                    self._copy(entry, path)
                    self._copied[path] = _signature(path)

    def _is_copied(self, entry: "os.DirEntry[str]") -> bool:
        if entry.name in (".git", store.FOLDER) or entry.path == str(self._folder):
            return False
        if entry.is_dir(follow_symlinks=False):
            return os.access(entry.path, os.R_OK) and not worktree.is_linked(Path(entry.path))
        return entry.is_symlink() or (entry.is_file() and os.access(entry.path, os.R_OK))

    def _copy(self, entry: "os.DirEntry[str]", path: str) -> None:
        if entry.is_symlink():
            os.symlink(self._link_target(Path(entry.path), os.readlink(entry.path)), path)
            return
        shutil.copy2(entry.path, path)
        is_editable = bool(_EDITABLE_INSTALL.fullmatch(entry.name))
        if is_editable or os.path.isfile(
            os.path.join(os.path.dirname(os.path.dirname(entry.path)), "pyvenv.cfg")
        ):
            data = Path(path).read_bytes() if entry.stat().st_size < 1 << 20 else b""
            if b"\0" not in data and (redirected := self.redirect(data)) != data:
                os.chmod(path, entry.stat().st_mode | stat.S_IWUSR)
                Path(path).write_bytes(redirected)
                self.redirected.update(
                    [fs.label(Path(entry.path), self.original)] if is_editable else []
                )

    def _link_target(self, link: Path, text: str) -> str:
        """A link into the project leads into the copy, and one out of it leads where it did."""
        if not os.path.isabs(text) and Path(os.path.normpath(link.parent / text)).is_relative_to(
            self.original
        ):
            return text
        real = Path(os.path.realpath(link.parent / text))
        if real.is_relative_to(self.original):
            return str(self.top / real.relative_to(self.original))
        return os.path.normpath(link.parent / text)

    def put(self, name: str, entry: str | None, data: bytes) -> None:
        """Give a file its content at the base, or remove one that the base did not have."""
        path = git.on_disk(self.top, name)
        for parent in reversed(path.relative_to(self.top).parents[:-1]):
            if not _is_real_folder(str(self.top / parent)):
                if entry is None:
                    return
                remove(str(self.top / parent))
                (self.top / parent).mkdir()
        remove(str(path))
        if entry is None:
            for folder in path.parents[: len(path.relative_to(self.top).parts) - 1]:
                if set(os.listdir(folder)) <= {"__pycache__"}:
                    remove(str(folder))
        elif entry.startswith(snapshot.LINK_MODE):
            os.symlink(self._link_target(git.on_disk(self.original, name), os.fsdecode(data)), path)
        else:
            path.write_bytes(data)
            path.chmod(0o755 if entry.startswith("100755") else 0o644)
            # Python and make go by whole seconds, and must not take this for the file that they built from.
            os.utime(path, (self._clock + 2, self._clock + 2))

    def leaks(self, search_path: str) -> list[str]:
        """Editable installs outside the project that would make the copy import the original."""
        found = []
        for folder in dict.fromkeys(_python_libraries(search_path)):
            for name in filter(_EDITABLE_INSTALL.fullmatch, fs.names_in(folder)):
                with suppress(GateCheckError):
                    data = fs.read(folder / name, 1 << 20, allow_hard_links=True)
                    if self._mention.search(data) and not folder.is_relative_to(self.original):
                        found.append(str(folder / name))
        return found


def _python_libraries(search_path: str) -> Iterator[Path]:
    pythons = filter(
        None, (shutil.which(name, path=search_path) for name in ("python", "python3", "pytest"))
    )
    prefixes = [
        Path(os.path.expanduser("~/.local")),
        *(Path(python).parent.parent for python in pythons),
    ]
    for prefix in (*prefixes, Path(sys.base_prefix)):
        yield from prefix.glob("lib/python*/*-packages")
        yield prefix / "Lib" / "site-packages"


def _is_real_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _signature(path: str) -> Signature:
    status = os.lstat(path)
    return (
        status.st_ino,
        status.st_size,
        status.st_ctime_ns if sys.platform != "win32" else status.st_mtime_ns,
    )


def remove(path: str) -> None:
    if _is_real_folder(path):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    elif os.path.lexists(path):
        if sys.platform == "win32" and not os.path.islink(path):
            os.chmod(path, stat.S_IWRITE)
        os.unlink(path)


def original_content(top: Path, name: str, entry: str) -> bytes:
    """From the repository that holds the file, which may be a submodule."""
    holder = worktree.find_top(git.on_disk(top, name).parent) or top
    blob = entry.split()[1]
    return git.blobs(holder, [blob]).get(blob, b"")
