"""Showing that a gate can fail: it must pass with the work, and fail without it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from gate_check.base.errors import GateCheckError
from gate_check.base.text import join_limited, plural
from gate_check.checks import child_environment
from gate_check.checks.execute import require_failing_shell
from gate_check.checks.jobs import jobs_for
from gate_check.checks.options import RunOptions
from gate_check.checks.pool import Job
from gate_check.contract import proof_keys, work
from gate_check.contract.measurements import Trial
from gate_check.contract.task_base import Base
from gate_check.evidence import run_history
from gate_check.evidence.run_history import Outcome, ProofVerdict
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Ledger
from gate_check.proof.checkout import CheckoutError
from gate_check.proof.trials import StepListener, TrialMemory, Trials
from gate_check.status.model import ProjectStatus
from gate_check.system import git

_SIGNS_OF_PYTHON = ("py", "make", "tox", "nox", ".sh")
_WITH_THE_WORK = "with the work"


class Proof(NamedTuple):
    job: Job
    verdict: ProofVerdict
    detail: str
    excerpt: tuple[str, ...] = ()
    is_doubtful: bool = False  # it failed, but perhaps not for want of the work
    lacks_its_tests: bool = False  # they went out with the work

    @property
    def is_acceptable(self) -> bool:
        if self.verdict is ProofVerdict.VACUOUS:
            return self.job.gate.regression is not None
        return self.verdict is ProofVerdict.PROVEN


@dataclass
class ProofResults:
    proofs: list[Proof]
    unwatched: list[str]  # changed files that no gate misses
    notes: list[str]


def jobs_to_prove(status: ProjectStatus, options: RunOptions) -> list[Job]:
    child_environment.refuse_recursion({gate.ledger for gate in status.gates})
    jobs = jobs_for(status.gates, options)
    if not jobs:
        raise GateCheckError("there is no runnable gate to prove; give one a CHECK")
    return jobs


def prove(
    jobs: list[Job],
    status: ProjectStatus,
    base: str | None,
    *,
    each_file: bool,
    progress: StepListener,
) -> ProofResults:
    """The `prove` command. The jobs must be approved, and `base` replaces the task's."""
    the_work = work.of(status.project, status.files)
    if the_work is None:
        raise GateCheckError(
            "prove needs its ledgers in one git worktree, "
            "to tell the work from what was there before"
        )
    if base:
        commit = git.commit_named(the_work.top, base)
        the_work = work.Work(the_work.ledgers, status.files, Base(commit))
    require_failing_shell(jobs[0].resolved.shell, the_work.top)
    unwatched = []
    with Trials(the_work, progress, TrialMemory()) as trials:
        proofs = _unfit_for_proof(jobs, trials)
        fit = [job for job in jobs if job not in proofs]
        proofs |= without_the_work(fit, trials)
        if each_file:
            fit = [job for job in fit if proofs[job].verdict is not ProofVerdict.INCONCLUSIVE]
            unwatched = list(map(the_work.project_files.from_root, _unwatched(fit, trials)))
        notes = trials.server_notes() + trials.install_notes()
    ordered_proofs = [proofs[job] for job in jobs]
    _record_verdicts(ordered_proofs, status.files)
    return ProofResults(ordered_proofs, unwatched, notes)


def _unfit_for_proof(jobs: list[Job], trials: Trials) -> dict[Job, Proof]:
    """Proofs for the jobs that have no work to miss, or that fail in the copy even with it."""
    jobs = [job for job in jobs if not trials.leaves_the_copy(job)]
    if trials.work.product_changes:
        return _failing_with_the_work(jobs, trials)
    detail = (
        "nothing but tests has changed since the base; name the commit before the work with --base"
    )
    return {job: Proof(job, ProofVerdict.INCONCLUSIVE, detail) for job in jobs}


def _failing_with_the_work(jobs: list[Job], trials: Trials) -> dict[Job, Proof]:
    untried = [job for job in jobs if job not in trials.passed_in_copy]
    proofs = {}
    for job, trial in trials.run(_WITH_THE_WORK, untried, trials.present).items():
        if not trial.passed:
            detail = f"it does not pass in the copy ({trial.detail})"
            proofs[job] = Proof(job, ProofVerdict.INCONCLUSIVE, detail, tuple(trial.excerpt))
    return proofs


def without_the_work(jobs: list[Job], trials: Trials) -> dict[Job, Proof]:
    """Take the work out and keep the tests. A failure counts only if the copy is not its cause."""
    proofs = {}
    for job in filter(trials.leaves_the_copy, jobs):
        detail = (
            "it was not run: its CHECK or CWD leads out of the copy, to your own files; "
            "use relative paths"
        )
        proofs[job] = Proof(job, ProofVerdict.INCONCLUSIVE, detail)
    runnable = [job for job in jobs if job not in proofs]
    version = trials.present._replace(without=tuple(trials.work.product_changes))
    try:
        results = trials.run("without the work", runnable, version)
    except CheckoutError as error:
        detail = f"the base's files cannot be checked out: {error}"
        return proofs | {job: Proof(job, ProofVerdict.INCONCLUSIVE, detail) for job in runnable}
    for job, trial in results.items():
        if trial.passed:
            proofs[job] = _after_pass(job, trial, trials)
        else:
            proofs[job] = _after_failure(job, trial, trials)
    failed = [job for job, trial in results.items() if not trial.passed]
    return proofs | _failing_with_the_work(failed, trials)


def _trial_name(trials: Trials) -> str:
    return f"without the work ({plural(len(trials.work.product_changes), 'file')})"


def _after_failure(job: Job, trial: Trial, trials: Trials) -> Proof:
    detail = f"fails {_trial_name(trials)}: {trial.detail}"
    has_no_tests = trial.outcome is Outcome.NO_TESTS
    is_doubtful = has_no_tests or trial.outcome is Outcome.TIMEOUT
    new_scripts = _new_scripts_of(job, trials.work)
    if new_scripts and trial.ran is None:
        detail += f"; its CHECK names the new {join_limited(new_scripts)}: "
        detail += "if that is a test, PROTECT: it"
        is_doubtful = True
    return Proof(
        job, ProofVerdict.PROVEN, detail, is_doubtful=is_doubtful, lacks_its_tests=has_no_tests
    )


def _after_pass(job: Job, trial: Trial, trials: Trials) -> Proof:
    passes = f"passes {_trial_name(trials)}"
    if job.gate.regression is not None:
        return Proof(job, ProofVerdict.VACUOUS, f"{passes} too, as its REGRESSION: line expects")
    may_run_python = any(sign in job.resolved.check for sign in _SIGNS_OF_PYTHON)
    if may_run_python and trials.may_import_the_original(job):
        detail = f"{passes}, but may have imported the original through an editable install"
        return Proof(job, ProofVerdict.INCONCLUSIVE, detail)
    last = trials.last_run(job)
    if last and last.tests_run and trial.ran is not None and trial.ran < last.tests_run:
        detail = f"{passes}, but with fewer tests: some are inside the files that were taken out"
        return Proof(job, ProofVerdict.INCONCLUSIVE, detail, lacks_its_tests=True)
    detail = f"{passes} too; make it observe the work, or add `REGRESSION: <what it guards>`"
    return Proof(job, ProofVerdict.VACUOUS, detail)


def _new_scripts_of(job: Job, the_work: work.Work) -> list[str]:
    scripts = the_work.run_by(job.ledger, job.gate)
    return sorted(scripts.intersection(the_work.product_changes) - the_work.before.keys())


def _unwatched(jobs: list[Job], trials: Trials) -> list[str]:
    """The changed files that can each be taken out without failing any of the jobs."""
    if not jobs:
        return []
    names = trials.work.product_changes
    unwatched = []
    for number, name in enumerate(names, 1):
        step = f"without {name} [{number}/{len(names)}]"
        results = trials.run(step, jobs, trials.present._replace(without=(name,)))
        if all(trial.passed for trial in results.values()):
            unwatched.append(name)
    return unwatched


def _record_verdicts(proofs: list[Proof], files: InputIndex) -> None:
    """Keep the firm verdicts in each ledger's run history."""
    verdicts_by_ledger: dict[Ledger, dict[str, ProofVerdict]] = defaultdict(dict)
    for proof in proofs:
        if proof.verdict is ProofVerdict.INCONCLUSIVE or proof.is_doubtful:
            continue
        ledger = proof.job.ledger
        verdicts_by_ledger[ledger][proof_keys.of(ledger, proof.job.gate, files)] = proof.verdict
    for ledger, verdicts in verdicts_by_ledger.items():
        with run_history.editing(ledger) as history:
            history.proofs |= verdicts
