"""A Markdown outline: headings and list items, nested to any depth."""

import re
from enum import Enum, auto
from typing import NamedTuple

from gate_check.ledger import syntax
from gate_check.ledger.keys import Form, Key, Place
from gate_check.ledger.syntax import Label
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import HEADING, Plan

_DEEPEST = 100  # a deeper number would not fit in a file name
_ITEM_RANK = 10  # any list item ranks below any heading
_HORIZONTAL_RULE = r"[-*_= \t]+"
_RESEMBLES_A_TASK = r"\s*(?:[-+•–—]\S|[•–—] |TODO\b|\d+(?:\.\d+)+\.? )"

# A task of a spec's `tasks.md`, as in `- [ ] T012 ...` or `- [ ]* 2.1 ...`.
_NUMBERED_TASK = r"\s*[-*+] +\[.\]\\?\*? +\**(?:T\d{3}|(?P<number>\d+(?:\.\d+)+|\d+(?=\.)))\b"
_BOX = r"\[.?\](?:\\?\*)?(?:\s+|$)"
_REFERENCE = r"(?i)[*_]+(?:Requirements?|Validates|Depends|Boundary)\b[^:]{0,20}:"


class _LineKind(Enum):
    ITEM = auto()  # a list item, or a line that continues one
    KEY = auto()
    OTHER = auto()


class _OpenNode(NamedTuple):
    """A heading or an item that later ones may nest under, if their rank is greater."""

    rank: int
    draft: Draft


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = Draft(plan.title)
    open_nodes = [_OpenNode(0, root)]
    top_headings = [line for line in plan.shown_lines() if re.match(r" {0,3}#\s", line)]
    # Among a spec's tasks, all else is detail, a legend or a reference.
    is_a_task_list = _is_a_task_list(plan)
    tasks: set[Draft] = set()
    kind = _LineKind.OTHER
    for row, line in enumerate(plan.lines):
        kind_above = kind
        kind = _LineKind.OTHER
        current = open_nodes[-1].draft
        heading = HEADING.match(line)
        label = syntax.find_label(line)
        is_title = heading and heading["hashes"] == "#" and len(top_headings) == 1
        if row in plan.hidden:
            current.notes.append(plan.raw[row])
        elif is_title or not line.strip() or re.fullmatch(_HORIZONTAL_RULE, line):
            continue
        elif label and label.key and _is_imported(label.key):
            value = plan.raw[row][label.value_column :].strip()
            _add_key(plan, row, _owner_of_key(open_nodes, line), label.key, plan.exact(row, value))
            kind = _LineKind.KEY
        elif label and _is_mistyped_check(label) and not syntax.bullet_width(line):
            raise plan.error(
                row,
                f"{label.word} is not read as a key; write CHECK: or EXPECT:, or reword the line",
            )
        elif heading:
            _add_node(plan, row, open_nodes, len(heading["hashes"]), heading["text"])
        elif syntax.bullet_width(line) and _is_a_note(line, tasks, is_a_task_list=is_a_task_list):
            current.notes.append(plan.raw[row])
        elif syntax.bullet_width(line):
            _add_node(plan, row, open_nodes, _rank_of_item(line), syntax.without_bullet(line))
            tasks.add(open_nodes[-1].draft)
            kind = _LineKind.ITEM
        elif kind_above is _LineKind.KEY:
            raise plan.error(
                row - 1, "seems to run on to the next line; join them, or put a blank line between"
            )
        elif syntax.find_box(line) or re.match(_RESEMBLES_A_TASK, line):
            plan.warn_not_taken(row, "write it as `- task`")
        elif kind_above is _LineKind.ITEM:
            current.title += f" {plan.as_written(row, line.strip())}"
            kind = _LineKind.ITEM
        else:
            current.notes.append(plan.raw[row])
    if is_a_task_list:
        _make_notes_of_empty_sections(root, tasks)
    return root


def _is_a_task_list(plan: Plan) -> bool:
    boxes = [line for line in plan.shown_lines() if _has_a_box(line)]
    numbered = [line for line in boxes if re.match(_NUMBERED_TASK, line)]
    return len(numbered) > len(boxes) / 2


def _has_a_box(line: str) -> bool:
    return bool(syntax.bullet_width(line) and re.match(_BOX, syntax.without_bullet(line)))


def _is_a_note(item: str, tasks_so_far: set[Draft], *, is_a_task_list: bool) -> bool:
    if is_a_task_list:
        is_a_legend = not tasks_so_far or syntax.without_bullet(item).startswith("[P]")
        return not re.match(_NUMBERED_TASK, item) and (is_a_legend or not _has_a_box(item))
    return bool(re.match(_REFERENCE, syntax.without_bullet(item)))


def _rank_of_item(line: str) -> int:
    """Task 2.1 is below task 2, whether or not it is indented."""
    task = re.match(_NUMBERED_TASK, line)
    depth = 0
    if task and task["number"] and not syntax.indent(line):
        depth = min(task["number"].count("."), 1)
    return _ITEM_RANK + syntax.indent(line) + depth


def _make_notes_of_empty_sections(parent: Draft, tasks: set[Draft]) -> None:
    for child in list(parent.children):
        _make_notes_of_empty_sections(child, tasks)
        if not (child in tasks or child.children or child.gates):
            parent.children.remove(child)
            parent.notes += [child.title, *child.notes]


def _is_imported(key: Key) -> bool:
    return Place.STATEMENT not in key.places and not key.is_recorded


def _is_mistyped_check(label: Label) -> bool:
    meant = syntax.intended_key(label.word)
    return meant is not None and meant.decides_pass


def _add_node(plan: Plan, row: int, open_nodes: list[_OpenNode], rank: int, text: str) -> None:
    while open_nodes[-1].rank >= rank:
        open_nodes.pop()
    if len(open_nodes) > _DEEPEST:
        raise plan.error(row, f"is nested over {_DEEPEST} deep; flatten it")
    title = re.sub(f"^{_BOX}", "", text).strip()
    if not title:
        raise plan.error(row, "has no words; say what it is")
    draft = Draft(plan.as_written(row, title))
    open_nodes[-1].draft.children.append(draft)
    open_nodes.append(_OpenNode(rank, draft))


def _owner_of_key(open_nodes: list[_OpenNode], line: str) -> Draft:
    """An indented key belongs to the node that it is under, and any other to the latest node."""
    indent = syntax.indent(line)
    if not indent:
        return open_nodes[-1].draft
    parents = [node for node in open_nodes if node.rank < _ITEM_RANK + indent]
    return parents[-1].draft


def _add_key(plan: Plan, row: int, draft: Draft, key: Key, value: str) -> None:
    if not value:
        raise plan.error(row, f"{key.name} is blank; put its value on the same line")
    if Place.HEADER in key.places:
        if key.name not in draft.header:
            draft.header[key.name] = value
        elif key.form is Form.LIST:
            draft.header[key.name] += f", {value}"
        else:
            raise plan.error(row, f"{key.name} is given twice; keep one")
        return
    if key.starts_gate:
        draft.gates.append(DraftGate(draft.title))
    if not draft.gates or key.name in draft.gates[-1].keys:
        raise plan.error(
            row, f"{key.name} has no CHECK of its own above it; add one, or delete the line"
        )
    draft.gates[-1].keys[key.name] = value
