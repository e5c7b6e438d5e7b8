"""The next step, as a pure function of the facts. `next` prints it, and `loop` carries it out."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from gate_check.base.text import join_limited

MOST_ATTEMPTS = 5
MOST_REPEATS = 3
MOST_RUNS_CHANGING_INPUTS = 2
MOST_PLANS = 3


class Decision(StrEnum):
    PLAN = "plan"
    CONTINUE = "continue"
    VERIFY = "verify"
    WAIT = "wait"
    RECOVER = "recover"
    HANDOFF = "handoff"
    CLOSEOUT = "closeout"

    @property
    def is_final(self) -> bool:
        return self in (Decision.HANDOFF, Decision.CLOSEOUT)


class Step(NamedTuple):
    decision: Decision
    reason: str
    ledger: str | None = None
    role: str | None = None  # of the worker to launch, if the step needs one
    is_at_a_limit: bool = False  # for a handoff: a person's note would lift it


@dataclass(frozen=True)
class LedgerFacts:
    """What is known of a ledger that is not yet all met, or whose worker broke a rule."""

    name: str
    ready: bool = True  # nothing that it needs is unfinished, and it has open gates of its own
    only_stale: bool = False
    only_placeholders: bool = False
    needs_run: bool = False  # it has checks that have not run on the present files
    failing: bool = False  # a check failed, or a review rejected it
    reviewer: str | None = None  # the role for its next review
    obstacle: str | None = None  # what only a person can remove
    violation: str | None = None  # the rule that a worker broke, and the remedy
    is_sent_back: bool = False  # its gates are met, but the closeout found a fault
    attempts: int = 0
    repeats: int = 0  # attempts in a row that ended in the same failure
    runs_changing_inputs: int = 0  # in a row
    worker_died: bool = False
    in_flight: bool = False
    can_join: bool = True  # it can be worked beside the workers that are alive

    @property
    def failed_on_present_files(self) -> bool:
        return self.failing and not self.needs_run

    @property
    def why_stopped(self) -> str | None:
        """Why the loop does no more for this ledger, if a limit or an obstacle stops it."""
        if self.violation:
            return self.violation
        if self.runs_changing_inputs >= MOST_RUNS_CHANGING_INPUTS:
            return (
                f"{self.runs_changing_inputs} runs in a row changed their own inputs; "
                "have git ignore the files that they write, or exclude them with `INPUTS: !file`"
            )
        return self.limit_reached or self.obstacle

    @property
    def limit_reached(self) -> str | None:
        if self.failed_on_present_files and self.repeats >= MOST_REPEATS:
            return f"{self.repeats} attempts ended in the same failure"
        if self.failed_on_present_files and self.attempts >= MOST_ATTEMPTS:
            return f"all {MOST_ATTEMPTS} attempts are spent"
        return None


@dataclass(frozen=True)
class Situation:
    ledgers: tuple[LedgerFacts, ...] = ()  # in work order
    planning_role: str | None = None  # the role that the plan needs next
    plans: int = 0
    all_met: bool = False
    uncovered: tuple[str, ...] = ()  # the requirements that have no gate
    other_blockers: tuple[str, ...] = ()  # what is unmet, and is no gate
    workers: int = 0  # the loop's own, alive
    others_at_work: bool = False  # someone else's lease, or an unfinished wave
    most_workers: int = 1
    stalled: bool = False
    out_of_launches: bool = False


def decide(situation: Situation) -> Step:
    step = _first_match(situation)
    if not step.role or not situation.out_of_launches:
        return step
    if situation.workers:
        return Step(Decision.WAIT, "no more launches are allowed")
    return Step(Decision.HANDOFF, "--max-launches is spent", is_at_a_limit=True)


def _first_match(situation: Situation) -> Step:
    """The rules, in order of priority."""
    available = [
        ledger for ledger in situation.ledgers if not ledger.in_flight and not ledger.why_stopped
    ]
    ready = [ledger for ledger in available if ledger.ready and ledger.can_join]
    stale = [ledger for ledger in available if ledger.only_stale]
    template = None
    if ready and ready[0].only_placeholders:
        template = ready[0].name
    needs_plan = bool(situation.planning_role or template)
    has_fault = any(ledger.violation or ledger.is_sent_back for ledger in situation.ledgers)

    if needs_plan and not situation.workers:
        return _plan(situation, template)
    if situation.all_met and not situation.workers and not has_fault:
        return Step(Decision.CLOSEOUT, "every gate is met on the present files")
    if situation.workers or situation.others_at_work:
        if situation.stalled:
            return Step(Decision.RECOVER, "nothing has moved", _first_in_flight(situation))
        if situation.workers >= situation.most_workers or needs_plan or not ready:
            return Step(Decision.WAIT, "a worker is at work", _first_in_flight(situation))
    if ready:
        return _work_on(ready[0], stalled=situation.stalled)
    if stale:
        runnable = [ledger for ledger in stale if ledger.needs_run]
        return _verify((runnable or stale)[0], "only stale gates are left")
    if situation.uncovered and not any(ledger.violation for ledger in situation.ledgers):
        return _plan(situation, None)
    is_at_a_limit = any(
        ledger.limit_reached or ledger.runs_changing_inputs >= MOST_RUNS_CHANGING_INPUTS
        for ledger in situation.ledgers
    )
    return Step(Decision.HANDOFF, _why_stuck(situation), is_at_a_limit=is_at_a_limit)


def _plan(situation: Situation, template: str | None) -> Step:
    """`template` names the ledger that is next in order, if it holds only placeholders."""
    if situation.plans >= MOST_PLANS and situation.planning_role != "plan-critic":
        reason = f"{situation.plans} tries gave no usable plan"
        return Step(Decision.HANDOFF, reason, is_at_a_limit=True)
    if template:
        reason = "it has only placeholders"
    elif not situation.planning_role:
        reason = f"{situation.uncovered[0]} has no gate"
    else:
        reason = "there is no accepted plan for this task"
    if situation.planning_role:
        return Step(Decision.PLAN, reason, None, situation.planning_role)
    return Step(Decision.PLAN, reason, template, "planner")


def _work_on(ledger: LedgerFacts, *, stalled: bool) -> Step:
    if stalled:
        return Step(Decision.RECOVER, "nothing has moved", ledger.name, "recovery")
    if ledger.worker_died and ledger.failed_on_present_files:
        return Step(Decision.RECOVER, "its worker died", ledger.name, "recovery")
    if ledger.needs_run:
        return _verify(ledger, "it has not run since its files changed")
    if not ledger.failing:
        return _verify(ledger, "only its reviews are left")
    if ledger.is_sent_back:
        return Step(Decision.CONTINUE, "the closeout found a fault", ledger.name, "implementer")
    if ledger.repeats == MOST_REPEATS - 1:
        reason = "it has failed twice in the same way"
        return Step(Decision.CONTINUE, reason, ledger.name, "recovery")
    return Step(Decision.CONTINUE, "it has open gates", ledger.name, "implementer")


def _verify(ledger: LedgerFacts, reason: str) -> Step:
    """Checks come before reviews."""
    if ledger.needs_run:
        return Step(Decision.VERIFY, reason, ledger.name)
    return Step(Decision.VERIFY, reason, ledger.name, ledger.reviewer)


def _first_in_flight(situation: Situation) -> str | None:
    for ledger in situation.ledgers:
        if ledger.in_flight:
            return ledger.name
    return None


def _why_stuck(situation: Situation) -> str:
    names_by_reason = defaultdict(list)
    for ledger in situation.ledgers:
        if ledger.why_stopped:
            names_by_reason[ledger.why_stopped].append(ledger.name)
    reasons = [f"{join_limited(names)}: {reason}" for reason, names in names_by_reason.items()]
    reasons += situation.other_blockers
    return "; ".join(reasons[:5]) or "only handoffs are left"
