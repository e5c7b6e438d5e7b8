"""Running checks in a copy of the project. There is one copy, made when a check first needs it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, cached_property
from typing import NamedTuple

from gate_check.base import digests
from gate_check.base.text import join_limited
from gate_check.checks import child_environment, left_running, server_notes, servers
from gate_check.checks.batches import Batches
from gate_check.checks.left_running import LeftProcess
from gate_check.checks.pool import CheckPool, Job, Result
from gate_check.contract import agreed_tests
from gate_check.contract.measurements import Trial
from gate_check.contract.work import Work
from gate_check.evidence import run_history
from gate_check.evidence.run_history import LastRun, Outcome
from gate_check.inputs.selection import Selection
from gate_check.proof import worktree_copy
from gate_check.proof.versions import Version, VersionWriter
from gate_check.proof.worktree_copy import WorktreeCopy

StepListener = Callable[[str], None]


class NewTrial(NamedTuple):
    job: Job
    key: str
    trial: Trial


class TrialMemory:
    """Trials that need not be run again. This one forgets them when the command ends."""

    def __init__(self) -> None:
        self.trials: dict[str, Trial] = {}

    def save(self, batch: list[NewTrial]) -> None:
        for new in batch:
            self.trials[new.key] = new.trial


class Trials:
    """Leaving it as a context manager deletes the copy."""

    def __init__(
        self,
        work: Work,
        progress: StepListener,
        memory: TrialMemory,
        at_once: int = 1,
        *,
        keep_outputs: bool = False,
    ) -> None:
        self.work = work
        self.present = Version(agreed_tests.present(work))
        self.passed_in_copy: set[Job] = set()  # with all of the work
        self._history_of = cache(run_history.load)
        self._progress = progress
        self._memory = memory
        self._at_once = at_once
        self._keep_outputs = keep_outputs
        self._clean_up = ExitStack()
        self._has_copy = False
        self._ended: list[LeftProcess] = []  # other than what the trials started
        self._spared: list[LeftProcess] = []

    def __enter__(self) -> "Trials":
        return self

    def __exit__(self, *_: object) -> None:
        self._clean_up.close()

    @cached_property
    def _copy(self) -> WorktreeCopy:
        copy = self._clean_up.enter_context(worktree_copy.temporary(self.work.top))
        self._has_copy = True
        return copy

    @cached_property
    def _writer(self) -> VersionWriter:
        return VersionWriter(self._copy, self.work, self.present.tests)

    @cached_property
    def _environment(self) -> dict[str, str]:
        return self._clean_up.enter_context(child_environment.prepared(self.work.base))

    def last_run(self, job: Job) -> LastRun | None:
        """The gate's last run in the project itself."""
        return self._history_of(job.ledger).last_run(job.gate)

    def may_import_the_original(self, job: Job) -> bool:
        return self._has_copy and bool(self._copy.installs_reached_by(job.resolved.check))

    def leaves_the_copy(self, job: Job) -> bool:
        """Whether the job's command or directory leads to files that are not in the copy."""
        if worktree_copy.mentions(job.resolved.check, self.work.top):
            return True
        return not job.resolved.cwd.resolve().is_relative_to(self.work.top)

    def run(self, step: str, jobs: list[Job], version: Version) -> dict[Job, Trial]:
        """Raises CopyError, and CheckoutError if git cannot give the version's files."""
        version_key = self._key_of(version)
        keys = {job: _trial_key(job, version_key) for job in jobs}
        trials = {}
        for job, key in keys.items():
            if key in self._memory.trials:
                trials[job] = self._memory.trials[key]
        to_run = [job for job in jobs if job not in trials]
        if to_run:
            self._progress(
                f"running {join_limited((job.id for job in to_run), 3)} in a copy, {step}"
            )
            with Batches(self._memory.save) as unsaved:
                for job, result in self._results(to_run, version, save=unsaved.flush):
                    trials[job] = _as_trial(result)
                    trials[job].rewrote = self._writer.rewritten()
                    unsaved.add(NewTrial(job, keys[job], trials[job]))
        if not version.without:
            self.passed_in_copy.update(job for job in jobs if trials[job].passed)
        return {job: trials[job] for job in jobs}

    def _key_of(self, version: Version) -> str:
        tests = agreed_tests.digest(version.tests, self.work)
        if list(version.without) == self.work.product_changes:
            return tests  # nothing else of the work is in it
        return digests.of_values(tests, self._files_digest, version.without)

    @cached_property
    def _files_digest(self) -> str:
        return Selection(self.work.after).digest

    def _results(
        self, jobs: list[Job], version: Version, save: Callable[[], None]
    ) -> Iterator[tuple[Job, Result]]:
        self._writer.write(version)
        environment = self._copy.redirect_environment(self._environment)
        original_jobs = {self._moved_into_copy(job): job for job in jobs}
        with left_running.tracking() as tracker:
            # A server from the original, or from another trial, would answer for the wrong code.
            servers.end_for(tracker, jobs)
            self._ended += tracker.ended
            try:
                with CheckPool(environment, tracker, self._keep_outputs) as pool:
                    for result in pool.results(list(original_jobs), self._at_once):
                        if result:
                            yield original_jobs[result.job], result
                        else:
                            save()
            finally:
                servers.end_for(tracker, jobs)
        self._spared += tracker.spared

    def _moved_into_copy(self, job: Job) -> Job:
        relative_cwd = job.resolved.cwd.resolve().relative_to(self.work.top)
        return job._replace(resolved=job.resolved._replace(cwd=self._copy.top / relative_cwd))

    def server_notes(self) -> list[str]:
        return server_notes.after_proof(self._ended, self._spared, list(self.work.ledgers))

    def install_notes(self) -> list[str]:
        notes = []
        if self._has_copy and self._copy.redirected_installs:
            installs = join_limited(sorted(self._copy.redirected_installs))
            notes.append(f"an editable install ({installs}) was pointed at the copy")
        if self._has_copy and self._copy.unredirected_installs:
            installs = join_limited(self._copy.unredirected_installs)
            notes.append(
                f"an editable install ({installs}) makes the copy look at the original; "
                "keep the virtualenv inside the project, or keep $PYTHONPATH in the CHECK"
            )
        return notes


def _trial_key(job: Job, version_key: str) -> str:
    check, expect, cwd, shell = job.resolved
    # Two gates may run one command in turn, and expect the second run to differ.
    place = (job.ledger.name, job.gate.id)
    return digests.of_values(version_key, place, check, expect, str(cwd), shell, job.timeout)[:32]


def _as_trial(result: Result) -> Trial:
    judgement = result.judgement
    if any("No space left on device" in line for line in judgement.excerpt):
        raise worktree_copy.copy_error("a check in the copy filled the disk")
    trial = Trial(judgement.outcome, judgement.detail, list(judgement.excerpt))
    trial.output_blob = result.output_sha256
    if trial.outcome is Outcome.NONZERO_EXIT and (result.code or 0) < 0:
        trial.outcome = Outcome.COULD_NOT_RUN  # something killed it
    if judgement.test_run:
        trial.ran = judgement.test_run.ran
        trial.failed = judgement.test_run.failed
        trial.unloadable = judgement.test_run.unloadable
        trial.failed_names = list(judgement.test_run.failed_names)
    return trial
