"""Calls to git that go by location alone and leave the repository as it is."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.base.text import one_line, shorten
from gate_check.system import fs

# What `git rev-parse --local-env-vars` lists. A commit hook exports some of them.
REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *(
            "ALTERNATE_OBJECT_DIRECTORIES",
            "CONFIG",
            "CONFIG_PARAMETERS",
            "CONFIG_COUNT",
            "OBJECT_DIRECTORY",
            "DIR",
        ),
        *(
            "WORK_TREE",
            "IMPLICIT_WORK_TREE",
            "GRAFT_FILE",
            "INDEX_FILE",
            "NO_REPLACE_OBJECTS",
            "REPLACE_REF_BASE",
        ),
        *("PREFIX", "INTERNAL_SUPER_PREFIX", "SHALLOW_FILE", "COMMON_DIR"),
    )
)
# Containers grant `safe.directory` through GIT_CONFIG_COUNT, so our own calls keep it.
_UNWANTED_HERE = REPOSITORY_VARIABLES - {"GIT_CONFIG_COUNT"} | {
    f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")
}
# These settings could run a command, or hide an edit.
_OVERRIDES = (
    *(
        "core.fsmonitor=",
        f"core.hooksPath={os.devnull}",
        "core.splitIndex=false",
        "core.safecrlf=false",
    ),
    *("core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default"),
)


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
    """Run git at the top of a worktree. An exit status other than 0 or those in `allow` is an error."""
    environment = {name: value for name, value in os.environ.items() if name not in _UNWANTED_HERE}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_CEILING_DIRECTORIES": str(top.parent)}
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    settings = [*_OVERRIDES, *(f"{name}={value}" for name, value in (config or {}).items())]
    command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
    try:
        done = subprocess.run(command, cwd=top, env=environment, input=stdin, capture_output=True)
    except OSError as error:
        raise GateCheckError(
            f"is a git worktree, but git does not start ({cause(error)}); install git", top
        ) from error
    if done.returncode and done.returncode not in allow:
        said = (
            shorten(one_line(done.stderr.decode("utf-8", "replace")), 400)
            or f"exit {done.returncode}"
        )
        raise GateCheckError(f"git {arguments[0]} failed ({said}); mend that, then try again", top)
    return done.stdout


def line(top: Path, *arguments: str, allow: tuple[int, ...] = ()) -> str:
    return os.fsdecode(run(top, *arguments, allow=allow).removesuffix(b"\n"))


def split_paths(output: bytes) -> list[str]:
    """The records of `-z` output. Names are UTF-8 whatever the locale, so that digests agree everywhere."""
    return output.decode("utf-8", "surrogateescape").split("\0")[:-1]


def join_paths(names: list[str]) -> bytes:
    return "\0".join([*names, ""]).encode("utf-8", "surrogateescape")


def on_disk(top: Path, name: str) -> Path:
    return top / os.fsdecode(name.encode("utf-8", "surrogateescape"))


def name_of(path: Path, top: Path) -> str:
    """The inverse of `on_disk`. The top itself is the empty name."""
    return "/".join(
        os.fsencode(part).decode("utf-8", "surrogateescape") for part in path.relative_to(top).parts
    )


def head(top: Path) -> str | None:
    """The current commit, or None before the first."""
    return line(top, "rev-parse", "-q", "--verify", "HEAD", allow=(1,)) or None


def commit_named(top: Path, name: str) -> str:
    found = line(
        top, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}", allow=(1, 128)
    )
    if not found:
        raise GateCheckError(
            f"git knows no commit {name}; name another with --base, or fetch it (fetch-depth: 0)"
        )
    return found


def branch(top: Path) -> str | None:
    """The current branch, or None when HEAD is detached."""
    with suppress(GateCheckError):  # the usual case is not worth a process
        head = fs.read(top / ".git" / "HEAD", 4096)
        if head.startswith(b"ref: refs/heads/") and b".invalid" not in head:
            return os.fsdecode(head.removeprefix(b"ref: ").strip())
    return line(top, "symbolic-ref", "-q", "HEAD", allow=(1,)) or None


def hooks_path(top: Path) -> str | None:
    """The user's own core.hooksPath. The last value is always the one that `run` adds."""
    values = split_paths(run(top, "config", "-z", "--path", "--get-all", "core.hooksPath"))
    return values[-2] if len(values) > 1 else None


def blobs(top: Path, ids: list[str]) -> dict[str, bytes]:
    """The content of each object that the repository has."""
    output = (
        run(top, "cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in ids).encode())
        if ids
        else b""
    )
    found, offset = {}, 0
    for blob in ids:
        start = output.index(b"\n", offset) + 1
        size = output[offset : start - 1].rpartition(b" ")[2]
        offset = start
        if size.isdigit():
            found[blob] = output[start : start + int(size)]
            offset += int(size) + 1
    return found
