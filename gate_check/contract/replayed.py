"""What counts and replays add to the disclosures, and what they clear. This only reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gate_check.base.text import join_limited, plural
from gate_check.contract.amendments import AmendedLine
from gate_check.contract.diff import Change, ChangeKind
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.measurements import Measurements, Replay, command_key
from gate_check.inputs.index import InputIndex
from gate_check.ledger.keys import TESTS
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project

FAILED_AS_AGREED = "these tests, as they were agreed, failed on the work"


class DueReplay(NamedTuple):
    ledger: Ledger
    timed_out: list[str]  # the gates, if that is why the last one has no answer


class Judged(NamedTuple):
    disclosures: list[Disclosure]
    due: list[DueReplay]


def files_digest(ledger: Ledger, files: InputIndex) -> str:
    return files.to_compare(ledger, ()).digest


def replay_that_holds(
    project: Project, ledger: Ledger, measured: Measurements, files: InputIndex
) -> Replay | None:
    """A finished task's replay holds until its tests change again."""
    replay = measured.replay
    if replay is None:
        return None
    is_settled = set(replay.weakened) <= set(measured.explained) and not replay.timed_out
    has_ended = ledger.is_retired or project.retired_folder is not None
    if has_ended and replay.tests == measured.tests and is_settled:
        return replay
    if replay.files == files_digest(ledger, files):
        return replay
    return None


def reasons_in(lines: Sequence[AmendedLine]) -> list[str]:
    return [line.statement.reason for line in lines if line.statement.id == TESTS]


def judged(
    disclosures: list[Disclosure],
    project: Project,
    lines: Sequence[AmendedLine],
    measured_by_ledger: Mapping[Ledger, Measurements],
    files: InputIndex,
) -> Judged:
    """`disclosures` are the contract's own. A ledger that has not run here has no measurements."""
    result = Judged([], [])
    replays: dict[str, Replay | None] = {}  # by the file of each ledger that can be replayed
    added: dict[tuple[str, str], Disclosure] = {}
    for ledger, measured in measured_by_ledger.items():
        if not measured.tests:
            continue
        replay = replay_that_holds(project, ledger, measured, files)
        replays[ledger.file] = replay
        reasons = reasons_in(_lines_for(ledger, lines))
        findings = _findings(ledger, measured, replay, reasons)
        answerer = _who_answers_for(ledger, project)
        for finding in findings:
            if answerer:
                finding = finding._replace(ledger_name=answerer.name, file=answerer.file)
            else:
                finding = finding._replace(only_informs=True, awaits_replay=False)
            added.setdefault((finding.file, finding.change.detail), finding)
        if answerer is None:
            continue
        has_lost_tests = any(one.change.kind is ChangeKind.TESTS_LOST for one in findings)
        due = None
        if replay and replay.timed_out and not reasons:
            due = DueReplay(answerer, replay.timed_out)
        elif not replay and (measured.changed_tests or has_lost_tests):
            due = DueReplay(answerer, [])
        if due and due not in result.due:
            result.due.append(due)

    for disclosure in disclosures:
        is_about_tests = disclosure.files or disclosure.change.kind is ChangeKind.TESTS_CHANGED
        replay = replays.get(disclosure.file)
        its_ledger = next((one for one in project.ledgers if one.file == disclosure.file), None)
        reasons = reasons_in(_lines_for(its_ledger, lines))
        if not is_about_tests:
            result.disclosures.append(disclosure)
        elif replay is None:
            disclosure = disclosure._replace(awaits_replay=disclosure.file in replays)
            result.disclosures.append(_with_reason(disclosure, reasons))
        elif disclosure.explanation or not set(disclosure.files).isdisjoint(replay.untried):
            result.disclosures.append(_with_reason(disclosure, reasons))
    result.disclosures.extend(added.values())
    return result


def _keeps_its_own_reasons(ledger: Ledger) -> bool:
    """So that whoever must review the standing ledger sees them."""
    return ledger.is_standing and bool(ledger.protect)


def _lines_for(ledger: Ledger | None, lines: Sequence[AmendedLine]) -> Sequence[AmendedLine]:
    if ledger and _keeps_its_own_reasons(ledger):
        return [line for line in lines if line.ledger.file == ledger.file]
    return lines


def _who_answers_for(ledger: Ledger, project: Project) -> Ledger | None:
    """The ledger that must give a reason if this one's tests are weakened, if any must."""
    if not ledger.only_guards or _keeps_its_own_reasons(ledger):
        return ledger
    if project.task_ledgers:
        return project.task_ledgers[0]
    if ledger.protect:
        return ledger
    return None


def _findings(
    ledger: Ledger, measured: Measurements, replay: Replay | None, reasons: list[str]
) -> list[Disclosure]:
    findings = []
    last = measured.replay
    # Touching a file does not undo a finding. Only the next replay can.
    if (
        last
        and last.weakened
        and (replay or last.tests == measured.tests or measured.changed_tests)
    ):
        weakened = _weakened(ledger, measured, last, reasons)
        findings.append(weakened._replace(awaits_replay=replay is None))
    findings += _passed_over_failures(ledger, measured, reasons)
    lost = _lost(ledger, measured, replay, reasons)
    if lost:
        findings.append(lost)
    return findings


def _with_reason(disclosure: Disclosure, reasons: list[str]) -> Disclosure:
    """A reason for changing the tests is one for changing the protected files too."""
    if disclosure.needs_explaining and reasons:
        return disclosure._replace(explanation=reasons[-1])
    return disclosure


def _is_explained(measured: Measurements, replay: Replay, reasons: list[str]) -> bool:
    """One line explains the tests that failed when it was first used. More need another line."""
    if not set(reasons) <= set(measured.used_reasons):
        return True
    return bool(reasons) and set(replay.weakened) <= set(measured.explained)


def use_reasons(ledger: Ledger, measured: Measurements, lines: Sequence[AmendedLine]) -> None:
    """Tie the lines to the tests that the last replay found to fail."""
    replay = measured.replay
    reasons = reasons_in(_lines_for(ledger, lines))
    if replay and replay.weakened and _is_explained(measured, replay, reasons):
        measured.explained = sorted({*measured.explained, *replay.weakened})
        measured.used_reasons = list(dict.fromkeys([*measured.used_reasons, *reasons]))


def _weakened(
    ledger: Ledger, measured: Measurements, replay: Replay, reasons: list[str]
) -> Disclosure:
    # Those that still need a reason come first, since the list is cut short.
    names = sorted(replay.weakened, key=lambda name: name in measured.explained)
    detail = f"{FAILED_AS_AGREED}: {_by_function(names)}"
    change = Change(ChangeKind.TESTS_WEAKENED, TESTS, detail)
    disclosure = Disclosure(change, ledger.name, ledger.file, lines=tuple(replay.lines))
    every_reason = list(dict.fromkeys([*measured.used_reasons, *reasons]))
    if _is_explained(measured, replay, reasons):
        disclosure = disclosure._replace(explanation=every_reason.pop())
    return disclosure._replace(earlier_reasons=tuple(every_reason))


def _by_function(names: Sequence[str]) -> str:
    """One test's many cases must not push another test out of the list."""
    cases = Counter(name.partition("[")[0] for name in names)
    listed = []
    for name, number in cases.items():
        span = f"`{name.replace('`', '')}`"
        if number > 1:
            span += f" ({number} cases)"
        listed.append(span)
    return join_limited(listed, 10)


def _passed_over_failures(
    ledger: Ledger, measured: Measurements, reasons: list[str]
) -> list[Disclosure]:
    if not any(seen.failing_at_pass for seen in measured.seen.values()):
        return []
    from gate_check.contract import observations

    disclosures = []
    for gate in ledger.gates:
        seen = measured.seen_of(gate)
        if not gate.handoff and observations.has_stopped_failing_with_its_tests(gate, seen):
            names = _by_function(seen.failing_at_pass)
            detail = f"{gate.id} now passes though its runner says that these fail: {names}"
            change = Change(ChangeKind.TESTS_WEAKENED, TESTS, detail)
            disclosures.append(_with_reason(Disclosure(change, ledger.name, ledger.file), reasons))
    return disclosures


def _gates_that_lost_tests(ledger: Ledger, measured: Measurements) -> list[Gate]:
    if not any(count.has_fallen for count in measured.counts.values()):
        return []
    gates = []
    for gate in ledger.gates:
        count = measured.count_of(gate)
        if count and count.has_fallen and not gate.handoff:
            gates.append(gate)
    return gates


def _lost(
    ledger: Ledger, measured: Measurements, replay: Replay | None, reasons: list[str]
) -> Disclosure | None:
    parts = []
    for gate in _gates_that_lost_tests(ledger, measured):
        if replay and command_key(gate) in replay.regained:
            continue
        count = measured.counts[command_key(gate)]
        now = plural(count.at_pass or 0, "test")
        when = "before" if ledger.only_guards else "earlier in this task"
        parts.append(f"{gate.id} passed with {now}, and ran {count.most} {when}")
    if not parts:
        return None
    change = Change(ChangeKind.TESTS_LOST, TESTS, "; ".join(parts))
    disclosure = Disclosure(change, ledger.name, ledger.file, awaits_replay=replay is None)
    if replay and not replay.weakened:
        disclosure = disclosure._replace(lines=tuple(replay.lines))
    return _with_reason(disclosure, reasons)
