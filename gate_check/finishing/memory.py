"""Keeping trials as they end, so that an interrupted `finish` goes on where it stopped."""

from collections import defaultdict
from collections.abc import Iterable

from gate_check.contract.baseline import Baseline
from gate_check.contract.from_history import LocalContract
from gate_check.contract.measurements import Trial
from gate_check.evidence.run_history import Outcome
from gate_check.ledger.model import Ledger
from gate_check.proof.trials import NewTrial, TrialMemory

_TRIALS_FOR_EACH_GATE = 12


class StoredTrials(TrialMemory):
    def __init__(self, contract: LocalContract, baselines: Iterable[Baseline]) -> None:
        super().__init__()
        self._contract = contract
        for baseline in baselines:
            self.trials |= baseline.measured.trials

    def save(self, batch: list[NewTrial]) -> None:
        super().save(batch)
        by_ledger: dict[Ledger, dict[str, Trial]] = defaultdict(dict)
        for job, key, trial in batch:
            if trial.outcome is not Outcome.TIMEOUT:  # the machine may only have been busy
                by_ledger[job.ledger][key] = trial
        for ledger, trials in by_ledger.items():
            with self._contract.editing(ledger) as baseline:
                measured = baseline.measured
                measured.trials |= trials
                most = _TRIALS_FOR_EACH_GATE * len(ledger.gates)
                measured.trials = dict(list(measured.trials.items())[-most:])
