"""Trying the tests with which a gate was red, when they have been changed since."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from gate_check.base.review_item import ReviewItem
from gate_check.base.text import join_limited
from gate_check.checks.pool import Job
from gate_check.contract import agreed_tests
from gate_check.contract.changed_lines import Changes
from gate_check.contract.measurements import Failure, Seen
from gate_check.evidence.run_history import Outcome
from gate_check.proof import replay_answers
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.gate_reach import GateReach
from gate_check.proof.replay_answers import Says
from gate_check.proof.trials import Trials


class Tried(NamedTuple):
    turned_green: list[Job]  # those tests now pass, and have only been added to
    still_red: dict[Job, ReviewItem]


def try_again(unproved: Mapping[Job, Seen], trials: Trials, already_told: set[str]) -> Tried:
    """`already_told` are the agreed tests that the replay found to fail."""
    work = trials.work
    reach = GateReach(work)
    failures_by_tests: dict[str, dict[Job, Failure]] = defaultdict(dict)
    for job, seen in unproved.items():
        failures = [x for x in seen.failures if x.tests and x.outcome is Outcome.NONZERO_EXIT]
        if failures and reach.runs_tests(job):
            failures_by_tests[failures[-1].tests][job] = failures[-1]

    tried = Tried([], {})
    for tests_digest, failure_of in failures_by_tests.items():
        then = agreed_tests.kept(tests_digest, work)
        if then is None:
            continue
        changes = Changes(then, agreed_tests.changed_since(then, trials.present.tests, work), work)
        if not changes.names:
            continue
        try:
            said = replay_answers.answers(then, list(failure_of), trials, reach)
        except CheckoutError:
            continue
        for job, answer in said.items():
            names = tuple(name for name in answer.failed_names if name not in already_told)
            if answer.says is Says.FAIL and names:
                tried.still_red[job] = _item(job, names, changes)
            elif answer.says is Says.PASS and failure_of[job].is_by_a_test:
                if not any(map(changes.may_ask_less, changes.names)):
                    tried.turned_green.append(job)
    return tried


def _item(job: Job, names: tuple[str, ...], changes: Changes) -> ReviewItem:
    detail = (
        f"the tests were changed after {job.id} had failed, and as they were they still fail: "
        f"{join_limited(names)}"
    )
    first_file, *lines = changes.likeliest_lines(names) or [f"@@ {job.ledger.file}"]
    return ReviewItem("new-test-changed", first_file.removeprefix("@@ "), None, detail, lines)
