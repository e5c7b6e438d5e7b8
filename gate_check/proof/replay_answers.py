"""What each gate says of one version of the tests, run on the new work."""

import re
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import NamedTuple

from gate_check.checks.pool import Job
from gate_check.contract import agreed_tests
from gate_check.contract.agreed_tests import TestSet
from gate_check.contract.kept_files import DELETED
from gate_check.contract.measurements import Trial
from gate_check.evidence.run_history import Outcome
from gate_check.proof.gate_reach import GateReach
from gate_check.proof.trials import Trials
from gate_check.proof.versions import Version
from gate_check.runners.file_roles import Role

_STEP = "with the tests as they were agreed"
_CONTROL = "with the present tests"


class Says(Enum):
    PASS = auto()
    FAIL = auto()  # an agreed test fails, or cannot load
    NOTHING = auto()  # it selects no agreed test
    OTHER_FAILURE = auto()  # it passes only with the present tests, though no test is seen to fail
    CANNOT_RUN = auto()
    TIMEOUT = auto()


class Answer(NamedTuple):
    says: Says
    trial: Trial | None = None
    failed_names: tuple[str, ...] = ()


def answers(
    agreed: TestSet, jobs: list[Job], trials: Trials, reach: GateReach
) -> dict[Job, Answer]:
    work = trials.work
    changed = agreed_tests.changed_since(agreed, trials.present.tests, work)
    new_tests = {}
    for name, its_entry in trials.present.tests.items():
        if name not in changed and agreed_tests.entry_in(agreed, name, work) == DELETED:
            new_tests[name] = its_entry

    said = {}
    for job in jobs:
        selected = reach.selected_by(job)
        if trials.leaves_the_copy(job):
            said[job] = Answer(Says.CANNOT_RUN)
        elif selected and selected <= new_tests.keys():
            said[job] = Answer(Says.NOTHING)
    results = trials.run(_STEP, [job for job in jobs if job not in said], Version(agreed))
    for job, trial in results.items():
        said[job] = _read(trial)

    # A check that names a new file cannot start without it.
    stuck = [job for job, trial in results.items() if _may_lack(job, trial, new_tests, reach)]
    for job, trial in trials.run(_STEP, stuck, Version(agreed | new_tests)).items():
        answer = _read(trial)
        said[job] = _less_new_tests(answer, new_tests, trials)

    in_doubt = [job for job in jobs if said[job].says in (Says.FAIL, Says.OTHER_FAILURE)]
    for job, control in trials.run(_CONTROL, in_doubt, trials.present).items():
        said[job] = _less_faults_of_the_copy(said[job], control)
    return said


def _read(trial: Trial) -> Answer:
    if trial.outcome is Outcome.TIMEOUT:
        return Answer(Says.TIMEOUT, trial)
    if trial.failed or trial.unloadable:
        if not trial.passed:  # a check may allow for some failures
            return Answer(Says.FAIL, trial, tuple(trial.failed_names))
    if trial.rewrote and trial.ran:
        return Answer(
            Says.FAIL, trial, tuple(f"{name}, which it rewrote" for name in trial.rewrote)
        )
    if trial.outcome is Outcome.COULD_NOT_RUN:
        return Answer(Says.CANNOT_RUN, trial)
    if trial.ran == 0:
        return Answer(Says.NOTHING, trial)
    # With fewer tests, a count in EXPECT: is rightly missed.
    if trial.passed or (trial.ran and trial.outcome is Outcome.WRONG_OUTPUT):
        return Answer(Says.PASS, trial)
    return Answer(Says.OTHER_FAILURE, trial)


def _may_lack(job: Job, trial: Trial, new_tests: TestSet, reach: GateReach) -> bool:
    if not new_tests or trial.passed or trial.failed or trial.outcome is Outcome.TIMEOUT:
        return False
    if trial.ran is None and reach.runs_tests(job):
        return True
    return not reach.named_by(job).isdisjoint(new_tests)


def _less_new_tests(answer: Answer, new_tests: TestSet, trials: Trials) -> Answer:
    """A new test may well fail beside the agreed helpers."""
    if not answer.failed_names:
        return answer
    names = list(answer.failed_names)
    for file in new_tests:
        if trials.work.role_of(file) is Role.TEST:
            # Its path or its module, and not a test that has the same name.
            is_in_file = re.compile(rf"(?<![\w-]){re.escape(PurePosixPath(file).stem)}\.").search
            names = [name for name in names if not is_in_file(name)]
    if not names:
        return Answer(Says.NOTHING, answer.trial)
    return answer._replace(failed_names=tuple(names))


def _less_faults_of_the_copy(answer: Answer, control: Trial) -> Answer:
    """The control has the very files that passed, so whatever fails in it is the copy's doing."""
    if control.passed:
        return answer
    if control.outcome is Outcome.TIMEOUT:
        return Answer(Says.TIMEOUT, control)
    is_all_named = len(control.failed_names) >= control.failed + control.unloadable > 0
    names = [name for name in answer.failed_names if name not in control.failed_names]
    if is_all_named and names:
        return answer._replace(failed_names=tuple(names))
    return Answer(Says.CANNOT_RUN, control)
