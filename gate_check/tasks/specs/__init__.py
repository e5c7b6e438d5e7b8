"""A spec-kit, OpenSpec or Kiro spec, read as a request. Formats are told by their structure."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import GateCheckError, Problem
from gate_check.base.text import join_limited, shorten
from gate_check.ledger import source
from gate_check.system import fs
from gate_check.tasks import splitting
from gate_check.tasks.importers.plan import Plan
from gate_check.tasks.request import Piece
from gate_check.tasks.specs import kiro, openspec, parts, speckit

_SPEC_FILES = ("spec.md", "requirements.md", "bugfix.md")
_BESIDE_A_SPEC = ("tasks.md", "plan.md", "design.md", "proposal.md")
_MOST_WARNINGS = 20
_FORMATS = (
    "spec-kit's `- **FR-001**: ...`, OpenSpec's `### Requirement: ...`, "
    "or Kiro's `### Requirement 1` with a numbered list"
)


class Spec(NamedTuple):
    title: str
    requirements: list[Piece]
    warnings: list[Problem]


def read(path: Path) -> Spec:
    """`path` is a spec, its folder, or a file that lies beside it."""
    files = _files_of(path)
    if not files:
        raise GateCheckError(_why_no_spec(path), str(path))
    plans = [Plan(fs.read_through_links(file, source.LARGEST), str(file)) for file in files]
    pieces = []
    for plan in plans:
        plan.refuse_unclosed()
        found = _requirements(plan)
        if not found:
            raise GateCheckError(f"has no requirement in a known form: {_FORMATS}", plan.file)
        _warn_of_open_questions(plan)
        _warn_of_lines_left_out(plan, found)
        if len(plans) > 1:
            found = [Piece(one.id, f"{_capability(plan)}: {one.text}") for one in found]
        pieces += found
    cleaned = [Piece(piece.id, splitting.cleaned(piece.text)) for piece in pieces]
    warnings = [warning for plan in plans for warning in plan.warnings]
    return Spec(_title(path, files, plans[0]), cleaned, warnings)


def exists_at(path: Path) -> bool:
    try:
        read(path)
    except GateCheckError:
        return False
    return True


def _requirements(plan: Plan) -> list[Piece]:
    """A file may have a stray line in another format, so the reader that finds most is right."""
    return max(openspec.read(plan), kiro.read(plan), speckit.read(plan), key=len)


def _capability(plan: Plan) -> str:
    """What a delta of an OpenSpec change is about, as in `auth/login`."""
    return f"/{Path(plan.file).parent.as_posix()}".rpartition("/specs/")[2]


def _files_of(path: Path) -> list[Path]:
    if not os.path.isdir(path) and (path.name not in _BESIDE_A_SPEC or not os.path.exists(path)):
        return [path]
    folder = path if os.path.isdir(path) else path.parent
    own = [folder / name for name in _SPEC_FILES if os.path.isfile(folder / name)]
    if own:
        return own[:1]
    if any(os.path.isfile(folder / name) for name in _BESIDE_A_SPEC):
        return sorted(folder.glob("specs/**/spec.md"))  # the deltas of an OpenSpec change
    return []


def _why_no_spec(path: Path) -> str:
    below: set[str] = set()
    if os.path.isdir(path):
        for name in (*_SPEC_FILES, "proposal.md"):
            for depth in ("*", "*/*", "*/*/*"):
                below.update(str(file.parent) for file in path.glob(f"{depth}/{name}"))
    if below:
        return f"is not one spec; name one of {join_limited(sorted(below))}"
    return f"has no spec; name a folder that holds one of {', '.join(_SPEC_FILES)}, or that file"


def _title(path: Path, files: list[Path], first: Plan) -> str:
    """Only spec-kit gives a spec a title of its own. The others go by their folder's name."""
    title = speckit.title(first)
    if title:
        return title
    if os.path.isdir(path):
        return Path(os.path.abspath(path)).name
    if path in files and path.name not in _SPEC_FILES:
        return path.stem
    return Path(os.path.abspath(path)).parent.name


def _warn_of_open_questions(plan: Plan) -> None:
    for row, line in enumerate(plan.lines):
        if "[NEEDS CLARIFICATION" in line and row not in plan.hidden:
            message = "has an open question; ask the user before you write its gate"
            plan.warnings.append(Problem(message, plan.file, row + 1))


def _warn_of_lines_left_out(plan: Plan, found: list[Piece]) -> None:
    """A requirement in a form that no reader knows must not go in silence."""
    taken = "\n".join(piece.text for piece in found).replace("**", "")
    ids = {piece.id for piece in found}
    for row in parts.shown_rows(plan, 0, len(plan.lines)):
        line = plan.raw[row].replace("**", "").rstrip()
        demand = re.search(r"\b(?:SHALL|MUST|shall)\b.*", line)
        named = re.match(rf"\W*({speckit.ID})\b", line)
        is_left_out = (demand and demand[0] not in taken) or (named and named[1] not in ids)
        if is_left_out and len(plan.warnings) < _MOST_WARNINGS:
            excerpt = shorten(plan.lines[row].strip(), 60)
            message = f'"{excerpt}" was not taken; if it is a requirement, add it with `request -m`'
            plan.warnings.append(Problem(message, plan.file, row + 1))
