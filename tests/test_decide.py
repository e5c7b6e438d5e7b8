import pytest

from gate_check.loop.decide import LedgerFacts, Situation, decide

BUSY = LedgerFacts("busy", failing=True, in_flight=True)
FAILING = LedgerFacts("b", failing=True)
HANDOFF = ("handoff", None, None)
CLOSEOUT = ("closeout", None, None)
WAIT = ("wait", None, None)
WAIT_FOR_BUSY = ("wait", "busy", None)


def ledger(**facts):
    return LedgerFacts("a", **facts)


def case(name, expected, *ledgers, **facts):
    return pytest.param(Situation(ledgers, **facts), expected, id=name)


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        case("no plan", ("plan", None, "planner"), planning_role="planner"),
        case(
            "a plan comes before closeout",
            ("plan", None, "planner"),
            planning_role="planner",
            all_met=True,
        ),
        case(
            "the last draft is still criticised",
            ("plan", None, "plan-critic"),
            planning_role="plan-critic",
            plans=3,
        ),
        case("plans are spent", HANDOFF, planning_role="planner", plans=3),
        case("the planner works alone", WAIT, planning_role="planner", workers=1, most_workers=2),
        case("only placeholders", ("plan", "a", "planner"), ledger(only_placeholders=True)),
        case("all met", CLOSEOUT, all_met=True),
        case(
            "no limit stops a closeout", CLOSEOUT, all_met=True, stalled=True, out_of_launches=True
        ),
        case("all met while a worker runs", WAIT, all_met=True, workers=1),
        case(
            "all met with a violation",
            HANDOFF,
            ledger(ready=False, violation="weakened"),
            all_met=True,
        ),
        case("nothing to do", HANDOFF),
        case("an obstacle", HANDOFF, ledger(obstacle="waiting for approval")),
        case("attempts are spent", HANDOFF, ledger(failing=True, attempts=5)),
        case("the same failure three times", HANDOFF, ledger(failing=True, repeats=3)),
        case(
            "runs change their inputs",
            HANDOFF,
            ledger(only_stale=True, ready=False, needs_run=True, runs_changing_inputs=2),
        ),
        case("launches are spent", HANDOFF, ledger(failing=True), out_of_launches=True),
        case("its own worker runs", WAIT_FOR_BUSY, BUSY, workers=1),
        case("someone else is at work", WAIT_FOR_BUSY, BUSY, others_at_work=True),
        case("no room for a second worker", WAIT_FOR_BUSY, BUSY, FAILING, workers=1),
        case(
            "a second ledger cannot join",
            WAIT_FOR_BUSY,
            BUSY,
            LedgerFacts("b", failing=True, can_join=False),
            workers=1,
            most_workers=2,
        ),
        case(
            "a second ledger joins",
            ("continue", "b", "implementer"),
            BUSY,
            FAILING,
            workers=1,
            most_workers=2,
        ),
        case("a worker has stalled", ("recover", "busy", None), BUSY, workers=1, stalled=True),
        case(
            "its worker died", ("recover", "a", "recovery"), ledger(failing=True, worker_died=True)
        ),
        case(
            "stalled with no worker",
            ("recover", "a", "recovery"),
            ledger(failing=True),
            stalled=True,
        ),
        case("its files have changed", ("verify", "a", None), ledger(failing=True, needs_run=True)),
        case(
            "the last attempt is still run",
            ("verify", "a", None),
            ledger(failing=True, needs_run=True, attempts=5),
        ),
        case("only a review is left", ("verify", "a", "qa"), ledger(reviewer="qa")),
        case(
            "the last attempt is still reviewed",
            ("verify", "a", "qa"),
            ledger(reviewer="qa", attempts=5),
        ),
        case(
            "a stale check",
            ("verify", "a", None),
            ledger(ready=False, only_stale=True, needs_run=True),
        ),
        case(
            "a stale review",
            ("verify", "a", "qa"),
            ledger(ready=False, only_stale=True, reviewer="qa"),
        ),
        case(
            "open gates come before stale ones",
            ("continue", "b", "implementer"),
            ledger(ready=False, only_stale=True),
            FAILING,
        ),
        case(
            "a violation stops one ledger only",
            ("continue", "b", "implementer"),
            ledger(violation="weakened"),
            FAILING,
        ),
        case(
            "different failures",
            ("continue", "a", "implementer"),
            ledger(failing=True, attempts=4, repeats=1),
        ),
        case(
            "the same failure twice",
            ("continue", "a", "recovery"),
            ledger(failing=True, attempts=2, repeats=2),
        ),
    ],
)
def test_the_decision_table(situation, expected):
    step = decide(situation)
    assert (step.decision, step.ledger, step.role) == expected
    assert step.reason
