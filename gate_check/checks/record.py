"""Writing a run's results to the ledgers and to local history."""

import os
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from gate_check.base import clock
from gate_check.checks.pool import Result
from gate_check.contract.from_history import LocalContract
from gate_check.contract.observations import Moment, Observation
from gate_check.evidence import check_folder, line_format, run_history, state
from gate_check.evidence.line_format import Pass
from gate_check.evidence.run_history import LastRun
from gate_check.inputs.index import InputIndex
from gate_check.ledger import edit
from gate_check.ledger.edit import NewEvidence
from gate_check.ledger.model import Gate, Ledger
from gate_check.ledger.project import Project
from gate_check.storage import journal, store


class _Bound(NamedTuple):
    result: Result
    evidence: Pass  # what it earns, if it passed


class Recorder:
    """Binds each pass to `files`: the files as they were when the run began."""

    def __init__(self, project: Project, files: InputIndex, moment: Moment) -> None:
        self.discarded: list[str] = []  # the gates that were edited while they ran
        self._moment = moment
        self._files = files
        self._contract = LocalContract(project, files)
        self._as_recorded = cache(check_folder.as_recorded)
        self._path = os.environ.get("PATH", "")

    def save(self, results: list[Result]) -> None:
        by_ledger = defaultdict(list)
        for result in results:
            by_ledger[result.job.ledger].append(self._bind(result))
        for ledger, batch in by_ledger.items():
            self._write_history(ledger, batch)
            self._write_ledger(ledger, batch)

    def _bind(self, result: Result) -> _Bound:
        job = result.job
        cwd = self._as_recorded(job.resolved.cwd, job.ledger)
        inputs = state.inputs_digest(self._files, job.ledger, job.gate, cwd)
        definition = line_format.definition(job.gate)
        return _Bound(result, Pass(definition, cwd, inputs, result.judgement.printed))

    def _write_ledger(self, ledger: Ledger, batch: list[_Bound]) -> None:
        discarded: list[str] = []

        def plan(current: Ledger) -> list[NewEvidence]:
            discarded.clear()  # the plan is made again if someone saves the ledger meanwhile
            gates = {gate.id: gate for gate in current.gates}
            news = []
            for bound in batch:
                job = bound.result.job
                gate = gates.get(job.gate.id)
                if gate and line_format.definition(gate) == bound.evidence.definition:
                    news += self._new_evidence(gate, bound)
                else:
                    discarded.append(job.id)
            return news

        edit.update_evidence(ledger, plan)
        self.discarded += discarded

    def _new_evidence(self, gate: Gate, bound: _Bound) -> list[NewEvidence]:
        result, evidence = bound
        old = line_format.parse_pass(gate.evidence)
        if not result.passed:
            if gate.ticked or old:
                return [NewEvidence(gate, edit.PENDING, ticked=False)]
            return []
        if gate.handoff:
            return []
        # A valid pass is left as it is, so that running it again makes no diff.
        if gate.ticked and old and old._replace(printed=evidence.printed) == evidence:
            return []
        text = line_format.format_pass(
            evidence,
            output_sha256=result.output_sha256,
            output_bytes=result.output_bytes,
            shell=result.job.resolved.shell,
            path=self._path,
        )
        return [NewEvidence(gate, text, ticked=True)]

    def _write_history(self, ledger: Ledger, batch: list[_Bound]) -> None:
        now = clock.now()
        path_blob = store.save_blob(ledger.root, os.fsencode(self._path))
        with run_history.editing(ledger) as history:
            for bound in batch:
                history.note(bound.result.job.gate, self._last_run(bound, now, path_blob))
        seen = [self._observation(bound) for bound in batch if bound.result.was_run]
        self._contract.note_runs(ledger, self._moment, seen)
        journal.add_all(ledger.root, [_event(bound.result) for bound in batch])

    def _observation(self, bound: _Bound) -> Observation:
        job = bound.result.job
        judgement = bound.result.judgement
        inputs = None
        if self._files.select(job.ledger, job.ledger.inputs_of(job.gate)).bound:
            inputs = bound.evidence.inputs
        is_in_place = job.resolved.cwd == check_folder.of_gate(job.ledger, job.gate)
        return Observation(job.gate, judgement.outcome, inputs, judgement.test_run, is_in_place)

    def _last_run(self, bound: _Bound, now: str, path_blob: str) -> LastRun:
        result, evidence = bound
        job = result.job
        judgement = result.judgement
        selection = self._files.select(job.ledger, job.ledger.inputs_of(job.gate))
        run = LastRun(
            at=now,
            definition=evidence.definition,
            outcome=judgement.outcome,
            inputs=evidence.inputs or "",
            listing_blob=selection.saved_in(job.ledger.root),
            detail=judgement.detail,
            excerpt=list(judgement.excerpt),
            check=job.resolved.check,
            expect=job.resolved.expect,
            cwd=str(job.resolved.cwd),
            shell=job.resolved.shell,
            exit=result.code,
            seconds=round(result.seconds, 3),
            path_blob=path_blob,
            output_blob=result.output_sha256,
            tests=self._moment.tests,
            tests_run=judgement.tests_run,
        )
        if judgement.hint:
            run.detail += f"; {judgement.hint}"
        if judgement.outcome.shows_it_can_fail:
            run.failed_at = now
        return run


def _event(result: Result) -> dict[str, str]:
    event = "passed" if result.passed else "failed"
    return {"event": event, "gate": result.job.id, "text": result.judgement.detail}
