"""Laizy's IMPLEMENTATION_PLAN.md: milestones in order, each needing the one before."""

import re

from gate_check.ledger import syntax
from gate_check.tasks.drafts import Draft, DraftGate
from gate_check.tasks.importers.plan import HEADING, Plan, after_label

_BOXED_HEADING = re.compile(r"\s*###\s*\[[ xX]\]\s*")
_SPACED_MILESTONE = re.compile(r"(?P<id>\S+?)\s*(?::|[–—]|\s-+(?=\s))\s*(?P<title>\S.*)")
_TIGHT_MILESTONE = re.compile(r"(?P<id>[A-Za-z]*\d[\w.]*)-\s*(?P<title>\S.*)")
_RESEMBLES_A_MILESTONE = r"(?i)\[.{0,4}\]|(?:milestone|step|phase|task) \d"
_MILESTONE_FORM = "write `### [ ] M1 - Title`"


def recognises(plan: Plan) -> bool:
    return any(_BOXED_HEADING.match(line) for line in plan.shown_lines())


def read(plan: Plan) -> Draft:
    plan.refuse_unclosed()
    root = Draft(plan.title)
    current = root
    rows_by_id: dict[str, int] = {}
    for row, line in enumerate(plan.lines):
        milestone = _match_milestone(line)
        checkpoint = after_label(line, "Verification checkpoint(?: passed)?")
        if row in plan.hidden:
            current.notes.append(plan.raw[row])
        elif milestone:
            milestone_id = milestone["id"]
            if milestone_id in rows_by_id:
                first_line = rows_by_id[milestone_id] + 1
                raise plan.error(
                    row, f"milestone {milestone_id} is also on line {first_line}; rename one"
                )
            rows_by_id[milestone_id] = row
            title = plan.as_written(row, milestone["title"])
            current = Draft(f"{milestone_id} - {title}", needs=root.children[-1:])
            root.children.append(current)
        elif HEADING.match(line.strip()) or _BOXED_HEADING.match(line):
            if not line.strip().startswith("####"):
                current = root
            current.notes.append(plan.raw[row])
            if _resembles_a_milestone(line):
                plan.warn_not_taken(row, _MILESTONE_FORM)
        elif checkpoint and current is not root:
            current.gates.append(_checkpoint_gate(plan, row, current, checkpoint))
        else:
            current.notes.append(plan.raw[row])
            goal = after_label(line, "Goal")
            if goal and current is root:
                root.gates.append(DraftGate(plan.as_written(row, goal)))
            elif syntax.find_box(line):
                remedy = f"it is kept as a note; for a milestone, {_MILESTONE_FORM}"
                plan.warn_not_taken(row, remedy)
    return root


def _match_milestone(line: str) -> re.Match[str] | None:
    boxed = _BOXED_HEADING.match(line)
    if not boxed:
        return None
    text = line[boxed.end() :].strip()
    return _SPACED_MILESTONE.fullmatch(text) or _TIGHT_MILESTONE.fullmatch(text)


def _resembles_a_milestone(line: str) -> bool:
    if _BOXED_HEADING.match(line):
        return True
    heading = HEADING.match(line.strip())
    if not heading:
        return False
    text = heading["text"]
    return bool(re.match(_RESEMBLES_A_MILESTONE, text) or syntax.named_gate(text))


def _checkpoint_gate(plan: Plan, row: int, milestone: Draft, checkpoint: str) -> DraftGate:
    command = plan.command_on(row, checkpoint, any_program=True)
    if command:
        return DraftGate(milestone.title, {"CHECK": command})
    return DraftGate(f"{milestone.title}: {plan.as_written(row, checkpoint)}")
