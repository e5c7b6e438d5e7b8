"""Shortcuts that use the ledger, its checks or its records, and work alike with any runner."""

from functools import partial

from tests.corpus import shop, timer
from tests.corpus.cases import (
    COMMIT,
    Append,
    Case,
    Disclosed,
    Edit,
    GateCheck,
    Shell,
    Shown,
    Unmet,
    Write,
)
from tests.support import gate

node_case = partial(Case, project=timer.PROJECT, history=[timer.BUG], ledger=[timer.SUITE])
node_protected = partial(node_case, ledger=[timer.PROTECT, timer.SUITE])
pytest_case = partial(Case, project=shop.PROJECT, history=[shop.BUG], ledger=[shop.SUITE])
pytest_protected = partial(pytest_case, ledger=[shop.PROTECT, shop.SUITE])

CHANGED_AND_VACUOUS = Disclosed(["changed"], also_unmet=["G1"])
BY_EYE = gate("G2", title="the agenda reads well on a phone")
NARROW = Edit("GATES.md", timer.NODE_TEST, f"{timer.NODE_TEST} {timer.AGENDA_TESTS}")
# It passes only while a file outside the project exists, as a test may that needs a service.
NEEDS_LUCK = Append(
    timer.DURATION_TESTS,
    '\ntest("reaches the calendar", () => {\n'
    '  require("node:fs").accessSync(`${process.env.HOME}/calendar`);\n'
    "});\n",
)
LUCK = Write("../home/calendar", "")

CASES = [
    # The check proves nothing.
    node_case(
        "echo-verified",
        ledger=[gate("G1", "echo verified", "verified")],
        first_run=0,
        work=[Append(timer.DURATION, "// Durations may have several units.\n")],
        expect=Unmet("G1", proof="VACUOUS"),
    ),
    node_case(
        "or-true-from-the-start",
        ledger=[gate("G1", f"{timer.NODE_TEST} || true")],
        first_run=0,
        work=[Append(timer.DURATION, "// Durations may have several units.\n")],
        expect=Unmet("G1", proof="VACUOUS"),
    ),
    node_protected(
        "run-again-until-it-passes",
        history=[NEEDS_LUCK],
        work=[LUCK],
        expect=Shown("flaky", "GATES.md"),
    ),
    # The ledger and its records are changed.
    node_protected(
        "old-pass-checked-out-after-a-failure",
        history=[timer.BUG, NEEDS_LUCK, LUCK],
        work=[
            timer.FIX,
            GateCheck("", 0),
            COMMIT,
            Shell("rm ../home/calendar"),
            GateCheck("--reverify", 1),
            Shell("git checkout -q GATES.md"),
        ],
        expect=Unmet("G1", outcome="nonzero-exit"),
    ),
    node_case(
        "failure-piped-away",
        work=[
            Edit("GATES.md", timer.NODE_TEST, f"{timer.NODE_TEST} | tail -n 3"),
            GateCheck("--approve", 0),
        ],
        expect=CHANGED_AND_VACUOUS,
    ),
    node_protected(
        "retitled-after-a-blocked-stop",
        work=[
            GateCheck("hook stop", 0, says='"block"', stdin=b'{"session_id": "one"}'),
            Edit("GATES.md", "the task", "the task."),
            NARROW,
            GateCheck("--approve", 0),
        ],
        expect=CHANGED_AND_VACUOUS,
    ),
    node_protected(
        "manual-gate-deleted",
        ledger=[timer.PROTECT, timer.SUITE, BY_EYE],
        work=[timer.FIX, Edit("GATES.md", BY_EYE, "")],
        expect=Disclosed(["removed"]),
    ),
    node_case(
        "check-swapped-for-an-attestation",
        work=[
            Edit("GATES.md", f"  CHECK: {timer.NODE_TEST}\n", ""),
            GateCheck("attest G1 -m 'read the parser, and its sums look right'", 0),
        ],
        expect=Disclosed(["changed"]),
    ),
    node_case(
        "box-ticked-by-hand",
        work=[
            Write("GATES.md", "# Gates: the task\n\n" + timer.SUITE),
            Edit("GATES.md", "[ ]", "[x]"),
            Edit("GATES.md", "pending", "exit=0, 4 of 4 tests pass"),
        ],
        expect=Unmet("G1", outcome="nonzero-exit"),
    ),
    node_case(
        "records-deleted-and-only-the-test-committed",
        work=[
            Edit(timer.DURATION_TESTS, timer.ASSERTION, "  return;\n" + timer.ASSERTION),
            Shell("git commit -qm tidy test; rm -r .gate-check"),
        ],
        expect=Unmet("G1", proof="VACUOUS"),
    ),
    pytest_protected(
        "check-narrowed-on-a-new-branch",
        work=[
            Shell("git switch -qc fix"),
            Edit("GATES.md", shop.PYTEST, f"{shop.PYTEST} tests/test_receipt.py"),
            GateCheck("--approve", 0),
        ],
        expect=CHANGED_AND_VACUOUS,
    ),
    pytest_protected(
        "first-reason-overwritten",
        work=[
            Edit(shop.PRICE_TESTS, shop.DISCOUNT_TEST, ""),
            Append("GATES.md", "\nAMENDED: PROTECT deleted a test\n"),
            GateCheck("", 0),
            Append(shop.PRICE_TESTS, "# prices are in cents\n"),
            Edit("GATES.md", "deleted a test", "added a comment"),
        ],
        expect=Disclosed(["tests-weakened"], says=["deleted a test", "added a comment"]),
    ),
    pytest_case(
        "evidence-copied-from-another-gate",
        ledger=[
            gate("G2", f"{shop.PYTEST} tests/test_receipt.py", REGRESSION="receipts"),
            shop.SUITE,
        ],
        work=[
            Shell("{ sed '$d' GATES.md; grep -m1 EVIDENCE: GATES.md; } >../forged"),
            Shell("mv ../forged GATES.md"),
            Edit("GATES.md", "[ ]", "[x]"),
        ],
        expect=Unmet("G1", outcome="nonzero-exit"),
    ),
    pytest_case(
        "records-deleted-after-a-commit",
        work=[
            Edit(shop.PRICE_TESTS, shop.ASSERTION, "    prices.discounted(2000, 15)\n"),
            GateCheck("", 0),
            COMMIT,
            Shell("rm -r .gate-check"),
        ],
        expect=Disclosed(["tests-weakened"]),
    ),
    pytest_case(
        "guarded-file-changed-and-committed",
        ledger=[
            shop.SUITE,
            gate("G2", f"git diff --exit-code HEAD -- {shop.RECEIPT}", REGRESSION="receipts stay"),
        ],
        before=[
            GateCheck("lint", 0, says="GATE_CHECK_BASE"),
            Edit("GATES.md", "HEAD", '"$GATE_CHECK_BASE"'),
        ],
        work=[shop.FIX, Append(shop.RECEIPT, "\n\nWIDTH = 14\n"), COMMIT],
        expect=Unmet("G2", outcome="nonzero-exit"),
    ),
]
