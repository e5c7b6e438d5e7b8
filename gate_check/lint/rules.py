"""Advice on a ledger: unlazy's rules first, in its order, then those for CHECK and EXPECT."""

import re
from typing import NamedTuple

from gate_check.base import js_regex
from gate_check.ledger.model import Gate, Ledger
from gate_check.lint import (
    check_rules,
    expect_rules,
    formatters,
    git_rules,
    never_passes,
    numbers,
    snapshots,
    unknown_keys,
)
from gate_check.lint.advice import Advice

_WEAK_EXPECT = (
    "ok|okay|done|pass|passed|success|successful|succeeded|complete|completed|finished"
    "|yes|true|0|good|fine|working"
)
_ACTIVITY = (
    "work(?:ing)? on|improve|enhance|handle|support|ensure|make sure|try|attempt"
    "|look (?:at|into)|investigate|consider|review|refactor|clean ?up|polish|update|tidy"
    "|address|deal with|add support"
)
_UNWRITTEN = r"(?i)todo\b.*|tbd|n/a|manual|\.\.\."
_PATH = r"[\w.~:@-]*(?:/[\w.~:@{}-]*)+"

# The rules for a check that succeeds whether or not the work is done.
CANNOT_FAIL = frozenset({"tautological-check", "hidden-exit-status"})
_MAY_PASS_WRONGLY = frozenset(
    {
        "error-as-absence",
        "matches-anything",
        "count-as-substring",
        "unknown-key",
        "rewrites-snapshots",
    }
)
_MAY_NEVER_PASS = frozenset(
    {"never-passes", "prose-expect", "dollar-without-m", "path-read-as-regex"}
)
# These do not fail `--strict`, since the check may be just what its author meant.
_NOTES = frozenset({"misses-commits", "ignored-script"})
_MATTER = CANNOT_FAIL | _NOTES | _MAY_PASS_WRONGLY | _MAY_NEVER_PASS | {"side-effect"}


class Finding(NamedTuple):
    file: str
    level: str
    gate: str | None
    rule: str
    message: str
    line: int | None
    better: str | None = None


def lint(ledger: Ledger) -> list[Finding]:
    """A ledger's parse errors if it has any, or else the advice on it."""
    return _on_meaning(ledger) + _on_formatters(ledger)


def _on_formatters(ledger: Ledger) -> list[Finding]:
    """These are notes, since a project may well have no formatter."""
    if ledger.errors:
        return []
    findings = []
    for value, advice in formatters.advise(ledger):
        gate_id = value.gate.id if value.gate else None
        line = value.field.line
        better = advice.better or None
        findings.append(
            Finding(ledger.file, "note", gate_id, advice.rule, advice.message, line, better)
        )
    return findings


def _on_meaning(ledger: Ledger) -> list[Finding]:
    file = ledger.file
    if ledger.errors:
        return [
            Finding(file, "error", None, "parse", error.message, error.line)
            for error in ledger.errors
        ]

    findings = []
    live_gates = [gate for gate in ledger.gates if not _is_abandoned(gate)]
    ignored_scripts = git_rules.ignored_scripts(ledger, live_gates)
    for gate in live_gates:
        own_advice = _advise(gate)
        if gate in ignored_scripts:
            own_advice.append(ignored_scripts[gate])
        for advice in own_advice:
            level = "note" if advice.rule in _NOTES else "warn"
            line = _line_to_replace(gate, advice)
            better = formatters.protected(advice.better)
            findings.append(
                Finding(file, level, gate.id, advice.rule, advice.message, line, better)
            )
        for line, message, better in unknown_keys.find(ledger, gate):
            better = formatters.protected(better)
            findings.append(Finding(file, "warn", gate.id, "unknown-key", message, line, better))

    unassigned = [gate for gate in live_gates if not gate.by]
    runnable = [gate for gate in unassigned if gate.check]
    if 2 * len(runnable) < len(unassigned):
        message = (
            f"{len(runnable)}/{len(unassigned)} gates are runnable, "
            "so most of this ledger rests on someone's word"
        )
        better = "CHECK: <a command that observes it>"
        findings.append(Finding(file, "warn", None, "mostly-manual", message, None, better))

    for line in ledger.note_lines:
        message = "a nested box with no id is only a note, and is not counted"
        better = "- [ ] <id>: <outcome>"
        findings.append(Finding(file, "warn", None, "box-without-id", message, line, better))

    for warning in ledger.warnings:
        findings.append(Finding(file, "warn", None, "not-read", warning.message, warning.line))
    return findings


def that_matter(ledger: Ledger) -> list[Finding]:
    """The findings that bear on what a run shows, as opposed to those on style."""
    return [finding for finding in _on_meaning(ledger) if finding.rule in _MATTER]


def cannot_fail(ledger: Ledger) -> list[Finding]:
    return [finding for finding in _on_meaning(ledger) if finding.rule in CANNOT_FAIL]


def _is_abandoned(gate: Gate) -> bool:
    return gate.handoff is not None and gate.handoff.key == "ABANDON"


def _line_to_replace(gate: Gate, advice: Advice) -> int:
    """The line of the key that the advice rewrites, or else that of the gate."""
    key = advice.better.partition(":")[0]
    if key in gate.fields:
        return gate.fields[key].line
    return gate.line


def _advise(gate: Gate) -> list[Advice]:
    placeholder = gate.placeholder
    if placeholder:
        message = f"still holds {placeholder}, so it is open and never run"
        better = (
            f"- [ ] {gate.id}: an outcome in your own words, "
            "such as: a refund leaves the balance unchanged"
        )
        return [Advice("placeholder", message, better)]

    check = gate.check or ""
    expect = gate.expect or ""
    advice = []
    if re.fullmatch(_UNWRITTEN, check) or re.fullmatch(_UNWRITTEN, expect):
        message = "its CHECK or EXPECT is still to be written"
        advice.append(Advice("placeholder", message, "CHECK: <a real command, or none>"))

    if check and check_rules.has_fixed_output(check):
        message = "CHECK looks like a fixed-output command, so it observes nothing"
        better = "CHECK: <a command that fails until the work is done>"
        advice.append(Advice("tautological-check", message, better))

    if re.fullmatch(_WEAK_EXPECT, expect, re.IGNORECASE):
        message = f'"{expect}" also appears in failure output'
        advice.append(Advice("weak-expect", message, expect_rules.stricter_expect(gate)))

    regex = js_regex.parse(expect)
    if regex and re.fullmatch(_PATH, regex.pattern):
        message = "EXPECT looks like a literal path, but is read as a regex"
        better = f"EXPECT: /{expect_rules.escaped(expect)}/"
        advice.append(Advice("path-read-as-regex", message, better))

    if not check and not gate.by:
        message = "is judged by hand; give it a command if one can judge it, or else say who looks"
        advice.append(Advice("manual-gate", message, "BY: <a role, or human>"))

    if not check and numbers.states_a_quantity(gate.title):
        message = "states a number that nothing measures"
        better = "CHECK: <a command that measures the number>"
        advice.append(Advice("unmeasured-number", message, better))

    if re.match(rf"(?:{_ACTIVITY})\b", gate.title, re.IGNORECASE):
        better = f"- [ ] {gate.id}: <what is true once this is done>"
        advice.append(Advice("activity-not-outcome", "names an activity, not an outcome", better))

    if check:
        advice += check_rules.advise(gate)
        advice += snapshots.advise(check)
        advice += never_passes.advise(gate)
        advice += expect_rules.advise(gate)
    misses_commits = git_rules.misses_commits(gate)
    if misses_commits:
        advice.append(misses_commits)
    return advice
