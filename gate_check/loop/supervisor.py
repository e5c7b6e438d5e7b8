"""The loop: decide, act, measure again, until the gates are met or a person is needed."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from gate_check import installation, interrupts, journal, local, roles
from gate_check.errors import GateCheckError
from gate_check.ledger import places
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.loop import briefs, conduct, crew, liveness, planning, returns, situation
from gate_check.loop import memory as memories
from gate_check.loop.backends import Answer, Backend
from gate_check.loop.crew import Shift
from gate_check.loop.decide import Step, decide
from gate_check.loop.memory import Memory, Worker
from gate_check.oracle import approvals, runner, surroundings
from gate_check.oracle.schedule import Job, Result
from gate_check.tree import leases, verdict, verify
from gate_check.tree.choice import EVERYTHING, Choice
from gate_check.tree.verdict import Status

DEFAULT_BUDGET = 30 * 60
_MOST_OUTAGES = 8


class AlreadyRunningError(GateCheckError):
    pass


@dataclass(frozen=True)
class Settings:
    backends: dict[str, Backend]
    limits: situation.Limits
    checks: runner.Options
    budget: int = DEFAULT_BUDGET
    promise: str | None = None
    skip_permissions: bool = False


class Watcher(runner.Listener):
    """Hears what the loop does, besides what its runs do."""

    def event(self, text: str) -> None:
        pass

    def waiting(self, status: Status, memory: Memory) -> None:
        pass


class Ending(NamedTuple):
    is_complete: bool
    reason: str
    status: Status
    memory: Memory


def supervise(project: Project, task: str | None, settings: Settings, watcher: Watcher, *, reset: bool) -> Ending:
    store = approvals.Store(project.root)
    lock = liveness.hold(local.path(project.root, "loop/lock", create=True))
    if lock is None:
        raise AlreadyRunningError(f"another loop is at work here; follow it with `{installation.command('next')}`")
    try:
        with surroundings.child_environment() as environment:
            return _Supervisor(project, settings, watcher, store, environment, memories.load(project)).run(task, reset)
    finally:
        os.close(lock)


@dataclass
class _Supervisor:
    project: Project
    settings: Settings
    watcher: Watcher
    store: approvals.Store
    environment: dict[str, str]
    memory: Memory
    shifts: list[Shift] = field(default_factory=list)
    outages: int = 0
    just_ran: str | None = None
    may_approve: bool = True  # until the first step, and again when a plan has been accepted

    def run(self, task: str | None, reset: bool) -> Ending:
        for orphan in list(self.memory.workers):
            crew.end_orphan(self.project.root, orphan)
            self._take_back(orphan, Answer(""), "the loop that started it was killed")
        self.memory = planning.begin(self._measure(), self.memory, task, reset=reset)
        self._save()
        self._tell("loop", "started")
        try:
            while not (ending := self._advance()):
                self._save()
        except returns.RefusedError as refusal:
            ending = Ending(False, str(refusal), self._measure(), self.memory)
        finally:
            with interrupts.calling(lambda: None):
                self._dismiss_everyone()
        self._tell("loop", f"{'complete' if ending.is_complete else 'handoff'}: {ending.reason}")
        return ending

    def _measure(self) -> Status:
        self.project = self.project.reread()
        return verdict.measure(self.project, expect_ledgers=False)

    def _save(self) -> None:
        if not memories.save(self.project, self.memory):
            raise GateCheckError(f"the loop cannot keep its counts; make {local.FOLDER}/ writable", self.project.root)

    def _tell(self, event: str, text: str, **about: str | None) -> None:
        journal.add(self.project.root, event, text=text, **{key: value for key, value in about.items() if value})
        self.watcher.event(" ".join(filter(None, (*about.values(), text))))

    def _advance(self) -> Ending | None:
        """One small step, after which everything is measured again."""
        memory = self.memory
        if ended := next((shift for shift in self.shifts if shift.has_ended), None):
            return self._end_shift(ended, None)
        status = self._measure()
        memories.take_steering(memory, self.project)
        if memory.plan_stage not in ("draft", "critique"):
            if status.errors and self.shifts:  # perhaps only halfway through an edit
                return self._wait(status)
            if status.errors:
                return Ending(False, f"a ledger is broken: {status.errors[0]}", status, memory)
            if self._prepare(status):
                return None
        now = situation.observe(status, memory, self.store, self.settings.limits, just_ran=self.just_ran)
        step = decide(now)
        if step.role:
            self._launch(step, status)
            return None
        if step.decision == "verify" and (ledger := briefs.ledger_of(step, status)):
            self._verify(ledger, reverify=False)
            return None
        if step.decision == "closeout":
            return self._close_out()
        if step.decision == "wait":
            return self._wait(status)
        if step.decision == "recover" and self.shifts:
            return self._end_shift(self.shifts[0], f"nothing moved for {self.settings.limits.stall} s")
        held = "someone else's lease or wave is in the way, and nothing has moved; release it, or abandon the wave"
        return Ending(False, step.reason if step.decision == "handoff" else held, status, memory)

    def _prepare(self, status: Status) -> bool:
        """What comes before any decision. True if it changed something."""
        memory = self.memory
        if self.may_approve and status.project.ledgers:
            self.may_approve = False
            jobs = runner.jobs_for(status.gates, self.settings.checks)
            runner.obtain_consent(self.store, jobs, jobs, self.watcher, approve=self.settings.checks.approve)
            if self.settings.promise:
                planning.add_promise(status, self.settings.promise)
                return True
        if memory.plan_stage == "baseline":
            self._see_the_plan_fail()
            return True
        conduct.take_baselines(memory, status.project, status.files)
        for ledger in status.project.ledgers:
            baseline, tally = memory.baselines.get(ledger.key), memory.tallies.get(ledger.key)
            if tally and tally.owes_a_run and not (tally.offence or (baseline and baseline.tampering)):
                self._verify(ledger, reverify=True)
                return True
        return False

    def _see_the_plan_fail(self) -> None:
        new = planning.new_gates(self._measure(), self.memory)
        run, status = self._run_checks(EVERYTHING, reverify=False)
        if new and not run.unapproved and all(one.state.is_met for one in status.gates if one.id in new):
            feedback = (
                "Every new gate passed before any work was done, so none observes the task. Add gates that fail now."
            )
            self.memory.plan_stage, self.memory.plan_feedback = "draft", feedback
            self._tell("plan", "the plan was sent back: every new gate passes already")
        else:
            self.memory.plan_stage, self.memory.plan_feedback, self.memory.plans = "", "", 0

    def _run_checks(self, choice: Choice, *, reverify: bool) -> tuple[runner.Run, Status]:
        """Nothing is approved here, and nobody is asked: by now a gate may be a worker's."""
        options = self.settings.checks._replace(reverify=reverify, approve=False)
        before = verdict.measure(self.project.reread().require_sound(), choice=choice)
        run, status = verify.verify(before, choice, options, _Unasked(self.watcher), self.store)
        if run.interrupted:
            raise KeyboardInterrupt
        return run, status

    def _verify(self, ledger: Ledger, *, reverify: bool) -> None:
        run, _ = self._run_checks(Choice(frozenset({(ledger.path, None)})), reverify=reverify)
        tally = self.memory.tally(ledger.key)
        for result in run.results:
            if result.passed:
                tally.failures.pop(result.job.gate.id, None)
            elif tally.owes_a_run:
                tally.note_failure(result.job.gate.id, "\n".join((result.judgement.detail, *result.judgement.excerpt)))
        if not self.shifts:
            tally.spoiled = tally.spoiled + 1 if run.aftermath.edited else 0
        tally.owes_a_run, self.just_ran = False, ledger.key

    def _close_out(self) -> Ending | None:
        run, status = self._run_checks(EVERYTHING, reverify=True)
        if status.verdict == "met":
            return Ending(True, "every gate was run again and is met", status, self.memory)
        if run.unapproved:
            return Ending(False, f"{run.unapproved[0].id} is waiting for approval; add --approve", status, self.memory)
        self.memory.failed_closeouts += 1
        if self.memory.failed_closeouts >= 3:
            reason = (
                "gates that pass on their own keep failing when all are run; look for a flaky or self-spoiling check"
            )
            return Ending(False, reason, status, self.memory)
        return None

    def _launch(self, step: Step, status: Status) -> None:
        assert step.role
        memory, root, ledger = self.memory, self.project.root, briefs.ledger_of(step, status)
        if step.role == "planner" and not memory.plan_feedback:
            conduct.take_baselines(memory, status.project, status.files)
        brief = briefs.brief(step, status, memory, self.settings.budget)
        builds = ledger if step.role in ("implementer", "recovery") else None
        name = f"{journal.now().replace(':', '')}-{step.role}-{step.ledger or 'plan'}"
        listing = conduct.everything(status.project, status.files).saved_in(root)
        worker = Worker(
            name, step.role, ledger.key if ledger else None, time.time(), listing, list(builds.owns) if builds else []
        )
        if ledger and step.role in roles.READERS:
            worker.gate = briefs.gate_to_review(ledger, status).id
        for other in memory.workers:
            worker.may_change += next((one.owns for one in self.project.ledgers if one.key == other.ledger), ())
            other.may_change += builds.owns if builds else ()
        lease = leases.wanted_by(builds) if builds and builds.owns else None
        worker.lease = [lease.scope, lease.leaf] if lease else []
        memory.workers.append(worker)
        self._save()  # before the claim, so that a crash cannot leave a lease that nobody remembers
        if lease and leases.claim(root, lease):
            memory.workers.remove(worker)
            return
        memory.launches += 1
        memory.plans += step.role == "planner"
        memory.plan_stage = "draft" if step.role == "planner" else memory.plan_stage
        if builds:
            memory.tally(builds.key).attempts += 1
        self._save()
        backend, file = (
            self.settings.backends[step.role],
            ledger.file if ledger else briefs.plan_home(status) + places.ROOT_LEDGER,
        )
        with interrupts.deferred():
            skip = self.settings.skip_permissions
            self.shifts.append(crew.start(root, worker, backend, brief, self.environment, file, skip_permissions=skip))
            self._save()
        attempt = f", attempt {memory.tally(builds.key).attempts}" if builds else ""
        self._tell("launched", f"started ({step.reason}{attempt})", role=step.role, ledger=step.ledger)

    def _wait(self, status: Status) -> Ending | None:
        """Until a worker ends, or it is time to look for a stall or a note."""
        look_again = time.monotonic() + min(self.settings.limits.stall / 4, 30 if self.shifts else 2)
        while time.monotonic() < look_again and not any(shift.has_ended for shift in self.shifts):
            for shift in self.shifts:
                if time.time() - shift.worker.started > self.settings.budget:
                    return self._end_shift(shift, f"its budget of {self.settings.budget} s ran out")
                if shift.is_flooding:
                    return self._end_shift(shift, f"it printed over {crew.LARGEST_TRANSCRIPT} bytes")
            self.watcher.waiting(status, self.memory)
            time.sleep(0.05)
        return None

    def _end_shift(self, shift: Shift, mishap: str | None) -> Ending | None:
        with interrupts.deferred():
            self.shifts.remove(shift)
            code, answer = shift.finish()
            self._take_back(shift.worker, answer, mishap or (f"exit {code}" if code else None))
        self.outages = self.outages + 1 if answer.outage else 0
        if self.outages >= _MOST_OUTAGES:
            return Ending(
                False, f"the backend stays down ({answer.outage}); try again later", self._measure(), self.memory
            )
        if answer.outage:
            self._tell("outage", f"the backend is down ({answer.outage}); trying again in {2**self.outages} s")
            time.sleep(2**self.outages)
        return None

    def _take_back(self, worker: Worker, answer: Answer, mishap: str | None) -> None:
        took = f"after {time.time() - worker.started:.0f} s" + (f", ${answer.cost:.2f}" if answer.cost else "")
        self._tell(
            "returned", f"{f'died ({mishap})' if mishap else 'returned'} {took}", role=worker.role, ledger=worker.ledger
        )
        status, self.just_ran = self._measure(), None
        self.memory.workers.remove(worker)
        try:
            for text in returns.settle(worker, answer, mishap, status, self.memory):
                self._tell("loop", text)
        finally:
            self.may_approve |= self.memory.plan_stage == "baseline"
            if len(worker.lease) == 2:
                leases.release(self.project.root, worker.lease[0], worker.lease[1])
            self._save()

    def _dismiss_everyone(self) -> None:
        """Their work is audited now, so that a person's later edits are not taken for theirs."""
        answers = [(shift.worker, shift.finish()[1]) for shift in self.shifts]
        self.shifts.clear()
        for worker, answer in answers:
            with suppress(returns.RefusedError):
                self._take_back(worker, Answer("", answer.cost), "the loop was stopped")
        self._save()


class _Unasked(runner.Listener):
    """Passes on a run's results, but not its request for approval."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def progress(self, done: int, total: int, running: list[Job]) -> None:
        self._watcher.progress(done, total, running)

    def result(self, result: Result) -> None:
        self._watcher.result(result)
