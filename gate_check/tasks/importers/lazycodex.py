"""A LazyCodex plan: todos become leaves, and the final wave becomes reviews of the root."""

import re
from typing import NamedTuple

from gate_check.ledger import syntax
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import HEADING, Plan, after_label

_TASK = re.compile(r"[-*] \[[ xX]\] \**(?P<id>[A-Za-z]?\d+)[.:)]\**\s+(?P<title>\S.*)")
# A regex for the title of a final review, and the role that makes it.
_REVIEWERS = {
    "quality": "code-reviewer",
    "code": "code-reviewer",
    r"\bqa\b": "qa",
    "fidelity": "fidelity-reviewer",
}
_OTHER_LABELS = (
    "What to do|Must NOT do|Parallelization|References|QA scenarios|Commit|Blocks|Blocked by|Wave"
)
_SECTION = r"(?i)## +(?:todos|final verification wave)"
_BLOCKED_BY = r"(?i)Blocked by\**:\**(.*?)(?:\||Blocks|$)"


class _BlockedBy(NamedTuple):
    row: int
    todo: Draft
    text: str


def recognises(plan: Plan) -> bool:
    lines = plan.shown_lines()
    has_section = any(re.match(_SECTION, line) for line in lines)
    return has_section and any(_TASK.match(line) for line in lines)


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = Draft(plan.title)
    current = root
    todos: dict[str, Draft] = {}
    blocked_by: list[_BlockedBy] = []
    section = ""
    is_in_criteria = False  # under an `Acceptance criteria:` whose criteria are bullets
    for row, line in enumerate(plan.lines):
        if row in plan.hidden:
            current.notes.append(plan.raw[row])
            continue

        task = _TASK.match(line)
        if task and section.startswith("todos"):
            number = task["id"].lstrip("Tt")
            if number in todos:
                raise plan.error(row, f"todo {number} is given twice; renumber one")
            current = Draft(plan.as_written(row, task["title"].strip("* ")))
            todos[number] = current
            is_in_criteria = False
            continue
        if task and section.startswith("final verification"):
            title = plan.as_written(row, task["title"].strip("* "))
            root.gates.append(DraftGate(title, {"BY": _reviewer_for(title)}, task["id"]))
            continue

        heading = HEADING.match(line)
        criterion = after_label(line, "Acceptance criteria")
        if heading and len(heading["hashes"]) <= 2:
            section = heading["text"].lower()
            current = root
        elif criterion is not None and current is not root:
            is_in_criteria = not criterion
            if criterion:
                current.gates.append(_criterion_gate(plan, row, current, criterion))
        elif _ends_criteria(line):
            is_in_criteria = False

        if is_in_criteria and criterion is None and syntax.bullet_width(line):
            text = re.sub(r"^\[.\]\s*", "", syntax.without_bullet(line))
            current.gates.append(_criterion_gate(plan, row, current, text))
        elif _resembles_a_todo(line, is_in_todo=current is not root):
            plan.warn_not_taken(row, "write `- [ ] 1. title` under `## Todos`")

        blockers = re.search(_BLOCKED_BY, line)
        if blockers and current is not root:
            blocked_by.append(_BlockedBy(row, current, blockers[1]))
        current.notes.append(plan.raw[row])

    root.children = list(todos.values())
    _link_todos(plan, todos, blocked_by)
    return root


def _reviewer_for(title: str) -> str:
    for pattern, role in _REVIEWERS.items():
        if re.search(pattern, title.lower()):
            return role
    return "gate-reviewer"


def _ends_criteria(line: str) -> bool:
    if after_label(line, _OTHER_LABELS) is not None:
        return True
    return bool(line.strip()) and syntax.indent(line) == 0


def _resembles_a_todo(line: str, *, is_in_todo: bool) -> bool:
    if syntax.find_box(line):
        is_step_of_todo = is_in_todo and syntax.indent(line) > 0 and not _TASK.match(line.strip())
        return not is_step_of_todo
    return is_in_todo and bool(re.match(r"(?:#+ |[-*] )?T?\d+[.:)] ", line))


def _criterion_gate(plan: Plan, row: int, todo: Draft, criterion: str) -> DraftGate:
    command = plan.command_on(row, criterion)
    if command:
        return DraftGate(todo.title, {"CHECK": command})
    return DraftGate(plan.as_written(row, criterion.strip()) or todo.title)


def _link_todos(plan: Plan, todos: dict[str, Draft], blocked_by: list[_BlockedBy]) -> None:
    """Make each todo need those that block it."""
    for row, todo, text in blocked_by:
        for number in _todo_numbers(text):
            if number not in todos:
                raise plan.error(
                    row,
                    f"is blocked by todo {number}, which the plan does not have; "
                    "correct the number",
                )
            todo.needs.append(todos[number])


def _todo_numbers(text: str) -> list[str]:
    """The numbers in `1, T3 and 5-7`, leaving out whatever is in brackets or names a wave."""
    bare = re.sub(r"(?i)\([^)]*\)|waves? \d+", "", text)
    numbers: list[int] = []
    for first, last in re.findall(r"(\d{1,4})(?:\s*[-–]\s*T?(\d{1,4}))?", bare):
        numbers += range(int(first), int(last or first) + 1)
    return [str(number) for number in numbers]
