"""A Markdown outline: headings and list items, nested to any depth."""

import re

from gate_check.ledger import forms
from gate_check.tree.drafts import Draft, DraftGate
from gate_check.tree.importers.plan import HEADING, Plan

_DEEPEST = 100  # a deeper number would not fit in a file name
_ITEM_RANK = 10  # any list item ranks below any heading


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = Draft(plan.title)
    open_nodes: list[tuple[int, Draft]] = [(0, root)]
    has_one_title = sum(bool(re.match(r" {0,3}#\s", line)) for _, line in plan.rows()) == 1
    may_wrap = False
    for row, line in enumerate(plan.lines):
        heading, current = HEADING.match(line), open_nodes[-1][1]
        key = forms.key(line)
        if row in plan.hidden or not line.strip() or re.fullmatch(r"[-*_= \t]+", line):
            current.notes += [plan.raw[row]] if row in plan.hidden else []
            may_wrap = False
        elif key and key.word in ("CHECK", "EXPECT", "CWD", "OWNS", "NEEDS", "INPUTS", "PROTECT"):
            _add_key(plan, row, current, key.word, plan.raw[row][key.value_column :].strip())
            may_wrap = False
        elif heading and heading[1] == "#" and has_one_title:
            may_wrap = False
        elif heading or forms.bullet_width(line):
            rank = len(heading[1]) if heading else _ITEM_RANK + forms.indent(line)
            title = re.sub(r"^\[.?\](?:\s+|$)", "", heading[2] if heading else line[forms.bullet_width(line) :]).strip()
            while open_nodes[-1][0] >= rank:
                open_nodes.pop()
            if not title or len(open_nodes) > _DEEPEST:
                raise plan.error(
                    row, f"is nested over {_DEEPEST} deep; flatten it" if title else "has no words; say what it is"
                )
            open_nodes[-1][1].children.append(node := Draft(title))
            open_nodes.append((rank, node))
            may_wrap = not heading
        elif forms.box(line) or re.match(r"\s*(?:[-+•–—]\S|[•–—] |TODO\b|\d+(?:\.\d+)+\.? )", line):
            plan.not_taken(row, "write it as `- task`")
        elif may_wrap:
            current.title += f" {line.strip()}"
        else:
            current.notes.append(plan.raw[row])
    return root


def _add_key(plan: Plan, row: int, node: Draft, key: str, value: str) -> None:
    if key in forms.HEADER_KEYS:
        node.header[key] = ", ".join(filter(None, (node.header.get(key), value)))
        return
    if key == "CHECK":
        node.gates.append(DraftGate(node.title))
    if not node.gates or key in node.gates[-1].keys:
        raise plan.error(row, f"{key} has no CHECK of its own above it; add one, or delete the line")
    node.gates[-1].keys[key] = value
