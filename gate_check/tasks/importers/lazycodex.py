"""A LazyCodex plan: todos become leaves, and the final wave becomes reviews of the root."""

import re

from gate_check.ledger import syntax
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import HEADING, Plan, labelled, one_command

_TASK = re.compile(r"[-*] \[[ xX]\] \**(?P<id>[A-Za-z]?\d+)[.:)]\**\s+(?P<title>\S.*)")
_REVIEWERS = {
    "quality": "code-reviewer",
    "code": "code-reviewer",
    r"\bqa\b": "qa",
    "fidelity": "fidelity-reviewer",
}
_OTHER_LABELS = (
    "What to do|Must NOT do|Parallelization|References|QA scenarios|Commit|Blocks|Blocked by|Wave"
)


def recognises(plan: Plan) -> bool:
    lines = [line for _, line in plan.rows()]
    has_section = any(
        re.match(r"(?i)## +(?:todos|final verification wave)", line) for line in lines
    )
    return has_section and any(map(_TASK.match, lines))


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = current = Draft(plan.title)
    todos: dict[str, Draft] = {}
    blockers: list[tuple[int, Draft, str]] = []
    section, in_criteria = "", False
    for row, line in enumerate(plan.lines):
        heading, task = HEADING.match(line), _TASK.match(line)
        if row in plan.hidden:
            pass
        elif heading and len(heading[1]) <= 2:
            section, current = heading[2].lower(), root
        elif task and section.startswith("todos"):
            if (number := task["id"].lstrip("Tt")) in todos:
                raise plan.error(row, f"todo {number} is given twice; renumber one")
            current = todos[number] = Draft(task["title"].strip("* "))
            in_criteria = False
            continue
        elif task and section.startswith("final verification"):
            role = next(
                (
                    role
                    for word, role in _REVIEWERS.items()
                    if re.search(word, task["title"].lower())
                ),
                None,
            )
            root.gates.append(
                DraftGate(task["title"].strip("* "), {"BY": role or "gate-reviewer"}, task["id"])
            )
            continue
        elif (
            current is not root and (criterion := labelled(line, "Acceptance criteria")) is not None
        ):
            in_criteria = not criterion
            current.gates += [_gate(current, criterion)] if criterion else []
        elif labelled(line, _OTHER_LABELS) is not None or (
            line.strip() and not syntax.indent(line)
        ):
            in_criteria = False
        if row not in plan.hidden:
            if (
                in_criteria
                and syntax.bullet_width(line)
                and labelled(line, "Acceptance criteria") is None
            ):
                current.gates.append(
                    _gate(current, re.sub(r"^\[.\]\s*", "", line[syntax.bullet_width(line) :]))
                )
            elif _resembles_a_todo(line, is_in_one=current is not root):
                plan.not_taken(row, "write `- [ ] 1. title` under `## Todos`")
            if current is not root and (
                blocked := re.search(r"(?i)Blocked by\**:\**(.*?)(?:\||Blocks|$)", line)
            ):
                blockers.append((row, current, blocked[1]))
        current.notes.append(plan.raw[row])
    root.children = list(todos.values())
    for row, todo, text in blockers:
        for number in _numbers(text):
            if number not in todos:
                raise plan.error(
                    row,
                    f"is blocked by todo {number}, which the plan does not have; correct the number",
                )
            todo.needs.append(todos[number])
    return root


def _resembles_a_todo(line: str, *, is_in_one: bool) -> bool:
    if syntax.box(line):
        return not is_in_one or not syntax.indent(line) or bool(_TASK.match(line.strip()))
    return is_in_one and bool(re.match(r"(?:#+ |[-*] )?T?\d+[.:)] ", line))


def _gate(todo: Draft, criterion: str) -> DraftGate:
    command = one_command(criterion)
    return (
        DraftGate(todo.title, {"CHECK": command})
        if command
        else DraftGate(criterion.strip() or todo.title)
    )


def _numbers(text: str) -> list[str]:
    """`1, T3 and 5-7`, leaving out whatever is in brackets or names a wave."""
    bare = re.sub(r"(?i)\([^)]*\)|waves? \d+", "", text)
    ranges = re.findall(r"(\d{1,4})(?:\s*[-–]\s*T?(\d{1,4}))?", bare)
    return [str(number) for low, high in ranges for number in range(int(low), int(high or low) + 1)]
