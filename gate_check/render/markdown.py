"""The final report as Markdown. Whatever comes from a ledger or a check is escaped, or set as code."""

import re
from collections.abc import Iterator
from itertools import groupby

from gate_check import REPORT_MARK
from gate_check.base.text import backticks_around, mask, one_line, plural, shorten, visible
from gate_check.evidence.state import State
from gate_check.render import drawing
from gate_check.render.report_facts import GateFacts, Report

_HEADLINES = {
    "met": "ALL MET",
    "unmet": "UNMET",
    "handoff": "HANDOFF REQUIRED",
    "error": "ERROR",
    "partial": "NO OPEN LEDGER",
}


def text(words: str) -> str:
    """Code spans stay code. So do addresses and mentions, which a forge would link even when escaped."""
    pieces = re.split(
        r"(`[^`]+`|(?:\w+://|www\.|[\w.+-]{0,64}@)[^\s`]+)", shorten(one_line(mask(words)), 1000)
    )
    escaped = [re.sub(r"[\\`*_\[\]<>|~&#!$]", r"\\\g<0>", piece) for piece in pieces]
    escaped[1::2] = (code(piece.strip("`")) for piece in pieces[1::2])
    # Two spans that touched would be read as one with longer ticks, so a space parts them.
    return "".join(
        piece or " " * (0 < index < len(escaped) - 1) for index, piece in enumerate(escaped)
    )


def code(words: str) -> str:
    shown = shorten(visible(mask(words)), 1000) or " "
    ticks = backticks_around(shown, 1)
    padding = " " if "`" in shown else ""
    return f"{ticks}{padding}{shown}{padding}{ticks}"


def render(report: Report) -> str:
    status = report.status
    counts = status.counts
    lines = [
        REPORT_MARK,
        f"## {_HEADLINES[status.verdict]}: {status.met} of {plural(len(status.gates), 'gate')} met",
        "",
    ]
    lines[1] += (
        f", {plural(len(status.unexplained), 'change')} unexplained" if status.unexplained else ""
    )
    lines += [
        "| " + " | ".join(row) + " |"
        for row in (list(State), ["--:"] * len(State), [str(counts[s]) for s in State])
    ]
    for heading, items in _sections(report):
        lines += ["", f"### {heading}", "", *(f"- {item}" for item in items)] if items else []
    if report.nodes:
        lines += [
            "",
            "### Tree",
            "",
            "```mermaid",
            *drawing.mermaid(drawing.outline(report.nodes)),
            "```",
        ]
    for ledger, gates in groupby(report.gates, key=lambda facts: facts.status.ledger):
        lines += [
            "",
            f"### {code(ledger.file)}" + (f": {text(ledger.title)}" if ledger.title else ""),
            "",
        ]
        lines += [line for facts in gates for line in _gate(facts)]
    return "\n".join(lines) + "\n"


def _sections(report: Report) -> Iterator[tuple[str, list[str]]]:
    """What a reviewer must not miss comes first."""
    status = report.status
    yield "Errors", [code(str(error)) for error in status.errors]
    handoffs = [
        f"{code(one.id)} is {one.state}: {text(one.reason)}"
        for one in status.gates
        if one.state.is_handoff
    ]
    for _, wave in status.waves:
        handoffs += (
            [f"wave {code(wave.id)} is abandoned: {text(wave.data['reason'])}"]
            if wave.state == "abandoned"
            else []
        )
    yield "Handoffs", handoffs
    yield (
        "Unfinished waves",
        [f"{code(wave.id)} is {wave.summary}" for _, wave in status.waves if wave.is_unfinished],
    )
    disclosures = [
        f"**{one.kind}** {code(one.gate)}: {text(one.detail)}"
        + (
            f". Explained: {text(one.explanation)}"
            if one.explanation
            else ". **Unexplained.**" * one.needs_explaining
        )
        for one in status.disclosures
    ]
    yield f"Disclosures since {code(report.base)}" if report.base else "Disclosures", disclosures
    yield (
        "Required outcomes that no gate observes",
        [f"{code(one.id)}: {text(one.outcome)}" for one in report.unobserved],
    )
    yield "Notes", list(map(text, status.notes()))


def _gate(facts: GateFacts) -> Iterator[str]:
    status, gate = facts.status, facts.status.gate
    yield f"- **{status.state}** {code(status.id)}: {text(gate.title)}"
    if status.state.is_unmet and status.reason != "unchecked":
        yield f"  - Why: {text(status.reason)}"
    if gate.check:
        yield f"  - Check: {code(gate.check)}" + (
            f", expecting {code(gate.expect)}" if gate.expect else ""
        )
    if facts.printed:
        yield f"  - Printed: {code(facts.printed)}"
    if facts.last_failure:
        yield f"  - Last failure: {code(' | '.join(facts.last_failure[-3:]))}"
    if facts.note:
        yield f"  - Attested{f' by {text(facts.attested_by)}' if facts.attested_by else ''}: {text(facts.note)}"
    for name in facts.attachments:
        yield f"  - Attachment: [{code(name)}]({name})"
    if gate.check and status.state is not State.OPEN:
        unseen = (
            f"no; it guards {text(gate.regression)}" if gate.regression else "not on record here"
        )
        yield f"  - Seen to fail: {'yes' if facts.seen_to_fail else unseen}" + (
            f" ({code(facts.proof)})" if facts.proof else ""
        )
