"""Laizy's IMPLEMENTATION_PLAN.md: milestones in order, each needing the one before."""

import re

from gate_check.ledger import syntax
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import HEADING, Plan, labelled, one_command

_BOXED_HEADING = re.compile(r"\s*###\s*\[[ xX]\]\s*")
_MILESTONE = re.compile(
    r"(?P<id>\S+?)\s*(?::|[–—]|\s-+(?=\s))\s*(?P<title>\S.*)|(?P<tight>[A-Za-z]*\d[\w.]*)-\s*(?P<rest>\S.*)"
)
_FORM = "write `### [ ] M1 - Title`"


def recognises(plan: Plan) -> bool:
    return any(_BOXED_HEADING.match(line) for _, line in plan.rows())


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = current = Draft(plan.title)
    first_rows: dict[str, int] = {}
    for row, line in enumerate(plan.lines):
        boxed = _BOXED_HEADING.match(line)
        found = _MILESTONE.fullmatch(line[boxed.end() :].strip()) if boxed else None
        if row in plan.hidden:
            current.notes.append(plan.raw[row])
        elif found:
            name, title = found["id"] or found["tight"], found["title"] or found["rest"]
            if first_rows.setdefault(name, row) != row:
                raise plan.error(
                    row, f"milestone {name} is also on line {first_rows[name] + 1}; rename one"
                )
            root.children.append(current := Draft(f"{name} - {title}", needs=root.children[-1:]))
        elif heading := HEADING.match(line.strip()) or boxed:
            current = current if line.strip().startswith("####") else root
            current.notes.append(plan.raw[row])
            if (
                boxed
                or re.match(r"(?i)\[.{0,4}\]|(?:milestone|step|phase|task) \d", heading[2])
                or syntax.named_gate(heading[2])
            ):
                plan.not_taken(row, _FORM)
        elif (
            checkpoint := labelled(line, "Verification checkpoint(?: passed)?")
        ) and current is not root:
            command = one_command(checkpoint, any_program=True)
            title = current.title if command else f"{current.title}: {checkpoint}"
            current.gates.append(DraftGate(title, {"CHECK": command} if command else {}))
        else:
            current.notes.append(plan.raw[row])
            if current is root and (goal := labelled(line, "Goal")):
                root.gates.append(DraftGate(goal))
            elif syntax.box(line):
                plan.not_taken(row, f"it is kept as a note; for a milestone, {_FORM}")
    return root
