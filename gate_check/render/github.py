"""GitHub Actions' annotations and job summary. A branch's text stays text in both."""

from pathlib import Path

from gate_check.base.errors import Problem
from gate_check.base.review_item import ReviewItem
from gate_check.base.text import mask, one_line, shorten
from gate_check.status.model import Blocker, Effect, ProjectStatus
from gate_check.system import fs, worktree

_MOST_OF_A_LEVEL = 10  # GitHub shows no more for one step
_LARGEST_SUMMARY = 1_000_000  # it refuses one of over 1 MiB
_CUT = "\n\nThe rest is too long for a summary. The job's log has all of it.\n"


def annotations(status: ProjectStatus, review: list[ReviewItem]) -> list[str]:
    root = status.project.root
    errors = [
        _annotation("error", blocker.id, _problem(blocker), root) for blocker in status.blockers
    ]
    warnings = []
    for disclosure in status.disclosures:
        if disclosure.needs_explaining:
            continue
        message = disclosure.change.detail
        if disclosure.explanation:
            message = f"{disclosure.explanation} ({message})"
        title = f"{disclosure.id} {disclosure.change.kind}"
        warnings.append(_annotation("warning", title, Problem(message, disclosure.file), root))
    for item in review:
        problem = Problem(item.detail, item.file, item.line)
        warnings.append(_annotation("warning", f"worth a look: {item.kind}", problem, root))
    return errors[:_MOST_OF_A_LEVEL] + warnings[:_MOST_OF_A_LEVEL]


def of_failure(problems: list[Problem]) -> list[str]:
    return [
        _annotation("error", "gate-check", Problem(str(problem)), Path.cwd())
        for problem in problems[:_MOST_OF_A_LEVEL]
    ]


def _problem(blocker: Blocker) -> Problem:
    message = blocker.reason
    if blocker.gate_status:
        message = f"{blocker.gate_status.gate.title} ({blocker.reason})"
    elif blocker.disclosure and blocker.effect is Effect.UNMET:
        message = f"{blocker.state}, and no reason is given: {blocker.reason}"
    return blocker.problem._replace(message=message)


def _annotation(level: str, title: str, problem: Problem, root: Path) -> str:
    properties = {}
    if problem.file:
        properties["file"] = fs.label(root / problem.file, worktree.find_top(root) or root)
        properties["line"] = str(problem.line or 1)
    properties["title"] = title
    listed = ",".join(f"{name}={_property(value)}" for name, value in properties.items())
    return f"::{level} {listed}::{_data(problem.message)}"


def _data(text: str) -> str:
    return shorten(one_line(mask(text)), 1000).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def summary(markdown: str) -> bytes:
    """A report that is too long is cut between two of its items."""
    data = markdown.encode("utf-8", "replace")
    if len(data) <= _LARGEST_SUMMARY:
        return data
    return data[: data.rfind(b"\n- ", 0, _LARGEST_SUMMARY)] + _CUT.encode()
