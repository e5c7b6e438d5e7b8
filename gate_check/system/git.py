"""Calls to git that ignore any inherited repository, and that change nothing in their own."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.base.text import one_line, shorten
from gate_check.system import cleanup, fs

# What `git rev-parse --local-env-vars` lists. A commit hook exports some of them.
REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_CONFIG_COUNT",
    "GIT_OBJECT_DIRECTORY",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_REPLACE_REF_BASE",
    "GIT_PREFIX",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_COMMON_DIR",
}
_PATHSPEC_VARIABLES = {
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
}
# Containers grant `safe.directory` through GIT_CONFIG_COUNT, so our own calls keep it.
_DROPPED_VARIABLES = (REPOSITORY_VARIABLES | _PATHSPEC_VARIABLES) - {"GIT_CONFIG_COUNT"}
# These settings could run a command, or hide an edit.
_OVERRIDES = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.ignoreStat": "false",
    "core.trustctime": "true",
    "core.checkStat": "default",
}


def plain_environment() -> dict[str, str]:
    """The environment for other people's commands, which must not inherit our repository."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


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
    environment = {
        name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES
    }
    environment["GIT_OPTIONAL_LOCKS"] = "0"
    environment["GIT_CEILING_DIRECTORIES"] = str(top.parent)
    if index:
        environment["GIT_INDEX_FILE"] = str(index)

    settings = list(_OVERRIDES.items())
    if config:
        settings.extend(config.items())
    command = ["git"]
    for name, value in settings:
        command.extend(("-c", f"{name}={value}"))
    command.extend(arguments)

    def start() -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, cwd=top, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
        )

    try:
        with cleanup.guarded(start, _end) as process:
            stdout, stderr = process.communicate(stdin)
    except OSError as error:
        message = f"is a git worktree, but git does not start ({cause(error)}); install git"
        raise GateCheckError(message, top) from error
    if process.returncode and process.returncode not in allow:
        said = one_line(stderr.decode("utf-8", "replace"))
        reason = shorten(said, 400) or f"exit {process.returncode}"
        message = f"git {arguments[0]} failed ({reason}); mend that, then try again"
        raise GateCheckError(message, top)
    return stdout


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()  # which does nothing if it has ended
    process.wait()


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
    return top / os.fsdecode(name.encode("utf-8", "surrogateescape"))


def name_of(path: Path, top: Path) -> str:
    """The inverse of `on_disk`. The top itself is the empty name."""
    relative = "/".join(path.relative_to(top).parts)
    return os.fsencode(relative).decode("utf-8", "surrogateescape")


def head(top: Path) -> str | None:
    """The current commit, or None before the first."""
    return line(top, "rev-parse", "-q", "--verify", "HEAD", allow=(1,)) or None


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
    # Reading the file saves a process in the usual case.
    try:
        content = fs.read(top / ".git" / "HEAD", 4096)
    except GateCheckError:
        content = b""
    # A repository that keeps its refs in a reftable has `refs/heads/.invalid` there.
    if content.startswith(b"ref: refs/heads/") and b".invalid" not in content:
        return os.fsdecode(content.removeprefix(b"ref: ").strip())
    return line(top, "symbolic-ref", "-q", "HEAD", allow=(1,)) or None


def hooks_path(top: Path) -> str | None:
    """The user's own core.hooksPath."""
    values = split_paths(run(top, "config", "-z", "--path", "--get-all", "core.hooksPath"))
    users_values = values[:-1]  # the last is the override that `run` adds
    if not users_values:
        return None
    return users_values[-1]


def blobs(top: Path, ids: list[str]) -> dict[str, bytes]:
    """The content of each of these objects that the repository has."""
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
