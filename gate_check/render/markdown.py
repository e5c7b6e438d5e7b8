"""The final report as Markdown. Whatever comes from a ledger or a check is escaped, or is code."""

import re
from itertools import groupby

from gate_check import REPORT_MARK
from gate_check.base.text import backticks_around, mask, one_line, plural, shorten, visible
from gate_check.contract.disclosure import Disclosure
from gate_check.evidence.state import State
from gate_check.render import drawing
from gate_check.render.report import GateReport, Report
from gate_check.status import advice
from gate_check.status.model import Effect, ProjectStatus, Verdict

_HEADLINES = {
    Verdict.MET: "ALL MET",
    Verdict.UNMET: "UNMET",
    Verdict.HANDOFF: "HANDOFF REQUIRED",
    Verdict.ERROR: "ERROR",
    Verdict.PARTIAL: "NO OPEN LEDGER",
}
_LONGEST_TEXT = 1000
# A forge would link an address or a mention even when it is escaped, so those are set as code.
_CODE_OR_ADDRESS = r"(`[^`]+`|(?:\w+://|www\.|[\w.+-]{0,64}@)[^\s`]+)"


def text(words: str) -> str:
    pieces = re.split(_CODE_OR_ADDRESS, shorten(one_line(mask(words)), _LONGEST_TEXT))
    escaped = []
    for index, piece in enumerate(pieces):
        if index % 2 == 1:
            escaped.append(code(piece.strip("`")))
        elif not piece and 0 < index < len(pieces) - 1:
            escaped.append(" ")  # two spans that touched would be read as one
        else:
            escaped.append(re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", piece))
    return "".join(escaped)


def code(words: str) -> str:
    shown = shorten(visible(mask(words)), _LONGEST_TEXT) or " "
    ticks = backticks_around(shown, 1)
    if "`" in shown:
        shown = f" {shown} "
    return f"{ticks}{shown}{ticks}"


def render(report: Report) -> str:
    status = report.status
    counts = status.counts
    lines = [
        REPORT_MARK,
        _headline(status),
        "",
        _table_row(list(State)),
        _table_row(["--:"] * len(State)),
        _table_row([str(counts[state]) for state in State]),
    ]
    for heading, items in _sections(report).items():
        if items:
            lines += ["", f"### {heading}", ""]
            lines += [f"- {item}" for item in items]
    if report.nodes:
        diagram = drawing.mermaid(drawing.outline(report.nodes))
        lines += ["", "### Tree", "", "```mermaid", *diagram, "```"]
    for ledger, gates in groupby(report.gates, key=lambda gate: gate.status.ledger):
        heading = f"### {code(ledger.file)}"
        if ledger.title:
            heading += f": {text(ledger.title)}"
        lines += ["", heading, ""]
        for gate in gates:
            lines += _gate_lines(gate)
    return "\n".join(lines) + "\n"


def _headline(status: ProjectStatus) -> str:
    gates = plural(len(status.gates), "gate")
    headline = f"## {_HEADLINES[status.verdict]}: {status.met} of {gates} met"
    if status.unexplained:
        headline += f", {plural(len(status.unexplained), 'change')} unexplained"
    return headline


def _table_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _sections(report: Report) -> dict[str, list[str]]:
    """What a reviewer must not miss comes first."""
    status = report.status
    sections: dict[str, list[str]] = {"Errors": [], "Handoffs": []}
    for blocker in status.blockers:
        name = code(blocker.id)
        if blocker.effect is Effect.ERROR:
            sections["Errors"].append(code(str(blocker.problem)))
        elif blocker.effect is Effect.HANDOFF:
            sections["Handoffs"].append(f"{name} is {blocker.state}: {text(blocker.reason)}")
        elif (
            not blocker.gate_status and not blocker.disclosure
        ):  # those two are listed in full below
            sections.setdefault(blocker.heading, []).append(f"{name}: {text(blocker.reason)}")
    heading = "Disclosures"
    if report.base:
        heading += f" since {code(report.base)}"
    sections[heading] = [_disclosure_line(disclosure) for disclosure in status.disclosures]
    sections["Required outcomes that no gate observes"] = [
        f"{code(row.id)}: {text(row.outcome)}" for row in report.unobserved
    ]
    sections["Notes"] = [text(note) for note in advice.notes(status)]
    return sections


def _disclosure_line(disclosure: Disclosure) -> str:
    change = disclosure.change
    line = f"**{change.kind}** {code(disclosure.id)}: {text(change.detail)}"
    if disclosure.explanation:
        return f"{line}. Explained: {text(disclosure.explanation)}"
    if disclosure.needs_explaining:
        return f"{line}. **Unexplained.**"
    return line


def _gate_lines(report: GateReport) -> list[str]:
    status = report.status
    gate = status.gate
    details = []
    if status.state.is_unmet and status.reason != "unchecked":
        details.append(f"Why: {text(status.reason)}")
    if gate.check and gate.expect:
        details.append(f"Check: {code(gate.check)}, expecting {code(gate.expect)}")
    elif gate.check:
        details.append(f"Check: {code(gate.check)}")
    if report.printed:
        details.append(f"Printed: {code(report.printed)}")
    if report.last_failure:
        details.append(f"Last failure: {code(' | '.join(report.last_failure[-3:]))}")
    if report.note and report.attested_by:
        details.append(f"Attested by {text(report.attested_by)}: {text(report.note)}")
    elif report.note:
        details.append(f"Attested: {text(report.note)}")
    for name in report.attachments:
        details.append(f"Attachment: [{code(name)}]({name})")
    if gate.check and status.state is not State.OPEN:
        details.append(f"Seen to fail: {_seen_to_fail(report)}")
    title = f"- **{status.state}** {code(status.id)}: {text(gate.title)}"
    return [title, *(f"  - {detail}" for detail in details)]


def _seen_to_fail(report: GateReport) -> str:
    regression = report.status.gate.regression
    if report.seen_to_fail:
        answer = "yes"
    elif regression:
        answer = f"no; it guards {text(regression)}"
    else:
        answer = "not on record here"
    if report.proof:
        answer += f" ({code(report.proof)})"
    return answer
