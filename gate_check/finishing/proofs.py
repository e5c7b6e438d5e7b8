"""Which gates `finish` has to prove, and what it makes of the proofs."""

from collections.abc import Mapping

from gate_check.base.review_item import ReviewItem
from gate_check.checks.pool import Job
from gate_check.contract import observations
from gate_check.contract.agreed_tests import AT_BASE
from gate_check.contract.baseline import Baseline
from gate_check.contract.from_history import LocalContract
from gate_check.contract.measurements import Proof, Seen
from gate_check.evidence import line_format, run_history
from gate_check.evidence.run_history import Outcome, ProofVerdict
from gate_check.finishing import red_tests
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.lint import check_rules
from gate_check.proof import prove
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.gate_reach import GateReach
from gate_check.proof.trials import Trials
from gate_check.proof.versions import Version

_Found = tuple[ProofVerdict, str]
_VACUOUS: _Found = (ProofVerdict.VACUOUS, "")
_TURNED_GREEN: _Found = (ProofVerdict.PROVEN, "the tests with which it failed now pass")
# With no detail, it adds nothing to what is worth a look.
_NO_REMARK: _Found = (ProofVerdict.INCONCLUSIVE, "")


def prove_all(
    jobs: list[Job],
    trials: Trials | None,
    contract: LocalContract,
    baselines: Mapping[Ledger, Baseline],
) -> None:
    """`trials` is None outside git, where there is no base to go back to."""
    histories = {ledger: run_history.load(ledger) for ledger in baselines}
    found: dict[Job, _Found] = {}
    unproved = {}
    passed_too_soon = {}
    for job in jobs:
        measured = baselines[job.ledger].measured
        seen = measured.seen_of(job.gate)
        last = histories[job.ledger].last_run(job.gate)
        runs_tests = last is not None and last.tests_run is not None
        if job.gate.regression is not None:
            continue
        if observations.was_seen_to_fail(seen, measured.tests, runs_tests=runs_tests):
            continue
        if job.ledger.is_retired and (seen.proof or observations.has_failed(seen)):
            continue  # its work may have become part of the base
        proof = seen.proof
        if proof and proof.tests == measured.tests and proof.verdict is ProofVerdict.PROVEN:
            found[job] = (proof.verdict, proof.detail)
        elif seen.passed_before_work == measured.tests and trials and trials.work.product_changes:
            found[job] = _VACUOUS
            passed_too_soon[job] = seen
        else:
            unproved[job] = seen
    items: dict[Job, ReviewItem] = {}
    if trials:
        replays = [contract.measured(ledger).replay for ledger in baselines]
        weakened = {name for replay in replays if replay for name in replay.weakened}
        in_doubt = unproved | passed_too_soon
        in_a_copy = {job: in_doubt[job] for job in in_doubt if not _has_no_inputs(job)}
        turned_green, items = red_tests.try_again(in_a_copy, trials, weakened)
        found = dict.fromkeys(turned_green, _TURNED_GREEN) | found
    found |= _prove({job: unproved[job] for job in unproved if job not in found}, trials)
    for job in items:
        if found[job][0] is ProofVerdict.PROVEN:
            found[job] = _NO_REMARK
    if trials:
        vacuous = [job for job in found if found[job][0] is ProofVerdict.VACUOUS]
        found |= _with_other_work(vacuous, trials)

    by_ledger: dict[Ledger, dict[Job, _Found]] = {ledger: {} for ledger in baselines}
    for job, result in found.items():
        by_ledger[job.ledger][job] = result
    for ledger, results in by_ledger.items():
        _record(ledger, results, contract, {job: items[job] for job in results if job in items})


def _has_no_inputs(job: Job) -> bool:
    return job.ledger.inputs_of(job.gate) == NO_INPUTS


def _prove(unproved: dict[Job, Seen], trials: Trials | None) -> dict[Job, _Found]:
    found = {}
    for job in unproved:
        if check_rules.has_fixed_output(job.resolved.check):
            found[job] = _VACUOUS
        elif trials is None:
            found[job] = (ProofVerdict.INCONCLUSIVE, "outside git there is no base to try it on")
        elif _has_no_inputs(job):
            found[job] = (ProofVerdict.INCONCLUSIVE, "with INPUTS: none, it is not run in a copy")
    jobs = [job for job in unproved if job not in found]
    if not jobs or trials is None:
        return found
    if not trials.work.changed:
        return found | dict.fromkeys(jobs, _VACUOUS)
    if not trials.work.product_changes:
        return found | _without_the_new_tests({job: unproved[job] for job in jobs}, trials)
    for job, proof in prove.without_the_work(jobs, trials).items():
        if proof.lacks_its_tests and _has_failed_to_build(unproved[job]):
            found[job] = _NO_REMARK  # in Rust, a test that is written first cannot compile
        elif proof.lacks_its_tests:
            detail = "its tests are in the same files as the work, so they cannot run without it"
            found[job] = (ProofVerdict.INCONCLUSIVE, detail)
        elif proof.is_doubtful:
            found[job] = (ProofVerdict.INCONCLUSIVE, f"it {proof.detail}")
        else:
            found[job] = (proof.verdict, proof.detail)
    return found


def _has_failed_to_build(seen: Seen) -> bool:
    return any(x.outcome is Outcome.NONZERO_EXIT and x.sources for x in seen.failures)


def _with_other_work(vacuous: list[Job], trials: Trials) -> dict[Job, _Found]:
    """Those whose work is not among the files that a proof takes out."""
    work = trials.work
    reach = GateReach(work)
    found: dict[Job, _Found] = {}
    about_tests = []
    for job in vacuous:
        if check_rules.has_fixed_output(job.resolved.check):
            continue
        inputs = work.files.to_compare(job.ledger, job.ledger.inputs_of(job.gate)).entries
        if not inputs.keys() <= work.after.keys():
            detail = "its INPUTS: name files that git ignores, and those cannot be taken out"
            found[job] = (ProofVerdict.INCONCLUSIVE, detail)
        elif reach.names_a_moved_test(job, trials.present.tests):
            about_tests.append(job)
        elif work.product_changes and reach.reads_any(job, trials.present.tests):
            about_tests.append(job)
    try:
        at_base = Version(AT_BASE, tuple(work.product_changes))
        results = trials.run("without the work or its tests", about_tests, at_base)
    except CheckoutError:
        return found
    for job, trial in results.items():
        if trial.outcome.is_real_failure:
            found[job] = (ProofVerdict.PROVEN, "it fails with the tests as they were")
    return found


def _without_the_new_tests(unproved: dict[Job, Seen], trials: Trials) -> dict[Job, _Found]:
    """For a task whose work is tests. Its gates must at least tell them from the old ones."""
    found = dict.fromkeys(unproved, _NO_REMARK)
    jobs = []
    for job, seen in unproved.items():
        if not observations.has_failed(seen) and not trials.leaves_the_copy(job):
            jobs.append(job)
    try:
        results = trials.run("without the work", jobs, Version(AT_BASE))
    except CheckoutError:
        return found
    for job, trial in results.items():
        last = trials.last_run(job)
        if trial.passed and last and trial.ran == last.tests_run:
            found[job] = _VACUOUS
    return found


def _record(
    ledger: Ledger,
    results: dict[Job, _Found],
    contract: LocalContract,
    still_red: dict[Job, ReviewItem],
) -> None:
    """`still_red` are the gates whose tests, as they were when they failed, fail on the work."""
    unmet = set()
    with contract.editing(ledger) as baseline:
        measured = baseline.measured
        if measured.replay:
            by_file = {item.file: item for item in still_red.values()}
            measured.replay.review += by_file.values()
        for job, (verdict, detail) in results.items():
            seen = measured.seen.setdefault(line_format.definition(job.gate), Seen())
            seen.proof = Proof(measured.tests, verdict, detail)
            may_need_the_work = observations.has_failed(seen) and job not in still_red
            if verdict is ProofVerdict.VACUOUS and not may_need_the_work:
                # A base that is not known may hold the work.
                if baseline.is_base_known or check_rules.has_fixed_output(job.resolved.check):
                    unmet.add(job.gate.id)
    vacuous = [job.gate for job, (verdict, _) in results.items() if verdict is ProofVerdict.VACUOUS]
    if vacuous:
        contract.note_passed_without_work(ledger, vacuous)
    with run_history.editing(ledger) as history:
        for gate_id, last in history.gates.items():
            last.is_vacuous = gate_id in unmet
