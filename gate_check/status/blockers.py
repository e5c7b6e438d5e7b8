"""What stands between a project and ALL MET.

A new kind is a function here, listed in FINDERS. It is given a status that has no blockers yet.
"""

from collections.abc import Callable, Iterator

from gate_check.base.errors import Problem
from gate_check.base.text import join_limited, one_line, shorten
from gate_check.coordination.wave_format import WaveState
from gate_check.evidence.state import GateStatus, State
from gate_check.ledger import layout
from gate_check.ledger.keys import PROTECT, TESTS
from gate_check.status.model import Blocker, Effect, ProjectStatus


def _gates(facts: ProjectStatus) -> Iterator[Blocker]:
    for status in facts.gates:
        if status.state.is_met:
            continue
        if status.was_red_before and facts.project.task_ledgers:
            continue  # it is no part of what was asked, and a note tells of it
        is_unrun = status.ledger.is_standing and not status.has_failed
        yield Blocker(
            Effect.HANDOFF if status.state.is_handoff else Effect.UNMET,
            status.id,
            status.state,
            status.reason,
            status.ledger.file,
            status.gate.line,
            suite=status.ledger.name,
            may_be_later_work=status.state is State.STALE or is_unrun,
            gate_status=status,
        )


def _requirements(facts: ProjectStatus) -> Iterator[Blocker]:
    """One that has gates here is answered for by them. A selection of gates answers for none."""
    if facts.gate_filter.is_partial and not facts.gate_filter.is_a_ci_job:
        return
    here = {*facts.project.ledgers, *facts.project.closed}
    for requirement in facts.requirements:
        elsewhere = [
            gate for gate in requirement.gates if gate.ledger not in here and not gate.state.is_met
        ]
        if requirement.handoff:
            effect = Effect.HANDOFF
            state = str(State.of_handoff(requirement.handoff))
            reason = requirement.handoff.reason
        elif requirement.is_uncovered:
            effect = Effect.UNMET
            state = "no gate"
            reason = f"has no gate: {shorten(one_line(requirement.text), 300)}"
            if requirement.is_plan_row:
                reason += f" (name one in its row, at {requirement.file}:{requirement.line})"
        elif elsewhere:
            effect = Effect.UNMET
            if all(gate.state.is_handoff for gate in elsewhere):
                effect = Effect.HANDOFF
            state = "unmet elsewhere"
            files = dict.fromkeys(gate.ledger.file for gate in elsewhere)
            reason = f"has a gate that is not met, in {join_limited(files)}"
        else:
            continue
        yield Blocker(
            effect,
            requirement.qualified_id,
            state,
            reason,
            requirement.file,
            requirement.line,
            heading="Requirements whose gates are in other ledgers",
            suite="request",
            requirement=requirement,
        )


def _waves(facts: ProjectStatus) -> Iterator[Blocker]:
    for scoped in facts.waves:
        wave = scoped.wave
        if wave.is_unfinished:
            effect = Effect.UNMET
            reason = wave.summary
        elif wave.state is WaveState.ABANDONED:
            effect = Effect.HANDOFF
            reason = wave.data["reason"]
        else:
            continue
        yield Blocker(
            effect,
            scoped.id,
            wave.state,
            reason,
            layout.waves_file(scoped.scope),
            heading="Unfinished waves",
            suite=scoped.scope,
        )


def _unexplained_changes(facts: ProjectStatus) -> Iterator[Blocker]:
    for disclosure in facts.disclosures:
        if not disclosure.needs_explaining:
            continue
        change = disclosure.change
        yield Blocker(
            Effect.UNMET if facts.strict else Effect.UNEXPLAINED,
            disclosure.id,
            change.kind,
            change.detail,
            disclosure.file,
            suite="contract",
            may_be_later_work=disclosure.is_after_finish and change.subject == PROTECT,
            disclosure=disclosure,
            asks_for_finish=disclosure.awaits_replay,
        )


def _due_replays(facts: ProjectStatus) -> Iterator[Blocker]:
    """There is nothing to replay until the gates are met."""
    if not facts.due_replays or any(
        map(_holds_up_a_replay, facts.gates if facts.is_finishing else facts.every_gate)
    ):
        return
    for due in facts.due_replays:
        reason = "the agreed tests have changed, and have not been replayed on these files"
        if due.timed_out:
            reason = (
                f"{join_limited(due.timed_out)} timed out with the agreed tests; give a longer "
                f"TIMEOUT:, or add `AMENDED: {TESTS} <why>` if they no longer apply"
            )
        yield Blocker(
            Effect.UNMET if facts.is_finishing else Effect.UNEXPLAINED,
            f"{due.ledger.name}:{TESTS}",
            "not replayed",
            reason,
            due.ledger.file,
            heading="Not replayed",
            suite="contract",
            asks_for_finish=True,
        )


def _holds_up_a_replay(status: GateStatus) -> bool:
    return status.state.is_unmet and not status.was_red_before


def _faults(facts: ProjectStatus) -> Iterator[Blocker]:
    return map(for_error, facts.faults)


def for_error(problem: Problem) -> Blocker:
    return Blocker(
        Effect.ERROR,
        f"{problem.file}:{problem.line or 1}",
        "does not parse",
        problem.message,
        problem.file,
        problem.line,
        suite="errors",
    )


FINDERS: list[Callable[[ProjectStatus], Iterator[Blocker]]] = [
    _gates,
    _requirements,
    _waves,
    _unexplained_changes,
    _due_replays,
    _faults,
]
