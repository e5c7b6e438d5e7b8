"""Repositories that borrow another's objects, which git only ever reads.

They are written by hand, since `git init` takes their formats from the user's defaults, and old
versions lack the options that override those.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from gate_check.system import git

_OBJECT_FORMAT = "extensions.objectformat"
_FILE_SETTINGS = (
    "core.autocrlf",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
)


def settings_of(top: Path) -> dict[str, str]:
    """The settings that decide how a worktree's files are stored and written."""
    return dict(git.settings(top, r"^(core|extensions|filter|lfs)\."))


def common_folder(top: Path) -> Path:
    """The folder that holds a worktree's objects, refs and settings."""
    return top / git.line(top, "rev-parse", "--git-common-dir")


def create(folder: Path, original_git_folder: Path, settings: dict[str, str]) -> None:
    """Make `folder` a repository with no refs, no index and no remote."""
    git_folder = folder / ".git"
    for name in ("objects/info", "objects/pack", "refs/heads", "refs/tags", "info"):
        (git_folder / name).mkdir(parents=True)
    (git_folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    objects = os.fsencode(original_git_folder / "objects")
    (git_folder / "objects/info/alternates").write_bytes(objects + b"\n")
    for name in ("shallow", "info/exclude", "info/attributes"):
        with suppress(FileNotFoundError):
            shutil.copyfile(original_git_folder / name, git_folder / name)

    config = {"core.repositoryformatversion": "0", "core.logallrefupdates": "true"}
    if settings.get(_OBJECT_FORMAT, "sha1") != "sha1":
        config["core.repositoryformatversion"] = "1"
        config[_OBJECT_FORMAT] = settings[_OBJECT_FORMAT]
    for name in _FILE_SETTINGS:
        if name in settings:
            config[name] = settings[name]
    add_settings(folder, config)


def add_settings(folder: Path, settings: dict[str, str]) -> None:
    """Append settings of the form `section.key` to a scratch repository's own."""
    with open(folder / ".git" / "config", "ab") as file:
        for name, value in settings.items():
            section, _, key = name.partition(".")
            escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
            file.write(os.fsencode(f'[{section}]\n\t{key} = "{escaped}"\n'))


def create_twin(folder: Path, original: Path) -> None:
    """Make `folder` a repository with the original's refs and index, and no remote to push to."""
    create(folder, common_folder(original), settings_of(original))

    refs = git.run(original, "for-each-ref", "--format=%(objectname) %(refname)")
    (folder / ".git" / "packed-refs").write_bytes(refs)

    branch = git.branch(original)
    if branch:
        head = f"ref: {branch}\n"
    else:
        head = f"{git.head(original)}\n"
    (folder / ".git" / "HEAD").write_bytes(os.fsencode(head))

    staged = git.run(original, "ls-files", "-sz")
    git.run(folder, "update-index", "-z", "--index-info", stdin=staged)
