"""Which of the files that were already there some commits have changed or deleted."""

from pathlib import Path
from typing import NamedTuple

from gate_check.runners import file_roles
from gate_check.runners.file_roles import Role
from gate_check.system import git

_MOST_COMMITS = 500
_OLD_FILES = ("-r", "-z", "--raw", "--no-renames", "--diff-filter=a")


class Commit(NamedTuple):
    id: str
    author: str
    files: list[str]


def commits(top: Path, *revisions: str) -> list[Commit]:
    """The latest of them, newest first. A merge changes nothing by itself."""
    listing = ("rev-list", f"-{_MOST_COMMITS}", "--topo-order", "--format=by %ae", *revisions, "--")
    lines = git.line(top, *listing).split("\n")
    found = {}
    for heading, author in zip(lines[::2], lines[1::2], strict=False):
        commit = heading.removeprefix("commit ")
        found[commit] = Commit(commit, author, [])
    request = "".join(f"{commit}\n" for commit in found).encode()
    output = git.run(top, "diff-tree", "--stdin", *_OLD_FILES, stdin=request)
    records = iter(git.split_paths(output))
    files: list[str] = []
    for record in records:
        if record.startswith(":"):
            files.append(next(records))
        else:
            files = found[record].files
    return list(found.values())


def between(top: Path, first: str, last: str) -> list[str]:
    return git.split_paths(git.run(top, "diff-tree", *_OLD_FILES, first, last, "--"))[1::2]


def is_a_test(name: str) -> bool:
    return file_roles.role_of(name) in (Role.TEST, Role.SUPPORT, Role.STEERS)
