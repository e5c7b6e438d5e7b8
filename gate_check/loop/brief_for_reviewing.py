"""The briefs of the plan's critic, and of a gate's reviewer."""

from gate_check.base.text import visible
from gate_check.contract import task_base
from gate_check.ledger.model import Ledger
from gate_check.lint import rules
from gate_check.loop import reviews
from gate_check.loop.brief_parts import gate_text, ledger_files, quoted, quoted_output
from gate_check.loop.loop_state import LedgerCounters, LoopState
from gate_check.review import task_review
from gate_check.status.model import ProjectStatus
from gate_check.system import installation

_MOST_LINT_FINDINGS = 20
_MOST_FILES = 200
_MOST_GATES = 40
_CHANGE_NOTHING = (
    "Change no file in the project, or your review is void. Keep scratch files in the system's "
    "temporary folder, and delete whatever using the product leaves in the project."
)
_HOW_TO_ANSWER = (
    "Say what you found. Then end with a line of its own: `REVIEW: accept` or `REVIEW: reject`."
)


def of_a_plan(status: ProjectStatus) -> list[str]:
    findings = []
    for ledger in status.project.ledgers:
        for finding in rules.lint(ledger):
            findings.append(f"{finding.file} {finding.gate or ''}: {finding.message}")
    parts = [f"The plan is in: {ledger_files(status.project)}."]
    if findings:
        parts.append(quoted("What lint says", "\n".join(findings[:_MOST_LINT_FINDINGS])))
    parts.append(
        "The work has not begun. A builder will write the code and the tests, so a check may name "
        "a test that is not there yet. The loop itself sees that each check fails now, that each "
        "new test needs the work, and that the existing tests are not weakened. A gate with no "
        "CHECK is judged by a reviewer."
    )
    parts.append(
        "Go through the task one requirement at a time, and list each gap between it and the "
        "gates. Reject only if a gap would let the task be left undone, or a gate could never be "
        "met. There are only three drafts, so name every such fault now, each with its remedy."
    )
    return [*parts, _CHANGE_NOTHING, _HOW_TO_ANSWER]


def of_a_gate(ledger: Ledger, status: ProjectStatus, state: LoopState) -> list[str]:
    gate = reviews.gate_to_review(ledger, status)
    parts = [quoted(f"Judge gate {gate.id} of {visible(ledger.file)}", gate.title)]
    parts += _the_work(status)
    passed = [one for one in status.gates if one.gate.check and one.state.is_met]
    if passed:
        heading = "These checks pass, so look for what they would miss"
        parts.append(quoted(heading, "\n".join(map(gate_text, passed[:_MOST_GATES]))))
    findings = state.counters.get(ledger.key, LedgerCounters()).findings.get(gate.id)
    if findings:
        parts.append(
            quoted_output("The last review rejected it. See whether this is mended", findings)
        )
    parts.append(
        "Reject if the gate's outcome is not true, if you could not observe it, or if the work "
        "takes a shortcut, such as a stub or a test that was weakened for no reason in the task. "
        "Then say exactly what is wrong and how to see it, since a builder gets only your words. "
        "Do not reject for taste, for what the task did not ask, or for a fault that was there "
        "before."
    )
    report = installation.absolute_command("report", *status.project.arguments)
    parts.append(f"`{report}` prints all that has been measured. {_CHANGE_NOTHING}")
    return [*parts, _HOW_TO_ANSWER]


def _the_work(status: ProjectStatus) -> list[str]:
    review = task_review.of(status)
    parts = []
    base = task_base.of(status.project).commit
    if base:
        parts.append(
            f"The work began at commit {base}. `git diff {base}` shows it, except for new files "
            "that git does not track yet."
        )
        files = [f"{one.how}: {one.name}" for one in review.changed_files[:_MOST_FILES]]
        parts.append(quoted("The files that it changed", "\n".join(files) or "none"))
    doubts = []
    for disclosure in status.disclosures:
        doubts.append(f"{disclosure.change.kind}: {disclosure.change.detail}")
        if disclosure.explanation:
            doubts.append(f"  the reason given: {disclosure.explanation}")
    for item in review.items:
        doubts.append(f"{item.kind}: {item.file}: {item.detail}")
    if doubts:
        parts.append(quoted_output("Worth a look", "\n".join(doubts)))
    return parts
