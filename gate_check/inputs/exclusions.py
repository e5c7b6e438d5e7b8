"""Files that are never inputs: ledgers, and what gate-check itself writes.

A file is recognised by its name and content alone, so that every clone and every command agrees.
"""

import os
import posixpath
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gate_check import REPORT_MARK
from gate_check.base.errors import GateCheckError
from gate_check.hosts import registry
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import layout, parse, source
from gate_check.system import fs, git

_REPORT_START = rf"(?:<\?xml[^>]*>\s*)?{REPORT_MARK}" + r'|\{\s*"schema": 1,\s*"tool": "gate-check"'
_ATTACHMENT = r"gates/evidence/[^/]*-[0-9a-f]{12}(?:\.\w+)?"
_HOST_FILE_NAMES = "|".join(map(re.escape, registry.private_files()))
_HOST_FILE = rf"(?:{_HOST_FILE_NAMES})(?:\.[\w-]+\.bak)?"
_ALWAYS = re.compile(
    rf"(?:^|/)(?:(?:GATES\.md|\.DS_Store|\.coverage|\.eslintcache|\.unlazy-hook-state\.json|{_HOST_FILE}"
    rf"|__pycache__/[^/]+\.pyc|gates/evidence/\.gitattributes|{_ATTACHMENT})$"
    r"|\.unlazy/|\.gate-check/)"
)
_MARKDOWN = (".md", ".MD", ".markdown")
_REPORT_NAME = r"(?i)report|junit|result|status|gate"
# Most paths hold none of these, and so are spared the slower tests.
_SIGNS = (
    *_MARKDOWN,
    ".xml",
    ".json",
    ".pyc",
    ".DS_Store",
    ".coverage",
    ".eslintcache",
    ".unlazy",
    "gate",
    "Gate",
    "GATE",
    "ledger",
    *(name for name in registry.private_files() if ".json" not in name),
)

Reader = Callable[[list[str]], dict[str, bytes]]


def own_files(
    names: list[str], snapshot: Snapshot, top: Path, root: Path, read: Reader
) -> set[str]:
    """Which of these paths are bookkeeping, for the project at `root`."""
    home = git.name_of(root, top)
    home += "/" if home else ""
    own = re.compile(
        rf"{re.escape(home)}(?:PLAN\.md$|gates/(?:[^/]+\.md$|evidence/|closed/[^/]+\.\d+\.md$))"
    )
    candidates = _holding_a_sign(names)
    found = {name for name in candidates if _ALWAYS.search(name) or own.match(name)}
    unsure = [
        name
        for name in candidates
        if name not in found and _may_be_ours(name, name in snapshot.untracked)
    ]
    ledgers = {name for name in found if posixpath.basename(name) == layout.ROOT_LEDGER}
    for start in range(0, len(unsure), 200):
        for name, data in read(unsure[start : start + 200]).items():
            if re.match(_REPORT_START, _as_text(data[:400])):
                found.add(name)
            elif not name.endswith((".xml", ".json")) and _is_ledger(data, git.on_disk(top, name)):
                ledgers.add(name)
    return (
        found | ledgers | {posixpath.join(posixpath.dirname(name), "PLAN.md") for name in ledgers}
    )


def _holding_a_sign(names: list[str]) -> list[str]:
    """Searching all the names as one text is several times quicker than searching each."""
    text, found = "\0".join(["", *names, ""]), set()
    for sign in _SIGNS:
        end = 0
        while (at := text.find(sign, end)) >= 0:
            end = text.index("\0", at)
            found.add(text[text.rindex("\0", 0, at) + 1 : end])
    return sorted(found)


def _may_be_ours(name: str, is_untracked: bool) -> bool:
    base = posixpath.basename(name)
    if name.endswith((".xml", ".json")):
        return is_untracked or "/" not in name or bool(re.search(_REPORT_NAME, name))
    return name.endswith(_MARKDOWN) or bool(
        re.search(r"(?i)(?:gates|ledger)[^.]*(?:\.txt)?$", base)
    )


def _is_ledger(data: bytes, path: Path) -> bool:
    """A page whose only gates are fenced examples is an ordinary input, and so is a to-do list."""
    if not re.search(r"(?i)(?:CHECK|EVIDENCE)\W{0,2}:", _as_text(data)) or not re.search(
        rb"\[\0?[ xX]\0?\]", data
    ):
        return False
    ledger = parse.parse(data, path)
    keys = (
        found
        for gate in ledger.gates
        for found in gate.fields.values()
        if found.key in ("CHECK", "EVIDENCE")
    )
    return any(found.key in ledger.source.lines[found.row] for found in keys)  # in capitals


def _as_text(data: bytes) -> str:
    """Good enough to find ASCII in, also in the UTF-16 that PowerShell writes."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")


def read_from_disk(top: Path, names: list[str]) -> dict[str, bytes]:
    found = {}
    for name in names:
        with suppress(GateCheckError):
            found[name] = fs.read(git.on_disk(top, name), source.LARGEST, allow_hard_links=True)
    return found


def transient_files(snapshot: Snapshot, top: Path, ours: set[str]) -> set[str]:
    """Untracked files on their way to being ours: an attachment's original, and where this command's output goes."""
    attached = {snapshot.entries[name][7:] for name in ours if re.search(rf"{_ATTACHMENT}$", name)}
    found = {
        name
        for name in snapshot.untracked
        if attached and snapshot.entries.get(name, "")[7:] in attached
    }
    with suppress(OSError):
        output = os.fstat(1)
        reports = (
            name for name in snapshot.untracked if name.endswith((*_MARKDOWN, ".xml", ".json"))
        )
        for name in reports if stat.S_ISREG(output.st_mode) else ():
            found |= {name} if os.path.samestat(output, git.on_disk(top, name).lstat()) else set()
    return found
