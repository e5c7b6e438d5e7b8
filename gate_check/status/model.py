"""Everything that bears on "is it done?", as it was at one moment."""

from collections import Counter, defaultdict
from collections.abc import Callable
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from gate_check.base.errors import Problem
from gate_check.contract.amendments import AmendedLine
from gate_check.contract.carried_over import CarriedOver
from gate_check.contract.disclosure import Disclosure
from gate_check.contract.replayed import DueReplay
from gate_check.coordination.waves import Wave
from gate_check.evidence.state import GateStatus, State
from gate_check.inputs.index import InputIndex
from gate_check.ledger.model import Ledger
from gate_check.ledger.project import Project
from gate_check.status.requirements import RequirementStatus
from gate_check.tree.gate_filter import GateFilter
from gate_check.tree.shape import Tree

Disclose = Callable[[Project, InputIndex], list[Disclosure]]


class Verdict(StrEnum):
    MET = "met"
    PARTIAL = "partial"  # all that was asked about is met, but that was not everything
    UNMET = "unmet"
    HANDOFF = "handoff"
    ERROR = "error"


class Effect(Enum):
    """What a blocker does to the verdict."""

    ERROR = auto()
    UNMET = auto()
    HANDOFF = auto()
    UNEXPLAINED = auto()  # nothing, though the Stop hook still asks for it to be settled


class Blocker(NamedTuple):
    """One thing that stands in the way. Every command can show one from its first four fields."""

    effect: Effect
    id: str  # this and `state` are passed on to agents, so they hold none of a ledger's prose
    state: str
    reason: str
    file: str | None = None  # whoever owns this file answers for it
    line: int | None = None
    heading: str = "Also unmet"  # in the report
    suite: str = "gate-check"  # in JUnit XML
    may_be_later_work: bool = False  # any edit after a finished task could have caused it
    gate_status: GateStatus | None = None
    disclosure: Disclosure | None = None
    requirement: RequirementStatus | None = None
    asks_for_finish: bool = False  # running `finish` is the way on

    @property
    def problem(self) -> Problem:
        return Problem(self.reason, self.file, self.line)

    @property
    def is_for_a_standing_gate(self) -> bool:
        return self.gate_status is not None and self.gate_status.ledger.is_standing

    @property
    def uncovered(self) -> RequirementStatus | None:
        """Its requirement, if what that lacks is a gate."""
        if self.requirement and self.requirement.is_uncovered:
            return self.requirement
        return None


class ScopedWave(NamedTuple):
    scope: str
    wave: Wave

    @property
    def id(self) -> str:
        return f"dispatch:{self.wave.id}"


class ProjectStatus(NamedTuple):
    """Made by `measure`, and never changed. The verdict follows from the blockers alone."""

    project: Project
    files: InputIndex
    tree: Tree
    gate_filter: GateFilter
    strict: bool
    is_finishing: bool  # so a replay that is still due counts as unmet
    disclose: Disclose | None  # where the disclosures came from, if not from local history
    cwd: Path | None  # this call's `--cwd`
    shell: str | None  # this call's `--shell`
    every_gate: tuple[GateStatus, ...]
    gates: tuple[GateStatus, ...]  # those that the filter lets through
    requirements: tuple[RequirementStatus, ...]
    disclosures: tuple[Disclosure, ...]
    amended_lines: tuple[AmendedLine, ...]  # those of the work in hand
    due_replays: tuple[DueReplay, ...]
    carried_over: CarriedOver
    waves: tuple[ScopedWave, ...]
    faults: tuple[Problem, ...]  # what could not be read
    blockers: tuple[Blocker, ...]

    @property
    def verdict(self) -> Verdict:
        effects = {blocker.effect for blocker in self.blockers}
        if Effect.ERROR in effects:
            return Verdict.ERROR
        if Effect.UNMET in effects:
            return Verdict.UNMET
        if Effect.HANDOFF in effects:
            return Verdict.HANDOFF
        if self.gate_filter.is_partial or not self.project.ledgers:
            return Verdict.PARTIAL
        return Verdict.MET

    def gates_by_ledger(self) -> defaultdict[Ledger, list[GateStatus]]:
        """Selected or not."""
        grouped = defaultdict(list)
        for gate in self.every_gate:
            grouped[gate.ledger].append(gate)
        return grouped

    def disclosures_by_file(self) -> defaultdict[str, list[Disclosure]]:
        grouped = defaultdict(list)
        for disclosure in self.disclosures:
            grouped[disclosure.file].append(disclosure)
        return grouped

    def blockers_that_are(self, effect: Effect) -> list[Blocker]:
        return [blocker for blocker in self.blockers if blocker.effect is effect]

    def is_carried_over(self, blocker: Blocker) -> bool:
        if blocker.gate_status:
            return blocker.gate_status.gate in self.carried_over.gates
        return any(ledger.file == blocker.file for ledger in self.carried_over.unparsed)

    @property
    def errors(self) -> list[Problem]:
        return [blocker.problem for blocker in self.blockers_that_are(Effect.ERROR)]

    @property
    def unexplained(self) -> list[Disclosure]:
        return [blocker.disclosure for blocker in self.blockers if blocker.disclosure]

    @property
    def uncovered(self) -> list[RequirementStatus]:
        """The requirements that stand in the way for want of a gate."""
        return [blocker.uncovered for blocker in self.blockers if blocker.uncovered]

    @property
    def counts(self) -> Counter[State]:
        return Counter(status.state for status in self.gates)

    @property
    def met(self) -> int:
        return sum(status.state.is_met for status in self.gates)
