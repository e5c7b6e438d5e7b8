"""The planner's brief."""

import os

from gate_check.base.text import backticks_around, join_limited, visible
from gate_check.ledger import keys, layout, request_block
from gate_check.ledger.model import Ledger
from gate_check.loop import planning
from gate_check.loop.brief_parts import ledger_files, quoted, quoted_output
from gate_check.loop.loop_state import LoopState
from gate_check.status import advice
from gate_check.status.model import ProjectStatus
from gate_check.system import installation


def paragraphs(
    template: Ledger | None, status: ProjectStatus, state: LoopState, folder: str
) -> list[str]:
    """`folder` goes before the names of new ledgers."""
    guide = installation.asset("templates/planning-guide.txt").read_text(encoding="utf-8")
    parts = [guide.strip(), _what_to_write(template, status, state, folder)]
    held = {requirement.id for requirement in status.requirements}
    if not held.issuperset(state.request):
        lines = "\n".join(request_block.lines_of(list(state.request.items())))
        fence = backticks_around(lines, 3)
        block = f"{keys.REQUEST}:\n\n{fence}text\n{lines}\n{fence}"
        parts.append(quoted(f"Put this, word for word, under the title of {folder}GATES.md", block))
    if status.uncovered:
        uncovered = "\n".join(f"{one.qualified_id}: {one.text}" for one in status.uncovered)
        remedy = advice.how_to_cover(status.uncovered[0].id)
        parts.append(quoted(f"These requirements have no gate. For each, {remedy}", uncovered))
    if os.path.lexists(status.project.root / layout.STANDING_LEDGER):
        parts.append(
            f"The gates of {layout.STANDING_LEDGER} are run at the end of every task. Leave that "
            "file alone, and do not repeat its checks."
        )
    if state.plan_feedback:
        parts.append(quoted_output("Why the last draft was sent back", state.plan_feedback))
    lint = installation.absolute_command("lint", *status.project.arguments)
    parts.append(f"When you have written the plan, run `{lint}`, and mend what it finds.")
    return parts


def _what_to_write(
    template: Ledger | None, status: ProjectStatus, state: LoopState, folder: str
) -> str:
    drafted = planning.new_gates(status, state)
    if template:
        sentences = [f"Replace the placeholders in {visible(template.file)} with real gates."]
    elif state.plan_feedback and drafted:
        files = ledger_files(status.project)
        sentences = [f"The last draft is in {files}. Mend it for the reasons below."]
    else:
        sentences = [
            f"Write {folder}GATES.md and, only if the task splits, "
            f"{folder}gates/leaf-1.md, {folder}gates/leaf-2.md and so on."
        ]
    agreed = [one.id for one in status.gates if one.id not in drafted and one.gate.check]
    if agreed:
        sentences.append(
            f"These gates were agreed earlier, so keep their checks: "
            f"{visible(join_limited(agreed, 40))}. Any other gate is yours to write or change."
        )
    return " ".join(sentences)
