"""The report's sections about gates: what needs the reader, what was checked, and the evidence."""

from itertools import groupby

from gate_check.base.text import plural
from gate_check.evidence import attest
from gate_check.evidence.run_history import ProofVerdict
from gate_check.evidence.state import STALE_PREFIX, UNCHECKED, GateStatus, State
from gate_check.ledger.model import HUMAN
from gate_check.ledger.project import Project
from gate_check.render import branch_sections, verdict_line
from gate_check.render.document import (
    Code,
    Command,
    Item,
    Line,
    Link,
    Quotation,
    Section,
    Words,
    joined,
)
from gate_check.render.report import GateReport, Report
from gate_check.render.verdict_line import GateWord
from gate_check.status.model import Effect
from gate_check.status.requirements import RequirementStatus

_LONGEST_FAILURE = 300
_LONGEST_NOTE = 2000
_MEANINGS = {
    GateWord.PROVEN: "Proven: it passes, and failed until the work was done.",
    GateWord.PASSED: "Passed: it passes, but is not known to fail without the work.",
}
_PROOFS = {
    ProofVerdict.PROVEN: "fails without the work",
    ProofVerdict.VACUOUS: "passes without the work too",
    ProofVerdict.INCONCLUSIVE: "its proof was inconclusive",
}


def needs_you(report: Report) -> Section:
    items = []
    for blocker in report.status.blockers_that_are(Effect.HANDOFF):
        if blocker.gate_status:
            items.append(_handoff(blocker.gate_status, report.status.project))
        elif blocker.requirement and blocker.requirement.handoff:
            items.append(_handed_off(blocker.requirement, report.status.project))
        else:
            items.append(Item([Code(blocker.id), f" is {blocker.state}: ", Words(blocker.reason)]))
    return Section(["Needs you"], items)


def _handoff(status: GateStatus, project: Project) -> Item:
    item = Item(_title(status))
    handoff = status.gate.handoff
    if not handoff:
        attest_it = project.command("attest", status.id) + ' -m "<what you saw>"'
        if status.gate.ticked:
            item.details.append(["It ", Words(status.reason)])
        item.details.append(["Look at it, then type in your own terminal: ", Command(attest_it)])
        return item

    place = Code(f"{status.ledger.file}:{handoff.line}")
    resume: Line = ["delete the ", Code(f"{handoff.key}:"), " line at ", place]
    if status.gate.check:
        resume += [" and run ", Command(project.command("finish"))]
    else:
        attest_it = project.command("attest", status.id) + ' -m "<what you saw>"'
        resume += [", look at it, and run ", Command(attest_it)]
    if status.state is State.BLOCKED:
        item.details.append(["Blocked: ", Words(status.reason)])
        item.details.append(["Once that is settled, ", *resume])
    else:
        close = project.command("close") + ' -m "<why>"'
        item.details.append(["Abandoned: ", Words(status.reason)])
        item.details.append(["If you still want it, have it done, then ", *resume])
        if status.ledger.is_standing:
            line = Code(f"AMENDED: {status.gate.id} <why>")
            item.details.append(["To do without it, delete the gate and that line, and add ", line])
        else:
            item.details.append(["To end the task without it, run ", Command(close)])
    return item


def _handed_off(requirement: RequirementStatus, project: Project) -> Item:
    handoff = requirement.handoff
    assert handoff
    item = Item([Quotation(requirement.text), " (", Code(requirement.qualified_id), ")"])
    word = State.of_handoff(handoff).capitalize()
    place = Code(f"{requirement.file}:{handoff.line}")
    close = project.command("close") + ' -m "<why>"'
    item.details.append([f"{word}: ", Words(handoff.reason)])
    item.details.append(
        ["To have it done, delete the ", Code(f"{handoff.key}:"), " line at ", place]
    )
    item.details.append(["To end the task without it, run ", Command(close)])
    return item


def _title(status: GateStatus) -> Line:
    return [Words(status.gate.title), " (", Code(status.id), ")"]


def checked(report: Report) -> list[Section]:
    """A section for each ledger."""
    sections = []
    for ledger, gates in groupby(report.gates, key=lambda gate: gate.status.ledger):
        heading: Line = ["What was checked"]
        if len(report.status.project.ledgers) > 1:
            heading += [" in ", Code(ledger.file)]
            if ledger.subject:
                heading += [": ", Words(ledger.subject)]
        if report.branch and ledger.revision == report.base:
            heading += [", as ", Code(report.branch.plan.commits.name), " has it"]
        sections.append(Section(heading, [_outcome(gate, report) for gate in gates]))
    words = {verdict_line.of(gate) for gate in report.gates}
    meanings = [meaning for word, meaning in _MEANINGS.items() if word in words]
    if meanings:
        sections[-1].paragraphs.append([" ".join(meanings)])
    return sections


def _outcome(gate: GateReport, report: Report) -> Item:
    status = gate.status
    item = Item([verdict_line.of(gate).label, ": ", *_title(status)])
    if gate.why_unmet:
        item.details += _why_unmet(gate, gate.why_unmet)
        if report.branch:
            item.details += branch_sections.remedy(status)
    elif status.was_red_before:
        item.details += _why_unmet(gate, status.reason)
    elif status.state is State.ATTESTED:
        item.details.append(_attestation(gate))
        item.details += [["Attachment: ", Link(name)] for name in gate.attachments]
    return item


def _why_unmet(gate: GateReport, reason: str) -> list[Line]:
    details: list[Line] = []
    if reason != UNCHECKED:
        details.append(["Why: ", Words(reason.removeprefix(STALE_PREFIX))])
    elif gate.how_it_failed:
        details.append(["Why: its check failed: ", Words(gate.how_it_failed, _LONGEST_FAILURE)])
    elif gate.status.gate.check:
        details.append(["Why: its check has not passed yet"])
    else:
        details.append(["Why: nobody has attested it"])
    if gate.failed_tests:
        first, *others = gate.failed_tests
        details.append(["Last failure: ", Code(first, _LONGEST_FAILURE)])
        if others:
            details[-1].append(f", and {len(others)} more")
    elif gate.last_failure and gate.how_it_failed:
        lines = [line.strip("= \t") for line in gate.last_failure[-3:]]  # `=` draws banners
        output = " | ".join(filter(None, lines))
        details.append(["Last failure: ", Code(output, _LONGEST_FAILURE)])
    return details


def _attestation(gate: GateReport) -> Line:
    note = Words(gate.note or "", _LONGEST_NOTE)
    name = gate.attested_by
    if not name:
        return ["Written by hand: ", note]
    if attest.is_an_agent(name):
        return ["An agent's own word, as ", Words(name), ": ", note]
    if not gate.relayed:
        return ["By ", Words(name), ": ", note]
    if name == HUMAN:
        name = "a person"
    return [
        "This was relayed by the agent or a script; ",
        Words(name),
        " is said to report: ",
        note,
    ]


def checks(report: Report) -> Section:
    items = [_check(gate) for gate in report.gates if gate.status.gate.check]
    return Section(["Checks and evidence"], items, is_folded=True)


def _check(report: GateReport) -> Item:
    gate = report.status.gate
    facts: list[Line] = [[Code(report.status.id), ": ", Code(gate.check or "")]]
    if gate.expect:
        facts[0] += [", expecting ", Code(gate.expect)]
    if report.tests_run is not None:
        facts.append([f"ran {plural(report.tests_run, 'test')}"])
    # With no EXPECT it is only the last line, which says less than a count, and may be a ruler.
    is_telling = report.tests_run is None and any(map(str.isalnum, report.printed or ""))
    if report.printed and (gate.expect or is_telling):
        facts.append(["printed ", Code(report.printed)])
    if gate.regression:
        facts.append(["guards: ", Words(gate.regression)])
    if report.proof:
        facts.append([_PROOFS[report.proof]])
    return Item(joined(facts, "; "))
