"""Running many checks: in parallel if asked, and an identical command only once."""

import queue
import threading
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from gate_check.base import digests
from gate_check.base.structs import Struct
from gate_check.checks import child_environment
from gate_check.checks.execute import EndReason, Execution, Timing, execute
from gate_check.checks.judge import Judgement, judge
from gate_check.checks.left_running import Origin, Tracker
from gate_check.checks.resolve import ResolvedCheck
from gate_check.evidence.run_history import Outcome
from gate_check.ledger.model import Gate, Ledger
from gate_check.storage import store
from gate_check.system import temporary_files


class Job(Struct):
    ledger: Ledger
    gate: Gate
    resolved: ResolvedCheck
    timeout: int

    @property
    def id(self) -> str:
        return self.ledger.qualified(self.gate)

    @cached_property
    def origin(self) -> Origin:
        command = store.key(self.resolved.check, str(self.resolved.cwd))
        return Origin(self.ledger.path, self.gate.id, command)


class Result(NamedTuple):
    job: Job
    judgement: Judgement
    code: int | None = None
    seconds: float = 0
    output_sha256: str = ""
    output_bytes: int = 0
    shared: bool = False  # it was judged on a run that was started for another gate
    timing: Timing | None = None
    is_second_try: bool = False

    @property
    def was_run(self) -> bool:
        return bool(self.output_sha256)

    @property
    def passed(self) -> bool:
        return self.judgement.outcome is Outcome.PASSED


# A thread sends its results, then any error, and None when it ends. It sends an event to be told
# when the results so far have been saved.
_Message = Result | threading.Event | Exception | None


def group_by_command(jobs: list[Job]) -> list[list[Job]]:
    """Group the jobs that can use one run of their command, in the order in which the runs start.

    A job joins the latest group for its command, unless its ledger means "run it again now":
    the ledger has since moved on to a later group, or it already has a job in this group, and
    the new job has that job's expectation or none.
    """
    groups: list[list[Job]] = []
    latest_for_command: dict[ResolvedCheck, int] = {}
    latest_for_ledger: dict[Ledger, int] = {}
    expectations: set[tuple[int, Ledger, str | None]] = set()
    for job in jobs:
        command = job.resolved._replace(expect=None)
        index = latest_for_command.get(command)
        is_own_group = index == latest_for_ledger.get(job.ledger)
        if (
            index is None
            or index < latest_for_ledger.get(job.ledger, 0)
            or (is_own_group and not job.resolved.expect)
            or (index, job.ledger, job.resolved.expect) in expectations
        ):
            index = len(groups)
            groups.append([])
            latest_for_command[command] = index
        groups[index].append(job)
        latest_for_ledger[job.ledger] = index
        expectations.add((index, job.ledger, job.resolved.expect))
    return groups


class CheckPool:
    """Runs checks in threads. Leaving it as a context manager ends the checks that still run."""

    def __init__(
        self, environment: dict[str, str], tracker: Tracker, keep_outputs: bool = True
    ) -> None:
        self._tracker = tracker
        self.environment = environment
        self.keep_outputs = keep_outputs
        self.running: dict[Job, None] = {}  # an ordered set
        self.cancel = threading.Event()
        self._messages: queue.SimpleQueue[_Message] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._one_output_in_memory = threading.Lock()

    def __enter__(self) -> "CheckPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel.set()
        for thread in self._threads:
            thread.join()

    def results(self, jobs: list[Job], workers: int) -> Iterator[Result | None]:
        """Results as they finish, and None when it is time to save them.

        That is after each quiet tenth of a second, and before a check that calls gate-check.
        """
        waiting = deque(group_by_command(jobs))
        live_threads = min(workers, len(waiting))
        for _ in range(live_threads):
            thread = threading.Thread(target=self._work, args=(waiting,))
            self._threads.append(thread)
            thread.start()
        while live_threads:
            try:
                message = self._messages.get(timeout=0.1)
            except queue.Empty:
                yield None
                continue
            if message is None:
                live_threads -= 1
            elif isinstance(message, Exception):
                raise message
            elif isinstance(message, threading.Event):
                yield None
                message.set()
            else:
                yield message

    def _work(self, waiting: deque[list[Job]]) -> None:
        try:
            while not self.cancel.is_set():
                try:
                    group = waiting.popleft()
                except IndexError:
                    break
                self._run_group(group)
        except Exception as error:
            self._messages.put(error)
        finally:
            self._messages.put(None)

    def _run_group(self, group: list[Job]) -> None:
        ledgers = [job.ledger for job in group]
        environment = child_environment.with_running_marker(ledgers, self.environment)
        executions: list[Execution] = []
        try:
            for job in group:
                result = self._shared_result(job, executions)
                if result is None:
                    execution = self._execute(job, environment)
                    executions.append(execution)
                    if execution.end_reason is EndReason.CANCELLED:
                        return
                    result = self._result(job, execution, shared=False)
                self._messages.put(result)
        finally:
            for execution in executions:
                execution.close()

    def _execute(self, job: Job, environment: dict[str, str]) -> Execution:
        if "gate-check" in job.resolved.check:
            self._wait_until_saved()
        self.running[job] = None
        marked_environment = self._tracker.marked(job.origin, environment)
        execution = self._execute_undisturbed(job, marked_environment)
        if execution.tree and execution.end_reason is EndReason.EXITED:
            self._tracker.note_exit(job.origin, execution.tree)
        del self.running[job]
        return execution

    def _wait_until_saved(self) -> None:
        saved = threading.Event()
        self._messages.put(saved)
        while not saved.is_set() and not self.cancel.is_set():
            saved.wait(0.1)

    def _execute_undisturbed(self, job: Job, environment: dict[str, str]) -> Execution:
        """A check may list a temporary file of any gate-check's save, which is then renamed.

        That fails `node --test` and `cp -r`, and makes `! grep -r` pass whatever it finds.
        """
        first = execute(job.resolved, job.timeout, environment, self.cancel)
        met_first = self._temporary_files_met_by(first)
        if not met_first:
            return first
        assert first.tree
        first.tree.end()
        first.close()

        second = execute(job.resolved, job.timeout, environment, self.cancel)
        second.is_second_try = True
        # A file that both tries met has not been renamed. A killed process left it.
        if self._temporary_files_met_by(second) - met_first:
            assert second.tree
            second.tree.end()
            second.end_reason = EndReason.DISTURBED
        return second

    def _temporary_files_met_by(self, execution: Execution) -> set[bytes]:
        if execution.end_reason is not EndReason.EXITED:
            return set()
        with self._one_output_in_memory:
            return temporary_files.named_in(execution.output())

    def _shared_result(self, job: Job, executions: list[Execution]) -> Result | None:
        """The job's result from the runs so far, or None if the command must run for it."""
        shareable = [execution for execution in executions if _can_share(execution, job.timeout)]
        result = None
        for execution in shareable:
            result = self._result(job, execution, shared=True)
            if result.judgement.outcome is not Outcome.WRONG_OUTPUT:
                return result
        if len(shareable) == 1:
            return None  # the gate may be about what the command prints the second time
        return result

    def _result(self, job: Job, execution: Execution, *, shared: bool) -> Result:
        with self._one_output_in_memory:
            output = execution.output()
            if self.keep_outputs:
                sha256 = store.save_blob(job.ledger.root, output)
            else:
                sha256 = digests.of_bytes(output)
            judgement = judge(execution, output, job.resolved.check, job.resolved.expect)
        return Result(
            job,
            judgement,
            execution.code,
            execution.seconds,
            sha256,
            len(output),
            shared,
            execution.timing,
            execution.is_second_try,
        )


def _can_share(execution: Execution, timeout: int) -> bool:
    """Whether a run under this gate's own time limit would have ended the same way."""
    if execution.end_reason is EndReason.TIMED_OUT:
        return execution.timeout >= timeout
    return execution.timeout <= timeout or execution.seconds <= timeout
