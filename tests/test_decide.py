import pytest

from gate_check.loop.decide import Item, Situation, decide

FAILING = {"failing": True}
BUSY = Item("busy", failing=True, in_flight=True)


def one(**facts):
    return {"items": (Item("a", **facts),)}


@pytest.mark.parametrize(
    ("facts", "step"),
    [
        ({"planning": "planner"}, ("plan", None, "planner")),
        ({"planning": "planner", "all_met": True}, ("plan", None, "planner")),
        ({"planning": "plan-critic", "plans": 3}, ("plan", None, "plan-critic")),
        ({"planning": "planner", "plans": 3}, ("handoff", None, None)),
        ({"planning": "planner", "workers": 1, "slots": 2}, ("wait", None, None)),
        (one(only_placeholders=True), ("plan", "a", "planner")),
        ({"all_met": True}, ("closeout", None, None)),
        ({"all_met": True, "stalled": True, "out_of_launches": True}, ("closeout", None, None)),
        ({"all_met": True, "workers": 1}, ("wait", None, None)),
        ({"all_met": True, **one(ready=False, offence="weakened")}, ("handoff", None, None)),
        ({}, ("handoff", None, None)),
        (one(obstacle="waiting for approval"), ("handoff", None, None)),
        (one(**FAILING, attempts=5), ("handoff", None, None)),
        (one(**FAILING, repeats=3), ("handoff", None, None)),
        (one(only_stale=True, ready=False, unrun=True, spoiled=2), ("handoff", None, None)),
        ({**one(**FAILING), "out_of_launches": True}, ("handoff", None, None)),
        ({"items": (BUSY,), "workers": 1}, ("wait", "busy", None)),
        ({"items": (BUSY,), "others_at_work": True}, ("wait", "busy", None)),
        ({"items": (BUSY, Item("b", **FAILING)), "workers": 1}, ("wait", "busy", None)),
        (
            {"items": (BUSY, Item("b", **FAILING, can_join=False)), "workers": 1, "slots": 2},
            ("wait", "busy", None),
        ),
        (
            {"items": (BUSY, Item("b", **FAILING)), "workers": 1, "slots": 2},
            ("continue", "b", "implementer"),
        ),
        ({"items": (BUSY,), "workers": 1, "stalled": True}, ("recover", "busy", None)),
        (one(**FAILING, worker_died=True), ("recover", "a", "recovery")),
        ({**one(**FAILING), "stalled": True}, ("recover", "a", "recovery")),
        (one(**FAILING, unrun=True), ("verify", "a", None)),
        (one(**FAILING, unrun=True, attempts=5), ("verify", "a", None)),
        (one(reviewer="qa"), ("verify", "a", "qa")),
        (one(reviewer="qa", attempts=5), ("verify", "a", "qa")),
        (one(ready=False, only_stale=True, unrun=True), ("verify", "a", None)),
        (one(ready=False, only_stale=True, reviewer="qa"), ("verify", "a", "qa")),
        (
            {"items": (Item("a", ready=False, only_stale=True), Item("b", **FAILING))},
            ("continue", "b", "implementer"),
        ),
        (
            {"items": (Item("a", offence="weakened"), Item("b", **FAILING))},
            ("continue", "b", "implementer"),
        ),
        (one(**FAILING, attempts=4, repeats=1), ("continue", "a", "implementer")),
        (one(**FAILING, attempts=2, repeats=2), ("continue", "a", "recovery")),
    ],
)
def test_the_decision_table(facts, step):
    decided = decide(Situation(**facts))
    assert (decided.decision, decided.ledger, decided.role) == step and decided.reason
