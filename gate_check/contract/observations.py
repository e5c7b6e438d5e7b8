"""Noting what a run shows, and what that is worth as proof."""

import re
from typing import NamedTuple

from gate_check.base.text import plural
from gate_check.contract import agreed_tests, kept_files
from gate_check.contract.measurements import Count, Failure, Measurements, Seen, command_key
from gate_check.contract.work import Work
from gate_check.evidence import line_format
from gate_check.evidence.run_history import Outcome, ProofVerdict
from gate_check.inputs.selection import Selection
from gate_check.ledger.model import Gate
from gate_check.runners import commands
from gate_check.runners.summaries import TestRun

_MOST_FAILURES = 12
_MOST_CHANGED_TESTS = 100


class Moment(NamedTuple):
    """How the task stood when a run began."""

    base: str | None = None
    tests: str = ""
    changed_tests: tuple[str, ...] = ()
    is_before_work: bool = False
    sources: str = ""


class Observation(NamedTuple):
    gate: Gate
    outcome: Outcome
    inputs: str | None  # None if they are not bound
    test_run: TestRun | None
    is_in_its_folder: bool  # and not in one that `--cwd` chose


def moment_of(work: Work | None) -> Moment:
    """It also keeps the present tests, for a replay. Outside git nothing is known."""
    if work is None:
        return Moment()
    tests = agreed_tests.present(work)
    changed = agreed_tests.changed_since(agreed_tests.AT_BASE, tests, work)
    return Moment(
        base=work.base,
        tests=agreed_tests.keep(tests, work),
        changed_tests=tuple(changed),
        is_before_work=not work.product_changes,
        sources=_keep_sources_with_tests(work),
    )


def _keep_sources_with_tests(work: Work) -> str:
    sources = {}
    for name in work.product_changes:
        if name.endswith(".rs") and b"#[test]" in (work.content_now(name) or b""):
            sources[name] = work.after[name]
    if not sources:
        return ""
    return Selection(kept_files.keep(work.root, work.top, sources)).saved_in(work.root)


def note_moment(measured: Measurements, moment: Moment) -> None:
    measured.tests = moment.tests
    measured.changed_tests = list(moment.changed_tests[:_MOST_CHANGED_TESTS])


def note(measured: Measurements, moment: Moment, observation: Observation) -> None:
    if not observation.is_in_its_folder and observation.outcome is not Outcome.PASSED:
        return  # a failure elsewhere says nothing of the work
    seen = measured.seen.setdefault(line_format.definition(observation.gate), Seen())
    seen.failing_at_pass = []
    if observation.outcome is Outcome.PASSED:
        _note_pass(seen, moment, observation)
    elif observation.outcome.shows_it_can_fail:
        _note_failure(seen, moment, observation)
    _note_count(measured, moment, observation)


def _note_failure(seen: Seen, moment: Moment, observation: Observation) -> None:
    failure = Failure([], moment.tests, observation.outcome, sources=moment.sources)
    if observation.inputs:
        failure.inputs.append(observation.inputs)
    test_run = observation.test_run
    if test_run:
        failure.is_by_a_test = test_run.failed > 0 or (test_run.ran > 0 and not test_run.unloadable)
    seen.failures.append(failure)
    if len(seen.failures) > _MOST_FAILURES:
        del seen.failures[1]  # the first says the most about the tests as they were born


def note_litter(measured: Measurements, gate: Gate, inputs: str) -> None:
    """The gate's last failure left these inputs behind, so a pass on them has seen no work."""
    failures = measured.seen_of(gate).failures
    if failures and failures[-1].inputs:
        failures[-1].inputs.append(inputs)


def _note_pass(seen: Seen, moment: Moment, observation: Observation) -> None:
    for failure in list(seen.failures):
        if observation.inputs not in failure.inputs:
            continue
        seen.failures.remove(failure)
        # A missing dependency or a short time limit is no fault of the test.
        if _is_real(failure, needs_a_test=observation.test_run is not None):
            seen.is_flaky = True
        else:
            seen.failures.append(Failure([], "", failure.outcome))
    test_run = observation.test_run
    if test_run and test_run.failed and not _allows_for_failures(observation.gate):
        seen.failing_at_pass = list(test_run.failed_names) or [plural(test_run.failed, "test")]
    if moment.is_before_work and observation.inputs:
        seen.passed_before_work = moment.tests


def _allows_for_failures(gate: Gate) -> bool:
    return "fail" in (gate.expect or "").lower() or (gate.check or "").startswith("!")


def has_stopped_failing_with_its_tests(gate: Gate, seen: Seen) -> bool:
    """Failing tests once failed this check, and now do not. A script of one's own may mean that."""
    if not seen.failing_at_pass or not commands.runs_tests(gate.check or "", lambda _: False):
        return False
    if re.search(r"[|;!\n]", gate.check or ""):
        return False  # the check itself decides what a failure means
    return any(x.is_by_a_test and x.outcome is Outcome.NONZERO_EXIT for x in seen.failures)


def _note_count(measured: Measurements, moment: Moment, observation: Observation) -> None:
    key = command_key(observation.gate)
    count = measured.counts.get(key)
    if count and count.base != moment.base:  # upstream may have taken tests away
        del measured.counts[key]
        count = None
    if count:
        count.at_pass = None
    test_run = observation.test_run
    if not test_run or not test_run.is_exact:
        return
    if commands.selection_varies(observation.gate.check or ""):
        return
    if count is None or test_run.ran >= count.most:
        count = Count(moment.base, test_run.ran, moment.tests)
        measured.counts[key] = count
    if observation.outcome is Outcome.PASSED:
        count.at_pass = test_run.ran


def was_seen_to_fail(seen: Seen, tests: str, *, runs_tests: bool) -> bool:
    """Whether a failure with these tests shows that the gate observes the work."""
    if seen.failing_at_pass:
        return False  # it passes whatever its tests say
    if seen.passed_before_work == tests:
        return False  # whatever broke it since, it does not need the work
    if seen.proof and seen.proof.tests == tests and seen.proof.verdict is ProofVerdict.VACUOUS:
        return False
    for failure in seen.failures:
        if failure.tests == tests and _is_real(failure, needs_a_test=runs_tests):
            return True
    return False


def _is_real(failure: Failure, *, needs_a_test: bool) -> bool:
    if not failure.outcome.is_real_failure:
        return False
    if failure.is_by_a_test is None:
        return not needs_a_test
    return failure.is_by_a_test


def has_failed(seen: Seen) -> bool:
    if seen.is_flaky:
        return True
    return any(failure.outcome is not Outcome.TIMEOUT for failure in seen.failures)
