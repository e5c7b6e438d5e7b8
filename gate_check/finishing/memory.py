"""Keeping each trial as it ends, so that an interrupted `finish` goes on where it stopped."""

from collections.abc import Iterable

from gate_check.checks.pool import Job
from gate_check.contract.baseline import Baseline
from gate_check.contract.from_history import LocalContract
from gate_check.contract.measurements import Trial
from gate_check.evidence.run_history import Outcome
from gate_check.proof.trials import TrialMemory

_TRIALS_FOR_EACH_GATE = 12


class StoredTrials(TrialMemory):
    def __init__(self, contract: LocalContract, baselines: Iterable[Baseline]) -> None:
        super().__init__()
        self._contract = contract
        for baseline in baselines:
            self.trials |= baseline.measured.trials

    def save(self, job: Job, key: str, trial: Trial) -> None:
        super().save(job, key, trial)
        if trial.outcome is Outcome.TIMEOUT:
            return  # the machine may only have been busy
        with self._contract.editing(job.ledger) as baseline:
            measured = baseline.measured
            measured.trials[key] = trial
            most = _TRIALS_FOR_EACH_GATE * len(job.ledger.gates)
            measured.trials = dict(list(measured.trials.items())[-most:])
