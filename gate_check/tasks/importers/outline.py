"""A Markdown outline: headings and list items, nested to any depth."""

import re

from gate_check.ledger import keys, syntax
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import HEADING, Plan

_DEEPEST = 100  # a deeper number would not fit in a file name
_ITEM_RANK = 10  # any list item ranks below any heading


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = Draft(plan.title)
    open_nodes: list[tuple[int, Draft]] = [(0, root)]
    has_one_title = sum(bool(re.match(r" {0,3}#\s", line)) for _, line in plan.rows()) == 1
    above = ""  # what the line above was: an item, a key, or neither
    for row, line in enumerate(plan.lines):
        heading, key, current = HEADING.match(line), syntax.key(line), open_nodes[-1][1]
        follows, above = above, ""
        if row in plan.hidden:
            current.notes.append(plan.raw[row])
        elif (
            not line.strip()
            or re.fullmatch(r"[-*_= \t]+", line)
            or (heading and heading[1] == "#" and has_one_title)
        ):
            continue
        elif (
            key
            and key.key
            and keys.Place.STATEMENT not in keys.BY_NAME[key.key].places
            and not keys.BY_NAME[key.key].is_recorded
        ):
            parents = [node for rank, node in open_nodes if rank < _ITEM_RANK + syntax.indent(line)]
            owner = parents[-1] if syntax.indent(line) else current
            _add_key(plan, row, owner, key.key or "", plan.raw[row][key.value_column :].strip())
            above = "key"
        elif (
            key
            and syntax.intended_key(key.word) in keys.DECIDE_PASS
            and not syntax.bullet_width(line)
        ):
            raise plan.error(
                row, f"{key.word} is not read as a key; write CHECK: or EXPECT:, or reword the line"
            )
        elif heading or syntax.bullet_width(line):
            rank = len(heading[1]) if heading else _ITEM_RANK + syntax.indent(line)
            while open_nodes[-1][0] >= rank:
                open_nodes.pop()
            if len(open_nodes) > _DEEPEST:
                raise plan.error(row, f"is nested over {_DEEPEST} deep; flatten it")
            node = Draft(
                _title(plan, row, heading[2] if heading else line[syntax.bullet_width(line) :])
            )
            open_nodes[-1][1].children.append(node)
            open_nodes.append((rank, node))
            above = "" if heading else "item"
        elif follows == "key":
            raise plan.error(
                row - 1, "seems to run on to the next line; join them, or put a blank line between"
            )
        elif syntax.box(line) or re.match(
            r"\s*(?:[-+•–—]\S|[•–—] |TODO\b|\d+(?:\.\d+)+\.? )", line
        ):
            plan.not_taken(row, "write it as `- task`")
        elif follows == "item":
            current.title, above = f"{current.title} {line.strip()}", "item"
        else:
            current.notes.append(plan.raw[row])
    return root


def _title(plan: Plan, row: int, text: str) -> str:
    title = re.sub(r"^\[.?\](?:\s+|$)", "", text).strip()
    if not title:
        raise plan.error(row, "has no words; say what it is")
    return title


def _add_key(plan: Plan, row: int, node: Draft, key: str, value: str) -> None:
    if not value:
        raise plan.error(row, f"{key} is blank; put its value on the same line")
    if keys.Place.HEADER in keys.BY_NAME[key].places:
        node.header[key] = ", ".join(filter(None, (node.header.get(key), value)))
        return
    if keys.BY_NAME[key].starts_gate:
        node.gates.append(DraftGate(node.title))
    if not node.gates or key in node.gates[-1].keys:
        raise plan.error(
            row, f"{key} has no CHECK of its own above it; add one, or delete the line"
        )
    node.gates[-1].keys[key] = value
