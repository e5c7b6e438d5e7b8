"""Calls to git that run no hook, fetch nothing, and change nothing in their repository."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.base.text import one_line, shorten
from gate_check.system import fs, git_process, installation, precomposed, programs, worktree

OLDEST_VERSION = (2, 25)
LARGE_FILE = 32 << 20
_FIRST_WITH_REFETCH = (2, 36)
_FIRST_WITH_CONFIGURED_HOOKS = (2, 54)

_OVERRIDES = {
    # These could run a command.
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "safe.bareRepository": "explicit",
    # These could hide an edit, refuse a file, or write in `.git`.
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.ignoreStat": "false",
    "core.trustctime": "true",
    "core.checkStat": "default",
    # git holds a smaller file in memory to hash it. It streams a larger one, through zlib.
    "core.bigFileThreshold": str(LARGE_FILE),
    "pack.compression": "0",
}
# These write no index and no ref, so they fire no hook. Any other command first costs a look at
# the configuration, since a hook that is defined there can be switched off only by its name.
_FIRES_NO_HOOK = {
    "cat-file",
    "check-attr",
    "check-ignore",
    "config",
    "diff-files",
    "diff-tree",
    "for-each-ref",
    "hash-object",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "symbolic-ref",
    "version",
}
_FILTER_SETTINGS = r"^(filter|lfs\.extension)\."


def plain_environment() -> dict[str, str]:
    """The environment for other people's commands, which must not inherit our repository."""
    dropped = git_process.REPOSITORY_VARIABLES
    return {name: value for name, value in os.environ.items() if name not in dropped}


def run(
    top: Path,
    *arguments: str,
    stdin: bytes = b"",
    index: Path | None = None,
    config: Mapping[str, str] | None = None,
    allow: tuple[int, ...] = (),
) -> bytes:
    """Run git at the top of a worktree, and return its output.

    An exit status other than 0 or those in `allow` is an error.
    """
    command = next(word for word in arguments if not word.startswith("-"))
    overrides = dict(_OVERRIDES)
    if config:
        overrides.update(config)
    if command != "init" and command not in _FIRES_NO_HOOK:
        overrides.update(_without_configured_hooks(top))

    process = git_process.call(top, arguments, overrides, stdin, index)
    if process.returncode == 0 or process.returncode in allow:
        return process.stdout
    said = one_line(process.stderr.decode("utf-8", "replace"))
    reason = shorten(said, 400) or f"exit {process.returncode}"
    remedy = "mend that, then try again"
    if "filter" in said and "PATH" in programs.relative_search_paths(os.environ):
        remedy = (
            "relative PATH entries were left out, so if the filter is in one, "
            "put that folder in PATH by its absolute path; otherwise mend the filter"
        )
    if command not in ("config", "init", "version"):
        remedy = _partial_clone_remedy(top) or remedy
    raise GateCheckError(f"git {command} failed ({reason}); {remedy}", top)


def settings(top: Path, pattern: str, *, with_local: bool = True) -> list[tuple[str, str]]:
    """The name and value of each setting whose name matches. A later one overrides an earlier."""
    arguments = ["config", "-z", "--get-regexp", pattern]
    if not with_local:
        arguments.insert(0, f"--git-dir={os.devnull}")  # which puts git outside any repository
    process = git_process.call(top, arguments, {})
    pairs = []
    for record in os.fsdecode(process.stdout).split("\0")[:-1]:
        name, has_value, value = record.partition("\n")
        pairs.append((name, value if has_value else "true"))
    return pairs


def _without_configured_hooks(top: Path) -> dict[str, str]:
    overrides = {}
    for name, _ in settings(top, r"^hook\..*\.event$"):
        overrides[name.removesuffix(".event") + ".enabled"] = "false"
    return overrides


def without_local_filters(top: Path) -> dict[str, str]:
    """Settings that undo a repository's own filters, and leave the user's and the system's."""
    users = dict(settings(top, _FILTER_SETTINGS, with_local=False))
    overrides = {}
    for name, value in settings(top, _FILTER_SETTINGS):
        if value != users.get(name):
            overrides[name] = users.get(name, "")
    if any(name.startswith("lfs.") for name in overrides):
        # LFS fails on an extension that has no command, so it is switched off too.
        overrides |= {"filter.lfs.clean": "", "filter.lfs.process": "", "filter.lfs.required": ""}
    return overrides


def _partial_clone_remedy(top: Path) -> str | None:
    """How to get the objects that a partial clone lacks, or None if this is not one."""
    remote = None
    for name, value in settings(top, r"^(extensions\.partialclone|remote\..*\.promisor)$"):
        if name.startswith("extensions."):
            remote = value
        elif value == "true":
            remote = name.removeprefix("remote.").removesuffix(".promisor")
    if remote is None:
        return None
    if version(top) >= _FIRST_WITH_REFETCH:
        fetch = ["fetch", "--refetch", "--no-filter", remote]
    else:
        fetch = ["rev-list", "--quiet", "--objects", "--all"]  # it fetches each as it meets it
    command = installation.shell_line(["git", "-C", str(top), *fetch])
    return f"this is a partial clone, and gate-check never fetches; to complete it, run: {command}"


def version(folder: Path) -> tuple[int, ...]:
    """git's major and minor version."""
    numbers = re.findall(r"\d+", line(folder, "version"))
    return tuple(int(number) for number in numbers[:2])


def line(top: Path, *arguments: str, allow: tuple[int, ...] = ()) -> str:
    """Run a git command that prints one line, and return the line."""
    return os.fsdecode(run(top, *arguments, allow=allow).removesuffix(b"\n"))


def split_paths(output: bytes) -> list[str]:
    """The records of `-z` output. They are UTF-8 in any locale, so digests agree everywhere."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


def join_paths(names: list[str]) -> bytes:
    """The inverse of `split_paths`."""
    return "\0".join([*names, ""]).encode("utf-8", "surrogateescape")


def on_disk(top: Path, name: str) -> Path:
    """The path of a file that git lists as `name`."""
    return precomposed.as_disk_lists(top, os.fsdecode(name.encode("utf-8", "surrogateescape")))


def name_of(path: Path, top: Path) -> str:
    """The inverse of `on_disk`. The top itself is the empty name."""
    relative = "/".join(path.relative_to(top).parts)
    name = os.fsencode(relative).decode("utf-8", "surrogateescape")
    return precomposed.as_git_lists(name, top)


def head(top: Path) -> str | None:
    """The current commit, or None before the first."""
    ref = _branch_in_head_file(top)
    if ref:
        commit = _small_file(top, ref)
        if is_object_id(commit):
            return commit
    return line(top, "rev-parse", "-q", "--verify", "HEAD", allow=(1,)) or None


def is_object_id(text: str) -> bool:
    return len(text) in (40, 64) and not text.strip("0123456789abcdef")


def commit_named(top: Path, name: str) -> str:
    """The id of the commit that a branch, a tag or any other revision names."""
    revision = f"{name}^{{commit}}"
    commit = line(top, "rev-parse", "-q", "--verify", "--end-of-options", revision, allow=(1, 128))
    if not commit:
        remedy = "name another with --base, or fetch it (fetch-depth: 0)"
        raise GateCheckError(f"git knows no commit {name}; {remedy}")
    return commit


def branch(top: Path) -> str | None:
    """The current branch, or None when HEAD is detached."""
    return _branch_in_head_file(top) or line(top, "symbolic-ref", "-q", "HEAD", allow=(1,)) or None


def _branch_in_head_file(top: Path) -> str | None:
    """Reading the file saves a process in the usual case."""
    content = _small_file(top, "HEAD")
    # A reftable has `refs/heads/.invalid` there. No real ref has a part that starts with a dot.
    if content.startswith("ref: refs/heads/") and "/." not in content:
        return content.removeprefix("ref: ")
    return None


def _small_file(top: Path, name: str) -> str:
    """The text of a file in `.git`, or nothing if it cannot be read."""
    try:
        return os.fsdecode(fs.read(top / ".git" / name, 4096).strip())
    except (GateCheckError, ValueError):
        return ""


def hooks_path(top: Path) -> str | None:
    """The user's own core.hooksPath."""
    values = split_paths(run(top, "config", "-z", "--path", "--get-all", "core.hooksPath"))
    users_values = values[:-1]  # the last is the override that `run` adds
    if not users_values:
        return None
    return users_values[-1]


def configured_hooks(top: Path, event: str) -> list[str]:
    """The names of the hooks that git would run. A git that has no such hooks lists none."""
    if version(top) < _FIRST_WITH_CONFIGURED_HOOKS:
        return []
    process = git_process.call(top, ["hook", "list", event], {})
    return os.fsdecode(process.stdout).splitlines()


def tracked_spelling(top: Path, name: str) -> str | None:
    """How git spells `name` if it tracks that path or anything under it, in any case."""
    if not worktree.index_may_hold(top, name):
        return None
    tracked = split_paths(run(top, "ls-files", "-z", "--", f":(literal,icase){name}"))
    if not tracked:
        return None
    return tracked[0][: len(name)]


def blobs(top: Path, ids: list[str]) -> dict[str, bytes]:
    """The content of each of these objects. It is an error if a partial clone lacks one."""
    contents = _read_objects(top, ids)
    missing = [blob for blob in ids if blob not in contents]
    if missing:
        remedy = _partial_clone_remedy(top)
        if remedy:
            raise GateCheckError(f"git lacks the object {missing[0]}; {remedy}", top)
    return contents


def blobs_at_hand(top: Path, ids: list[str]) -> dict[str, bytes]:
    """The content of those objects that the repository has."""
    try:
        return _read_objects(top, ids)
    except GateCheckError:
        pass  # in a partial clone, some versions of git stop at the first that is missing
    request = "".join(f"{blob}\n" for blob in ids).encode()
    options = ("--objects", "--ignore-missing", "--missing=allow-any", "--no-object-names")
    present = run(top, "rev-list", *options, "--stdin", stdin=request)
    return _read_objects(top, present.decode().split())


def _read_objects(top: Path, ids: list[str]) -> dict[str, bytes]:
    if not ids:
        return {}
    request = "".join(f"{blob}\n" for blob in ids).encode()
    output = run(top, "cat-file", "--batch", stdin=request)

    # Each answer is `<id> missing\n`, or `<id> <type> <size>\n<content>\n`.
    contents = {}
    offset = 0
    for blob in ids:
        header_end = output.index(b"\n", offset)
        size = output[offset:header_end].rpartition(b" ")[2]
        offset = header_end + 1
        if size.isdigit():
            contents[blob] = output[offset : offset + int(size)]
            offset += int(size) + 1
    return contents
