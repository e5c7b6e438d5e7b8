"""Running many checks: in parallel if asked, and an identical command only once."""

import queue
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gate_check.base import digests
from gate_check.checks import child_environment
from gate_check.checks.execute import Ending, Execution, execute
from gate_check.checks.judge import Judgement, Outcome, judge
from gate_check.checks.resolve import ResolvedCheck
from gate_check.ledger.model import Gate, Ledger
from gate_check.storage import store


@dataclass(frozen=True, eq=False)
class Job:
    ledger: Ledger
    gate: Gate
    resolved: ResolvedCheck
    timeout: int

    @property
    def id(self) -> str:
        return self.ledger.qualified(self.gate)


class Result(NamedTuple):
    job: Job
    judgement: Judgement
    code: int | None = None
    seconds: float = 0
    output_sha256: str = ""
    output_bytes: int = 0
    shared: bool = False

    @property
    def was_run(self) -> bool:
        return bool(self.output_sha256)

    @property
    def passed(self) -> bool:
        return self.judgement.outcome is Outcome.PASSED


def group_by_command(jobs: list[Job]) -> list[list[Job]]:
    """Group the gates that can use one run of their command, in the order in which the runs start.

    A gate joins the latest group for its command, unless its ledger has moved on to a later group or has asked the
    same of this one: it would then mean "and again, now".
    """
    groups: list[list[Job]] = []
    latest: dict[object, int] = {}
    reached: dict[Ledger, int] = {}
    asked: set[tuple[int, Ledger, str | None]] = set()
    for job in jobs:
        command = job.resolved._replace(expect=None)
        index = latest.get(command, -1)
        if index < reached.get(job.ledger, 0) or (index, job.ledger, job.resolved.expect) in asked:
            index = latest[command] = len(groups)
            groups.append([])
        groups[index].append(job)
        reached[job.ledger] = index
        asked.add((index, job.ledger, job.resolved.expect))
    return groups


@dataclass
class CheckPool:
    """Use as a context manager: leaving it, for whatever reason, ends the checks that are still running."""

    environment: dict[str, str]
    keep_outputs: bool = True
    running: dict[Job, None] = field(default_factory=dict)
    cancel: threading.Event = field(default_factory=threading.Event)
    _finished: "queue.SimpleQueue[Result | Exception | None]" = field(
        default_factory=queue.SimpleQueue
    )
    _threads: list[threading.Thread] = field(default_factory=list)
    _one_output_in_memory: threading.Lock = field(default_factory=threading.Lock)

    def __enter__(self) -> "CheckPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel.set()
        for thread in self._threads:
            thread.join()

    def results(self, jobs: list[Job], workers: int) -> Iterator[Result | None]:
        """Results as they finish, and None after each quiet tenth of a second."""
        waiting = deque(group_by_command(jobs))
        alive = min(workers, len(waiting))
        for _ in range(alive):
            self._threads.append(threading.Thread(target=self._work, args=(waiting,)))
            self._threads[-1].start()
        while alive:
            try:
                item = self._finished.get(timeout=0.1)
            except queue.Empty:
                yield None
                continue
            if isinstance(item, Exception):
                raise item
            if item:
                yield item
            else:
                alive -= 1

    def _work(self, waiting: deque[list[Job]]) -> None:
        try:
            while not self.cancel.is_set():
                try:
                    group = waiting.popleft()
                except IndexError:
                    break
                self._run_group(group)
        except Exception as error:
            self._finished.put(error)
        finally:
            self._finished.put(None)

    def _run_group(self, group: list[Job]) -> None:
        environment = child_environment.with_running_marker(
            (job.ledger for job in group), self.environment
        )
        executions: list[Execution] = []
        try:
            for job in group:
                usable = [execution for execution in executions if _fits(execution, job.timeout)]
                result = None
                for execution in usable:
                    result = self._judged(job, execution, shared=True)
                    if result.judgement.outcome is not Outcome.WRONG_OUTPUT:
                        break
                # The output that it missed may be the first run's, where this gate is about the second.
                if result is None or (
                    result.judgement.outcome is Outcome.WRONG_OUTPUT and len(usable) == 1
                ):
                    self.running[job] = None
                    executions.append(execute(job.resolved, job.timeout, environment, self.cancel))
                    del self.running[job]
                    if executions[-1].ending is Ending.CANCELLED:
                        return
                    result = self._judged(job, executions[-1], shared=False)
                self._finished.put(result)
        finally:
            for execution in executions:
                execution.close()

    def _judged(self, job: Job, execution: Execution, *, shared: bool) -> Result:
        with self._one_output_in_memory:
            output = execution.output()
            sha256 = (
                store.save_blob(job.ledger.root, output)
                if self.keep_outputs
                else digests.of_bytes(output)
            )
            judgement = judge(execution, output, job.resolved.expect)
        return Result(
            job, judgement, execution.code, execution.seconds, sha256, len(output), shared
        )


def _fits(execution: Execution, timeout: int) -> bool:
    """Whether a run under this gate's own time limit would have ended the same way."""
    if execution.ending is Ending.TIMED_OUT:
        return execution.timeout >= timeout
    return execution.timeout <= timeout or execution.seconds <= timeout
