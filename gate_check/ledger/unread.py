"""Files that seem meant as ledgers, and that are not read because of their name or their place."""

import os
import re
from pathlib import Path

from gate_check.base.errors import GateCheckError
from gate_check.ledger import layout, source
from gate_check.ledger.project import Project
from gate_check.system import fs

# One or more of the suffixes that a text file has, or none. A backup's suffix is not among them.
_TEXT_SUFFIXES = r"(?:\.(?:md|markdown|mdown|mkdn?|mdx|txt|text))*"
_TREE_NAME = r"(?:leaf|node)-\d"
_BOX = r"(?m)^[ \t]*+(?:[-*+]|\d{1,9}[.)])[ \t]++\[[ xX]\]"


def misplaced(project: Project) -> list[str]:
    """Leaves and branches in a folder below `gates/`."""
    paths = []
    for home in _homes(project):
        for name in fs.names_in(home / layout.LEDGER_FOLDER):
            if name != layout.ARCHIVE_FOLDER and not name.endswith(".md"):
                paths += _tree_ledgers_in(home / layout.LEDGER_FOLDER / name)
    return [fs.label(path, project.root) for path in paths]


def _tree_ledgers_in(folder: Path) -> list[Path]:
    names = _names_in(folder)
    return [folder / name for name in names if re.match(_TREE_NAME, name) and _is_text(name)]


def misnamed(project: Project) -> list[str]:
    """Files with boxes whose name is nearly a ledger's, as `gates.md` or `gates/a.txt` is."""
    paths = []
    for home in _homes(project):
        for name in _names_in(home):
            if name[:5].lower() == layout.LEDGER_FOLDER:
                paths += _misnamed_at(home / name)
    return [fs.label(path, project.root) for path in paths if _has_a_box(path)]


def _misnamed_at(path: Path) -> list[Path]:
    """`path` is a file or a folder beside the place of a root ledger."""
    if not os.path.isdir(path):
        is_similar = re.fullmatch(rf"(?i)gates{_TEXT_SUFFIXES}", path.name)
        if is_similar and not _is_also_called(path, layout.ROOT_LEDGER):
            return [path]
        return []
    if path.name.lower() != layout.LEDGER_FOLDER:
        return []
    names = _names_in(path)
    if _is_also_called(path, layout.LEDGER_FOLDER):
        names = [name for name in names if not name.endswith(".md")]
    return [path / name for name in names if _is_text(name)]


def _homes(project: Project) -> list[Path]:
    scope_folders = [project.root / layout.SCOPES_FOLDER / scope for scope in project.scopes]
    return [project.root, *scope_folders]


def _names_in(folder: Path) -> list[str]:
    try:
        return fs.names_in(folder)
    except GateCheckError:
        return []


def _is_text(name: str) -> bool:
    return bool(re.fullmatch(rf"(?i)[^.]++(?:\.\d[^.]*+)*+{_TEXT_SUFFIXES}", name))


def _is_also_called(path: Path, name: str) -> bool:
    """Whether that name, in the same folder, leads to it. Some disks ignore case."""
    if path.name == name:
        return True
    try:
        return os.path.samefile(path, path.with_name(name))
    except OSError:
        return False


def _has_a_box(path: Path) -> bool:
    try:
        data = fs.read(path, source.LARGEST, allow_hard_links=True)
    except GateCheckError:
        return False
    # Without its NUL bytes, UTF-16 reads as ASCII does.
    return bool(re.search(_BOX, data.replace(b"\0", b"").decode("ascii", "ignore")))
