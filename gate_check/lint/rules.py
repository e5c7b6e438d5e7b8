"""Advice on a ledger that parses: unlazy's rules first, in its order, then the rules for checks that cannot fail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gate_check.base import js_regex
from gate_check.ledger.model import Gate, Ledger
from gate_check.lint import check_rules, expect_rules
from gate_check.lint.check_rules import Advice

_WEAK = "ok|okay|done|pass|passed|success|successful|succeeded|complete|completed|finished|yes|true|0|good|fine|working"
_ACTIVITY = (
    "work(?:ing)? on|improve|enhance|handle|support|ensure|make sure|try|attempt|look (?:at|into)|investigate"
    "|consider|review|refactor|clean ?up|polish|update|tidy|address|deal with|add support"
)


class Finding(NamedTuple):
    file: str
    level: str
    gate: str | None
    rule: str
    message: str
    line: int | None
    better: str | None = None


def lint(ledger: Ledger) -> Iterator[Finding]:
    if ledger.errors:
        yield from (
            Finding(ledger.file, "error", None, "parse", one.message, one.line)
            for one in ledger.errors
        )
        return
    live = [gate for gate in ledger.gates if not (gate.handoff and gate.handoff.key == "ABANDON")]
    for gate in live:
        for rule, message, better in _advice(gate):
            place = gate.fields.get(better.partition(":")[0])
            yield Finding(
                ledger.file,
                "warn",
                gate.id,
                rule,
                message,
                place.line if place else gate.line,
                better,
            )
    unassigned = [gate for gate in live if not gate.by]
    if 2 * (runnable := sum(bool(gate.check) for gate in unassigned)) < len(unassigned):
        message = f"{runnable}/{len(unassigned)} gates are runnable, so most of this ledger rests on someone's word"
        yield Finding(
            ledger.file,
            "warn",
            None,
            "mostly-manual",
            message,
            None,
            "CHECK: <a command that observes it>",
        )
    for line in ledger.note_lines:
        message = "a nested box with no id is only a note, and is not counted"
        yield Finding(
            ledger.file, "warn", None, "box-without-id", message, line, "- [ ] <id>: <outcome>"
        )
    yield from (
        Finding(ledger.file, "warn", None, "not-read", one.message, one.line)
        for one in ledger.warnings
    )


def _advice(gate: Gate) -> Iterator[Advice]:
    if gate.placeholder:
        better = f"- [ ] {gate.id}: an outcome in your own words, such as: a refund leaves the balance unchanged"
        yield Advice(
            "placeholder", f"still holds {gate.placeholder}, so it is open and never run", better
        )
        return
    expect = gate.expect or ""
    if any(
        re.fullmatch(r"(?i)todo\b.*|tbd|n/a|manual|\.\.\.", value or "")
        for value in (gate.check, expect)
    ):
        yield Advice(
            "placeholder",
            "its CHECK or EXPECT is still to be written",
            "CHECK: <a real command, or none>",
        )
    if gate.check and check_rules.has_fixed_output(gate.check):
        message = "CHECK looks like a fixed-output command, so it observes nothing"
        yield Advice(
            "tautological-check", message, "CHECK: <a command that fails until the work is done>"
        )
    if re.fullmatch(_WEAK, expect, re.IGNORECASE):
        yield Advice(
            "weak-expect", f'"{expect}" also appears in failure output', expect_rules.sharper(gate)
        )
    if (regex := js_regex.parse(expect)) and re.fullmatch(
        r"[\w.~:@-]*(?:/[\w.~:@{}-]*)+", regex.pattern
    ):
        message = "EXPECT looks like a literal path, but is read as a regex"
        yield Advice("path-read-as-regex", message, f"EXPECT: /{expect_rules.escaped(expect)}/")
    if not gate.check and not gate.by:
        message = "is judged by hand; give it a command if one can judge it, or else say who looks"
        yield Advice("manual-gate", message, "BY: <a role, or human>")
    if not gate.check and re.search("[0-9]", gate.title):
        message = "states a number that nothing measures"
        yield Advice("unmeasured-number", message, "CHECK: <a command that measures the number>")
    if re.match(rf"(?:{_ACTIVITY})\b", gate.title, re.IGNORECASE):
        better = f"- [ ] {gate.id}: <what is true once this is done>"
        yield Advice("activity-not-outcome", "names an activity, not an outcome", better)
    if gate.check:
        yield from check_rules.advice(gate)
        yield from expect_rules.advice(gate)
