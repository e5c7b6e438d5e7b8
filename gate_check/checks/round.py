"""One round of a run: running some jobs together, and saving what they earn."""

import threading
from pathlib import Path
from typing import NamedTuple

from gate_check.checks import child_environment
from gate_check.checks.batches import Batches
from gate_check.checks.changes import ChangedFiles, RunChanges
from gate_check.checks.left_running import Tracker
from gate_check.checks.litter import LitterTracker
from gate_check.checks.options import RunListener
from gate_check.checks.pool import CheckPool, Job, Result
from gate_check.checks.record import Recorder
from gate_check.checks.reruns import Reruns
from gate_check.contract import observations, work
from gate_check.coordination import leases
from gate_check.inputs.index import InputIndex
from gate_check.status.model import ProjectStatus
from gate_check.system import interrupts


class Round(NamedTuple):
    files: InputIndex  # as the checks left them
    results: list[Result]
    discarded: list[str]  # the gates that were edited while they ran
    changed_files: ChangedFiles
    interrupted: bool


def run_round(
    before: ProjectStatus,
    jobs: list[Job],
    preflight_failures: dict[Job, Result],
    at_once: int,
    listener: RunListener,
    *,
    trackers: dict[Path, LitterTracker],
    reruns: Reruns,
    process_tracker: Tracker,
) -> Round:
    project = before.project
    changes = RunChanges(before, jobs, trackers)
    for ledger in project.ledgers:
        before.files.protected(ledger)  # listed now, like the inputs
    moment = observations.moment_of(work.of(project, before.files))
    recorder = Recorder(project, before.files, moment)
    own_ledgers = list({status.ledger for status in before.gates})
    was_alone = leases.nobody_else(project.root, own_ledgers)
    interrupted = threading.Event()

    with (
        child_environment.prepared(moment.base) as environment,
        CheckPool(environment, process_tracker) as pool,
    ):
        # Ctrl-C ends the checks, and lets what has finished be saved.
        def cancel() -> None:
            interrupted.set()
            pool.cancel.set()

        with interrupts.calling(cancel):
            results = _collect(pool, jobs, preflight_failures, at_once, recorder, listener)
            files = InputIndex(project.ledgers)
            is_alone = was_alone and leases.nobody_else(project.root, own_ledgers)
            changed_files = changes.rebind_evidence(files, results, reruns, is_alone=is_alone)
    return Round(files, results, recorder.discarded, changed_files, interrupted.is_set())


def _collect(
    pool: CheckPool,
    jobs: list[Job],
    preflight_failures: dict[Job, Result],
    at_once: int,
    recorder: Recorder,
    listener: RunListener,
) -> list[Result]:
    """Run the jobs. Results are saved in batches as they come, and told in the jobs' order."""
    finished = dict(preflight_failures)
    told = 0
    with Batches(recorder.save) as unsaved:
        for failure in preflight_failures.values():
            unsaved.add(failure)
        for result in pool.results([job for job in jobs if job not in finished], at_once):
            if result:
                finished[result.job] = result
                unsaved.add(result)
            else:
                unsaved.flush()
            while told < len(jobs) and jobs[told] in finished:
                listener.result(finished[jobs[told]])
                told += 1
            listener.progress(len(finished), len(jobs), list(pool.running))
    for job in jobs[told:]:
        if job in finished:
            listener.result(finished[job])
    return [finished[job] for job in jobs if job in finished]
