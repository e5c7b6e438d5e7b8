"""Which of the files that git lists are not default inputs, and which count only in part.

references/evidence.md gives these rules to users. Change the two together.
"""

import posixpath
import re
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import NamedTuple

from gate_check import REPORT_MARK
from gate_check.base import digests
from gate_check.hosts import registry
from gate_check.ledger import parse, retired
from gate_check.ledger.model import Ledger
from gate_check.system import git

_LEDGERS = r"GATES\.md|gates/(?:[^/]+\.md|closed/[^/]+\.\d+\.md)"
_PLAN_OR_CAPTURE = r"PLAN\.md|gates/evidence/.+"
_SCOPE_STATE = r"dispatch\.json|status\.log|session|hook-state\.json"
_IN_SCOPES = rf"\.unlazy/(?:locks/.+|(?:[^/]+/)?(?:{_LEDGERS}|{_PLAN_OR_CAPTURE}|{_SCOPE_STATE}))"
_ATTACHMENT = r"gates/evidence/(?:\.gitattributes|[^/]*-[0-9a-f]{12}(?:\.\w+)?)"
_RETIRED = rf"{retired.FOLDER_PATTERN}/.+\.md"
_OURS_IN_ANY_FOLDER = (
    rf"(?:GATES\.md|\.unlazy-hook-state\.json|{_ATTACHMENT}|{_IN_SCOPES}|{_RETIRED})"
)
_PLACE_FOR_A_LEDGER = rf"(?:^|/)(?:{_LEDGERS})$"

_HOST_FILES = "|".join(map(re.escape, registry.private_files()))
# These are caches even when they are committed. `snapshot.CACHES` are so only while untracked.
_CACHE = (
    r"(?:\.DS_Store|\.coverage|\.eslintcache|__pycache__/[^/]+\.pyc|\.gate-check/.+"
    rf"|(?:{_HOST_FILES})(?:\.[\w-]+\.bak)?)"
)

_MARKED_REPORT = rf"(?:<\?xml[^>]*>\s*)?{REPORT_MARK}"
_JSON_REPORT = r'\{\s*"schema": 1,\s*"tool": "gate-check"'
_MARKDOWN_SUFFIXES = (".md", ".MD", ".markdown")
_DATA_SUFFIXES = (".xml", ".json")
_LEDGER_NAME = r"(?i)(?:gates|ledger)[^.]*(?:\.txt)?$"
_KEY_THAT_STARTS_A_LINE = r"(?i)[\r\n][^a-z\r\n]*+(?:CHECK|EVIDENCE)\W{0,2}:"

# Only a path that holds one of these can be set apart. Most hold none, and skip the slower tests.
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

# Gives one name and content at a time, so that they are not all in memory together.
Reader = Callable[[list[str]], Iterator[tuple[str, bytes]]]


class SetApart(NamedTuple):
    own: set[str]  # gate-check's own files: inputs only if a glob matches them
    caches: set[str]  # inputs only if a glob spells out their name or their folder
    with_gates: dict[str, str]  # other files that hold gates, each with its `id_less_evidence`


def set_apart(
    names: list[str], untracked: Container[str], top: Path, root: Path, read: Reader
) -> SetApart:
    """Sort out those of `names` that are not ordinary inputs of the project at `root`."""
    at_root = f"{_prefix_pattern(root, top)}(?:{_LEDGERS}|{_PLAN_OR_CAPTURE})"
    by_name = re.compile(rf"(?:^{at_root}|(?:^|/)(?:{_OURS_IN_ANY_FOLDER}|(?P<cache>{_CACHE})))$")
    apart = SetApart(set(), set(), {})
    to_read = []
    for name in _prefilter(names):
        match = by_name.search(name)
        if match and match["cache"]:
            apart.caches.add(name)
        elif match:
            apart.own.add(name)
        else:
            to_read.append(name)

    plans = [name for name in to_read if _is_named(name, "PLAN.md")]
    if plans:
        root_ledgers = [name for name in apart.own if _is_named(name, "GATES.md")]
        homes = {posixpath.dirname(retired.origin_of_name(name)) for name in root_ledgers}
        apart.own.update(name for name in plans if posixpath.dirname(name) in homes)

    to_read = [name for name in to_read if _is_worth_reading(name, name in untracked)]
    for name, data in read(to_read):
        if name not in apart.own:
            _set_apart_by_content(name, data, top, apart)
    return apart


def _set_apart_by_content(name: str, data: bytes, top: Path, apart: SetApart) -> None:
    if re.match(f"{_MARKED_REPORT}|{_JSON_REPORT}", _as_ascii(data[:400])):
        apart.own.add(name)
        return
    if name.endswith(_DATA_SUFFIXES) or not _may_hold_gates(data):
        return
    ledger = parse.parse(data, git.on_disk(top, name))
    if not _holds_gates(ledger):
        return
    if re.search(_PLACE_FOR_A_LEDGER, name):
        apart.own.add(name)  # it is another project's, in the same repository
    else:
        apart.with_gates[name] = id_less_evidence(ledger)


def is_cache(name: str) -> bool:
    return bool(re.search(rf"(?:^|/){_CACHE}$", name))


def is_ledger_of(name: str, root: Path, top: Path) -> bool:
    """Whether a file is in one of the places where the project at `root` keeps its ledgers."""
    pattern = rf"{_prefix_pattern(root, top)}(?:{_RETIRED}|(?:\.unlazy/[^/]+/)?(?:{_LEDGERS}))"
    return bool(re.fullmatch(pattern, name))


def id_less_evidence(ledger: Ledger) -> str:
    """A stand-in for a blob id that no run changes: it leaves out the ticks and the evidence."""
    lines: list[str | None] = list(ledger.source.lines)
    for gate in ledger.gates:
        line = ledger.source.lines[gate.row]
        lines[gate.row] = f"{line[: gate.box_column + 1]} {line[gate.box_column + 2 :]}"
        evidence = gate.fields.get("EVIDENCE")
        if evidence:
            lines[evidence.row] = None
            for row in range(evidence.row + 1, evidence.stop):
                # Markdown joins an unindented line to the one above, but a script does not.
                if ledger.source.lines[row][:1].strip():
                    break
                lines[row] = None
    text = "\n".join(line for line in lines if line is not None)
    return f"text-{digests.of_text(text)}"


def _prefix_pattern(root: Path, top: Path) -> str:
    if root == top:
        return ""
    return re.escape(f"{git.name_of(root, top)}/")


def _is_named(name: str, file_name: str) -> bool:
    return posixpath.basename(name) == file_name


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


def _is_worth_reading(name: str, is_untracked: bool) -> bool:
    if name.endswith(_DATA_SUFFIXES):
        # A repository may hold thousands, and reading them all would slow every call.
        return is_untracked or "/" not in name
    if name.endswith(_MARKDOWN_SUFFIXES):
        return True
    return bool(re.search(_LEDGER_NAME, posixpath.basename(name)))


def _may_hold_gates(data: bytes) -> bool:
    """Two quick searches, which save parsing nearly every file."""
    if not re.search(rb"\[\0?[ xX]\0?\]", data):
        return False
    return bool(re.search(_KEY_THAT_STARTS_A_LINE, _as_ascii(data)))


def _holds_gates(ledger: Ledger) -> bool:
    """Whether it has a gate with a `CHECK:` or an `EVIDENCE:`, in capitals.

    So a to-do list counts with its ticks, and so does a page whose only gates are fenced examples.
    """
    for gate in ledger.gates:
        for field in gate.fields.values():
            if field.key in ("CHECK", "EVIDENCE") and field.key in ledger.source.lines[field.row]:
                return True
    return False


def _as_ascii(data: bytes) -> str:
    """The ASCII in some text, even in the UTF-16 that PowerShell writes."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")
