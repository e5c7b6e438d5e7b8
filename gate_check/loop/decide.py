"""The next step, as a pure function of the facts. `next` prints it, and `loop` carries it out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from gate_check.base.text import join_limited

MOST_ATTEMPTS = 5
MOST_REPEATS = 3
MOST_SPOILED_RUNS = 2
MOST_PLANS = 3


@dataclass(frozen=True)
class Item:
    """A ledger that is not yet all met, or that a worker has wronged."""

    name: str
    ready: bool = True  # nothing that it needs is unfinished, and it has open gates of its own
    only_stale: bool = False
    only_placeholders: bool = False
    unrun: bool = False  # it has checks that have not run on the present files
    failing: bool = False  # a check failed, or a review rejected it
    reviewer: str | None = None  # the role for its next review
    obstacle: str | None = None  # what only a person can lift
    offence: str | None = None
    attempts: int = 0
    repeats: int = 0  # attempts in a row that ended in the same failure
    spoiled: int = 0
    worker_died: bool = False
    in_flight: bool = False
    can_join: bool = True  # it can be worked beside the workers that are alive

    @property
    def limit(self) -> str | None:
        if self.offence:
            return self.offence
        if self.spoiled >= MOST_SPOILED_RUNS:
            return f"{self.spoiled} runs in a row changed their own inputs; exclude those files with `INPUTS: !file`"
        if self.failing and not self.unrun and self.repeats >= MOST_REPEATS:
            return f"{self.repeats} attempts ended in the same failure"
        if self.failing and not self.unrun and self.attempts >= MOST_ATTEMPTS:
            return f"all {MOST_ATTEMPTS} attempts are spent"
        return None


@dataclass(frozen=True)
class Situation:
    items: tuple[Item, ...] = ()  # in work order
    planning: str | None = None  # the role that the plan needs next
    plans: int = 0
    all_met: bool = False
    workers: int = 0  # the loop's own, alive
    others_at_work: bool = False  # someone else's lease, or an unfinished wave
    slots: int = 1
    stalled: bool = False
    out_of_launches: bool = False


class Step(NamedTuple):
    decision: str
    reason: str
    ledger: str | None = None
    role: str | None = None


def decide(now: Situation) -> Step:
    step = _first_match(now)
    if step.role and now.out_of_launches:
        return (
            Step("wait", "no more launches are allowed")
            if now.workers
            else Step("handoff", "--max-launches is spent")
        )
    return step


def _first_match(now: Situation) -> Step:
    is_busy = bool(now.workers) or now.others_at_work
    free = [one for one in now.items if not (one.in_flight or one.limit or one.obstacle)]
    in_hand = next((one for one in free if one.ready and one.can_join), None)
    stale = [one for one in free if one.only_stale]
    to_plan = in_hand.name if in_hand and in_hand.only_placeholders else None
    if (now.planning or to_plan) and not now.workers:
        if now.plans >= MOST_PLANS and now.planning != "plan-critic":
            return Step("handoff", f"{now.plans} tries gave no usable plan")
        reason = (
            "it has only placeholders" if to_plan else "there is no accepted plan for this task"
        )
        return Step("plan", reason, None if now.planning else to_plan, now.planning or "planner")
    if now.all_met and not now.workers and not any(one.offence for one in now.items):
        return Step("closeout", "every gate is met on the present files")
    if not (in_hand or stale or is_busy):
        return Step("handoff", _why_stuck(now.items))
    if is_busy and (
        now.workers >= now.slots or now.planning or to_plan or not in_hand or now.stalled
    ):
        if not now.stalled:
            return Step(
                "wait",
                "a worker is at work",
                next((one.name for one in now.items if one.in_flight), None),
            )
        return Step(
            "recover",
            "nothing has moved",
            next((one.name for one in now.items if one.in_flight), None),
        )
    if not in_hand:
        return _verify(
            next((one for one in stale if one.unrun), stale[0]), "only stale gates are left"
        )
    if now.stalled or (in_hand.worker_died and in_hand.failing and not in_hand.unrun):
        return Step(
            "recover",
            "nothing has moved" if now.stalled else "its worker died",
            in_hand.name,
            "recovery",
        )
    if in_hand.unrun or not in_hand.failing:
        reason = (
            "it has not run since its files changed"
            if in_hand.unrun
            else "only its reviews are left"
        )
        return _verify(in_hand, reason)
    if in_hand.repeats == MOST_REPEATS - 1:
        return Step("continue", "it has failed twice in the same way", in_hand.name, "recovery")
    return Step("continue", "it has open gates", in_hand.name, "implementer")


def _why_stuck(items: tuple[Item, ...]) -> str:
    by_reason = defaultdict(list)
    for item in items:
        if why := item.limit or item.obstacle:
            by_reason[why].append(item.name)
    return (
        "; ".join(f"{join_limited(names)}: {why}" for why, names in list(by_reason.items())[:5])
        or "only handoffs are left"
    )


def _verify(item: Item, reason: str) -> Step:
    return Step("verify", reason, item.name, None if item.unrun else item.reviewer)
