"""Writing a run's results to the ledgers and to local history."""

import os
from collections import defaultdict
from collections.abc import Iterator

from gate_check.base import clock
from gate_check.checks import resolve
from gate_check.checks.judge import Outcome
from gate_check.checks.pool import Result
from gate_check.contract.from_history import Contracts
from gate_check.evidence import line_format, run_history, state
from gate_check.inputs.index import InputIndex
from gate_check.ledger import edit
from gate_check.ledger.model import Ledger
from gate_check.ledger.source import Splice
from gate_check.storage import journal, store


class Recorder:
    """Binds each pass to `files`: the files as they were when the run began."""

    def __init__(self, files: InputIndex, contracts: Contracts) -> None:
        self._files, self._contracts = files, contracts
        self._path = os.environ.get("PATH", "")
        self.discarded: list[str] = []

    def save(self, results: list[Result]) -> None:
        by_ledger: dict[Ledger, list[Result]] = defaultdict(list)
        for result in results:
            by_ledger[result.job.ledger].append(result)
        for ledger, own in by_ledger.items():
            self._save_ledger(ledger, own)

    def _save_ledger(self, ledger: Ledger, results: list[Result]) -> None:
        bindings = {result.job: self._binding(result) for result in results}
        dropped: list[str] = []

        def splices(current: Ledger) -> Iterator[Splice]:
            dropped.clear()
            gates = {gate.id: gate for gate in current.gates}
            for result in results:
                gate = gates.get(result.job.gate.id)
                if not gate or line_format.definition(gate) != line_format.definition(
                    result.job.gate
                ):
                    dropped.append(result.job.id)
                elif result.passed and not gate.handoff:
                    old, new = line_format.parse_pass(gate.evidence), bindings[result.job]
                    if not (gate.ticked and old and old[:3] == new[:3]):
                        yield from edit.set_evidence(
                            current, gate, self._evidence(result, new), ticked=True
                        )
                elif not result.passed and (gate.ticked or line_format.parse_pass(gate.evidence)):
                    yield from edit.set_evidence(current, gate, edit.PENDING, ticked=False)

        self._remember(ledger, results, [bindings[result.job] for result in results])
        edit.update(ledger, lambda current: list(splices(current)))
        self.discarded += dropped

    def _binding(self, result: Result) -> line_format.Pass:
        job = result.job
        cwd = resolve.recorded_cwd(job.ledger, job.resolved)
        inputs = state.inputs_digest(self._files, job.ledger, job.gate, cwd)
        return line_format.Pass(
            line_format.definition(job.gate), cwd, inputs, result.judgement.printed
        )

    def _evidence(self, result: Result, record: line_format.Pass) -> str:
        output = {
            "output_sha256": result.output_sha256,
            "shell": result.job.resolved.shell,
            "path": self._path,
        }
        return line_format.format_pass(record, output_bytes=result.output_bytes, **output)

    def _remember(
        self, ledger: Ledger, results: list[Result], bindings: list[line_format.Pass]
    ) -> None:
        now, path_blob = clock.now(), store.save_blob(ledger.root, os.fsencode(self._path))
        with run_history.editing(ledger) as past:
            for result, binding in zip(results, bindings, strict=True):
                job, judgement = result.job, result.judgement
                saw_a_failure = judgement.outcome in (
                    Outcome.WRONG_OUTPUT,
                    Outcome.NONZERO_EXIT,
                    Outcome.TIMEOUT,
                )
                run = run_history.LastRun(
                    at=now,
                    definition=binding.definition,
                    outcome=judgement.outcome,
                    inputs=binding.inputs or "",
                    listing_blob=self._files.select(ledger, ledger.inputs_of(job.gate)).saved_in(
                        ledger.root
                    ),
                    detail="; ".join(filter(None, (judgement.detail, judgement.hint))),
                    excerpt=list(judgement.excerpt),
                    check=job.resolved.check,
                    expect=job.resolved.expect,
                    cwd=str(job.resolved.cwd),
                    shell=job.resolved.shell,
                    exit=result.code,
                    seconds=round(result.seconds, 3),
                    path_blob=path_blob,
                    output_blob=result.output_sha256,
                    failed_at=now if saw_a_failure else None,
                )
                past.note(job.gate, run)
        tried = [result for result in results if result.was_run]
        self._contracts.remember(
            ledger, [one.job.gate for one in tried], {one.job.gate.id: one.passed for one in tried}
        )
        events = [
            {
                "event": "passed" if one.passed else "failed",
                "gate": one.job.id,
                "text": one.judgement.detail,
            }
            for one in results
        ]
        journal.add_all(ledger.root, events)
