"""A measured status, in the words and markers that people and scripts read."""

from collections import defaultdict
from collections.abc import Iterable

from gate_check.base.text import join_limited, shorten
from gate_check.cli import output
from gate_check.cli.output import Styled, say
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger.model import Ledger
from gate_check.status import verdict
from gate_check.status.verdict import ProjectStatus

_MOST_LEDGER_LINES = 12


def key_lines(**values: object) -> None:
    for key, value in values.items():
        if value is not None:
            first, *rest = str(value).split("\n")
            say(f"    {key}: {first}")
            for line in rest:
                say(f"    {' ' * len(key)}| {line}")


def warnings(status: ProjectStatus) -> None:
    output.problems(
        (problem for ledger in status.project.ledgers for problem in ledger.warnings), warnings=True
    )


def unmet_gates(gates: Iterable[GateStatus]) -> None:
    for status in gates:
        if status.state.is_unmet:
            say(
                "  ",
                Styled("UNMET", "red"),
                f" {status.id} ({status.reason}): {shorten(status.gate.title, 300)}",
            )
            key_lines(
                CHECK=status.gate.check, EXPECT=status.gate.expect, CWD=status.gate.cwd or None
            )


def ledger_counts(status: ProjectStatus) -> None:
    sizes: dict[Ledger, int] = defaultdict(int)
    for gate in status.gates:
        sizes[gate.ledger] += 1
    if len(sizes) > _MOST_LEDGER_LINES:
        say(f"{len(sizes)} ledgers: {len(status.gates)} gates")
        return
    for ledger, size in sizes.items():
        say(f"{ledger.file if '/' in ledger.name else ledger.path.name}: {size} gates")


def print_handoffs_and_notes(status: ProjectStatus) -> None:
    """Handoffs with their reasons, unfinished waves, disclosures and notes."""
    for gate in status.gates:
        if gate.state.is_handoff:
            say(
                "  ",
                Styled(gate.state.upper(), "yellow"),
                f" {gate.id}: {shorten(gate.reason, 300)}",
            )
    for _, wave in status.waves:
        if wave.is_unfinished:
            say("  ", Styled("UNMET", "red"), f" dispatch:{wave.id} {wave.summary}")
    for one in status.disclosures:
        note = (
            f" (explained: {one.explanation})"
            if one.explanation
            else " (unexplained)" * one.needs_explaining
        )
        say("  ", Styled("DISCLOSED", "yellow"), f" {one.kind} {one.gate}: {one.detail}{note}")
    if status.unexplained:
        say(f"    {verdict.how_to_explain(status)}")
    for note in status.notes():
        say(Styled(f"note: {note}", "dim"))


def verdict_lines(status: ProjectStatus, reran: str = "") -> None:
    counts, unmet, handoffs = status.counts, status.unmet, status.handoffs
    scope = f" [scope {status.project.scope}]" if status.project.scope else ""
    attested = f", {counts[State.ATTESTED]} of them attested" if counts[State.ATTESTED] else ""
    blocked = counts[State.BLOCKED]
    kinds = {"abandoned": len(handoffs) - blocked, "blocked": blocked}
    if status.verdict == "met":
        say(Styled("ALL MET", "green"), f" ({status.met} met{attested}{reran}){scope}")
    elif status.verdict == "partial":
        say(
            Styled("PARTIAL:", "green"),
            f" the selection is met ({status.met} met{attested}{reran}){scope}",
        )
    if handoffs:
        what = ", ".join(f"{number} {kind}" for kind, number in kinds.items() if number)
        rest = f", unmet: {len(unmet)}" if unmet else ""
        say(
            Styled("HANDOFF REQUIRED:", "yellow"),
            f" {what} (met: {status.met}{attested}{rest}{reran}){scope}",
        )
        say(f"  {join_limited(handoffs, 12)}")
    if unmet:
        rest = "".join(f", {kind}: {number}" for kind, number in kinds.items() if number)
        say(
            Styled("UNMET:", "red"),
            f" {len(unmet)} (met: {status.met}{attested}{rest}{reran}){scope}",
        )
        say(f"  {join_limited(unmet, 12)}")
