"""Hashing large files in little memory.

git streams a large file only if no conversion could apply to it. Under `* text=auto` or
core.autocrlf one always could, so git would hold the whole file just to find that none does.
"""

import os
import stat
from pathlib import Path

from gate_check.base.errors import GateCheckError, cause
from gate_check.inputs import entry
from gate_check.system import git

_CHUNK = 1 << 20
_REWRITING_ATTRIBUTES = ("filter", "ident", "working-tree-encoding")


def entries(top: Path, names: list[str], staged: dict[str, str]) -> dict[str, str]:
    """The entries of those files that are large, and that git would store as they are."""
    large_entries = {}
    for name in names:
        try:
            file_stat = os.lstat(f"{top}/{name}")
        except (OSError, UnicodeError):
            continue  # it is left to git
        if file_stat.st_size <= git.LARGE_FILE or not stat.S_ISREG(file_stat.st_mode):
            continue
        if _may_be_converted(top, name):
            continue
        blob = git.line(top, "hash-object", "--no-filters", "--", name)
        large_entries[name] = entry.format_entry(_mode(top, file_stat, staged.get(name)), blob)
    return large_entries


def _may_be_converted(top: Path, name: str) -> bool:
    # Each answer is a path, an attribute and its value.
    answers = git.split_paths(git.run(top, "check-attr", "-z", "--all", "--", name))
    attributes = dict(zip(answers[1::3], answers[2::3], strict=True))
    for attribute in _REWRITING_ATTRIBUTES:
        if attributes.get(attribute, "unset") != "unset":
            return True
    text = attributes.get("text")
    if text == "unset":
        return False
    is_always_text = text != "auto" and bool(attributes.keys() & {"text", "eol", "crlf"})
    path = git.on_disk(top, name)
    try:
        return _has_line_ends_to_convert(path, is_always_text=is_always_text)
    except OSError as error:
        remedy = "make it readable, or have git ignore it"
        raise GateCheckError(f"cannot be read ({cause(error)}); {remedy}", path) from error


def _has_line_ends_to_convert(path: Path, *, is_always_text: bool) -> bool:
    has_crlf = False
    last_byte = b""
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            if not is_always_text and b"\0" in chunk:
                return False  # git takes it for binary
            if b"\r\n" in last_byte + chunk:
                has_crlf = True
            last_byte = chunk[-1:]
    return has_crlf


def _mode(top: Path, file_stat: os.stat_result, staged_entry: str | None) -> str:
    if git.line(top, "config", "--bool", "core.fileMode", allow=(1,)) == "false":
        is_executable = entry.mode_of(staged_entry or "") == entry.EXECUTABLE_MODE
    else:
        is_executable = bool(file_stat.st_mode & stat.S_IXUSR)
    if is_executable:
        return entry.EXECUTABLE_MODE
    return entry.FILE_MODE
