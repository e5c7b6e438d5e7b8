"""How each gate stands, in a word, and the verdict's line that counts those words."""

from collections import Counter
from enum import StrEnum

from gate_check.base.text import join_limited, plural
from gate_check.evidence.state import State
from gate_check.ledger import layout
from gate_check.render import request_sections
from gate_check.render.document import Label, Line, Tone, Words
from gate_check.render.report import GateReport, Report, worth_a_look
from gate_check.status.model import Effect, ProjectStatus, Verdict

_LONGEST_TITLE = 120
_NO_TASK = "no task is under way"
_VERDICTS = {
    Verdict.MET: Label("ALL MET", Tone.GOOD),
    Verdict.PARTIAL: Label("PARTIAL", Tone.CAUTION),
    Verdict.UNMET: Label("UNMET", Tone.BAD),
    Verdict.HANDOFF: Label("HANDOFF REQUIRED", Tone.CAUTION),
    Verdict.ERROR: Label("ERROR", Tone.BAD),
}


class GateWord(StrEnum):
    """In the order in which they are counted."""

    UNMET = "unmet"
    STALE = "stale"
    BLOCKED = "blocked"
    ABANDONED = "abandoned"
    RED_BEFORE = "red before this work"
    PROVEN = "proven"
    PASSED = "passed"
    GUARD = "regression guard"
    ATTESTED = "attested"
    RELAYED = "attested (relayed)"

    @property
    def label(self) -> Label:
        if self in (GateWord.UNMET, GateWord.STALE):
            return Label(self, Tone.BAD)
        if self in (GateWord.BLOCKED, GateWord.ABANDONED, GateWord.RED_BEFORE, GateWord.RELAYED):
            return Label(self, Tone.CAUTION)
        return Label(self, Tone.GOOD)


def of(gate: GateReport) -> GateWord:
    state = gate.status.state
    if state is State.STALE or state.is_handoff:
        return GateWord(state)
    if gate.status.was_red_before:
        return GateWord.RED_BEFORE
    if state is State.OPEN or gate.why_unmet:
        return GateWord.UNMET
    if state is State.ATTESTED:
        if gate.relayed:
            return GateWord.RELAYED
        return GateWord.ATTESTED
    if gate.status.gate.regression:
        return GateWord.GUARD
    if gate.is_proven:
        return GateWord.PROVEN
    return GateWord.PASSED


def verdict(status: ProjectStatus) -> Label:
    if status.verdict is Verdict.PARTIAL and not status.project.ledgers:
        if status.project.base:
            return Label("NOTHING TO CHECK", Tone.CAUTION)
        return Label("NO OPEN LEDGER", Tone.CAUTION)
    label = _VERDICTS[status.verdict]
    if status.verdict is Verdict.MET and status.unexplained:
        return label._replace(tone=Tone.CAUTION)
    return label


def summary(report: Report) -> Line:
    """What decides the verdict comes first, so that the line never argues with itself."""
    status = report.status
    if has_no_task(status):
        return [_NO_TASK]
    gates = _gate_counts(report)
    if report.requirements:
        gates = f"{request_sections.counts(report)}; {plural(len(report.gates), 'gate')}: {gates}"
    obstacles = _other_obstacles(status)
    if status.verdict in (Verdict.MET, Verdict.PARTIAL):
        clauses = [", but ".join(filter(None, [gates, obstacles]))]
    elif status.errors or status.met == len(status.gates):
        clauses = [obstacles, gates]
    else:
        clauses = [gates, obstacles]
    explained = sum(disclosure.explanation is not None for disclosure in status.disclosures)
    if explained:
        clauses.append(f"{plural(explained, 'change')} explained")
    only_told = sum(one.only_informs and not one.explanation for one in status.disclosures)
    if only_told:
        clauses.append(f"{plural(only_told, 'change')} to the tests with no reason")
    looks = len(worth_a_look(report))
    if looks:
        clauses.append(f"{plural(looks, 'thing')} worth a look")
    line: Line = ["; ".join(filter(None, clauses)) or _nothing_to_count(status)]
    title = title_of_task(status)
    if title:
        line += [" (task: ", Words(title, _LONGEST_TITLE), ")"]
    return line


def _nothing_to_count(status: ProjectStatus) -> str:
    if status.project.ledgers:
        return "this shard has no gate"
    if status.project.base:
        return "no gate guards this branch, and it brings none"
    return _NO_TASK


def has_no_task(status: ProjectStatus) -> bool:
    """Whether its only error is that no ledger was found."""
    return not status.project.ledgers and [error.file for error in status.errors] == [None]


def _gate_counts(report: Report) -> str:
    counts = Counter(of(gate) for gate in report.gates)
    counted = []
    for word in GateWord:
        if not counts[word]:
            continue
        if word is GateWord.GUARD:
            counted.append(plural(counts[word], word))
        else:
            counted.append(f"{counts[word]} {word}")
    return ", ".join(counted)


def _other_obstacles(status: ProjectStatus) -> str:
    errors = 0
    unexplained = 0
    not_replayed = 0
    others = 0
    for blocker in status.blockers:
        if blocker.effect is Effect.ERROR:
            errors += 1
        elif blocker.disclosure and blocker.disclosure.awaits_replay:
            not_replayed += 1
        elif blocker.disclosure:
            unexplained += 1
        elif not blocker.gate_status and not blocker.requirement:
            others += 1
    counted = []
    if errors:
        counted.append(plural(errors, "error"))
    if unexplained:
        counted.append(f"{plural(unexplained, 'change')} unexplained")
    if not_replayed:
        counted.append(f"{plural(not_replayed, 'change')} to the tests not yet checked")
    if others:
        counted.append(f"{plural(others, 'other thing')} in the way")
    return ", ".join(counted)


def title_of_task(status: ProjectStatus) -> str:
    """That of `GATES.md`, or with no such ledger, those of the others."""
    ledgers = status.project.task_ledgers
    roots = [ledger for ledger in ledgers if ledger.path.name == layout.ROOT_LEDGER]
    titles = [ledger.subject for ledger in roots or ledgers]
    return join_limited(dict.fromkeys(filter(None, titles)), 2)
