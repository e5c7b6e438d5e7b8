"""Files that are never inputs: ledgers, and what gate-check itself writes.

A file is recognised by its name and content alone, so that every clone and every command agrees.
"""

import os
import posixpath
import re
import stat
from collections.abc import Callable
from pathlib import Path

from gate_check import REPORT_MARK
from gate_check.base.errors import GateCheckError
from gate_check.hosts import registry
from gate_check.inputs.entry import blob_of
from gate_check.inputs.snapshot import Snapshot
from gate_check.ledger import layout, parse, source
from gate_check.system import fs, git

_MARKED_REPORT = rf"(?:<\?xml[^>]*>\s*)?{REPORT_MARK}"
_JSON_REPORT = r'\{\s*"schema": 1,\s*"tool": "gate-check"'
_REPORT_START = f"{_MARKED_REPORT}|{_JSON_REPORT}"
_REPORT_NAME = r"(?i)report|junit|result|status|gate"
_LEDGER_NAME = r"(?i)(?:gates|ledger)[^.]*(?:\.txt)?$"

_ATTACHMENT = r"gates/evidence/[^/]*-[0-9a-f]{12}(?:\.\w+)?"
_HOST_FILE_NAMES = "|".join(map(re.escape, registry.private_files()))
_HOST_FILE = rf"(?:{_HOST_FILE_NAMES})(?:\.[\w-]+\.bak)?"
_EXCLUDED_FILE = (
    r"GATES\.md|\.DS_Store|\.coverage|\.eslintcache|\.unlazy-hook-state\.json"
    rf"|{_HOST_FILE}|__pycache__/[^/]+\.pyc|gates/evidence/\.gitattributes|{_ATTACHMENT}"
)
_EXCLUDED_ANYWHERE = re.compile(rf"(?:^|/)(?:(?:{_EXCLUDED_FILE})$|\.unlazy/|\.gate-check/)")
_EXCLUDED_AT_ROOT = r"(?:PLAN\.md$|gates/(?:[^/]+\.md$|evidence/|closed/[^/]+\.\d+\.md$))"

_MARKDOWN_SUFFIXES = (".md", ".MD", ".markdown")
_DATA_SUFFIXES = (".xml", ".json")
# Only a path that holds one of these can be excluded. Most hold none, and skip the slower tests.
_PREFILTER_WORDS = (
    *_MARKDOWN_SUFFIXES,
    *_DATA_SUFFIXES,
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
_FILES_PER_READ = 200

Reader = Callable[[list[str]], dict[str, bytes]]


def own_files(
    names: list[str], snapshot: Snapshot, top: Path, root: Path, read: Reader
) -> set[str]:
    """Those of `names` that are never inputs for the project at `root`, and each ledger's plan."""
    root_prefix = git.name_of(root, top)
    if root_prefix:
        root_prefix += "/"
    excluded_at_root = re.compile(re.escape(root_prefix) + _EXCLUDED_AT_ROOT)

    excluded = set()
    to_read = []
    for name in _prefilter(names):
        if _EXCLUDED_ANYWHERE.search(name) or excluded_at_root.match(name):
            excluded.add(name)
        elif _may_be_ledger_or_report(name, is_untracked=name in snapshot.untracked):
            to_read.append(name)

    ledgers = {name for name in excluded if posixpath.basename(name) == layout.ROOT_LEDGER}
    for start in range(0, len(to_read), _FILES_PER_READ):
        for name, data in read(to_read[start : start + _FILES_PER_READ]).items():
            if re.match(_REPORT_START, _as_ascii(data[:400])):
                excluded.add(name)
            elif not name.endswith(_DATA_SUFFIXES) and _is_ledger(data, git.on_disk(top, name)):
                ledgers.add(name)

    plans = {posixpath.join(posixpath.dirname(name), "PLAN.md") for name in ledgers}
    return excluded | ledgers | plans


def _prefilter(names: list[str]) -> list[str]:
    """The names that hold one of the prefilter's words.

    Searching all the names as one text is several times quicker than searching each.
    """
    text = "\0".join(["", *names, ""])
    candidates = set()
    for word in _PREFILTER_WORDS:
        position = text.find(word)
        while position >= 0:
            start = text.rindex("\0", 0, position) + 1
            end = text.index("\0", position)
            candidates.add(text[start:end])
            position = text.find(word, end)
    return sorted(candidates)


def _may_be_ledger_or_report(name: str, *, is_untracked: bool) -> bool:
    """Whether a file is worth reading to find out."""
    if name.endswith(_DATA_SUFFIXES):
        return is_untracked or "/" not in name or bool(re.search(_REPORT_NAME, name))
    if name.endswith(_MARKDOWN_SUFFIXES):
        return True
    return bool(re.search(_LEDGER_NAME, posixpath.basename(name)))


def _is_ledger(data: bytes, path: Path) -> bool:
    """Whether a file has a gate with a `CHECK:` or an `EVIDENCE:`, in capitals.

    So a to-do list is an ordinary input, and so is a page whose only gates are fenced examples.
    """
    # Two quick searches save parsing nearly every file.
    if not re.search(r"(?i)(?:CHECK|EVIDENCE)\W{0,2}:", _as_ascii(data)):
        return False
    if not re.search(rb"\[\0?[ xX]\0?\]", data):
        return False
    ledger = parse.parse(data, path)
    for gate in ledger.gates:
        for field in gate.fields.values():
            if field.key in ("CHECK", "EVIDENCE") and field.key in ledger.source.lines[field.row]:
                return True
    return False


def _as_ascii(data: bytes) -> str:
    """The ASCII in some text, even in the UTF-16 that PowerShell writes."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")


def read_from_disk(top: Path, names: list[str]) -> dict[str, bytes]:
    """The content of those files that can be read and are small enough to be a ledger."""
    contents = {}
    for name in names:
        try:
            contents[name] = fs.read(git.on_disk(top, name), source.LARGEST, allow_hard_links=True)
        except GateCheckError:
            continue
    return contents


def transient_files(snapshot: Snapshot, top: Path, excluded: set[str]) -> set[str]:
    """Untracked files that are not inputs for now: attachments' originals, and our own output."""
    return _attachment_originals(snapshot, excluded) | _redirected_output(snapshot, top)


def _attachment_originals(snapshot: Snapshot, excluded: set[str]) -> set[str]:
    """The untracked files that have the same content as an attachment."""
    attachments = [name for name in excluded if re.search(rf"{_ATTACHMENT}$", name)]
    if not attachments:
        return set()
    entries = snapshot.entries
    blobs = {blob_of(entries[name]) for name in attachments}
    return {name for name in snapshot.untracked if blob_of(entries.get(name, "")) in blobs}


def _redirected_output(snapshot: Snapshot, top: Path) -> set[str]:
    """The untracked report that standard output is going to, which has no content to go by yet."""
    names = set()
    report_suffixes = (*_MARKDOWN_SUFFIXES, *_DATA_SUFFIXES)
    try:
        output_stat = os.fstat(1)
        if stat.S_ISREG(output_stat.st_mode):
            reports = [name for name in snapshot.untracked if name.endswith(report_suffixes)]
            for name in reports:
                if os.path.samestat(output_stat, git.on_disk(top, name).lstat()):
                    names.add(name)
    except OSError:
        pass
    return names
