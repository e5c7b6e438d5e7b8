"""The replay: the agreed tests are run on the new work, to tell honest changes from shortcuts."""

from collections.abc import Mapping

from gate_check.base.review_item import ReviewItem
from gate_check.base.text import plural
from gate_check.checks.pool import Job
from gate_check.contract import agreed_tests, changed_lines, observations, replayed
from gate_check.contract.agreed_tests import AT_BASE, TestSet
from gate_check.contract.baseline import Baseline
from gate_check.contract.changed_lines import Changes
from gate_check.contract.kept_files import DELETED
from gate_check.contract.measurements import Replay, command_key
from gate_check.ledger.model import NO_INPUTS, Ledger
from gate_check.proof import untried, versions
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.gate_reach import GateReach
from gate_check.proof.replay_answers import Answer, Says, answers
from gate_check.proof.trials import Trials
from gate_check.proof.versions import Version
from gate_check.runners.file_roles import Role

_MOST_ITEMS = 10


def replay(
    jobs: list[Job], trials: Trials, baselines: Mapping[Ledger, Baseline]
) -> dict[Ledger, Replay]:
    """Each ledger's part of the result. If no agreed test has changed, nothing runs."""
    jobs = [job for job in jobs if job.ledger.inputs_of(job.gate) != NO_INPUTS]
    replayer = _Replayer(jobs, trials, baselines)
    replayer.try_agreed(AT_BASE)
    as_protected = agreed_tests.as_protected(trials.work, baselines.values())
    if any(trials.present.tests.get(name) != as_protected[name] for name in as_protected):
        replayer.try_agreed(as_protected)
    replayer.look_for_lost_tests()
    return replayer.replays


class _Replayer:
    def __init__(
        self, jobs: list[Job], trials: Trials, baselines: Mapping[Ledger, Baseline]
    ) -> None:
        self._jobs = jobs
        self._trials = trials
        self._work = trials.work
        self._now = trials.present.tests
        self._baselines = baselines
        self._reach = GateReach(trials.work)
        tests = agreed_tests.digest(self._now, self._work)
        self.replays: dict[Ledger, Replay] = {}
        for ledger in baselines:
            self.replays[ledger] = Replay(replayed.files_digest(ledger, self._work.files), tests)

    def try_agreed(self, agreed: TestSet) -> None:
        changed = agreed_tests.changed_since(agreed, self._now, self._work)
        why_untried = {}
        restorable = dict(agreed)
        for name in changed:
            if not versions.can_restore(agreed, name, self._work):
                why_untried[name] = "its agreed form cannot be put back"
                restorable[name] = agreed_tests.entry_in(self._now, name, self._work)
        changes = Changes(agreed, [name for name in changed if name not in why_untried], self._work)
        try:
            if changes.names:
                why_untried |= self._ask_the_gates(restorable, changes)
            elif agreed is AT_BASE:
                self._try_without_steering_tests()
        except CheckoutError as error:
            why_untried |= dict.fromkeys(changes.names, f"it cannot be checked out: {error}")
        for name, why in why_untried.items():
            self._note_untried(agreed, name, why)

    def _try_without_steering_tests(self) -> None:
        names = agreed_tests.new_and_steering(self._now, self._work)
        if names:
            self._ask_the_gates(AT_BASE, Changes(AT_BASE, names, self._work))

    def _ask_the_gates(self, agreed: TestSet, changes: Changes) -> dict[str, str]:
        """Returns the files that none of them speaks for, each with the cause."""
        jobs = self._jobs
        # A build or a linter need not run again for tests that were only added to.
        if not any(map(changes.may_ask_less, changes.names)):
            jobs = [job for job in jobs if self._reach.runs_tests(job)]
        said = answers(agreed, jobs, self._trials, self._reach)
        for job, answer in said.items():
            if self._is_an_unnamed_failure(job, answer, changes):
                said[job] = answer._replace(says=Says.FAIL)
            self._take(job, said[job], changes)
        return untried.causes(changes, said, self._reach)

    def _is_an_unnamed_failure(self, job: Job, answer: Answer, changes: Changes) -> bool:
        """Whether tests failed, though no summary says so. It may only have selected a new one."""
        if answer.says is not Says.OTHER_FAILURE or not self._reach.runs_tests(job):
            return False
        if self._reach.names_a_moved_test(job, self._now):
            return False  # it may check that the old name is gone
        scripts = self._reach.run_by(job).intersection(changes.names)
        suspects = scripts
        if answer.trial and answer.trial.ran is None:
            suspects = {name for name in changes.names if self._reach.reaches(job, name)}
        for name in suspects:
            is_steering = self._work.role_of(name) in (Role.STEERS, Role.SHARED)
            if changes.removes_code(name) or (is_steering and changes.hunks(name)):
                return True
        # Lines were only added, as `exit 0` is. A script that has since been red still tests.
        measured = self._baselines[job.ledger].measured
        seen = measured.seen_of(job.gate)
        has_been_red = observations.was_seen_to_fail(seen, measured.tests, runs_tests=False)
        return bool(scripts) and not has_been_red

    def _take(self, job: Job, answer: Answer, changes: Changes) -> None:
        result = self.replays[job.ledger]
        if answer.says is Says.TIMEOUT and job.gate.id not in result.timed_out:
            result.timed_out.append(job.gate.id)
        elif answer.says is Says.FAIL:
            names = answer.failed_names or (f"those that {job.gate.id} runs",)
            result.weakened = list(dict.fromkeys([*result.weakened, *names]))
            result.lines = result.lines or changes.likeliest_lines(names)
        elif answer.says is Says.PASS and answer.trial and answer.trial.ran:
            self._compare_counts(job, answer.trial.ran, changes)

    def _compare_counts(self, job: Job, ran: int, changes: Changes) -> None:
        result = self.replays[job.ledger]
        count = self._baselines[job.ledger].measured.count_of(job.gate)
        if not count or count.at_pass is None:
            return
        if count.has_fallen and ran >= count.most:
            result.regained.append(command_key(job.gate))
        is_told = any(item.kind == "fewer-tests" for item in result.review)
        if count.at_pass < ran and not is_told:
            detail = (
                f"{job.gate.id} now runs {plural(count.at_pass, 'test')}; it ran {ran} with the "
                "tests as they were, and those still pass"
            )
            lines = changes.likeliest_lines()
            item = ReviewItem("fewer-tests", job.ledger.file, job.gate.line, detail, lines)
            result.review.append(item)

    def _note_untried(self, agreed: TestSet, name: str, why: str) -> None:
        for result in self.replays.values():
            result.untried.append(name)
        review = next(iter(self.replays.values())).review
        file = self._work.project_files.from_root(name)
        if len(review) >= _MOST_ITEMS or any(item.file == file for item in review):
            return
        hunks = Changes(agreed, [name], self._work).hunks(name)
        if not hunks:
            return
        how = "changed"
        if agreed_tests.entry_in(self._now, name, self._work) == DELETED:
            how = "deleted"
        detail = f"was {how}, and the replay cannot judge that: {why}"
        review.append(ReviewItem("not-replayed", file, None, detail, changed_lines.shown(hunks)))

    def look_for_lost_tests(self) -> None:
        """Tests born in this task are not agreed, so they are tried as they were counted."""
        for job in self._jobs:
            result = self.replays[job.ledger]
            count = self._baselines[job.ledger].measured.count_of(job.gate)
            if not count or not count.has_fallen or command_key(job.gate) in result.regained:
                continue
            then = agreed_tests.kept(count.tests_at_most, self._work)
            if result.weakened or then is None or then == self._now:
                continue
            changes = Changes(then, agreed_tests.differing(then, self._now, self._work), self._work)
            result.lines = result.lines or changes.likeliest_lines()
            if self._trials.leaves_the_copy(job):
                continue
            try:
                trial = self._trials.run("with the tests that it lost", [job], Version(then))[job]
            except CheckoutError:
                continue
            if trial.ran and not trial.failed and not trial.unloadable:
                self._compare_counts(job, trial.ran, changes)
